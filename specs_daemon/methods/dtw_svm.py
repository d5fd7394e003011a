"""Wan and Carmichael's recogniser (2005): SVMs on a polynomial DTW kernel, in a decision DAG."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from specs_daemon.engine.calibration import nearest_by_word
from specs_daemon.engine.dtw import Templates, lift_to_sphere, pairwise
from specs_daemon.engine.isolated import Classifier, Isolated
from specs_daemon.engine.recogniser import Arrays
from specs_daemon.engine.storage import pack, unpack
from specs_daemon.engine.svm import Dag, polynomial_kernel
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.mfcc import cepstra, standardised, with_deltas
from specs_daemon.frontend.utterance import Utterance


def features(utterance: Utterance) -> Frames:
    """13 MFCCs and their deltas, without the silent frames, standardised over the word."""
    return standardised(with_deltas(cepstra(utterance.log_mels))[utterance.speech])


class KernelClassifier(Classifier):
    def __init__(self, sequences: list[Frames], dag: Dag) -> None:
        self.sequences, self.dag, self.templates = sequences, dag, Templates(sequences)

    @classmethod
    def fit(cls, utterances: Sequence[Utterance], labels: np.ndarray, **options: Any) -> tuple[Self, np.ndarray]:
        sequences = [lift_to_sphere(features(utterance)) for utterance in utterances]
        distances = pairwise(sequences)
        dag = Dag.train(polynomial_kernel(distances), labels)
        np.fill_diagonal(distances, np.inf)
        return cls(sequences, dag), nearest_by_word(distances, labels)

    def classify(self, utterance: Utterance) -> tuple[int, np.ndarray]:
        distances = self.templates.distances(lift_to_sphere(features(utterance)))
        return self.dag.decide(polynomial_kernel(distances))[0], nearest_by_word(distances, self.dag.labels)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(unpack("sequences", arrays), Dag(arrays["labels"], arrays["weights"], arrays["biases"]))

    def to_arrays(self) -> Arrays:
        return pack("sequences", self.sequences) | vars(self.dag)


class DtwSvm(Isolated):
    kind = KernelClassifier
