"""Changes to the commands. The file is written only when the daemon would accept it.

A change that needs a word which is not yet recorded waits, in a file of its own, and is saved once the word is there.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from specs_daemon import config as configuration
from specs_daemon.bus import addresses
from specs_daemon.config import Config
from specs_daemon.dialogue.phrasebook import ROLES, Phrasebook, words_needed
from specs_daemon.errors import SpecsError
from specs_daemon.panel.rewrite import Document, Spec
from specs_daemon.profile import disk
from specs_daemon.profile.draft import check_limits, checked_name
from specs_daemon.profile.store import Profile
from specs_daemon.words import key, tidy


class Edit(Struct, frozen=True, forbid_unknown_fields=True):
    """With no `old` it adds a command, and with no `new` it removes one."""

    old: str | None = None
    new: Spec | None = None


class Commands:
    """Safe in any thread."""

    def __init__(self, config: Config) -> None:
        self._file = config.file
        self.waiting_file = addresses.folder(config) / "panel-waiting.json"
        self._lock = threading.RLock()

    def waiting(self) -> list[Edit]:
        with disk.explained(self.waiting_file), suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return msgspec.json.decode(self.waiting_file.read_bytes(), type=list[Edit])
        return []

    def proposed(self) -> Config:
        """The configuration as it will be, with the changes that wait."""
        return configuration.parse(self._file, self._edited(self.waiting()))

    def change(self, edit: Edit) -> list[str]:
        """Save it, or else return the words that it waits for."""
        with self._lock:
            return self._save_or_wait([*self.waiting(), edit])

    def settle(self) -> None:
        """Save the changes that wait, if their words have been recorded."""
        with self._lock:
            if edits := self.waiting():
                self._save_or_wait(edits)

    def discard(self) -> None:
        with self._lock:
            self.waiting_file.unlink(missing_ok=True)

    def rename_word(self, word: str, name: str) -> None:
        """In the profile and wherever it is said. Commands keep their names, which other programs may rely on."""
        with self._lock:
            if self.waiting():
                raise SpecsError("Some changes to the commands are waiting. Finish or discard them first.")
            config = configuration.load(self._file)
            profile = Profile(config.profile)
            with profile.edit() as draft:
                book, word = Phrasebook(config, draft.manifest.words), draft.manifest.spelling(word)
                draft.rename(word, name)
                content = _reworded(self._read(), book, word, draft.manifest.spelling(name))
                Phrasebook(configuration.parse(self._file, content), draft.manifest.words)
            try:
                self._write(content)
            except SpecsError:
                with profile.edit() as draft:
                    draft.rename(name, word)
                raise

    def _save_or_wait(self, edits: list[Edit]) -> list[str]:
        config = configuration.parse(self._file, content := self._edited(edits))
        recorded = Profile(config.profile).manifest_or_empty().words
        missing = [checked_name(word) for word in unrecorded(config, recorded)]
        check_limits(dict.fromkeys([*recorded, *missing], 1))
        Phrasebook(config, [*recorded, *missing])
        addresses.published(config)
        if not missing:
            self._write(content)
            self.discard()
        elif edits != self.waiting():
            with disk.explained(self.waiting_file):
                self.waiting_file.parent.mkdir(0o750, parents=True, exist_ok=True)
                disk.write_together({self.waiting_file: msgspec.json.encode(edits)})
        return missing

    def _edited(self, edits: list[Edit]) -> bytes:
        content = self._read()
        for edit in edits:
            content = edited(self._file, content, edit)
        return content

    def _read(self) -> bytes:
        with disk.explained(self._file):
            return self._file.read_bytes()

    def _write(self, content: bytes) -> None:
        if content == self._read():
            return
        with disk.explained(file := self._file.resolve()):
            file.open("ab").close()  # replacing it would get past its being read-only
            before = file.stat()
            disk.write_together({file: content})
            with suppress(PermissionError):
                os.chown(file, before.st_uid if os.geteuid() == 0 else -1, before.st_gid)
            file.chmod(before.st_mode)


def unrecorded(config: Config, recorded: Sequence[str]) -> list[str]:
    known = set(map(key, recorded))
    return list({key(word): word for word in words_needed(config, recorded) if key(word) not in known}.values())


def edited(file: Path, content: bytes, edit: Edit) -> bytes:
    """`content` with one change, which the other commands' opposites, the actions and the switches follow."""
    config = configuration.parse(file, content)
    before = [Spec.of(command) for command in config.commands]
    old, new = edit.old and config.command(edit.old), edit.new and _tidied(edit.new)
    if edit.old and not old:
        raise SpecsError(f'There is no longer a command "{edit.old}". Look at the list again.')
    if not (old or new):
        raise SpecsError("Name a command to add, change or remove.")
    if new and (config.command(new.name) or old) is not old:
        raise SpecsError(f'There is already a command "{new.name}". Choose another name, or change that one.')
    if old and not new and len(before) == 1:
        raise SpecsError("There must be at least one command. Add another before you remove this one.")

    def followed(command: Spec) -> Spec | None:
        if old and command.name == old.name:
            return new
        if old and key(command.opposite or "") == key(old.name):
            return replace(command, opposite=new.name if new else None)
        return command

    after = [*map(followed, before), *([] if old else [new])]

    def change(document: Document) -> None:
        if old and new:
            document.rename_uses(old.name, new.name)
        elif old:
            document.retire_uses(old.name)
        elif new:
            document.add(new)

    return _rewritten(config, content, after, change)


def _reworded(content: bytes, book: Phrasebook, word: str, name: str) -> bytes:
    readings = {key(" ".join(words)): words for words in book.meanings}
    dialogue = {way.read(str) for role in ROLES for way in getattr(book.config.dialogue, role)}

    def phrase(text: str) -> str:
        words = readings[key(text)]
        return " ".join(name if each == word else each for each in words) if word in words else text

    def command(spec: Spec) -> Spec:
        ways = tuple(map(phrase, spec.say or [spec.name]))
        return replace(spec, say=() if list(map(key, ways)) == [key(spec.name)] else ways)

    after = [command(Spec.of(each)) for each in book.config.commands]
    return _rewritten(
        book.config,
        content,
        after,
        lambda text: text.reword_dialogue(lambda way: phrase(way) if way in dialogue else way),
    )


def _rewritten(config: Config, content: bytes, after: Sequence[Spec | None], also: Callable[[Document], None]) -> bytes:
    """Make `also`'s changes, and each command its entry of `after`. The result is read back, to be sure of it."""
    with suppress(yaml.YAMLError):
        also(document := Document(content))
        for index, (command, new) in reversed(list(enumerate(zip(config.commands, after, strict=False)))):
            if new is None:
                document.remove(index)
            elif new != Spec.of(command):
                document.replace(index, new)
        result = configuration.parse(config.file, document.content)
        if list(map(Spec.of, result.commands)) == list(filter(None, after)):
            return document.content
    raise SpecsError(f"{config.file} is laid out in a way that the panel cannot change. Edit it by hand.")


def _tidied(command: Spec) -> Spec:
    name, say = tidy(command.name), tuple(filter(None, map(tidy, command.say)))
    if not name:
        raise SpecsError("The command has no name. Type the words to say, such as: lamp on")
    return replace(command, name=name, say=say, opposite=command.opposite or None)
