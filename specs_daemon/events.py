"""What happened, as typed messages. `t`, `start` and `end` are seconds of audio consumed."""

from __future__ import annotations

import msgspec


class Event(msgspec.Struct, tag_field="type", frozen=True, kw_only=True):
    t: float


class WordHeard(Event, tag="word", frozen=True):
    """A word that may begin or continue a command. Nothing is carried out yet."""

    word: str
    start: float
    end: float


class PhraseHeard(Event, tag="phrase", frozen=True):
    """A whole phrase of the grammar. With a `rival`, it was too close to call between the two."""

    words: tuple[str, ...]
    spans: tuple[tuple[float, float], ...]  # each word's start and end
    score: float  # log odds beyond the threshold: 0 is barely accepted, and 3 or more is confident
    rival: tuple[str, ...] | None = None


class Rejected(Event, tag="rejected", frozen=True):
    """A sound that was considered and led to no command."""

    best: str  # the word or phrase that it was most like
    reason: str  # in plain words
    start: float
    end: float
    score: float
