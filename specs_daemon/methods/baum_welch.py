"""Trains word HMMs with hmmlearn, which listening never imports.

Its own `GMMHMM` has no variance floor, starts from clusters that ignore time, and lets a word end in any state.
So the emissions are ours, inside its Baum-Welch loop.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM

from specs_daemon.frontend.frames import Frames
from specs_daemon.methods.mixtures import Mixtures

ROUNDS = 4
SILENCE_STAYS = 0.5


def train_chains(words: Sequence[Sequence[Frames]], states: int, gaussians: int) -> tuple[Mixtures, np.ndarray]:
    """Every word's states in a row, each word's between two silences, and the (words, states + 2) odds of staying."""
    takes = [take for word in words for take in word]
    spread = np.concatenate(takes).var(axis=0) + 1e-3
    edges = np.concatenate([take[[0, -1]] for take in takes])
    silence = _evenly([edges[np.argsort(edges[:, 0])]], 1, gaussians, spread)
    chains = [Chain(silence, _evenly(word, states, gaussians, spread), spread) for word in words]
    for chain, word in zip(chains, words, strict=True):
        chain.fit(np.concatenate(word), [len(take) for take in word])
    return Mixtures.joined([chain.mixtures for chain in chains]), np.array([chain.stays for chain in chains])


def _evenly(takes: Sequence[Frames], states: int, gaussians: int, spread: np.ndarray) -> Mixtures:
    """The flat start: each take is cut evenly among the states, and each state's part among its Gaussians."""
    parts = np.concatenate([np.arange(len(take)) * states * gaussians // len(take) for take in takes])
    belonging = np.zeros((gaussians, len(parts), states))
    belonging[parts % gaussians, np.arange(len(parts)), parts // gaussians] = 1
    return Mixtures.estimate(np.concatenate(takes), belonging, spread)


class Chain(BaseHMM):
    """Silence, a word's states and silence. Only the word's states learn."""

    def __init__(self, silence: Mixtures, word: Mixtures, spread: np.ndarray) -> None:
        states = word.shares.shape[1] + 2
        super().__init__(states, n_iter=ROUNDS, params="", init_params="")
        self.silence, self.spread = silence, spread
        self.startprob_ = np.r_[0.5, 0.5, np.zeros(states - 2)]
        self.monitor_.report = lambda likelihood: None  # the floor and the prior may lower it, which hmmlearn logs
        self._become(word, np.full(states - 2, 0.7))

    def _become(self, word: Mixtures, stays: np.ndarray) -> None:
        self.word, self.mixtures = word, Mixtures.joined([self.silence, word, self.silence])
        self.stays = np.r_[SILENCE_STAYS, stays, SILENCE_STAYS]
        self.transmat_ = np.diag(np.r_[self.stays[:-1], 1]) + np.diag(1 - self.stays[:-1], 1)

    def _init(self, frames: Frames, lengths: Any = None) -> None:
        """The flat start stands."""

    def _compute_log_likelihood(self, frames: Frames) -> np.ndarray:
        likelihoods = self.mixtures.log_likelihoods(frames).astype(np.float64)
        likelihoods[:, -1] += np.log(SILENCE_STAYS)  # hmmlearn's last state has to stay for certain
        likelihoods[-1, :-2] = -np.inf
        return likelihoods

    def _initialize_sufficient_statistics(self) -> dict[str, list[np.ndarray]]:
        return {"takes": [], "posteriors": []}

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, list[np.ndarray]], frames: Frames, lattice: Any, posteriors: np.ndarray, *_: Any
    ) -> None:
        stats["takes"].append(frames)
        stats["posteriors"].append(posteriors[:, 1:-1])

    def _do_mstep(self, stats: dict[str, list[np.ndarray]]) -> None:
        frames, posteriors = np.concatenate(stats["takes"]), np.concatenate(stats["posteriors"])
        word = Mixtures.estimate(frames, self.word.responsibilities(frames) * posteriors, self.spread)
        leaves = len(stats["takes"]) / posteriors.sum(axis=0)  # every take leaves every state once
        self._become(word, np.clip(1 - leaves, 0.1, 0.99))
