"""One template a word: the mean of its takes, each warped onto a reference take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from specs_daemon.engine.classifier import Classifier, Namer, by_word, nearest
from specs_daemon.engine.dtw import Cost, Templates
from specs_daemon.engine.isolated import Isolated
from specs_daemon.engine.recogniser import Arrays
from specs_daemon.engine.storage import pack, unpack
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.subtraction import OVERLAPPING, cleaned_cepstra
from specs_daemon.frontend.utterance import Utterance


def centroid(takes: Sequence[Frames], reference: Frames) -> Frames:
    """As long as `reference`. Each take has one vote at each frame, however many of its own frames land there."""
    total = np.zeros_like(reference)
    for take, path in zip(takes, Templates(takes, Cost.EUCLIDEAN).paths(reference), strict=True):
        starts = np.searchsorted(path[:, 0], np.arange(len(reference)))
        total += np.add.reduceat(take[path[:, 1]], starts) / np.bincount(path[:, 0])[:, None]
    return total / len(takes)


class Centroids(Classifier, frozen=True):
    reference: Annotated[
        Literal["shortest", "longest", "mean", "first"], Meta(description="shortest, longest, mean or first")
    ] = "mean"

    def describe(self, utterance: Utterance) -> Frames:
        return cleaned_cepstra(utterance, OVERLAPPING)

    def fit(self, sequences: Sequence[Frames], labels: np.ndarray) -> Arrays:
        return pack("centroids", [centroid(takes, self._reference(takes)) for takes in by_word(sequences, labels)])

    def namer(self, fitted: Arrays) -> Namer:
        templates = Templates(unpack("centroids", fitted), Cost.EUCLIDEAN)
        return lambda frames: nearest(templates.distances(frames))

    def _reference(self, takes: Sequence[Frames]) -> Frames:
        lengths = np.array([len(take) for take in takes])
        wanted = {"shortest": lengths.min(), "longest": lengths.max(), "mean": lengths.mean(), "first": lengths[0]}
        return takes[int(np.argmin(np.abs(lengths - wanted[self.reference])))]


class Centroid(Isolated):
    kind = Centroids
