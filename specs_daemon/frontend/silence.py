"""The GMM silence detector: which frames hold more than the room's own sound.

Two diagonal Gaussian mixtures score each frame's levels in six bands. The background's is learned as it goes. The
speech mixture is shipped, and describes levels above the background, so it holds for any gain. It is much the broader
of the two, so a sound unlike either counts as speech.
"""

from __future__ import annotations

from functools import cache

import numpy as np

import specs_models
from specs_daemon.frontend.frames import POWER_FLOOR, Frames
from specs_daemon.frontend.lanes import kernel

EDGES = np.array([0, 6, 12, 19, 26, 33, 40])  # of the six bands, in mel bands
BANDS = len(EDGES) - 1
NOTHING_DB = float(10 * np.log10(POWER_FLOOR) + 12)  # digital silence, which says nothing about the room
SPREAD_DB = (0.9, 4.0)  # the least and most that the background may be thought to wander
MEMORY = 150  # frames that the background averages over
SPELL, SPELLS = 50, 10  # a sound that has not dipped in this many spells of frames is the new background
SWITCH = 0.004  # the chance that speech starts or stops at a frame
SWAY = 3.0  # the most log odds that one frame can add, since overlapping frames are not independent


@cache
def _speech_mixture() -> np.ndarray:
    with np.load(specs_models.FOLDER / "silence.npz") as stored:
        return stored["speech"]


@kernel
def band_levels(log_mels: np.ndarray) -> np.ndarray:
    """(frames, BANDS) decibels."""
    levels = np.empty((len(log_mels), BANDS), np.float32)
    for frame in range(len(log_mels)):
        for band in range(BANDS):
            power = np.float32(0)
            for mel in range(EDGES[band], EDGES[band + 1]):
                power += np.exp(log_mels[frame, mel])
            levels[frame, band] = 10 * np.log10(power)
    return levels


class SilenceDetector:
    """A mixture is a (3, components, BANDS) array of weights, means and variances."""

    def __init__(self, room: Frames | None = None) -> None:
        """`room` is band levels of the background alone. Without it, the stream's first moments stand in."""
        self.background = np.empty((3, 2, BANDS))
        self.background[0].T[:], self.background[1], self.background[2].T[:] = (0.9, 0.1), 0, (2.0**2, 3.5**2)
        self._state = np.zeros(4)  # frames learned from, frames seen, chance of speech, frames of silence
        self._smooth, self._dips = np.zeros(BANDS), np.full((SPELLS, BANDS), -np.inf)
        if room is not None:
            spread = np.clip(1.3 * room.std(axis=0), *SPREAD_DB)
            self.background[1], self.background[2] = room.mean(axis=0), np.outer([1, 1.6], spread) ** 2
            self._state[0] = MEMORY

    def feed(self, levels: Frames) -> np.ndarray:
        """Whether each frame of `band_levels` is speech, judging by it and those before."""
        return _detect(levels, self.background, _speech_mixture(), self._state, self._smooth, self._dips)


@kernel
def _likelihood(point: np.ndarray, mixture: np.ndarray, shares: np.ndarray) -> float:
    """The mixture's density, up to a constant. Each component's part of it is left in `shares`."""
    total = 0.0
    for component in range(mixture.shape[1]):
        squares, volume = 0.0, 1.0
        for band in range(BANDS):
            squares += (point[band] - mixture[1, component, band]) ** 2 / mixture[2, component, band]
            volume *= mixture[2, component, band]
        shares[component] = mixture[0, component, 0] * np.exp(-min(squares, 600) / 2) / np.sqrt(volume)
        total += shares[component]
    return total


@kernel
def _learn(level: np.ndarray, background: np.ndarray, shares: np.ndarray, rate: float) -> None:
    """One step of online expectation maximisation, with a prior that keeps both components alive and near."""
    for component in range(2):
        share = shares[component] / (shares[0] + shares[1])
        weight = background[0, component, 0] + rate * (0.05 + 0.9 * share - background[0, component, 0])
        pull = min(1.0, rate * (0.05 + 0.9 * share) / weight)
        for band in range(BANDS):
            error, variance = level[band] - background[1, component, band], background[2, component, band]
            variance += min(pull, 0.05) * (error**2 * (1 + component) - variance)
            background[0, component, band] = weight
            background[1, component, band] += pull * error
            background[2, component, band] = min(max(variance, SPREAD_DB[0] ** 2), SPREAD_DB[1] ** 2)


@kernel
def _detect(
    levels: np.ndarray,
    background: np.ndarray,
    speech: np.ndarray,
    state: np.ndarray,
    smooth: np.ndarray,
    dips: np.ndarray,
) -> np.ndarray:
    found = np.zeros(len(levels), np.bool_)
    raised, above, shares = np.empty(BANDS), np.empty(BANDS), np.empty(speech.shape[1])
    for frame, level in enumerate(levels):
        if level.max() < NOTHING_DB:
            state[2] = 0
            if not state[0]:
                background[1], state[0] = NOTHING_DB + 25, MEMORY  # a noise gate: expect a very quiet room
            continue
        if not state[0]:
            background[1] = level
        spell, moment = divmod(int(state[1]), SPELL)
        for band in range(BANDS):
            smooth[band] += (level[band] - smooth[band]) * (0.2 if state[1] else 1)
            dips[spell % SPELLS, band] = min(smooth[band], dips[spell % SPELLS, band] if moment else np.inf)
            usual, spread = background[1, 0, band], np.sqrt(background[2, 0, band])
            shift = min(0.0, smooth[band] + 2 * spread - usual) / 4  # the room fell quieter
            if moment == SPELL - 1 and dips[:, band].min() > usual + spread / 2:
                shift = dips[:, band].min() + spread - usual  # or stayed louder
            background[1, 0, band] += shift
            background[1, 1, band] += shift
            raised[band] = max(level[band], usual + shift - spread)  # being quieter than the room is never speech
            above[band] = raised[band] - usual - shift
        voice = _likelihood(above, speech, shares)
        room = _likelihood(raised, background, shares)
        prior = SWITCH + (1 - 2 * SWITCH) * state[2]
        odds = prior / (1 - prior) * (np.exp(SWAY) if room < 1e-100 else min(max(voice / room, 0.1), np.exp(SWAY)))
        state[1], state[2] = state[1] + 1, odds / (1 + odds)
        found[frame] = odds > 1
        state[3] = 0 if odds > 1 else state[3] + 1
        if state[3] > 5 or state[0] < 5:
            state[0] += 1
            _learn(level, background, shares, 1 / min(state[0], MEMORY))
    return found
