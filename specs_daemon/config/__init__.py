"""The YAML configuration that the daemon, the bridge and the panel share. `docs/reference.md` lists every setting.

config = load(Path("specs.yaml"))
config.command("Lamp  ON").name       # "lamp on"
config.section("mqtt", Broker)        # another program's section, or None; see `Setting.read` for the types
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from specs_daemon.config.reader import Setting, field_name, suggest
from specs_daemon.errors import SpecsError
from specs_daemon.words import key, tidy

OTHER_SECTIONS = ("mqtt", "home_assistant", "relays", "switches", "actions", "health", "panel")
USUAL_FILES = ("specs.yaml", "~/.config/specs/specs.yaml", "/etc/specs/specs.yaml")
MOST_COMMANDS = 500
LONGEST_COMMAND = 200  # characters

Sensitivity = Annotated[float, Meta(ge=-3, le=3)]
Seconds = Annotated[float, Meta(ge=0.1, le=86_400)]


class CommandSetting(Struct, frozen=True, kw_only=True):
    """One item of `commands`."""

    where: Setting
    name: str  # what is published
    say: tuple[Setting, ...] = ()  # the ways to say it, if not by its name
    confirm: bool = False
    urgent: bool = False
    opposite: str | None = None
    sensitivity: Sensitivity | None = None

    def __post_init__(self) -> None:
        if self.confirm and self.urgent:
            raise ValueError(f'"{self.name}" is urgent, so it cannot wait to be confirmed. Remove one of the two.')


class DialogueSettings(Struct, frozen=True, kw_only=True):
    """The person's own words for steering the box, each with any number of ways to say it, and their timing."""

    wake: tuple[Setting, ...] = ()
    sleep: tuple[Setting, ...] = ()
    yes: tuple[Setting, ...] = ()
    no: tuple[Setting, ...] = ()
    cancel: tuple[Setting, ...] = ()
    undo: tuple[Setting, ...] = ()
    again: tuple[Setting, ...] = ()
    close_calls: Literal["drop", "ask"] = "drop"  # a cue cannot say which of the two is meant, but a screen can
    sleep_after: Seconds | None = None
    answer_within: Seconds = 15.0
    cancel_within: Annotated[float, Meta(ge=0, le=30)] = 5.0
    repeat_every: Annotated[float, Meta(ge=0.5, le=600)] = 10.0

    def __post_init__(self) -> None:
        if (self.sleep or self.sleep_after) and not self.wake:
            raise ValueError('the box could fall asleep and never wake. Add "wake: WORD" under "dialogue".')


class CueSettings(Struct, frozen=True, kw_only=True):
    speaker: str | None = None
    volume: Annotated[float, Meta(ge=0, le=100)] = 50.0
    not_understood: bool = False


class Config(Struct, frozen=True, kw_only=True):
    where: Setting
    others: dict[str, Setting]
    commands: tuple[CommandSetting, ...]
    profile: Path
    microphone: str | None = None
    channel: Annotated[int, Meta(ge=1, le=64)] | None = None
    sensitivity: Sensitivity = 0.0
    gap: Annotated[float, Meta(ge=0.2, le=30)] = 5.0
    pause: Annotated[float, Meta(ge=0.1, le=3)] | None = None
    expiry: Annotated[float, Meta(ge=1, le=60)] = 5.0
    dialogue: DialogueSettings = DialogueSettings()
    cues: CueSettings = CueSettings()
    publish: Setting | None = None
    sockets: Path | None = None
    keys: Path | None = None

    @property
    def file(self) -> Path:
        return self.where.file

    def command(self, name: str) -> CommandSetting | None:
        """The command of this name, however it is spelt."""
        return next((command for command in self.commands if key(command.name) == key(name)), None)

    def section(self, name: str, kind: Any = Setting) -> Any:
        """One of OTHER_SECTIONS as a `kind`, or None if the file does not have it."""
        return self.others[name].read(kind) if name in self.others else None


def load(file: Path | None = None) -> Config:
    """Read `file`, or else the one that `find` finds. Whether its words are enrolled is not checked here."""
    return _read(Setting.load(file or find()))


def parse(file: Path, content: bytes) -> Config:
    """What `load` would give if `file` held `content`."""
    return _read(Setting.parse(file, content))


def find() -> Path:
    """The first of USUAL_FILES that exists."""
    for name in USUAL_FILES:
        if os.access(file := Path(name).expanduser(), os.F_OK):
            return file
    raise SpecsError("There is no specs.yaml here. Name the file with --config, or write one: specs init")


def revision(file: Path) -> object:
    """Differs once any file has been saved again, replaced, or given other permissions. It costs one `stat`."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size


def add_option(parser: argparse.ArgumentParser) -> None:
    """Add `--config`, whose value suits `load`."""
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"by default the first of {', '.join(USUAL_FILES)}")


def _read(root: Setting) -> Config:
    entries = root.entries()
    known = [name for name in (*Config.__struct_fields__, *OTHER_SECTIONS) if name not in ("where", "others")]
    for name, _ in entries:
        if field_name(name) in DialogueSettings.__struct_fields__:
            raise name.error(f'"{name.read(str)}" belongs under "dialogue:". Move it there, and indent it.')
        if field_name(name) not in known:
            raise name.error(f'there is no setting "{name.read(str)}". {suggest(field_name(name), known)}')
    apart = {field_name(name): value for name, value in entries if field_name(name) in ("commands", *OTHER_SECTIONS)}
    commands = _commands(apart.pop("commands", None), root)
    rest = [(name, value) for name, value in entries if field_name(name) not in ("commands", *apart)]
    return root.fill(Config, rest, others=apart, commands=commands)


def _commands(listed: Setting | None, root: Setting) -> tuple[CommandSetting, ...]:
    if listed is None or not (items := listed.read(list[Setting])):
        raise (listed or root).error('there are no commands. Under "commands:", add lines such as "  - lamp on".')
    if len(items) > MOST_COMMANDS:
        raise listed.error(f"there are {len(items)} commands. Keep at most {MOST_COMMANDS}.")
    commands: dict[str, CommandSetting] = {}
    for command in map(_command, items):
        if (first := commands.setdefault(key(command.name), command)) is not command:
            raise command.where.error(f'"{command.name}" is already on line {first.where.line}. Keep one of the two.')
    for command in commands.values():
        others = [name for name in commands if name != key(command.name)]
        if command.opposite and key(command.opposite) not in others:
            advice = suggest(key(command.opposite), others) if others else "Add it to the list."
            raise command.where.error(f'the opposite, "{command.opposite}", is not another command. {advice}')
    return tuple(commands.values())


def _command(item: Setting) -> CommandSetting:
    """From `- lamp on`, or from `- lamp on: {confirm: yes}`."""
    title, options = item, []
    if item.shape == "mapping":
        if len(entries := item.entries()) != 1:
            raise item.error('begin each command with "- ", and indent its settings further than its name.')
        title, options = entries[0][0], entries[0][1].entries()
    name = tidy(title.read(str))
    if not 0 < len(name) <= LONGEST_COMMAND:
        raise item.error(f"a command needs a name of 1 to {LONGEST_COMMAND} characters. Rename it.")
    return item.fill(CommandSetting, options, name=name)
