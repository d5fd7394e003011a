"""Relays and switches on GPIO pins, through gpiozero."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from specs_daemon.actuators.action import Job
from specs_daemon.config.reader import Setting, suggest
from specs_daemon.words import key

BOUNCE_S = 0.02  # of the contacts
TREMOR_S = 1.0  # presses closer than this are one press
HOLD_S = 2.0

Pin = Annotated[int, Meta(ge=0, le=53)]


class Relay(Struct, frozen=True, kw_only=True):
    where: Setting
    pin: Pin
    active_low: bool = False
    start: Literal["off", "on"] = "off"


class Switch(Struct, frozen=True, kw_only=True):
    where: Setting
    pin: Pin
    press: Setting | None = None
    hold: Setting | None = None

    def __post_init__(self) -> None:
        if not (self.press or self.hold):
            raise ValueError('this switch does nothing. Add "press: yes", or "press:" or "hold:" with a command.')


class Pins:
    """The open pins. They outlast a change of configuration, so that saving the file switches no relay."""

    def __init__(self) -> None:
        self.relays: dict[int, Any] = {}
        self._buttons: dict[int, Any] = {}

    def arrange(self, relays: list[Relay], switches: list[Switch], on_switch: Callable[[str], None]) -> None:
        for opened, wanted in (self.relays, relays), (self._buttons, switches):
            for pin in opened.keys() - {each.pin for each in wanted}:
                opened.pop(pin).close()
        for relay in relays:
            with _gpiozero(relay) as gpiozero:
                if relay.pin in self.relays and self.relays[relay.pin].active_high == relay.active_low:
                    self.relays.pop(relay.pin).close()
                if relay.pin not in self.relays:
                    self.relays[relay.pin] = gpiozero.OutputDevice(
                        relay.pin, active_high=not relay.active_low, initial_value=relay.start == "on"
                    )
        for switch in switches:
            with _gpiozero(switch) as gpiozero:
                if switch.pin not in self._buttons:
                    self._buttons[switch.pin] = gpiozero.Button(switch.pin, bounce_time=BOUNCE_S, hold_time=HOLD_S)
                _Gestures(switch, self._buttons[switch.pin], on_switch)

    def close(self) -> None:
        for device in (*self.relays.values(), *self._buttons.values()):
            device.close()


class _Gestures:
    """Turns a button's edges into presses and holds. Where there can be a hold, a press counts on release."""

    def __init__(self, switch: Switch, button: Any, on_switch: Callable[[str], None]) -> None:
        self._switch, self._on_switch = switch, on_switch
        self._last, self._holding = -TREMOR_S, False
        button.when_pressed = self._down
        button.when_held = self._held
        button.when_released = self._up

    def _down(self) -> None:
        self._holding = False
        if not self._switch.hold:
            self._press()

    def _held(self) -> None:
        self._holding = True
        if self._switch.hold:
            self._on_switch(self._switch.hold.read(str))

    def _up(self) -> None:
        if self._switch.hold and not self._holding:
            self._press()
        self._last = time.monotonic()  # letting go can shake too

    def _press(self) -> None:
        if self._switch.press and time.monotonic() - self._last >= TREMOR_S:
            self._on_switch(self._switch.press.read(str))


class ChangeSettings(Struct, frozen=True, kw_only=True):
    name: str
    set: Literal["on", "off"] | None = None
    pulse: Annotated[float, Meta(ge=0.01, le=10)] | None = None

    def __post_init__(self) -> None:
        if (self.set is None) == (self.pulse is None):
            raise ValueError('a relay action needs one of "set: on", "set: off" and "pulse: SECONDS".')


class SetRelay:
    def __init__(self, setting: Setting, relays: dict[str, Relay], pins: Pins) -> None:
        self._given, self._pins = setting.read(ChangeSettings), pins
        name = key(self._given.name)
        if name not in relays:
            advice = suggest(name, relays) if relays else f'Add "relays:", and under it "{name}: {{pin: NUMBER}}".'
            raise setting.error(f'there is no relay "{self._given.name}". {advice}')
        self._relay, self.device = relays[name], f"the {name} relay"
        self.toggles = self._given.pulse is not None  # it stands for a press of a button

    def run(self, job: Job) -> None:
        relay = self._pins.relays[self._relay.pin]
        relay.value = self._given.set != "off"
        if self._given.pulse:
            time.sleep(self._given.pulse)
            relay.off()

    def check(self) -> None:
        check_pin(self._relay)


def check_pin(user: Relay | Switch) -> None:
    """Looks the pin up and no more: opening it could click the relay."""
    with _gpiozero(user) as gpiozero:
        gpiozero.Device.ensure_pin_factory()
        gpiozero.Device.pin_factory.board_info.to_gpio(user.pin)


@contextmanager
def _gpiozero(user: Relay | Switch) -> Iterator[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # one for each pin library that it tries
            import gpiozero

            yield gpiozero
    except Exception as error:  # each pin library has its own
        fix = "Use the pin's GPIO number, on a Raspberry Pi, as a user in the gpio group."
        raise user.where.error(f"pin {user.pin} cannot be used ({error}). {fix}") from None
