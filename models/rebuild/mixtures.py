"""The encoder's training examples: snippets of one near voice, in a room, over other sounds."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from rebuild import backgrounds
from rebuild.backgrounds import level
from rebuild.corpora import RATE, rooms
from specs_daemon.audio import effects
from specs_daemon.frontend.frames import POWER_FLOOR, STANDARD

STEP = 2 * STANDARD.hop
STEPS = 160  # in one example
SAMPLES = STEPS * STEP + STANDARD.window - STANDARD.hop
TAUGHT = 32  # of the teachers' dimensions: the rest depend too much on what is said later
GROUP = 4  # examples cut from the same three seconds of one speaker, so that they share sounds
POOL = 1500  # groups kept for reuse, since making a voice costs more than mixing it


class Mix(NamedTuple):
    talk: float  # the chance of other talk
    beeps: float  # and of beeps, which may be louder than the voice
    opening: int  # steps in which talk with no nearer voice yet goes unjudged: the user across a room is just like it


class Voice(NamedTuple):
    """A near voice alone. Mel power is at level 1 while it speaks."""

    wet: np.ndarray  # (2 STEPS, bands)
    dry: np.ndarray  # (STEPS, bands)
    source: np.ndarray  # (STEPS,) the teachers' row, or -1 between snippets
    speaking: np.ndarray  # (STEPS,)


class Batch(NamedTuple):
    heard: np.ndarray  # (examples, 2 STEPS, bands) log mels
    clean: np.ndarray  # (examples, STEPS, bands) log mels
    taught: np.ndarray  # (examples, STEPS, dimensions)
    speaking: np.ndarray  # (examples, STEPS)
    source: np.ndarray  # (examples, STEPS)
    judged: np.ndarray  # (examples, STEPS) whether `speaking` could be told from what is heard


class Mixer:
    def __init__(self, corpora: Path, work: Path, seed: int, mix: Mix) -> None:
        self.rng, self.mix = np.random.default_rng(seed), mix
        self.talk, self.targets = np.load(work / "talk.npy"), np.load(work / "targets.npy")
        self.rooms = rooms(corpora)
        steps = self.talk.reshape(-1, STEP)
        self.decibels = 10 * np.log10(np.einsum("ij,ij->i", steps, steps) / STEP + 1e-12)
        spoken = ndimage.find_objects(ndimage.label(ndimage.maximum_filter1d(self.decibels, 5) > -100)[0])
        self.sentences = [span for (span,) in spoken if self._is_clean_sentence(self.decibels[span])]
        self.tracks = backgrounds.tracks(corpora, self.talk, self.rooms, self.rng)
        self.pool = [self._group() for _ in range(POOL // 6)]

    @staticmethod
    def _is_clean_sentence(decibels: np.ndarray) -> bool:
        return len(decibels) > 60 and np.sum(decibels > decibels.max() - 20) > 25 and decibels.max() > -45

    def _snippet(self, sentence: slice) -> tuple[int, int]:
        """A stretch of steps the size of a word or phrase, cut where the voice dips."""
        rng, decibels = self.rng, self.decibels[sentence]
        middle = rng.choice(np.flatnonzero(decibels > decibels.max() - 15))
        reach = int(np.exp(rng.uniform(1.6, 3.4)))
        before = np.arange(max(0, middle - reach - 5), max(1, middle - reach + 3))
        after = np.arange(min(len(decibels) - 1, middle + reach - 3), min(len(decibels), middle + reach + 5))
        return sentence.start + before[decibels[before].argmin()], sentence.start + after[decibels[after].argmin()] + 1

    def _group(self) -> list[Voice]:
        rng, sentence = self.rng, self.sentences[self.rng.integers(len(self.sentences))]
        decibels = self.decibels[sentence]
        middle = sentence.start + rng.choice(np.flatnonzero(decibels > decibels.max() - 12))
        part = slice(max(sentence.start, middle - 75), min(sentence.stop, middle + 75))
        oddity, slowness = rng.random(), np.exp(rng.uniform(0.3, 1.2) if rng.random() < 0.25 else rng.uniform(0, 0.4))
        ratio = 2 ** rng.uniform(-1, 1) if oddity < 0.06 else 2 ** rng.uniform(-0.22, 0.22)
        return [self._voice(part, ratio, slowness, 0.06 <= oddity < 0.1, oddity > 0.97) for _ in range(GROUP)]

    def _voice(self, sentence: slice, ratio: float, slowness: float, whispered: bool, sustained: bool) -> Voice:
        rng = self.rng
        audio, source = np.zeros(SAMPLES, np.float32), np.full(STEPS, -1)
        centres = np.arange(STEPS) * STEP + (STANDARD.window + STANDARD.hop) // 2
        at = int(rng.uniform(0, 1.4) ** 2 * RATE)
        while at < SAMPLES - RATE // 4:
            first, last = self._snippet(sentence)
            if sustained:
                first += int(self.decibels[first:last].argmax())
                first, last, slowness = max(0, first - 2), first + 3, rng.uniform(4, 12)
            piece = effects.transpose(self.talk[first * STEP : last * STEP], ratio * rng.uniform(0.95, 1.05))
            starts = effects.pace(len(piece), ratio * slowness * np.exp(rng.normal(0, 0.2, 4)))
            places = first + starts / len(piece) * (last - first)
            piece = effects.retime(piece, starts)
            piece = effects.whisper(piece, rng) if whispered else piece
            if rng.random() < 0.15:
                piece *= 1 + rng.uniform(0, 0.5) * np.sin(np.arange(len(piece)) * rng.uniform(18, 55) / RATE)
            piece = effects.fade(
                piece * effects.gain(rng.normal(0, 2)) / effects.rms(piece), int(rng.integers(80, 500))
            )
            audio[at : at + len(piece)] = piece[: SAMPLES - at]
            inside = (centres >= at) & (centres < at + len(piece))
            source[inside] = np.interp(centres[inside] - at, np.arange(len(starts)) * effects.GRAIN // 2, places)
            at += len(piece) + (0 if rng.random() < 0.25 else int(rng.uniform(0.3, 1.4) ** 2 * RATE))
        dry = STANDARD.mel_power(audio)
        wet = (
            STANDARD.mel_power(effects.reverberate(audio, backgrounds.any_room(rng, self.rooms)))
            if rng.random() < 0.55
            else dry
        )
        dry = dry.reshape(STEPS, 2, -1).mean(axis=1)
        loudness = np.sqrt(dry.sum(axis=1) * level(dry))
        audible = (loudness > ndimage.maximum_filter1d(loudness, 41) * 10**-2.9) & (source >= 0)
        speaking = ndimage.binary_closing(np.pad(audible, 5), np.ones(5))[5:-5]
        scale = level(dry)[speaking].mean() if speaking.any() else 1
        return Voice(wet / scale, dry / scale, source, speaking)

    def _background(self, kind: str, db: float, spread_db: float) -> np.ndarray:
        track = self.tracks[kind]
        start = self.rng.integers(len(track) - 2 * STEPS)
        return (
            track[start : start + 2 * STEPS] * effects.colouring(self.rng, STANDARD.bands, spread_db) * 10 ** (db / 10)
        )

    def _steady(self, db: float) -> np.ndarray:
        """Noise anywhere from white to brown."""
        noise = self._background("white", 0, self.rng.uniform(0, 4))
        noise *= backgrounds.UNEMPHASISED ** max(0, self.rng.uniform(-0.4, 1.1))
        return noise * (10 ** (db / 10) / level(noise).mean())

    def _microphone(self) -> np.ndarray:
        rng, band = self.rng, np.arange(STANDARD.bands)
        response = effects.colouring(rng, STANDARD.bands, rng.uniform(0, 5))
        if rng.random() < 0.25:
            response *= 10 ** (-np.maximum(0, rng.uniform(1, 7) - band) * rng.uniform(0.1, 0.6))
        if rng.random() < 0.2:
            response *= 10 ** (-np.maximum(0, band - rng.uniform(12, 32)) * rng.uniform(0.04, 0.16))
        if rng.random() < 0.2:
            response[rng.integers(29, 33) :] *= 1e-6  # a telephone's bandwidth
        return response

    def _example(self, voice: Voice) -> tuple[np.ndarray, ...]:
        rng = self.rng
        present = rng.random() > 0.04
        noise, judged = np.zeros_like(voice.wet), np.ones(STEPS)
        for kind, chance, faintest, loudest in [
            ("talk", self.mix.talk * present, -26, -8),
            ("sounds", 0.16, -28, -2),
            ("clatter", 0.16, -28, -4),
            ("machine", 0.12, -28, -4),
            ("beeps", self.mix.beeps, -15, 15),
        ]:
            if rng.random() < chance:
                noise += self._background(kind, rng.uniform(faintest, loudest), 3)
                if kind == "talk":
                    judged[: min(self.mix.opening, voice.speaking.argmax())] = 0
        microphone = self._microphone()
        microphone *= level(voice.dry).sum() / (level(voice.dry * microphone).sum() + 1e-9) + 1e-9
        shared = rng.random() < 0.6 and microphone.max() < 10
        noise = noise * (microphone if shared else 1)
        noise += self._steady(rng.uniform(-22, -1) if rng.random() < 0.3 else rng.uniform(-55, -20))
        wet = voice.wet * microphone * present
        interference = rng.standard_normal(wet.shape, np.float32) * np.linspace(1.1, 0.4, STANDARD.bands)
        heard = np.maximum(wet + noise + interference * np.sqrt(wet * noise), 0.15 * (wet + noise))
        clean = voice.dry * microphone * present
        scale = 10 ** rng.uniform(-1.6, 3.2)  # about -60 to -12 dBFS
        speaking = voice.speaking & present
        floor = (voice.dry * microphone).max() * 1e-4 + 1e-6
        taught = self.targets[voice.source, :TAUGHT] * ((voice.source >= 0) & present)[:, None]
        heard, clean = np.log(heard * scale + POWER_FLOOR), np.log((clean + floor) * scale)
        return heard, clean, taught, speaking, voice.source, judged

    def batch(self, size: int) -> Batch:
        self.pool = [*self.pool[-POOL:], *(self._group() for _ in range(size // GROUP // 5))]
        groups = self.rng.choice(len(self.pool), size // GROUP, replace=False)
        examples = [self._example(voice) for group in groups for voice in self.pool[group]]
        return Batch(*(np.stack(column).astype(np.float32) for column in zip(*examples, strict=True)))
