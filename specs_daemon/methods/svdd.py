"""Support vector data description (Tax and Duin, 2004): the smallest sphere around each word's takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from specs_daemon.engine.classifier import Classifier, Namer, cross_validation, nearest
from specs_daemon.engine.isolated import Isolated
from specs_daemon.engine.recogniser import Arrays
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.lanes import kernel
from specs_daemon.frontend.mfcc import standardised
from specs_daemon.frontend.mfdwc import fixed_frames
from specs_daemon.frontend.utterance import Utterance

OUTSIDE = 0.1  # nu: the largest share of a word's takes that may lie outside its sphere
DEGREES = (2.0, 5.0, 10.0)
BANDWIDTHS = (4.0, 2.0, 1.0, 0.5, 0.25)  # in units of the takes' spread


@kernel
def enclose(gram: np.ndarray, bound: float) -> np.ndarray:
    """The a that maximises Σ aᵢKᵢᵢ − Σ aᵢaⱼKᵢⱼ, with Σ aᵢ = 1 and 0 ≤ aᵢ ≤ bound. The centre is Σ aᵢxᵢ.

    Each step moves weight from the nearest take that has some to the farthest that has room for it.
    """
    weights, reach = np.full(len(gram), 1 / len(gram)), np.empty(len(gram))
    for take in range(len(gram)):
        reach[take] = gram[take, take] - 2 * gram[take].mean()  # squared distance to the centre, less a constant
    for _ in range(1000 * len(gram)):
        far, near = np.where(weights < bound, reach, -np.inf).argmax(), np.where(weights > 0, reach, np.inf).argmin()
        gap = reach[far] - reach[near]
        if gap <= 1e-8 * gram[far, far]:
            break
        apart = max(gram[far, far] + gram[near, near] - 2 * gram[far, near], 1e-12)
        step = min(gap / (2 * apart), bound - weights[far], weights[near])
        weights[far] += step
        weights[near] -= step
        for take in range(len(gram)):
            reach[take] -= 2 * step * (gram[far, take] - gram[near, take])
    return weights


def spheres(gram: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's centre as (takes, words) weights, and its squared length."""
    centres = np.zeros((len(labels), labels.max() + 1))
    for label in range(centres.shape[1]):
        own = np.flatnonzero(labels == label)
        centres[own, label] = enclose(gram[np.ix_(own, own)], 1 / (OUTSIDE * len(own)))
    return centres, np.sum(centres * (gram @ centres), axis=0)


class Spheres(Classifier, frozen=True):
    """A kernel's name is Linearly, Un- or Exponentially Weighted Polynomial, or Gaussian, and its coefficients."""

    kernel: Annotated[
        Literal["lwp5", "uwp5", "ewp5", "lwp15", "uwp15", "ewp15", "g15"],
        Meta(description="lwp5, uwp5, ewp5, lwp15, uwp15, ewp15 or g15"),
    ] = "lwp15"
    features: Annotated[Literal["mfdwc", "mfcc"], Meta(description="mfdwc or mfcc")] = "mfdwc"
    standardise: Annotated[bool, Meta(description="true or false")] = False  # over each word, as for the HMMs

    def describe(self, utterance: Utterance) -> Frames:
        frames = fixed_frames(utterance, self.features)[:, : 15 if self.kernel.endswith("15") else 5]
        return standardised(frames) if self.standardise else frames

    def fit(self, sequences: Sequence[Frames], labels: np.ndarray) -> Arrays:
        takes = np.array(sequences, np.float64)
        mean = takes.mean(axis=0)
        scales = np.sqrt(self._weights(takes.shape[2])) / (np.sqrt(np.square(takes - mean).mean(axis=(0, 1))) + 1e-6)
        scales /= np.sqrt(np.square((takes - mean) * scales).sum() / len(takes)) + 1e-6
        vectors = ((takes - mean) * scales).reshape(len(takes), -1)
        dots, squares = vectors @ vectors.T, np.square(vectors).sum(axis=1)
        grams = {
            setting: self._kernel(dots, squares[:, None] + squares, setting)
            for setting in (BANDWIDTHS if self.kernel == "g15" else DEGREES)
        }
        setting = min(grams, key=lambda setting: _mistakes(grams[setting], labels))
        centres, lengths = spheres(grams[setting], labels)
        return {
            "mean": mean,
            "scales": scales,
            "vectors": vectors,
            "setting": np.array(setting),
            "centres": centres,
            "lengths": lengths,
        }

    def namer(self, fitted: Arrays) -> Namer:
        squares, setting = np.square(fitted["vectors"]).sum(axis=1), float(fitted["setting"])

        def name(frames: Frames) -> tuple[int, np.ndarray]:
            vector = ((frames - fitted["mean"]) * fitted["scales"]).ravel()
            square = vector @ vector
            row = self._kernel(fitted["vectors"] @ vector, squares + square, setting)
            apart = self._kernel(square, 2 * square, setting) - 2 * row @ fitted["centres"] + fitted["lengths"]
            return nearest(np.sqrt(np.maximum(apart, 0)))

        return name

    def _weights(self, coefficients: int) -> np.ndarray:
        """The coarsest coefficient weighs most, as the paper's text says. Its equations say the reverse."""
        rank = np.arange(coefficients, 0, -1.0)
        return {"l": rank, "e": np.exp(rank)}.get(self.kernel[0], np.ones(coefficients))

    def _kernel(self, dots: np.ndarray, squares: np.ndarray, setting: float) -> np.ndarray:
        """From x·y and |x|² + |y|². `setting` is the degree or the bandwidth."""
        return np.exp((2 * dots - squares) / (2 * setting**2)) if self.kernel == "g15" else (1 + dots) ** setting


def _mistakes(gram: np.ndarray, labels: np.ndarray) -> int:
    """Over ten-fold cross-validation."""
    count = 0
    for kept, left in cross_validation(labels, 10):
        centres, lengths = spheres(gram[np.ix_(kept, kept)], labels[kept])
        count += np.sum(np.argmin(lengths - 2 * gram[np.ix_(left, kept)] @ centres, axis=1) != labels[left])
    return count


class Svdd(Isolated):
    kind = Spheres
