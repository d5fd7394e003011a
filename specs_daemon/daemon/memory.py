"""The audio of the last few sounds, so that a miss can become a take. It is never written to disk."""

from __future__ import annotations

import time
from collections import deque

from msgspec.structs import replace

from specs_daemon.bus.requests import Sound
from specs_daemon.events import Command, Event, PhraseHeard, Rejected, WordHeard
from specs_daemon.pipeline import Pipeline
from specs_daemon.units import LONGEST_WORD_S

KEPT = 8  # of each kind, so that a television's rejections cannot push out the last command
KEPT_S = 600.0
MARGIN_S = 0.4  # of audio on either side of a word


class Memory:
    def __init__(self) -> None:
        self._kept: dict[type, deque[Sound]] = {kind: deque(maxlen=KEPT) for kind in (WordHeard, PhraseHeard, Rejected)}
        self._count = 0

    def note(self, event: Event, pipeline: Pipeline) -> None:
        phrases = self._kept[PhraseHeard]
        if isinstance(event, WordHeard | PhraseHeard | Rejected):
            spans = event.spans if isinstance(event, PhraseHeard) else [(event.start, event.end)]
            clips = tuple(pipeline.clip(*span).tobytes() for span in _widened(list(spans)))
            self._count += 1
            self._kept[type(event)].append(Sound(self._count, time.time(), event, clips))
        elif isinstance(event, Command) and event.source == "voice" and not event.repeat:
            for index, sound in enumerate(list(phrases)):
                if isinstance(sound.event, PhraseHeard) and sound.event.score == event.score and not sound.command:
                    phrases[index] = replace(sound, command=event.id)

    def forget_old(self) -> None:
        for sounds in self._kept.values():
            while sounds and sounds[0].time < time.time() - KEPT_S:
                sounds.popleft()

    def after(self, number: int) -> tuple[Sound, ...]:
        newer = (sound for sounds in self._kept.values() for sound in sounds if sound.number > number)
        return tuple(sorted(newer, key=lambda sound: sound.number))


def _widened(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """With margins that stop short of the neighbouring words."""
    before, after = [0.0, *(end for _, end in spans)], [*(start for start, _ in spans[1:]), float("inf")]
    return [
        (min(start, max(start - MARGIN_S, earlier)), min(end + MARGIN_S, max(end, later), start + 2 * LONGEST_WORD_S))
        for (start, end), earlier, later in zip(spans, before, after, strict=False)
    ]
