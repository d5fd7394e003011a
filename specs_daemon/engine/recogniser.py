"""The small interface that every method meets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Protocol, Self

import numpy as np

from specs_daemon.frontend.frames import Audio

Takes = Mapping[str, Sequence[Audio]]  # each word's recordings, with their silence
Arrays = Mapping[str, np.ndarray]  # what `np.savez` stores without pickling
IGNORED = ""  # among the takes, the word whose recordings are sounds to ignore


class Reason(StrEnum):
    """Why a sound led to no command."""

    SILENT = "no word was heard"
    UNLIKE = "it was not close enough to the recorded takes"
    AMBIGUOUS = "it was nearly as close to another word"
    SHORT = "it was much shorter than the recorded takes"
    LONG = "it was much longer than the recorded takes"
    IGNORED = "it was like a sound recorded to be ignored"
    IN_TALK = "it ran together with other talk"
    VOICE = "it did not sound like the recorded voice"
    UNFINISHED = "the rest of the command did not follow"
    NO_COMMAND = "no command starts with this word"


def longest_pause(pauses: Sequence[float]) -> float:
    """The seconds of silence to allow inside a word, given the longest in each take."""
    return min(max(0.2, 1.3 * max(pauses) + 0.1), 2.0)


@dataclass(frozen=True)
class Verdict:
    """What one sound was taken for."""

    best: str  # the classifier's choice, which is never IGNORED
    score: float  # accepted from 0 up, in rough log odds
    reason: str  # the weakest point of the match, in plain words
    distances: dict[str, float]  # to each word: 0 is usual between its takes, and 1 is usual between different words

    @property
    def word(self) -> str | None:
        return self.best if self.score >= 0 else None

    def as_silence(self) -> Verdict:
        return replace(self, score=min(self.score, -10.0), reason=Reason.SILENT)


@dataclass(frozen=True)
class Candidate:
    """A stretch of a stream that may be a word. Times are in seconds of audio."""

    word: str
    start: float
    end: float
    t: float  # when it was decided
    score: float
    reason: str
    evidence: np.ndarray = field(default_factory=lambda: np.zeros(0), compare=False)  # for the method's own `judge`
    wait: float = 0  # seconds in which it may yet turn out to be the beginning of another word
    early: bool = False  # offered before its end is certain, and again afterwards


class WordFinder(Protocol):
    """A stream's state. Any chunking of the same audio gives the same candidates, in order of `t`."""

    def feed(self, samples: Audio) -> list[Candidate]: ...

    @property
    def quiet_s(self) -> float:
        """The time since the silence detector last heard anything."""

    def ignore(self, start: float, end: float, speech: bool) -> None:
        """The box itself sounds between these times: a cue's tones, or `speech`."""


class Recogniser(ABC):
    """A trained model of one person's words."""

    words: tuple[str, ...]  # without IGNORED

    @classmethod
    @abstractmethod
    def train(cls, takes: Takes, **options: Any) -> Self:
        """Every take holds a sound. One word is enough only for a method that says so; others raise SpecsError."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...

    @abstractmethod
    def to_arrays(self) -> Arrays: ...

    @abstractmethod
    def recognize(self, audio: Audio) -> Verdict:
        """Name the one word in a recording. A silent one is rejected."""

    @abstractmethod
    def word_finder(self, pause_s: float | None = None) -> WordFinder:
        """`pause_s` is the longest silence inside a word. By default it comes from the takes."""

    @abstractmethod
    def judge(self, chain: Sequence[Candidate]) -> tuple[float, str]:
        """The score of these successive words as one whole command, accepted from 0 up, and its weakest point."""

    def updated(self, takes: Takes) -> Self | None:
        """A model of `takes`, made quickly from this one if they are mostly the same. None asks for full training."""
        return None
