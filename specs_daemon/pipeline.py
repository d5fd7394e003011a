"""Samples in, events out. It does no I/O, its clock is the count of samples, and chunking makes no difference."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

import numpy as np

from specs_daemon.config import Config
from specs_daemon.dialogue.conversation import Conversation
from specs_daemon.dialogue.grammar import Finding, Phrase, PhraseFinder
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.engine.recogniser import Recogniser
from specs_daemon.events import Event, PhraseHeard
from specs_daemon.frontend.frames import Audio
from specs_daemon.units import RATE

TAPE_S = 40.0  # how much past audio is held
REPLAY_S = 10.0  # how much of it a new model hears, so that it catches a command in progress
OWED_S = 0.5  # a command that the new model decided this lately may have been still to come from the old one
ECHO_S = 0.2  # how long the box's own speech lingers in the room


class Pipeline:
    def __init__(self, model: Recogniser, config: Config) -> None:
        self.model, self.conversation = model, Conversation(Phrasebook(config, model.words))
        self._position = 0  # in samples
        self._tape: deque[tuple[int, Audio]] = deque()  # blocks, and where each starts
        self._ignored: deque[tuple[float, float, bool]] = deque(maxlen=200)
        self._hushed_until = self._settled = 0.0  # nothing before `_settled` may be decided again
        self._finder = self._new_finder(0.0)

    @property
    def t(self) -> float:
        return self._position / RATE

    @property
    def quiet_s(self) -> float:
        """The time since the silence detector last heard anything."""
        return self._finder.quiet_s

    @property
    def waiting(self) -> bool:
        """Whether a phrase will be accepted unless more follows."""
        return self._finder.waiting

    def feed(self, samples: Audio) -> list[Event]:
        if self._hushed_until > self.t:
            self.ignore(self.t, min(self._hushed_until, (self._position + len(samples)) / RATE), speech=True)
        self._tape.append((self._position, samples))
        self._position += len(samples)
        while len(self._tape) > 1 and self._tape[1][0] < self._position - TAPE_S * RATE:
            self._tape.popleft()
        return self._respond(self._finder.feed(samples))

    def _respond(self, findings: Iterable[Finding]) -> list[Event]:
        events: list[Event] = []
        for heard in findings:
            events += [*self.conversation.advance(heard.t), heard]
            if isinstance(heard, PhraseHeard):
                self._settled = heard.spans[-1][1]
                events += self.conversation.hear(heard)
        return events + self.conversation.advance(self.t)

    def skip(self, seconds: float) -> list[Event]:
        """This much audio was lost. Time moves on, and a half-said word or command is forgotten."""
        self._position += round(seconds * RATE)
        self._tape.clear()
        self._settled = self.t
        self._finder = self._new_finder(self.t)
        return self.conversation.advance(self.t)

    def ignore(self, start: float, end: float, speech: bool = False) -> None:
        """A cue, or the box's own `speech`, sounds between these times, which are still to be fed."""
        self._ignored.append((start, end, speech))
        self._finder.ignore(start, end, speech)

    def hush(self, end: float) -> None:
        """The box speaks from now until `end`, unless a later call moves that."""
        self._hushed_until = end + ECHO_S

    def pause(self, prompt: str | None) -> None:
        """Takes of `prompt` are being recorded, or with None, no longer. No command spans such a change."""
        if prompt != self.conversation.prompt:
            self.conversation.prompt, self._settled = prompt, self.t
            self._finder.clear()

    def swap(self, model: Recogniser, config: Config) -> list[Event]:
        """Carry on with another model and configuration, without missing or repeating a command."""
        book = Phrasebook(config, model.words)
        self.model = model
        events = self.conversation.use(book, self.t)
        past = self.clip(max(self._settled, self.t - REPLAY_S), self.t)
        self._finder = self._new_finder((self._position - len(past)) / RATE)
        phrases = [heard for heard in self._finder.feed(past) if isinstance(heard, PhraseHeard)]
        return events + self._respond(phrase for phrase in phrases if phrase.t > self.t - OWED_S)

    def clip(self, start: float, end: float) -> Audio:
        """As much of the audio between these times as is still held."""
        first, last = round(start * RATE), round(end * RATE)
        pieces = [block[max(0, first - at) : last - at] for at, block in self._tape if first - len(block) < at < last]
        return np.concatenate([np.zeros(0, np.float32), *pieces])

    def _new_finder(self, start_s: float) -> PhraseFinder:
        book = self.conversation.book
        phrases = [Phrase(words, book.sensitivity(words)) for words in book.meanings]
        finder = PhraseFinder(self.model, phrases, book.config.gap, book.config.pause, start_s)
        for start, end, speech in self._ignored:
            if end > start_s:
                finder.ignore(start, end, speech)
        return finder
