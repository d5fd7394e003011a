"""Which spoken phrases are safe to learn from: confident ones that led to a command which nobody took back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from specs_daemon import events
from specs_daemon.dialogue.conversation import MEMORY_S
from specs_daemon.events import Command, Event, PhraseHeard

if TYPE_CHECKING:
    from specs_daemon.frontend.frames import Audio

CONFIDENT = 1.5  # log odds beyond the threshold, before any sensitivity that the configuration adds
LEADING_S = 30.0  # how long before a command its wake word, or the phrase that was confirmed, may have been said
RETRIED_S = 30.0  # a command that changes one word of the last this soon is putting it right, however slowly
REST_S = 600.0  # between two updates
MOST_WAITING = 32
EFFECTS = (events.Woke, events.Asked, Command, events.CallStarted)


@dataclass(frozen=True)
class Lesson:
    phrase: PhraseHeard
    clips: Sequence[Audio]  # one for each word


class Lessons:
    """Events in, lessons out. Its clock is the events', and it holds audio in memory only."""

    def __init__(self) -> None:
        self._offered: Lesson | None = None  # until it has an effect: a stray "yes" has none
        self._leading: list[Lesson] = []  # since the last command
        self._waiting: list[tuple[float, Lesson]] = []  # with the time of the command that each led to
        self._last = ""
        self._rested_at = 0.0

    def offer(self, lesson: Lesson) -> None:
        """Call this for a phrase, before the events that follow it are noted."""
        self._offered = lesson

    def note(self, event: Event) -> None:
        if self._offered and isinstance(event, EFFECTS) and event.t == self._offered.phrase.t:
            self._leading, self._offered = [*self._leading[-2:], self._offered], None
        match event:
            case events.Cancelled() | Command(source="undo") | events.Dropped(command="undo"):
                self._leading = []
                self._take_back(event.t - MEMORY_S)
            case events.Dropped() | events.Slept():
                self._leading = []
            case Command(repeat=0) | events.CallStarted():
                if _one_word_apart(self._last, event.command):
                    self._take_back(event.t - RETRIED_S)
                led = [(event.t, lesson) for lesson in self._leading if lesson.phrase.t > event.t - LEADING_S]
                self._waiting, self._leading, self._last = [*self._waiting, *led][-MOST_WAITING:], [], event.command

    def due(self, t: float) -> list[Lesson]:
        """Those that can no longer be undone. Each is given once."""
        ripe = [lesson for given, lesson in self._waiting if given < t - MEMORY_S]
        if not ripe or t < self._rested_at:
            return []
        self._waiting, self._rested_at = self._waiting[len(ripe) :], t + REST_S
        return ripe

    def skip_rest(self) -> None:
        """The last lessons had nothing to teach, so the next need not wait."""
        self._rested_at = 0.0

    def _take_back(self, since: float) -> None:
        self._waiting = [(given, lesson) for given, lesson in self._waiting if given < since]


def is_confident(phrase: PhraseHeard, sensitivity: float) -> bool:
    """A keener setting lets more commands through, but makes none of them a better example."""
    return phrase.rival is None and phrase.score - sensitivity >= CONFIDENT


def _one_word_apart(first: str, second: str) -> bool:
    a, b = first.split(), second.split()
    return len(a) == len(b) and sum(x != y for x, y in zip(a, b, strict=True)) == 1
