"""The front end of the SVDD paper: 76 frames for any word, and 15 wavelet or cosine coefficients of each."""

from __future__ import annotations

from functools import cache

import numpy as np

from specs_daemon.frontend.dynamics import floored
from specs_daemon.frontend.frames import FFT_SIZE, POWER_FLOOR, STANDARD, Audio, Frames, Framing
from specs_daemon.frontend.mfcc import cosines
from specs_daemon.frontend.utterance import Utterance

FRAMES, BANDS, COEFFICIENTS = 76, 32, 15
SHORTEST = 2 * STANDARD.hop  # samples in a frame: fewer would not resolve the mel bands
_FILTERS = Framing(bands=BANDS).filters


def stretched_log_mels(audio: Audio) -> Frames:
    """(FRAMES, BANDS), from frames that overlap by half and so grow with the word."""
    window = max(SHORTEST, 2 * len(audio) // (FRAMES + 1))
    starts = np.linspace(0, len(audio) - window, FRAMES).astype(int)
    pieces = np.lib.stride_tricks.sliding_window_view(audio, window)[starts] * np.hanning(window).astype(np.float32)
    finer = -(-window // FFT_SIZE)  # spectral lines to each of the filters' bins
    power = np.abs(np.fft.rfft(pieces, finer * FFT_SIZE)) ** 2
    bins = np.add.reduceat(power, np.maximum(0, np.arange(_FILTERS.shape[1]) * finer - finer // 2), axis=1)
    return np.log(bins @ _FILTERS.T / finer + np.float32(POWER_FLOOR))


@cache
def wavelets() -> np.ndarray:
    """The (BANDS, COEFFICIENTS) basis of periodic Daubechies-6 details at four scales: 1, 2, 4 and 8 of them."""
    import pywt

    smooth, details = np.eye(BANDS), []
    while smooth.shape[1] > 1:
        smooth, detail = pywt.dwt(smooth, "db6", "periodization")
        details.append(detail)
    return np.hstack(details[::-1])[:, :COEFFICIENTS].astype(np.float32)


def fixed_frames(utterance: Utterance, features: str) -> Frames:
    """(FRAMES, COEFFICIENTS) of "mfdwc" or "mfcc", coarsest first. Neither depends on the word's loudness."""
    speech = utterance.audio[np.repeat(utterance.speech, STANDARD.hop)]
    basis = wavelets() if features == "mfdwc" else cosines(BANDS, COEFFICIENTS + 1)[:, 1:]
    return floored(stretched_log_mels(speech)) @ basis
