"""Wan and Carmichael's first baseline: every take is a template, and the nearest one names the word."""

from __future__ import annotations

import numpy as np

from specs_daemon.engine.classifier import Matcher
from specs_daemon.engine.dtw import Cost
from specs_daemon.engine.isolated import Isolated
from specs_daemon.engine.recogniser import Arrays
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.utterance import Utterance
from specs_daemon.methods.dtw_svm import features


class NearestTemplate(Matcher, frozen=True):
    def cost(self) -> Cost:
        return Cost.EUCLIDEAN

    def describe(self, utterance: Utterance) -> Frames:
        return features(utterance)

    def learn(self, distances: np.ndarray, labels: np.ndarray) -> Arrays:
        return {"labels": labels}

    def choose(self, learnt: Arrays, distances: np.ndarray) -> int:
        return int(learnt["labels"][np.argmin(distances)])


class Dtw(Isolated):
    kind = NearestTemplate
