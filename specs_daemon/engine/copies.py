"""Altered copies of a take: how the same word will sound on other days, in other places and among other sounds."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from specs_daemon.audio import effects
from specs_daemon.frontend.frames import POWER_FLOOR, STANDARD, Audio, Frames

STEP = 2 * STANDARD.hop
BEFORE, AFTER = 14, 6  # steps of context around the word


class Kind(IntEnum):
    NOISE = 0
    ROOM = 1
    RUN_TOGETHER = 2
    TALK = 3
    MICROPHONE = 4


def _neighbour(words: Sequence[Audio], like: Audio, rng: np.random.Generator) -> Audio:
    word = words[int(rng.integers(len(words)))]
    return word * np.float32(effects.rms(like) / effects.rms(word))


def without_faint_ends(word: Audio) -> Audio:
    power = np.convolve(np.square(np.diff(word, prepend=0)), np.ones(STEP), "same")
    loud = np.flatnonzero(power >= power.max() / 200)
    return effects.fade(word[loud[0] : loud[-1] + 1])


def alter(
    word: Audio, others: Sequence[Audio], kind: Kind, rng: np.random.Generator
) -> tuple[Frames, slice, np.ndarray]:
    """The log mels of a trimmed `word` in such a scene, the steps in which it lies, and which of those are loud."""
    word = effects.fade(effects.transpose(word, rng.uniform(0.94, 1.05)))
    before, after = np.zeros(BEFORE * STEP, np.float32), np.zeros(AFTER * STEP + STANDARD.window, np.float32)
    if kind == Kind.RUN_TOGETHER:
        word, side = without_faint_ends(word), rng.random()
        if side < 0.6:
            before = np.r_[before, without_faint_ends(_neighbour(others, word, rng))][-len(before) :]
        if side > 0.4:
            after = np.r_[without_faint_ends(_neighbour(others, word, rng)), after][: len(after)]
    audio, level = np.concatenate([before, word, after]), effects.rms(word)
    if kind == Kind.ROOM:
        audio = effects.reverberate(audio, effects.synthetic_room(rng, rng.uniform(0.3, 0.7), rng.uniform(-12, 0)))
    if kind == Kind.TALK:
        talk = np.concatenate([_neighbour(others, word, rng)[::-1] for _ in range(3)])
        talk = np.resize(effects.transpose(talk, rng.choice([0.8, 1.25])), len(audio))
        audio = audio + effects.reverberate(talk, effects.synthetic_room(rng, 0.4, -5)) * effects.gain(
            rng.uniform(-17, -11)
        )
    noise = rng.standard_normal(len(audio), np.float32)
    if kind != Kind.NOISE or rng.random() < 0.5:
        noise = np.convolve(noise, rng.uniform(0.3, 0.9) ** np.arange(16, dtype=np.float32), "same")
    db = rng.uniform(-12, -4) if kind == Kind.NOISE else rng.uniform(-35, -22)
    power = STANDARD.mel_power(audio + noise * np.float32(level / effects.rms(noise)) * effects.gain(db))
    power *= effects.colouring(rng, STANDARD.bands, 5 if kind == Kind.MICROPHONE else 2)
    if kind == Kind.MICROPHONE:
        power[:, :4] *= np.float32(10) ** (np.arange(-4, 0) * np.float32(rng.uniform(0, 0.5)))
    energy = np.square(word[: len(word) // STEP * STEP]).reshape(-1, STEP).sum(axis=1)
    loud = np.r_[False, energy >= energy.max() / 300]
    return np.log(power + np.float32(POWER_FLOOR)), slice(BEFORE - 1, BEFORE - 1 + len(loud)), loud
