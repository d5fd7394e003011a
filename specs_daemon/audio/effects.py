"""Ways to alter a recording: another pace, pitch, voice or room."""

from __future__ import annotations

import numba
import numpy as np
import soxr

from specs_daemon.units import RATE

GRAIN = 512  # samples in one overlap-added piece


def rms(audio: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(audio)))) + 1e-12


def gain(db: float) -> np.float32:
    return np.float32(10 ** (db / 20))


def fade(audio: np.ndarray, samples: int = 160) -> np.ndarray:
    """Ramp both ends to zero, so that a cut makes no click."""
    rise = np.arange(len(audio), dtype=np.float32) / samples
    return audio * np.minimum(1, np.minimum(rise, rise[::-1]))


def transpose(audio: np.ndarray, ratio: float) -> np.ndarray:
    """Play `ratio` times faster, and so that much higher."""
    return soxr.resample(audio, RATE * ratio, RATE, "LQ")


def pace(length: int, slowness: np.ndarray) -> np.ndarray:
    """The sample at which each half grain starts, when successive parts of a recording are slowed by these factors."""
    source = np.arange(0, length, 16)
    target = np.cumsum(16 * np.interp(source / length, np.linspace(0, 1, len(slowness)), slowness))
    return np.interp(np.arange(0, target[-1], GRAIN // 2), target, source).astype(np.int64)


def retime(audio: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Replay at the given `pace` and the same pitch, by waveform-similarity overlap-add (Verhelst and Roelands)."""
    padded = np.pad(audio.astype(np.float32), (GRAIN, 2 * GRAIN))
    return _overlap_add(padded, starts + GRAIN // 2, np.hanning(GRAIN).astype(np.float32))[GRAIN // 2 :]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _overlap_add(audio: np.ndarray, starts: np.ndarray, taper: np.ndarray) -> np.ndarray:
    half = GRAIN // 2
    out = np.zeros(half * (len(starts) + 1), np.float32)
    chosen = starts[0] - half
    for index, start in enumerate(starts):
        sequel, best = audio[chosen + half : chosen + GRAIN], np.float32(-1e30)
        for candidate in range(start - 100, start + 101, 2):
            piece, likeness = audio[candidate : candidate + half], np.float32(0)
            for sample in range(half):
                likeness += piece[sample] * sequel[sample]
            if likeness > best:
                best, chosen = likeness, candidate
        out[index * half : index * half + GRAIN] += audio[chosen : chosen + GRAIN] * taper
    return out


def whisper(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keep each grain's spectral envelope, and excite it with breath in place of the voice."""
    half, taper = GRAIN // 4, np.hanning(GRAIN)
    grains = np.lib.stride_tricks.sliding_window_view(np.pad(audio, GRAIN), GRAIN)[::half] * taper
    cepstra = np.fft.irfft(np.log(np.abs(np.fft.rfft(grains)) + 1e-6))
    cepstra[:, 28:-27] = 0
    envelope = np.exp(np.fft.rfft(cepstra).real) * np.minimum(1, np.fft.rfftfreq(GRAIN, 1 / RATE) / 900) ** 1.5
    breath = np.fft.irfft(envelope * np.exp(2j * np.pi * rng.random(envelope.shape))) * taper
    out = np.zeros(len(audio) + 2 * GRAIN, np.float32)
    for index, grain in enumerate(breath):
        out[index * half : index * half + GRAIN] += grain
    return out[GRAIN:-GRAIN] * np.float32(rms(audio) / rms(out[GRAIN:-GRAIN]))


def synthetic_room(rng: np.random.Generator, decay_s: float, direct_db: float) -> np.ndarray:
    """A response that falls 60 dB in `decay_s`, highs first, with its direct sound `direct_db` over the rest."""
    time = np.arange(int(min(decay_s, 0.7) * RATE)) / RATE
    noise = rng.standard_normal(len(time)) * (rng.random(len(time)) < 0.02 + (time / rng.uniform(0.01, 0.06)) ** 2)
    lows = np.convolve(noise, np.hanning(9) / 2.5, "same")
    tail = lows * 10 ** (-3 * time / decay_s) + noise * 10 ** (-3 * time / (decay_s * rng.uniform(0.5, 1)))
    response = tail / np.linalg.norm(tail)
    response[0] = gain(direct_db)
    return response.astype(np.float32)


def reverberate(audio: np.ndarray, response: np.ndarray) -> np.ndarray:
    """`audio` in a room, at the same length and level."""
    size = -(-(len(audio) + len(response)) // 4096) * 4096
    wet = np.fft.irfft(np.fft.rfft(audio, size) * np.fft.rfft(response, size))[: len(audio)]
    return (wet * (rms(audio) / rms(wet))).astype(np.float32)


def colouring(rng: np.random.Generator, bands: int, spread_db: float) -> np.ndarray:
    """A smooth random frequency response, as a power gain for each mel band."""
    knots = rng.normal(0, spread_db, rng.integers(3, 10))
    return (10 ** (np.interp(np.linspace(0, 1, bands), np.linspace(0, 1, len(knots)), knots) / 10)).astype(np.float32)
