"""Puts a method's distances on the speaker's own scale, so that no one has to set a threshold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


def nearest_by_word(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(..., templates) distances to (..., words): the least among each word's templates."""
    order = np.argsort(labels, kind="stable")
    return np.minimum.reduceat(distances[..., order], np.flatnonzero(np.diff(labels[order], prepend=-1)), axis=-1)


@dataclass(frozen=True)
class Scale:
    same: float  # the usual distance from an unheard take to its own word
    other: float  # and to the others

    @classmethod
    def fit(cls, held_out: np.ndarray, labels: np.ndarray) -> Scale:
        """`held_out` is (takes, words) distances, to which the take itself did not contribute. Infinity is unknown."""
        own = np.arange(held_out.shape[1]) == labels[:, None]
        same, other = (held_out[where & np.isfinite(held_out)] for where in (own, ~own))
        far = float(np.median(other)) if len(other) else 1.5 * float(np.median(same))
        near = float(np.median(same)) if len(same) else 0.65 * far
        return cls(near, max(far, near + 0.05 * abs(near) + 1e-6))

    def __call__(self, distances: np.ndarray) -> np.ndarray:
        return (distances - self.same) / (self.other - self.same)
