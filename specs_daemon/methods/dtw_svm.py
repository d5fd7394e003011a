"""Wan and Carmichael's recogniser (2005): SVMs on a polynomial DTW kernel, in a decision DAG.

The two earlier kernels of their section 2.3 are options: Bahlmann's radial basis function of the DTW distance, and
Shimodaira's mean Gaussian similarity along the path that maximises it.
"""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from specs_daemon.engine.classifier import Matcher
from specs_daemon.engine.dtw import Cost, lift_to_sphere
from specs_daemon.engine.isolated import Isolated
from specs_daemon.engine.recogniser import Arrays
from specs_daemon.engine.svm import Dag, polynomial_kernel
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.dynamics import floored
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.mfcc import cepstra, standardised, with_deltas
from specs_daemon.frontend.utterance import Utterance

SIGMA = 26**0.5  # of both Gaussians: half the mean squared distance between unrelated standardised frames is 26
COSTS = {"polynomial": Cost.ANGLE, "rbf": Cost.EUCLIDEAN, "similarity": Cost.DISSIMILARITY}


def features(utterance: Utterance) -> Frames:
    """13 MFCCs and their deltas, without the silent frames, standardised over the word."""
    return standardised(with_deltas(cepstra(floored(utterance.log_mels)))[utterance.speech])


class KernelMachines(Matcher, frozen=True):
    kernel: Annotated[Literal["polynomial", "rbf", "similarity"], Meta(description="polynomial, rbf or similarity")] = (
        "polynomial"
    )
    order: Annotated[int, Meta(ge=1, le=20, description="a whole number from 1 to 20")] = 3
    alpha: Annotated[float, Meta(ge=0.01, le=100, description="a number from 0.01 to 100")] = 1.0

    def __post_init__(self) -> None:
        if self.kernel != "polynomial" and (self.order, self.alpha) != (3, 1):
            raise SpecsError(f"The {self.kernel} kernel has no order or alpha. Leave them out.")

    def cost(self) -> Cost:
        return COSTS[self.kernel]

    def describe(self, utterance: Utterance) -> Frames:
        frames = features(utterance)
        return lift_to_sphere(frames, self.alpha) if self.kernel == "polynomial" else frames / (2**0.5 * SIGMA)

    def learn(self, distances: np.ndarray, labels: np.ndarray) -> Arrays:
        return vars(Dag.train(self.similarities(distances), labels))

    def choose(self, learnt: Arrays, distances: np.ndarray) -> int:
        return Dag(learnt["labels"], learnt["weights"], learnt["biases"]).decide(self.similarities(distances))[0]

    def similarities(self, distances: np.ndarray) -> np.ndarray:
        if self.kernel == "polynomial":
            return polynomial_kernel(distances, self.order)
        distances = distances.astype(np.float64)
        return np.exp(-(distances**2)) if self.kernel == "rbf" else 1 - distances


class DtwSvm(Isolated):
    kind = KernelMachines
