"""What a phrase does in the present state: asleep or awake, asking or not. Times are seconds of audio."""

from __future__ import annotations

import math

from msgspec.structs import replace

from specs_daemon.config import CommandSetting
from specs_daemon.dialogue.phrasebook import Meaning, Phrasebook
from specs_daemon.errors import SpecsError
from specs_daemon.events import Asked, Cancelled, Command, Dropped, Event, PhraseHeard, Slept, Woke
from specs_daemon.words import key

MEMORY_S = 60.0  # how long "again" and "undo" refer to the last command


class Conversation:
    def __init__(self, book: Phrasebook) -> None:
        self.book = book
        self.asleep = False
        self.prompt: str | None = None  # while takes are recorded: the word asked for, or else ""
        self.question: Command | None = None
        self._asked_at = self._active_at = 0.0
        self._called_at = self._sent_at = -math.inf
        self._last = ""

    def use(self, book: Phrasebook, t: float) -> list[Event]:
        """Carry on under another configuration."""
        self.book, self._active_at = book, t
        events: list[Event] = []
        if self.question and not book.config.command(self.question.command):
            events += self._withdraw("it is no longer a command", t)
        if self.asleep and not book.config.dialogue.wake:
            events += self._steer("wake", t)
        return events

    def advance(self, t: float) -> list[Event]:
        """What the time-outs do up to `t`. The box stays awake while it waits for an answer."""
        settings, events = self.book.config.dialogue, []
        if self.question and (due := self._asked_at + settings.answer_within) <= t:
            events += self._withdraw("there was no answer", due)
        due = self._active_at + (settings.sleep_after or math.inf)
        if due <= t and not (self.asleep or self.question):
            events += self._steer("sleep", due)
        return events

    def hear(self, phrase: PhraseHeard) -> list[Event]:
        meaning, t = self.book.meanings[phrase.words], phrase.t
        name = _name(meaning)
        if reason := self._inattention(meaning, phrase):
            return [] if isinstance(meaning, str) else [Dropped(name, reason, t=t)]
        rival = self.book.meanings[phrase.rival] if phrase.rival else meaning
        if rival is meaning:
            return self._steer(meaning, t) if isinstance(meaning, str) else self._give(meaning, t, score=phrase.score)
        if isinstance(meaning, str) or self.book.config.dialogue.close_calls == "drop":
            return [Dropped(name, f'it sounded too much like "{_name(rival)}"', t=t)]
        return self._ask(Command(name, urgent=meaning.urgent, score=phrase.score, t=t), _name(rival))

    def say(self, text: str, t: float) -> list[Event]:
        """As if `text` were heard, but it is deliberate, so it also works asleep and while recording."""
        meaning = self.book.look_up(text)
        if meaning is None:
            names = ", ".join(command.name for command in self.book.config.commands)
            raise SpecsError(f'There is no command "{text}". The commands are: {names}')
        if meaning in ("yes", "no"):
            return self.answer(meaning == "yes", t)
        return self._steer(meaning, t) if isinstance(meaning, str) else self._give(meaning, t, source="say")

    def answer(self, yes: bool, t: float) -> list[Event]:
        if self.question is None:
            raise SpecsError("Nothing is waiting for a yes or a no. Give the command first.")
        return self._steer("yes" if yes else "no", t)

    def _inattention(self, meaning: Meaning, phrase: PhraseHeard) -> str | None:
        """Why this is not acted on just now."""
        if self.prompt and key(self.prompt) in map(key, (*phrase.words, " ".join(phrase.words))):
            return "it was being recorded"
        calling = phrase.spans[0][0] <= self._called_at + self.book.config.dialogue.cancel_within
        answering = self.question and meaning in ("yes", "no", "cancel")
        if getattr(meaning, "urgent", False) or answering or (calling and meaning == "cancel"):
            return None
        if self.prompt is not None:
            return "takes were being recorded"
        return "the box was asleep" if self.asleep and meaning != "wake" else None

    def _steer(self, role: str, t: float) -> list[Event]:
        match role:
            case "wake":
                self.asleep, self._active_at = False, t
                return [Woke(t=t)]
            case "sleep":
                self.asleep, self._last = True, ""
                return [*self._withdraw("the box went to sleep", t), Slept(t=t)]
            case "cancel":
                return [*self._withdraw("it was cancelled", t), Cancelled(t=t)]
            case "no":
                return self._withdraw("the answer was no", t)
            case "yes" if self.question:
                command, self.question = self.question, None
                return self._send(replace(command, t=t))
            case "again" | "undo":
                return self._follow_up(role, t)
        return []

    def _follow_up(self, role: str, t: float) -> list[Event]:
        last = self.book.config.command(self._last) if t - self._sent_at <= MEMORY_S else None
        if last is None:
            return [Dropped(role, "there was no recent command", t=t)]
        command = last if role == "again" else self.book.opposite(last)
        if command is None:
            return [Dropped(role, f'"{last.name}" has no opposite', t=t)]
        return self._give(command, t, source=role)

    def _give(
        self, setting: CommandSetting, t: float, source: str = "voice", score: float | None = None
    ) -> list[Event]:
        command = Command(setting.name, source, setting.urgent, score, t=t)  # type: ignore[arg-type]
        if setting.confirm:
            return self._ask(command)
        return [*self._withdraw("another command was given", t), *self._send(command)]

    def _ask(self, command: Command, rival: str | None = None) -> list[Event]:
        again = self.question and self.question.command == command.command
        events = [] if again else self._withdraw("another command was given", command.t)
        self.question, self._asked_at, self._last = command, command.t, ""
        return [*events, Asked(command.command, rival, t=command.t)]

    def _send(self, command: Command) -> list[Event]:
        self._active_at = self._sent_at = command.t
        self._last = "" if command.urgent else command.command
        if command.urgent:
            self._called_at = command.t
        return [command]

    def _withdraw(self, reason: str, t: float) -> list[Event]:
        question, self.question = self.question, None
        if question is None:
            return []
        self._active_at = t
        return [Dropped(question.command, reason, t=t)]


def _name(meaning: Meaning) -> str:
    return meaning if isinstance(meaning, str) else meaning.name
