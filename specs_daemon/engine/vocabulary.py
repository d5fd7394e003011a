"""One speaker's words as the default method holds them, and how well a sound matches each."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from specs_daemon.engine.calibration import Scale
from specs_daemon.engine.dtw import Templates
from specs_daemon.engine.svm import Dag, polynomial_kernel
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.lanes import kernel, product, to_panels

CODEBOOK = 384  # frames that stand for all the sounds this speaker makes
BEGINNINGS = np.array([0.35, 0.5, 0.65])  # shares of a word
SECOND_CHOICE = 0.12  # on the speaker's scale: a runner-up this close is offered too


class Traits(NamedTuple):
    """What is usual for each word's takes. Each is an array by word."""

    steps: np.ndarray  # the mean of the log of their lengths
    spread: np.ndarray  # and its deviation
    same: np.ndarray  # their distance from each other
    odds: np.ndarray  # how sure the network is that they are speech
    likeness: np.ndarray  # how near each one's voice is to `voices`
    voices: np.ndarray  # (words, dimensions) unit vectors


class Role(IntEnum):
    """What a template is."""

    TAKE = 0
    COPY = 1  # an altered one
    MEAN = 2  # each word has two: of its takes, and of its takes and copies


class Matches(NamedTuple):
    evidence: dict[int, list[float]]  # the scorer's MATCH for the DAG's choice, and for any close runner-up
    distances: np.ndarray  # to each word, on the speaker's scale
    ignored: bool  # whether a sound to ignore is nearer


@dataclass
class Vocabulary:
    sequences: list[Frames]  # the templates
    roles: np.ndarray
    dag: Dag
    scale: Scale
    traits: Traits
    ignored: list[Frames]

    def __post_init__(self) -> None:
        self._templates, words = Templates(self.sequences + self.ignored), range(len(self.dag.biases))
        self.takes, self.means = (
            [np.flatnonzero((self.dag.labels == label) & (self.roles == role)) for label in words]
            for role in (Role.TAKE, Role.MEAN)
        )
        self._aligned: dict[int, Templates] = {}
        frames = np.concatenate([self.sequences[index] for index in np.concatenate(self.means)])
        self._codebook = to_panels(frames[np.linspace(0, len(frames) - 1, CODEBOOK).astype(int)].T)

    def match(self, frames: Frames, odds: float, voice: np.ndarray, limit: float) -> Matches:
        """There is no evidence if the DAG's choice is further than `limit` on the speaker's scale."""
        angles = self._templates.distances(frames)
        scaled = self.scale(angles)
        chosen, values = self.dag.decide(polynomial_kernel(angles[: len(self.sequences)]))
        nearest, means, takes = _by_word(scaled, self.dag.labels, self.roles, len(values))
        ignored, evidence = float(scaled[len(self.sequences) :].min(initial=np.inf)), {}
        if nearest[chosen] < limit:
            blend = ((nearest + means) / 2).tolist()
            order = sorted(range(len(blend)), key=lambda label: (label != chosen, blend[label]))[:4]
            loose = float(np.arccos(np.minimum(product(frames, self._codebook).max(axis=1), 1)).mean())
            contrast = self.scale.other - self.scale.same
            for label in [label for label in order[:2] if blend[label] < blend[chosen] + SECOND_CHOICE]:
                rivals = sorted([*(blend[other] for other in order if other != label), ignored, 1.0, 1.0, 1.0])
                angle = self.scale.same + nearest[label] * contrast
                stretch = math.log(len(frames)) - self.traits.steps[label]
                values[label, label] = 3
                evidence[label] = [
                    *(nearest[label], means[label], takes[label]),
                    *(rivals[0] - blend[label], sum(rivals[:3]) / 3 - blend[label], values[label].min()),
                    *(angle, angle - loose, angle - self.traits.same[label], contrast, min(len(values), 12) ** -0.5),
                    *(stretch, abs(stretch) / (self.traits.spread[label] + 0.12)),
                    min(max(self.traits.steps[label], 2.3), 4.0),
                    min(odds - self.traits.odds[label], 0.5),
                    min(voice @ self.traits.voices[label] - self.traits.likeness[label], 0.05),
                    *self._along(frames, label),
                ]
        return Matches(evidence, nearest, ignored < nearest[chosen])

    @cached_property
    def _beginnings(self) -> Templates:
        means = [self.sequences[indices[-1]] for indices in self.means]
        return Templates([mean[: math.ceil(share * len(mean))] for mean in means for share in BEGINNINGS])

    def still_to_come(self, frames: Frames, label: int, distance: float) -> float:
        """The steps left of any other word whose beginning these frames are about as near to, or 0."""
        near = self.scale(self._beginnings.distances(frames)).reshape(-1, len(BEGINNINGS)) < distance + SECOND_CHOICE
        near[label] = False
        return float((np.outer(np.exp(self.traits.steps), 1 - BEGINNINGS) * near).max())

    def _along(self, frames: Frames, label: int) -> np.ndarray:
        mean = self.sequences[self.means[label][-1]]
        if label not in self._aligned:
            self._aligned[label] = Templates([mean])
        return _unevenness(frames, mean, self._aligned[label].paths(frames)[0])


@kernel
def _by_word(distances: np.ndarray, labels: np.ndarray, roles: np.ndarray, words: int) -> np.ndarray:
    """Rows of each word's least distance, its means' average, and the average of its three nearest takes."""
    found, counts = np.zeros((3, words)), np.zeros(words)
    found[0] = np.inf
    for index in np.argsort(distances[: len(labels)]):
        label, distance = labels[index], distances[index]
        found[0, label] = min(found[0, label], distance)
        if roles[index] == Role.MEAN.value:
            found[1, label] += distance / 2
        elif roles[index] == Role.TAKE.value and counts[label] < 3:
            counts[label] += 1
            found[2, label] += (distance - found[2, label]) / counts[label]
    return found


@kernel
def _unevenness(frames: np.ndarray, template: np.ndarray, path: np.ndarray) -> np.ndarray:
    """How far the start, the end and the worst part of an alignment exceed its mean angle, and how much it is warped.

    Two words that differ in one sound have a good mean and one bad part.
    """
    sums, warp = np.zeros(len(path) + 1), 0.0
    for step in range(len(path)):
        i, j = path[step, 0], path[step, 1]
        cosine = 0.0
        for dimension in range(frames.shape[1]):
            cosine += frames[i, dimension] * template[j, dimension]
        sums[step + 1] = sums[step] + np.arccos(min(max(cosine, -1.0), 1.0))
        warp += abs((i + 0.5) / len(frames) - (j + 0.5) / len(template))
    size, mean, worst = max(1, len(path) // 5), sums[-1] / len(path), 0.0
    for step in range(size, len(sums)):
        worst = max(worst, sums[step] - sums[step - size])
    start, end = sums[size] / size, (sums[-1] - sums[-1 - size]) / size
    return np.array([start - mean, end - mean, worst / size - mean, warp / len(path)])
