"""The part of a paper's recogniser that names one word at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any, Self

import msgspec
import numpy as np

from specs_daemon.engine.calibration import nearest_by_word
from specs_daemon.engine.dtw import Cost, Templates, pairwise
from specs_daemon.engine.recogniser import Arrays
from specs_daemon.engine.storage import pack, unpack
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.utterance import Utterance

Namer = Callable[[Frames], tuple[int, np.ndarray]]  # the chosen label, and a distance to each word in any units


class Classifier(msgspec.Struct, frozen=True):
    """A way to learn words. Its fields are the method's options, and what it learns is plain arrays."""

    @classmethod
    def configured(cls, options: Mapping[str, Any]) -> Self:
        """From options as people type them. Each field's annotation describes the values that it takes."""
        kinds = {field.name: field.type for field in msgspec.structs.fields(cls)}
        values = {}
        for name, value in options.items():
            if name not in kinds:
                raise SpecsError(f'This method has no option "{name}". It has: {", ".join(kinds) or "none"}.')
            try:
                values[name] = msgspec.convert(str(value).strip().lower(), kinds[name], strict=False)
            except msgspec.ValidationError:
                allowed = kinds[name].__metadata__[0].description
                raise SpecsError(f'The option {name} cannot be "{value}". Make it {allowed}.') from None
        return cls(**values)

    def describe(self, utterance: Utterance) -> Frames:
        """One word's features. They depend on no other take."""
        raise NotImplementedError

    def fit(self, sequences: Sequence[Frames], labels: np.ndarray) -> Arrays:
        """Every label from 0 to the highest has a sequence."""
        raise NotImplementedError

    def namer(self, fitted: Arrays) -> Namer:
        raise NotImplementedError

    def calibrated(self, sequences: Sequence[Frames], labels: np.ndarray) -> tuple[Arrays, np.ndarray]:
        """`fit`, and each take's (words,) distances as if it had been left out. Infinity is unknown."""
        fitted = self.fit(sequences, labels)
        held_out, name = np.empty((len(labels), labels.max() + 1)), self.namer(fitted)
        for index in np.flatnonzero(np.bincount(labels)[labels] == 1).tolist():
            held_out[index] = name(sequences[index])[1]
            held_out[index, labels[index]] = np.inf
        for kept, left in cross_validation(labels, 3):
            name = self.namer(self.fit([sequences[index] for index in kept], labels[kept]))
            held_out[left] = [name(sequences[index])[1] for index in left]
        return fitted, held_out


class Matcher(Classifier, frozen=True):
    """A classifier that needs only DTW distances to its takes, which the folds of an experiment can share."""

    def cost(self) -> Cost:
        raise NotImplementedError

    def learn(self, distances: np.ndarray, labels: np.ndarray) -> Arrays:
        """`fit`, from the (takes, takes) distances."""
        raise NotImplementedError

    def choose(self, learnt: Arrays, distances: np.ndarray) -> int:
        """The label of a word at these (takes,) distances."""
        raise NotImplementedError

    def fit(self, sequences: Sequence[Frames], labels: np.ndarray) -> Arrays:
        return self.calibrated(sequences, labels)[0]

    def calibrated(self, sequences: Sequence[Frames], labels: np.ndarray) -> tuple[Arrays, np.ndarray]:
        distances = pairwise(sequences, self.cost())
        fitted = {**self.learn(distances, labels), **pack("sequences", sequences), "labels": labels}
        np.fill_diagonal(distances, np.inf)
        return fitted, nearest_by_word(distances, labels)

    def namer(self, fitted: Arrays) -> Namer:
        templates = Templates(unpack("sequences", fitted), self.cost())

        def name(frames: Frames) -> tuple[int, np.ndarray]:
            distances = templates.distances(frames)
            return self.choose(fitted, distances), nearest_by_word(distances, fitted["labels"])

        return name


def nearest(distances: np.ndarray) -> tuple[int, np.ndarray]:
    return int(np.argmin(distances)), distances


def by_word(sequences: Sequence[Frames], labels: np.ndarray) -> list[list[Frames]]:
    return [list(compress(sequences, labels == label)) for label in range(labels.max() + 1)]


def cross_validation(labels: np.ndarray, folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The takes kept and left out in each fold. A word's only take is never left out."""
    turns = np.full(len(labels), -1)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        turns[labels == label] = np.arange(np.sum(labels == label)) % folds
    return [(np.flatnonzero(turns != turn), np.flatnonzero(turns == turn)) for turn in range(turns.max() + 1)]
