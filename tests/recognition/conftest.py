import numpy as np
import pytest

from specs_daemon.audio import effects
from specs_daemon.units import RATE


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def pieces(rng):
    """`pieces(audio)` cuts at random: empty and one-sample chunks, and long ones."""

    def cut(audio):
        sizes = rng.choice([0, 1, 37, 160, 320, 799, 4096, 30_000], len(audio) // 1000)
        return np.split(audio, np.cumsum(sizes)[np.cumsum(sizes) < len(audio)])

    return cut


@pytest.fixture
def room(rng):
    """`room(seconds, db, (start, sound), ...)` is steady noise with sounds laid over it."""

    def make(seconds, db, *sounds):
        audio = rng.standard_normal(int(seconds * RATE), np.float32) * effects.gain(db)
        for start, sound in sounds:
            audio[int(start * RATE) :][: len(sound)] += sound
        return audio

    return make


@pytest.fixture(scope="session")
def vowel():
    """`vowel(seconds, pitch_hz, formants_hz)`: a pitch may be a list that it glides through. One formant is a hum."""

    def make(seconds, pitch=120, formants=(700, 1200, 2600)):
        time = np.arange(int(seconds * RATE)) / RATE
        pitches = np.interp(time, np.linspace(0, seconds, np.size(pitch)), np.ravel(pitch))
        phase, audio = 2 * np.pi * np.cumsum(pitches) / RATE, np.zeros(len(time))
        for harmonic in range(1, int(5000 / pitches.max())):
            resonance = sum(1 / (1 + ((harmonic * pitches - hertz) / 90) ** 2) for hertz in formants)
            audio += np.sin(harmonic * phase) * resonance / harmonic**0.5
        return effects.fade(audio * 0.05 / effects.rms(audio), 400).astype(np.float32)

    return make
