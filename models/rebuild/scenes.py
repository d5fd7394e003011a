"""Homes for the scorer to learn in: a speaker's words at any pace, in any order, among other sounds."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from rebuild import backgrounds
from rebuild.corpora import RATE, load, rooms, sound_files, talk_files
from specs_daemon.audio import effects
from specs_daemon.engine.copies import STEP, without_faint_ends
from specs_daemon.engine.enrolment import word_steps
from specs_daemon.engine.steps import Recording
from specs_daemon.frontend.frames import STANDARD, Audio
from specs_daemon.frontend.gate import GatedEncoder, Heard

Rng = np.random.Generator
Words = dict[str, list[Audio]]
LEVEL = 0.03


class Said(NamedTuple):
    word: str
    start: float
    end: float


def read_speaker(folder: Path) -> Words:
    """Up to twenty takes of each word, trimmed, at a usual level of LEVEL."""
    words: Words = {}
    for word in sorted(folder.iterdir()):
        for audio in map(load, sorted(word.iterdir())[:20]):
            steps = word_steps(Recording.of(audio), unusual=False)
            words.setdefault(word.name, []).append(
                effects.fade(audio[max(0, steps[0] - 1) * STEP : (steps[-1] + 4) * STEP])
            )
    scale = np.float32(LEVEL / np.median([effects.rms(take) for takes in words.values() for take in takes]))
    return {word: [take * scale for take in takes] for word, takes in words.items()}


def slowed(word: Audio, rng: Rng, slowness: float, unevenness: float) -> Audio:
    return effects.retime(word, effects.pace(len(word), slowness * np.exp(rng.normal(0, unevenness, 6))))


def filtered(audio: Audio, hertz: list[float], decibels: np.ndarray) -> Audio:
    """Through a frequency response that joins these points."""
    gains = 10 ** (np.interp(np.fft.rfftfreq(256, 1 / RATE), hertz, decibels) / 20)
    return effects.reverberate(audio, (np.fft.fftshift(np.fft.irfft(gains)) * np.hanning(256)).astype(np.float32))


def manner(rng: Rng) -> Callable[[Audio], Audio]:
    """A way of speaking, for enrolled and later takes alike."""
    kind, ratio, slowness = rng.random(), 2 ** rng.uniform(-0.12, 0.12), rng.uniform(1.2, 2.6)
    octave = rng.choice([0.55, 1.8])

    def laboured(word: Audio) -> Audio:
        word = slowed(effects.transpose(word, ratio * rng.uniform(0.94, 1.06)), rng, slowness, 0.3)
        corner = rng.uniform(900, 4000)
        word = filtered(word, [0, corner, 2 * corner, 4 * corner], np.array([0, -2, -12, -24]))
        word *= 1 + rng.uniform(0, 0.5) * np.sin(np.arange(len(word)) * rng.uniform(15, 55) / RATE)
        if rng.random() < 0.3:
            at = int(len(word) * rng.uniform(0.2, 0.8))
            word = np.r_[effects.fade(word[:at]), np.zeros(int(rng.uniform(0.1, 0.7) * RATE)), effects.fade(word[at:])]
        return word * effects.gain(rng.uniform(-5, 5))

    if kind < 0.22:
        return laboured
    if kind < 0.27:
        return lambda word: effects.whisper(word, rng)
    if kind < 0.32:
        return lambda word: slowed(effects.transpose(word, octave), rng, octave, 0.05)
    return lambda word: effects.transpose(word, ratio)


def over_room_tone(audio: Audio, rng: Rng, db: float) -> Audio:
    noise = np.convolve(rng.standard_normal(len(audio), np.float32), rng.uniform(0.3, 0.95) ** np.arange(24), "same")
    return (audio + noise * (LEVEL * effects.gain(db) / effects.rms(noise))).astype(np.float32)


def heard(audio: Audio) -> Heard:
    return GatedEncoder().feed(STANDARD.log_mels(audio))


class Homes:
    def __init__(self, corpora: Path) -> None:
        self.rooms = rooms(corpora)
        self.talk = np.concatenate([load(path) for path in talk_files(corpora)[20:]])
        self.sounds = np.concatenate([load(path) for path in sound_files(corpora)])

    def excerpt(self, source: Audio, samples: int, db: float, narrow: bool, rng: Rng) -> Audio:
        """`narrow` keeps it to the bandwidth of an 8 kHz speaker, which would otherwise tell the two apart."""
        audio = source[rng.integers(len(source) - samples) :][:samples]
        if narrow:
            audio = np.resize(soxr.resample(soxr.resample(audio, RATE, 8000), 8000, RATE), samples)
        return audio * (LEVEL * effects.gain(db) / effects.rms(audio))

    def in_room(self, audio: Audio, rng: Rng) -> Audio:
        return effects.reverberate(audio, backgrounds.any_room(rng, self.rooms))

    def strangers(self, narrow: bool, rng: Rng) -> Heard:
        """A minute with no command in it."""
        audio = self.excerpt(
            self.talk if rng.random() < 0.9 else self.sounds, 60 * RATE, rng.uniform(-10, 3), narrow, rng
        )
        return heard(
            over_room_tone(self.in_room(audio, rng) if rng.random() < 0.45 else audio, rng, rng.uniform(-45, -25))
        )

    def scene(self, words: Words, narrow: bool, rng: Rng) -> tuple[Heard, list[Said]]:
        """A dozen strings of one to three words, in one home on one day."""
        fluent, visitors, changed = rng.random(3) < (0.22, 0.2, 0.18)
        ratio, slowness = 2 ** rng.normal(-0.02, 0.06), np.exp(rng.uniform(-0.15, 0.35))
        parts, said = [np.zeros(2 * RATE)], []
        for _ in range(12):
            if visitors and rng.random() < 0.6:
                talk = self.excerpt(self.talk, int(rng.uniform(1, 4) * RATE), rng.uniform(-12, 0), narrow, rng)
                parts += [effects.fade(talk), np.zeros(int(rng.uniform(0.25, 2) * RATE))]
            for name in rng.choice(list(words), rng.choice([1, 2, 2, 2, 3])):
                word = words[name][rng.integers(len(words[name]))]
                word = slowed(effects.transpose(word, ratio), rng, slowness, 0.12) if changed else word
                word = without_faint_ends(word) if fluent else word
                start = sum(map(len, parts)) / RATE
                said.append(Said(str(name), start, start + len(word) / RATE))
                parts += [
                    word,
                    np.zeros(int(RATE * (rng.uniform(0, 0.4) ** 3 if fluent else rng.uniform(0.3, 1.7) ** 2))),
                ]
            parts.append(np.zeros(int(rng.uniform(0.5, 4) * RATE)))
        audio = np.concatenate(parts, dtype=np.float32)
        if rng.random() < 0.25:
            audio = self.in_room(audio, rng)
        kind, seconds = rng.random(), len(audio) // RATE + 1
        if kind < 0.2:
            audio += self.in_room(self.excerpt(self.talk, len(audio), rng.uniform(-22, -11), narrow, rng), rng)
        elif kind < 0.27:
            audio += self.excerpt(self.sounds, len(audio), rng.uniform(-22, -8), False, rng)
        elif kind < 0.42:
            noise = (backgrounds.clatter if kind < 0.33 else backgrounds.machine)(rng, seconds)
            audio += self.excerpt(noise, len(audio), rng.uniform(-20, -6), False, rng)
        if changed or rng.random() < 0.1:
            response = rng.normal(0, 4, 8) - np.r_[rng.uniform(0, 30), rng.uniform(0, 12), np.zeros(6)]
            audio = filtered(audio, [0, 150, 350, 700, 1400, 2500, 4500, 8000], response)
        audio = over_room_tone(audio, rng, rng.uniform(-42, -22))
        return heard(audio * effects.gain(rng.uniform(-25, 6) if rng.random() < 0.3 else 0)), said
