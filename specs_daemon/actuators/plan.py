"""The bridge's sections of the configuration, read and checked. Nothing is contacted, and no pin is opened."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from specs_daemon.actuators import gpio, programs, speech
from specs_daemon.actuators.action import Action
from specs_daemon.actuators.template import Secrets
from specs_daemon.config import Config
from specs_daemon.config.reader import Setting, field_name, suggest
from specs_daemon.words import key

if TYPE_CHECKING:
    from specs_daemon.actuators.discovery import Discovery
    from specs_daemon.actuators.mqtt import Broker

KINDS = ("mqtt", "home_assistant", "http", "infrared", "relay", "program", "say", "play")
OTHERS = "other commands"  # the actions of every command that has none of its own
ANSWERS = ("yes", "no", "end call")  # what a switch can do besides give a command
MOST_ACTIONS = 20  # of one command


class HealthSettings(Struct, frozen=True, kw_only=True):
    after: Annotated[float, Meta(ge=3, le=86_400)] = 60.0
    deaf: Setting | None = None
    recovered: Setting | None = None


class Plan:
    def __init__(self, config: Config, pins: gpio.Pins) -> None:
        self.config, self._pins = config, pins
        self.secrets = Secrets(config.file.absolute().parent)
        self.discovery: Discovery | None = None
        self._broker: Broker | None = None
        self._home_assistant = None
        if section := config.section("mqtt"):
            self._read_broker(section)
        if section := config.section("home_assistant"):
            from specs_daemon.actuators.home_assistant import HomeAssistant

            self._home_assistant = HomeAssistant(section, self.secrets)
        self.relays = {
            key(name): relay for name, relay in (config.section("relays", dict[str, gpio.Relay]) or {}).items()
        }
        self.switches: list[gpio.Switch] = config.section("switches", list[gpio.Switch]) or []
        self._check_pins()
        self.actions: dict[str, list[Action]] = {}
        for name, listed in section.entries() if (section := config.section("actions")) else []:
            self.actions[self._command(name, OTHERS)] = self._read_actions(listed)
        health = config.section("health", HealthSettings) or HealthSettings()
        self.deaf_after_s = health.after
        self.when_deaf = self._read_actions(health.deaf) if health.deaf else []
        self.when_recovered = self._read_actions(health.recovered) if health.recovered else []

    def actions_for(self, command: str) -> list[Action]:
        return self.actions.get(key(command)) or self.actions.get(OTHERS, [])

    def _read_broker(self, section: Setting) -> None:
        try:
            from specs_daemon.actuators.discovery import Discovery
            from specs_daemon.actuators.mqtt import Broker
        except ModuleNotFoundError:
            raise section.error("MQTT is not installed. In the checkout, run: pip install '.[bridge]'") from None
        self._broker = Broker(section, self.secrets)
        if self._broker.settings.discovery:
            self.discovery = Discovery(self.config, self._broker)

    def _check_pins(self) -> None:
        lines: dict[int, int] = {}
        users: list[gpio.Relay | gpio.Switch] = [*self.relays.values(), *self.switches]
        for user in users:
            if user.pin in lines:
                raise user.where.error(f"pin {user.pin} is already used on line {lines[user.pin]}. Choose another.")
            lines[user.pin] = user.where.line
        for switch in self.switches:
            for gesture in filter(None, [switch.press, switch.hold]):
                self._command(gesture, *ANSWERS)

    def _command(self, name: Setting, *others: str) -> str:
        known = [*(key(command.name) for command in self.config.commands), *others]
        if (command := key(name.read(str))) not in known:
            raise name.error(f'"{name.read(str)}" is not listed under "commands". {suggest(command, known)}')
        return command

    def _read_actions(self, listed: Setting) -> list[Action]:
        items = listed.read(list[Setting])
        if not items:
            raise listed.error(f'{listed.name} has no actions. Indent one under it, such as "- say: Hello".')
        if len(items) > MOST_ACTIONS:
            raise listed.error(f"{listed.name} has {len(items)} actions. Keep at most {MOST_ACTIONS}.")
        return [self._read_action(item) for item in items]

    def _read_action(self, item: Setting) -> Action:
        if item.shape != "mapping" or len(entries := item.entries()) != 1:
            raise item.error(
                f'begin each action with "- " and its kind, and indent its settings further. Kinds: {", ".join(KINDS)}'
            )
        name, setting = entries[0]
        match kind := field_name(name):
            case "mqtt":
                if not self._broker:
                    raise name.error('there is no broker. At the top of the file, add "mqtt: {host: ADDRESS}".')
                from specs_daemon.actuators.mqtt import Publish

                return Publish(setting, self._broker, self.secrets)
            case "home_assistant" if setting.shape == "scalar" and key(setting.read(str)) == "event":
                if not self.discovery:
                    raise name.error('the event needs discovery. Add "mqtt: {host: ADDRESS}", with discovery left on.')
                return self.discovery
            case "home_assistant":
                if not self._home_assistant:
                    raise name.error('at the top of the file, add "home_assistant:" with its "url" and "token".')
                from specs_daemon.actuators.home_assistant import CallService

                return CallService(setting, self._home_assistant, self.secrets)
            case "http":
                from specs_daemon.actuators.web import Request

                return Request(setting, self.secrets)
            case "infrared":
                return programs.Infrared(setting)
            case "relay":
                return gpio.SetRelay(setting, self.relays, self._pins)
            case "program":
                return programs.Program(setting, self.secrets)
            case "say":
                return speech.Sentence(setting, self.config, self.secrets)
            case "play":
                return speech.Play(setting, self.config)
        raise name.error(f'there is no kind of action "{name.read(str)}". {suggest(kind, KINDS)}')
