"""The small interface that every method meets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from specs_daemon.frontend.frames import Audio

Takes = Mapping[str, Sequence[Audio]]  # each word's recordings, with their silence
Arrays = Mapping[str, np.ndarray]  # what `np.savez` stores without pickling
IGNORED = ""  # among the takes, the word whose recordings are sounds to ignore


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


class WordFinder(Protocol):
    """A stream's state. Any chunking of the same audio gives the same candidates, in order of `t`."""

    def feed(self, samples: Audio) -> list[Candidate]: ...

    def ignore(self, start: float, end: float) -> None:
        """The box itself sounds between these times."""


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
