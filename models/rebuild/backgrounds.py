"""Long tracks of what a home sounds like behind its user, as mel power of mean level 1."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from rebuild.corpora import RATE, load, sound_files
from specs_daemon.audio import effects
from specs_daemon.frontend.frames import STANDARD

Rng = np.random.Generator
UNEMPHASISED = STANDARD.filters.astype(bool).sum(axis=1) / (2 * STANDARD.filters.sum(axis=1))


def level(power: np.ndarray) -> np.ndarray:
    """Each frame's power without the pre-emphasis, which is how levels are usually stated."""
    return power @ UNEMPHASISED.astype(np.float32)


def any_room(rng: Rng, measured: list[np.ndarray]) -> np.ndarray:
    if rng.random() < 0.4:
        return effects.transpose(measured[rng.integers(len(measured))], rng.uniform(0.8, 1.4))
    return effects.synthetic_room(rng, rng.uniform(0.15, 0.9), rng.uniform(-14, 8))


def clatter(rng: Rng, seconds: int) -> np.ndarray:
    """Knocks, clinks, beeps, hisses and breaths."""
    audio = np.zeros((seconds + 2) * RATE, np.float32)
    for start in rng.integers(seconds * RATE, size=int(seconds * rng.uniform(0.7, 7))):
        kind = rng.random()
        time = np.arange(int(RATE * np.exp(rng.uniform(-3.5, 0.2)))) / RATE
        noise = np.convolve(rng.standard_normal(len(time)), rng.standard_normal(rng.integers(1, 24)), "same")
        noise /= effects.rms(noise)
        tones = np.sin(2 * np.pi * np.outer(time, np.exp(rng.uniform(5.5, 8.9, rng.integers(1, 9))))).mean(axis=1)
        if kind < 0.8:
            sound = (tones * rng.uniform(0, 3) + noise * np.exp(-time / rng.uniform(0.002, 0.06))) * np.exp(
                -6 * time / time[-1]
            )
        else:
            sound = effects.fade(tones, 64) if kind < 0.9 else noise * np.hanning(len(time)) / 3
        audio[start : start + len(time)] += sound * effects.gain(rng.uniform(-25, 0))
    return audio[: seconds * RATE]


def machine(rng: Rng, seconds: int) -> np.ndarray:
    """Fans, motors and running water: noise that may pulse, over a hum."""
    time = np.arange(seconds * RATE) / RATE
    pulse = 1 + rng.uniform(0, 0.9) * np.sin(2 * np.pi * np.exp(rng.uniform(-1.5, 3)) * time)
    flutter = np.exp(np.interp(time, time[::400], rng.normal(0, rng.uniform(0, 0.5), len(time[::400]))))
    noise = np.convolve(rng.standard_normal(len(time)), rng.uniform(0.3, 0.98) ** np.arange(64), "same")
    hum = (time * np.exp(rng.uniform(3.9, 6.5))) % 1 - 0.5
    return (noise / effects.rms(noise) * pulse * flutter + hum * rng.uniform(0, 4) * (rng.random() < 0.3)).astype(
        np.float32
    )


def beeps(rng: Rng, seconds: int) -> np.ndarray:
    """Tunes and alarms, from the box itself or a monitor by the bed, through a loudspeaker that may distort them."""
    notes: list[np.ndarray] = []
    while sum(map(len, notes)) < seconds * RATE:
        tune = [(np.exp(rng.uniform(6, 8.1)), rng.uniform(0.04, 0.25)) for _ in range(rng.integers(1, 4))]
        for hertz, length in tune * rng.integers(1, 4):
            tone = np.sin(2 * np.pi * hertz * np.arange(int(length * RATE)) / RATE)
            tone += rng.uniform(0, 0.5) ** 3 * (2 * tone**2 - 1) + rng.uniform(0, 0.7) ** 3 * tone**3
            notes += [effects.fade(tone, int(rng.integers(40, 200))), np.zeros(800 * (rng.random() < 0.3))]
        notes.append(np.zeros(int(rng.uniform(0.2, 1.2) ** 2 * RATE)))
    return np.concatenate(notes, dtype=np.float32)[: seconds * RATE]


def _track(clips: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([clip / (level(clip).mean() + 1e-9) for clip in clips])


def tracks(corpora: Path, talk: np.ndarray, rooms: list[np.ndarray], rng: Rng) -> dict[str, np.ndarray]:
    def heard(audio: np.ndarray, in_room: float) -> np.ndarray:
        return STANDARD.mel_power(effects.reverberate(audio, any_room(rng, rooms)) if rng.random() < in_room else audio)

    def excerpt(audio: np.ndarray, seconds: int) -> np.ndarray:
        start = rng.integers(len(audio) - seconds * RATE)
        return effects.transpose(np.array(audio[start : start + seconds * RATE]), rng.uniform(0.85, 1.2))

    sounds = np.concatenate([load(path) for path in sound_files(corpora)])
    return {
        "talk": _track([heard(excerpt(talk, 10), 0.85) for _ in range(1200)]),
        "sounds": _track([heard(excerpt(sounds, 5), 0.5) for _ in range(900)]),
        "clatter": _track([heard(clatter(rng, 5), 0.7) for _ in range(400)]),
        "machine": _track([heard(machine(rng, 5), 0) for _ in range(300)]),
        "white": _track([heard(rng.standard_normal(600 * RATE, np.float32), 0)]),
        "beeps": _track([heard(beeps(rng, 5), 0.7) for _ in range(400)]),
    }
