"""What each sequence of enrolled words means under one configuration."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from specs_daemon.config import CommandSetting, Config, DialogueSettings
from specs_daemon.config.reader import Setting
from specs_daemon.words import key, tidy

Words = tuple[str, ...]
Meaning = CommandSetting | str  # a command, or one of ROLES

ROLES = ("wake", "sleep", "yes", "no", "cancel", "undo", "again")
MOST_WORDS_IN_PHRASE = 10


class Phrasebook:
    """Raises SpecsError, with the line, for a word that is not among `words` or a phrase with two meanings."""

    def __init__(self, config: Config, words: Sequence[str]) -> None:
        self.config = config
        self.meanings: dict[Words, Meaning] = {}
        self._spellings = {key(word): word for word in words}
        self._places: dict[Words, Setting] = {}
        for phrase in _phrases(config):
            self._add(*phrase)
        for words, meaning in list(self.meanings.items()):
            if getattr(meaning, "urgent", False):
                self._refuse_longer(words, meaning)

    def sensitivity(self, words: Words) -> float:
        own = getattr(self.meanings[words], "sensitivity", None)
        return self.config.sensitivity if own is None else own

    def look_up(self, text: str) -> Meaning | None:
        """The meaning of a command's name, or of any phrase."""
        spoken = (meaning for words, meaning in self.meanings.items() if key(" ".join(words)) == key(text))
        return self.config.command(text) or next(spoken, None)

    def opposite(self, command: CommandSetting) -> CommandSetting | None:
        """Naming it on either of the two is enough."""
        if command.opposite:
            return self.config.command(command.opposite)
        named = [other for other in self.config.commands if key(other.opposite or "") == key(command.name)]
        return named[0] if len(named) == 1 else None

    def _add(self, text: str, where: Setting, meaning: Meaning) -> None:
        text = tidy(text)
        parts = text.split()
        if not 0 < len(parts) <= MOST_WORDS_IN_PHRASE:
            raise where.error(f'"{text}" has {len(parts)} words. Use 1 to {MOST_WORDS_IN_PHRASE}, one command a line.')
        if not (readings := list(self._readings(parts))):
            word, profile = self._missing(parts), self.config.profile
            raise where.error(
                f'"{text}" uses the word "{word}", which {profile.name} has not recorded. '
                f"Record it with: specs enroll {shlex.join([str(profile), '--word', word])}"
            )
        for words in readings:
            known = self.meanings.get(words, meaning)
            if known is not meaning and (known, meaning) != ("no", "cancel"):  # a cancel also answers no
                raise where.error(
                    f'"{text}" already has a meaning, on line {self._places[words].line}. Change one of them.'
                )
            self.meanings[words], self._places[words] = meaning, where

    def _refuse_longer(self, words: Words, meaning: Meaning) -> None:
        """An urgent phrase must not wait for another, but its own longer wordings can simply go."""
        for longer in [other for other in self.meanings if len(other) > len(words) and other[: len(words)] == words]:
            if self.meanings[longer] is not meaning:
                raise self._places[longer].error(
                    f'"{" ".join(longer)}" begins with the urgent "{" ".join(words)}", which would wait for it. '
                    "Change one of them."
                )
            del self.meanings[longer]

    def _readings(self, parts: list[str]) -> Iterator[Words]:
        """Each way to cut `parts` into enrolled words, which may themselves have spaces."""
        if not parts:
            yield ()
        for count in range(1, len(parts) + 1):
            if word := self._spellings.get(key(" ".join(parts[:count]))):
                yield from ((word, *rest) for rest in self._readings(parts[count:]))

    def _missing(self, parts: list[str]) -> str:
        return parts[max(count for count in range(len(parts)) if list(self._readings(parts[:count])))]


def _phrases(config: Config) -> Iterator[tuple[str, Setting, Meaning]]:
    for command in config.commands:
        yield from [(way.read(str), way, command) for way in command.say] or [(command.name, command.where, command)]
    for role in ROLES:
        yield from ((way.read(str), way, role) for way in getattr(config.dialogue, role))


def recorded_part(config: Config, enrolled: Sequence[str]) -> Config:
    """`config` without the commands whose words are not all `enrolled`.

    The dialogue stays or goes as a whole, because a box that could sleep and not wake would be deaf.
    """

    def recorded(*commands: CommandSetting, dialogue: DialogueSettings) -> bool:
        needed = words_needed(replace(config, commands=commands, dialogue=dialogue), enrolled)
        return set(map(key, needed)) <= set(map(key, enrolled))

    wordless = DialogueSettings()
    commands = tuple(command for command in config.commands if recorded(command, dialogue=wordless))
    return replace(
        config, commands=commands, dialogue=config.dialogue if recorded(dialogue=config.dialogue) else wordless
    )


def words_needed(settings: Config, enrolled: Sequence[str]) -> list[str]:
    """Every word of every phrase, in order. An enrolled word may have spaces, and is then kept whole."""
    known, needed = set(map(key, enrolled)), []
    for text, _, _ in _phrases(settings):
        parts = text.split()
        while parts:
            count = next((n for n in range(len(parts), 1, -1) if key(" ".join(parts[:n])) in known), 1)
            needed.append(" ".join(parts[:count]))
            parts = parts[count:]
    return needed
