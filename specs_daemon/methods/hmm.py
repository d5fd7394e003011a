"""The papers' hidden Markov baselines: a left-to-right model of each word, between two silences that all share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from specs_daemon.engine.classifier import Classifier, Namer, by_word, nearest
from specs_daemon.engine.isolated import Isolated
from specs_daemon.engine.recogniser import Arrays
from specs_daemon.frontend.dynamics import floored
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.lanes import kernel
from specs_daemon.frontend.mfcc import cepstra, standardised, with_deltas
from specs_daemon.frontend.mfdwc import fixed_frames
from specs_daemon.frontend.subtraction import ABUTTING, cleaned_cepstra, without_pauses
from specs_daemon.frontend.utterance import Utterance
from specs_daemon.methods.mixtures import Mixtures


class MarkovModels(Classifier, frozen=True):
    states: Annotated[int, Meta(ge=2, le=30, description="a whole number from 2 to 30")] = 11
    gaussians: Annotated[int, Meta(ge=1, le=8, description="a whole number from 1 to 8")] = 3
    features: Annotated[
        Literal["deltas", "mfcc", "mfdwc", "cepstra"], Meta(description="deltas, mfcc, mfdwc or cepstra")
    ] = "deltas"

    def describe(self, utterance: Utterance) -> Frames:
        if self.features == "deltas":
            frames = with_deltas(cepstra(floored(utterance.log_mels)))
            speech = frames[utterance.speech]
            frames = (frames[without_pauses(utterance)] - speech.mean(axis=0)) / (speech.std(axis=0) + 1e-3)
        elif self.features == "cepstra":
            frames = cleaned_cepstra(utterance, ABUTTING)
        else:
            frames = standardised(fixed_frames(utterance, self.features))
        return np.repeat(frames, -(-(self.states + 2) // len(frames)), axis=0)  # no state can be skipped

    def fit(self, sequences: Sequence[Frames], labels: np.ndarray) -> Arrays:
        from specs_daemon.methods.baum_welch import train_chains

        mixtures, stays = train_chains(by_word(sequences, labels), self.states, self.gaussians)
        return {"shares": mixtures.shares, "means": mixtures.means, "variances": mixtures.variances, "stays": stays}

    def namer(self, fitted: Arrays) -> Namer:
        mixtures, stays = Mixtures(fitted["shares"], fitted["means"], fitted["variances"]), fitted["stays"]
        stay, leave = np.log(stays), np.log1p(-stays)

        def name(frames: Frames) -> tuple[int, np.ndarray]:
            likelihoods = mixtures.log_likelihoods(frames).reshape(len(frames), *stays.shape)
            return nearest(-viterbi(likelihoods, stay, leave) / len(frames))

        return name


@kernel
def viterbi(likelihoods: np.ndarray, stay: np.ndarray, leave: np.ndarray) -> np.ndarray:
    """Each word's best path through (frames, words, states) log likelihoods. Either silence may be left out."""
    frames, words, states = likelihoods.shape
    scores = np.empty(words)
    for word in range(words):
        best = np.full(states, -np.inf)
        best[0], best[1] = likelihoods[0, word, 0], likelihoods[0, word, 1]
        for frame in range(1, frames):
            for state in range(states - 1, -1, -1):
                entering = best[state - 1] + leave[word, state - 1] if state else -np.inf
                best[state] = max(best[state] + stay[word, state], entering) + likelihoods[frame, word, state]
        scores[word] = max(best[-2], best[-1])
    return scores


class Hmm(Isolated):
    kind = MarkovModels
