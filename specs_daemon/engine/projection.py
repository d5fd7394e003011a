"""A linear discriminant fitted to one speaker: it keeps what differs between sounds and holds between takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

import specs_models
from specs_daemon.engine.dtw import Templates, lift_to_sphere
from specs_daemon.frontend.frames import Frames

DIMENSIONS = 47  # and one more on the sphere
SHRINKAGE = 0.1
EVENING = 0.1  # keeps the few strongest directions from drowning the rest
ALPHA = 4.0
PRIOR_WORDS = 1.0  # how many words' worth of weight everyday talk has, so that one or two words still span a space
FOLDS = 3


@cache
def _talk() -> tuple[np.ndarray, np.ndarray]:
    with np.load(specs_models.FOLDER / "talk.npz") as stored:
        return stored["mean"], stored["moment"]


@dataclass(frozen=True)
class Example:
    features: Frames
    label: int
    take: int  # its place among its word's takes
    copy: int  # 0 for the take itself, and its altered copies from 1


def project(features: Frames, matrix: np.ndarray) -> Frames:
    """`matrix` has the offset as its last row."""
    return lift_to_sphere(features @ matrix[:-1] + matrix[-1], ALPHA)


def _discriminant(mean: np.ndarray, total: np.ndarray, within: np.ndarray) -> np.ndarray:
    within = (1 - SHRINKAGE) * within + (SHRINKAGE * np.trace(within) / len(within) + 1e-4) * np.eye(len(within))
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    ratios, axes = np.linalg.eigh(whitening.T @ total @ whitening)
    ratios = np.maximum(ratios[-DIMENSIONS:], 1e-3)
    basis = whitening @ axes[:, -DIMENSIONS:] * ratios**-EVENING / np.sqrt(np.sum(ratios ** (1 - 2 * EVENING)) / 32)
    return np.vstack([basis, -mean @ basis]).astype(np.float32)


def fit(examples: Sequence[Example]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The projection, and for each fold one that never saw how the takes of that fold differ from the others."""
    labels = sorted({example.label for example in examples})
    frames = np.concatenate([example.features for example in examples])
    share = PRIOR_WORDS / (PRIOR_WORDS + len(labels))
    mean = (1 - share) * frames.mean(axis=0) + share * _talk()[0]
    total = (1 - share) * (frames.T @ frames) / len(frames) + share * _talk()[1] - np.outer(mean, mean)
    scatter, counts = np.zeros((FOLDS, FOLDS, len(mean), len(mean))), np.zeros((FOLDS, FOLDS))
    for label in labels:
        mine = [example for example in examples if example.label == label]
        lifted = [lift_to_sphere(example.features - mean) for example in mine]
        templates = Templates(lifted)
        for take, query in [pair for pair in zip(mine, lifted, strict=True) if not pair[0].copy][: 2 * FOLDS]:
            for other, path in zip(mine, templates.paths(query), strict=True):
                if other is not take:
                    differences = take.features[path[:, 0]] - other.features[path[:, 1]]
                    weight = 1.0 if other.take != take.take else 0.05  # a copy shows the room, but not the speaker
                    scatter[take.take % FOLDS, other.take % FOLDS] += weight * (differences.T @ differences)
                    counts[take.take % FOLDS, other.take % FOLDS] += weight * 2 * len(path)
    subsets = [np.outer(kept, kept) + 1e-6 for kept in [np.ones(FOLDS), *(1 - np.eye(FOLDS))]]
    whole, *folds = (_discriminant(mean, total, np.tensordot(s, scatter) / (s * counts).sum()) for s in subsets)
    return whole, folds
