"""How a profile's takes lie among its words, each take measured as if it were new."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from specs_daemon.engine.calibration import nearest_by_word
from specs_daemon.engine.dtw import Templates
from specs_daemon.engine.enrolment import checksum
from specs_daemon.engine.isolated import Isolated
from specs_daemon.engine.recogniser import Recogniser, Takes
from specs_daemon.frontend.utterance import find_utterance, whole
from specs_daemon.methods.specs import Specs

STRAY = 0.55  # how much further from its word than the word's other takes are


@dataclass(frozen=True)
class Survey:
    """Distances are on the speaker's scale: 0 is usual between takes of a word, and 1 between different words."""

    labels: np.ndarray  # (takes,) each one's word
    distances: np.ndarray  # (takes, words); infinite from a word's only take to that word
    unused: tuple[int, ...] = ()  # the takes that the model leaves out

    @property
    def own(self) -> np.ndarray:
        """Each take's distance to its word. An only take is given the usual one."""
        return np.nan_to_num(self.distances[np.arange(len(self.labels)), self.labels], posinf=0)

    def by_word(self, values: np.ndarray) -> np.ndarray:
        """The median over each word's takes, so that one bad take does not speak for its word."""
        return np.array([np.median(values[self.labels == label], axis=0) for label in range(self.distances.shape[1])])

    def odd(self) -> np.ndarray:
        """Which takes are unlike the rest of their word. It takes three to tell."""
        enough = np.bincount(self.labels)[self.labels] >= 3
        unlike = enough & (self.own > np.maximum(self.by_word(self.own), 0)[self.labels] + STRAY)
        return unlike | np.isin(np.arange(len(unlike)), self.unused)

    def apart(self) -> np.ndarray:
        """(words, words) distances, the same both ways."""
        distances = self.by_word(self.distances)
        np.fill_diagonal(distances, 0)
        return (distances + distances.T) / 2

    def margins(self) -> np.ndarray:
        """(words, words): how much further apart two words are than the takes of the less steady one."""
        spread = self.by_word(self.own)
        margins = self.apart() - np.maximum.outer(spread, spread) / 2
        np.fill_diagonal(margins, np.inf)
        return margins

    def positions(self) -> np.ndarray:
        """(words, 2) in the unit square. Stress is weighted (as by Sammon), so that the closest pairs are truest."""
        wanted = np.maximum(self.apart(), 0) + 0.1
        count = len(wanted)
        weights = (1 - np.eye(count)) / wanted**4
        angles = 2 * np.pi * np.arange(count) / count
        points, inverse = np.column_stack([np.cos(angles), np.sin(angles)]), np.linalg.pinv(_laplacian(weights))
        for _ in range(200):
            shown = np.linalg.norm(points[:, None] - points, axis=2)
            points = inverse @ _laplacian(weights * wanted / (shown + 1e-9)) @ points
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        return np.clip(0.5 + (points - centre) / max(np.ptp(points, axis=0).max(), 1), 0, 1)


def _laplacian(weights: np.ndarray) -> np.ndarray:
    return np.diag(weights.sum(axis=1)) - weights


def survey(model: Recogniser, takes: Takes) -> Survey:
    """Of `takes` in the order of `model.words`. It trains if a take has gone since the model was fitted."""
    recordings = [take for word in model.words for take in takes[word]]
    labels = np.repeat(np.arange(len(model.words)), [len(takes[word]) for word in model.words])
    if isinstance(model, Isolated):
        described = [model.classifier.describe(find_utterance(take) or whole(take)) for take in recordings]
        return Survey(labels, model.scale(model.classifier.calibrated(described, labels)[1]))
    assert isinstance(model, Specs)
    sources, fitted = [checksum(take) for take in recordings], model.fitted.tolist()
    unused = tuple(np.flatnonzero(~np.isin(sources, [template.source for template in model.templates])).tolist())
    if [source for source in sources if source in fitted] != fitted:
        return Survey(labels, Specs.train({word: takes[word] for word in model.words}).held_out, unused)
    return Survey(labels, _with_new_takes(model, np.array(sources), labels), unused)


def _with_new_takes(model: Specs, sources: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The projection never saw a take that was added later, so its distances to the others are held out as they are."""
    old, distances = np.isin(sources, model.fitted), np.full((len(sources), len(model.words)), np.inf)
    distances[old] = model.held_out
    frames = {template.source: template.frames for template in model.templates if not template.copy}
    kept = np.isin(sources, list(frames))  # all but strays
    templates = Templates([frames[source] for source in sources[kept]])
    for new in np.flatnonzero(~old):
        row = np.full(len(sources), np.inf)
        row[kept] = model.vocabulary.scale(templates.distances(frames[sources[new]]))
        row[new] = np.inf
        distances[:, labels[new]] = np.minimum(distances[:, labels[new]], row)
        distances[new] = nearest_by_word(row, labels)
    return distances
