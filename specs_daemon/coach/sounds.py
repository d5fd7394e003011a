"""The sounds that a daemon recalls, cut into one piece for each word."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from specs_daemon.bus.requests import Sound
from specs_daemon.dialogue.phrasebook import Words
from specs_daemon.dialogue.readings import OVERLAP_S
from specs_daemon.events import PhraseHeard, Rejected, WordHeard
from specs_daemon.frontend.frames import Audio
from specs_daemon.frontend.utterance import FRAME_S, detect, runs, whole
from specs_daemon.units import RATE


@dataclass(frozen=True)
class Piece:
    """One word's worth of a sound."""

    number: int  # of the sound
    start: float
    end: float
    audio: Audio
    heard: str | None  # the word that it was accepted as


Reading = list[tuple[Piece, str]]  # each piece, and the word that it is supposed to be


def clips(sound: Sound) -> list[Audio]:
    return [np.frombuffer(clip, np.float32).copy() for clip in sound.clips]


def words_of(sound: Sound, known: Sequence[str]) -> Words:
    match sound.event:
        case PhraseHeard(words=words):
            return words
        case WordHeard(word=word):
            return (word,)
        case Rejected(best=best):
            return (best,) if best in known else tuple(best.split())


def pieces(sounds: Sequence[Sound], known: Sequence[str]) -> list[Piece]:
    """Each word in `sounds` once, in order. Of two accounts of the same moment, the later stands."""
    found: list[Piece] = []
    for sound in sounds:
        for new in _split(sound, words_of(sound, known)):
            found = [old for old in found if min(old.end, new.end) - max(old.start, new.start) <= OVERLAP_S] + [new]
    return sorted(found, key=lambda piece: piece.start)


def _split(sound: Sound, words: Words) -> Iterator[Piece]:
    event, audio = sound.event, clips(sound)
    if isinstance(event, PhraseHeard):
        for word, span, clip in zip(words, event.spans, audio, strict=True):
            yield Piece(sound.number, *span, clip, None if event.rival and word not in event.rival else word)
    elif len(words) == 1:
        yield Piece(sound.number, event.start, event.end, audio[0], getattr(event, "word", None))
    else:  # a rejected phrase has one clip, which is cut at its longest silences
        spoken = runs(detect(whole(audio[0]).log_mels)[0]) * FRAME_S
        if len(spoken) >= len(words):
            gaps = np.sort(np.argsort(spoken[:-1, 1] - spoken[1:, 0])[: len(words) - 1])
            cuts = (spoken[gaps, 1] + spoken[gaps + 1, 0]) / 2
            times = [event.start, *(cuts - spoken[0, 0] + event.start), event.end]
            for index, clip in enumerate(np.split(audio[0], (cuts * RATE).astype(int))):
                yield Piece(sound.number, times[index], times[index + 1], clip, None)


def readings(heard: Sequence[Piece], words: Words, gap_s: float) -> Iterator[Reading]:
    """Each run of successive pieces that has one for each of `words`."""
    for first in range(len(heard) - len(words) + 1):
        run = heard[first : first + len(words)]
        if all(later.start - earlier.end <= gap_s for earlier, later in pairwise(run)):
            yield list(zip(run, words, strict=True))
