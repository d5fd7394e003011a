"""Mel-frequency cepstral coefficients and their deltas."""

from __future__ import annotations

from functools import cache

import numpy as np

from specs_daemon.frontend.frames import Frames


@cache
def cosines(bands: int, count: int) -> np.ndarray:
    """The first `count` columns of the orthonormal DCT-II."""
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count)))
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def cepstra(log_mels: Frames, count: int = 13) -> Frames:
    """Coefficients 0 to `count` - 1."""
    return log_mels @ cosines(log_mels.shape[1], count)


def deltas(frames: Frames) -> Frames:
    """The slope of a line through five frames, with the first and last repeated past the ends."""
    wide = frames[np.clip(np.arange(-2, len(frames) + 2), 0, len(frames) - 1)]
    return (wide[3:-1] - wide[1:-3] + 2 * (wide[4:] - wide[:-4])) / 10


def with_deltas(frames: Frames) -> Frames:
    return np.hstack([frames, deltas(frames)])


def standardised(frames: Frames) -> Frames:
    """Zero mean and unit variance in each dimension."""
    return (frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-3)
