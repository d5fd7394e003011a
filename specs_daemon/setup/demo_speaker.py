"""The synthetic speaker that the demo and the tests enrol, and scenes made of its other takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from specs_daemon.audio.effects import fade, gain
from specs_daemon.audio.files import read_audio
from specs_daemon.frontend.frames import Audio
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE
from specs_models import demo

ROOM_TONE_DB = -60


@dataclass(frozen=True)
class Spoken:
    word: str
    start: float  # seconds into the scene
    end: float


@dataclass(frozen=True)
class Scene:
    audio: Audio
    spoken: list[Spoken]


@cache
def takes_of(word: str) -> list[Audio]:
    return [read_audio(demo.FOLDER / word / f"{number + 1}.ogg") for number in range(demo.TAKES_PER_WORD)]


def enrol(profile: Profile, words: Iterable[str]) -> None:
    with profile.edit() as draft:
        for word in words:
            for audio in takes_of(word)[: demo.ENROLLED]:
                draft.add(word, audio)


def scene(*script: str | float, gap_s: float = 0.8, margin_s: float = 1.5, seed: int = 0) -> Scene:
    """Takes that `enrol` leaves out, over room tone. A number in the script is a pause, in place of `gap_s`."""
    pieces: list[tuple[int, Audio]] = []
    spoken: list[Spoken] = []
    said: Counter[str] = Counter()
    position, pause = 0, None
    for item in script:
        if not isinstance(item, str):
            pause = (pause or 0) + item
            continue
        for word in item.split():
            unheard = takes_of(word)[demo.ENROLLED :]
            speech = _trimmed(unheard[(seed + said[word]) % len(unheard)])
            said[word] += 1
            start = position + int(RATE * (pause if pause is not None else gap_s if spoken else margin_s))
            position, pause = start + len(speech), None
            pieces.append((start, speech))
            spoken.append(Spoken(word, start / RATE, position / RATE))
    length = position + int(RATE * (margin_s if pause is None else pause))
    audio = np.random.default_rng(seed).standard_normal(length, np.float32) * gain(ROOM_TONE_DB)
    for start, speech in pieces:
        audio[start : start + len(speech)] += speech
    return Scene(audio, spoken)


def _trimmed(take: Audio) -> Audio:
    loud = np.flatnonzero(np.abs(take) > gain(ROOM_TONE_DB + 14))
    return fade(take[loud[0] - 80 : loud[-1] + 80], 80)
