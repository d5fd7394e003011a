"""What an HMM's states emit: mixtures of Gaussians with diagonal covariance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np

from specs_daemon.frontend.frames import Frames

FLOOR = 0.5  # no variance is less than this share of the variance of all the frames
PRIOR = 2.0  # frames' worth of pull on a Gaussian towards its whole state, so that three takes can train it


class Mixtures:
    """`shares` is (gaussians, states); `means` and `variances` are (gaussians, states, dimensions)."""

    def __init__(self, shares: np.ndarray, means: np.ndarray, variances: np.ndarray) -> None:
        self.shares, self.means, self.variances = shares, means, variances
        constants = np.log(shares) - np.sum(np.log(2 * np.pi * variances) + means**2 / variances, axis=2) / 2
        terms = np.concatenate([constants[..., None], means / variances, -0.5 / variances], axis=2)
        self._terms = terms.transpose(0, 2, 1).astype(np.float32, order="C")

    @classmethod
    def estimate(cls, frames: Frames, belonging: np.ndarray, spread: np.ndarray) -> Self:
        """From each frame's (gaussians, frames, states) weights, and the variance of all words' frames."""
        sums = belonging.transpose(0, 2, 1) @ _powers(frames)
        state = sums.sum(axis=0)
        sums += PRIOR * state / state[:, :1]
        counts = sums[..., :1]
        means, squares = np.split(sums[..., 1:] / counts, 2, axis=2)
        return cls(counts[..., 0] / counts.sum(axis=0).T, means, np.maximum(squares - means**2, FLOOR * spread))

    @classmethod
    def joined(cls, parts: Sequence[Mixtures]) -> Self:
        """All their states, one after another."""
        columns = zip(*((part.shares, part.means, part.variances) for part in parts), strict=True)
        return cls(*(np.concatenate(column, axis=1) for column in columns))

    def log_likelihoods(self, frames: Frames) -> np.ndarray:
        """(frames, states)."""
        densities = _powers(frames) @ self._terms
        peak = densities.max(axis=0)
        return peak + np.log(np.exp(np.maximum(densities - peak, -50)).sum(axis=0))

    def responsibilities(self, frames: Frames) -> np.ndarray:
        """(gaussians, frames, states): each Gaussian's share of its state's likelihood."""
        return np.exp(np.maximum(_powers(frames) @ self._terms - self.log_likelihoods(frames), -50))


def _powers(frames: Frames) -> np.ndarray:
    return np.hstack([np.ones((len(frames), 1), frames.dtype), frames, frames**2])
