"""Samples to mel spectra: the one framing that every recogniser starts from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from specs_daemon.frontend import kernel_cache  # noqa: F401
from specs_daemon.units import RATE

Audio = np.ndarray  # (samples,) float32 at RATE, full scale 1
Frames = np.ndarray  # (frames, dimensions) float32

FFT_SIZE = 512
LOWEST_HZ, HIGHEST_HZ = 60.0, 7600.0
POWER_FLOOR = 1e-9  # under the rounding noise of 16-bit audio


@dataclass(frozen=True)
class Framing:
    """How samples are cut and filtered. The defaults are Wan and Carmichael's: 32 ms every 10 ms."""

    window: int = 512
    hop: int = 160
    bands: int = 40
    pre_emphasis: float = 0.97

    @cached_property
    def taper(self) -> np.ndarray:
        """A Hann window, scaled to undo the "forward" norm, with which numpy stays in single precision."""
        return FFT_SIZE * np.hanning(self.window + 1)[:-1].astype(np.float32)

    @cached_property
    def filters(self) -> np.ndarray:
        """(bands, bins) triangles, evenly spaced in mel, with the pre-emphasis folded in."""
        mels = np.linspace(np.log1p(LOWEST_HZ / 700), np.log1p(HIGHEST_HZ / 700), self.bands + 2)
        edges, hertz = 700 * np.expm1(mels), np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
        triangles = np.array([np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(self.bands)])
        emphasis = np.abs(1 - self.pre_emphasis * np.exp(-2j * np.pi * hertz / RATE)) ** 2
        return (triangles * emphasis).astype(np.float32)

    @cached_property
    def _reach(self) -> np.ndarray:
        return np.array([np.flatnonzero(triangle)[[0, -1]] for triangle in self.filters])

    def mel_power(self, audio: Audio) -> Frames:
        """(frames, bands) power. Frame i covers samples [i * hop, i * hop + window), and depends on no others."""
        pieces = _cut(np.ascontiguousarray(audio, np.float32), self.taper, self.hop)
        return _filter(np.fft.rfft(pieces, norm="forward"), self.filters, self._reach)

    def log_mels(self, audio: Audio) -> Frames:
        return np.log(self.mel_power(audio) + np.float32(POWER_FLOOR))


STANDARD = Framing()


class FrameStream:
    """`STANDARD.log_mels` over audio that arrives in pieces of any size."""

    def __init__(self) -> None:
        self._pending = np.zeros(0, np.float32)

    def feed(self, samples: Audio) -> Frames:
        audio = np.concatenate([self._pending, samples], dtype=np.float32)
        frames = STANDARD.log_mels(audio)
        self._pending = audio[len(frames) * STANDARD.hop :]
        return frames


@numba.njit(cache=True, nogil=True)
def _cut(audio: np.ndarray, taper: np.ndarray, hop: int) -> np.ndarray:
    pieces = np.zeros((max(0, (len(audio) - len(taper)) // hop + 1), FFT_SIZE), np.float32)
    for index in range(len(pieces)):
        piece = audio[index * hop : index * hop + len(taper)]
        for sample in range(len(taper)):
            pieces[index, sample] = piece[sample] * taper[sample]
    return pieces


@numba.njit(cache=True, nogil=True)
def _filter(spectra: np.ndarray, filters: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Unlike a BLAS product, this rounds a frame the same way however many others come with it."""
    power = np.empty((len(spectra), len(filters)), np.float32)
    for index in range(len(spectra)):
        for band in range(len(filters)):
            total = np.float32(0)
            for line in range(np.uint64(reach[band, 0]), np.uint64(reach[band, 1] + 1)):
                value = spectra[index, line]
                total += filters[band, line] * (value.real * value.real + value.imag * value.imag)
            power[index, band] = total
    return power
