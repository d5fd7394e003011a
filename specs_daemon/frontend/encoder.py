"""A small streaming network that hears the nearest voice through noise, echo and other talk.

It is nine residual, dilated convolutions over log mels, trained by `models/rebuild/encoder.py`. It gives one row
for each step of two frames, with the columns named below.
"""

from __future__ import annotations

from functools import cache

import numba
import numpy as np

import specs_models
from specs_daemon.frontend.frames import STANDARD, Frames
from specs_daemon.frontend.lanes import kernel, product, to_panels
from specs_daemon.units import RATE

STEP_S = 2 * STANDARD.hop / RATE
LOOK_AHEAD = 4  # steps

TAUGHT = slice(0, 32)  # what is being said, as two large speech models would put it
MATCHED = slice(32, 64)  # a unit vector that is the same for the same sound, at any pace and in any room
CLEAN = slice(64, 104)  # log mels of the nearest voice alone
VOICE = slice(104, 127)  # summed over a word, points the same way for the same speaker
SPEAKING = 127  # log odds that the nearest voice is sounding
HEARD = slice(128, 168)  # log mels as they came in
COLUMNS = HEARD.stop

_BATCH, _RING = 64, 128  # steps run together, and steps remembered: a batch and the widest block's reach
_MELS, _MATCHED, _CLEAN, _HEARD = STANDARD.bands, MATCHED.start, CLEAN.start, HEARD.start


@cache
def _weights() -> tuple[np.ndarray, ...]:
    """Each matrix has its bias as a last row. The blocks' panels lie end to end."""
    with np.load(specs_models.FOLDER / "encoder.npz") as stored:
        matrices = stored["entry"], np.hstack(list(stored["blocks"])), stored["exit"]
        return *map(to_panels, matrices), stored["dilations"], stored["centred"]


class Encoder:
    """Each step in gives the row of the step LOOK_AHEAD before it, so the first few rows describe nothing."""

    def __init__(self) -> None:
        self._weights = _weights()
        blocks, width = len(self._weights[3]), self._weights[1].shape[1] // 3
        self._memory = np.zeros((2, blocks, _RING, width), np.float32)  # each block's input, and its activation
        self._heard = np.zeros((_RING, _MELS), np.float32)
        self._steps = 0

    def feed(self, log_mels: Frames, end: int = 2**62) -> Frames:
        """`log_mels` has an even number of frames. From step number `end` on, they are only padding."""
        steps = np.ascontiguousarray(log_mels).reshape(-1, 2, _MELS)
        rows = np.empty((len(steps), COLUMNS), np.float32)
        for at in range(0, len(steps), _BATCH):
            batch = slice(at, at + _BATCH)
            _run(steps[batch], self._steps + at, end, self._memory, self._heard, rows[batch], *self._weights)
        self._steps += len(steps)
        return rows


def encode(log_mels: Frames) -> Frames:
    """A whole recording's rows, one for each step."""
    steps = len(log_mels) // 2
    padded = np.concatenate([log_mels[: 2 * steps], np.zeros((2 * LOOK_AHEAD, _MELS), np.float32)])
    return Encoder().feed(padded, steps)[LOOK_AHEAD:]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _activate(state: np.ndarray, out: np.ndarray) -> None:
    """Layer normalisation, then a rectifier."""
    total = squares = np.float32(0)
    for index in range(len(state)):
        total += state[index]
        squares += state[index] * state[index]
    mean = total / np.float32(len(state))
    scale = np.float32(1 / np.sqrt(np.maximum(squares / len(state) - mean * mean, 0) + 1e-5))
    for index in range(len(state)):
        out[index] = max((state[index] - mean) * scale, np.float32(0))


@kernel
def _put(target: np.ndarray, source: np.ndarray, scale: float) -> None:
    """Much quicker, in numba, than assigning to a slice."""
    for index in range(len(source)):
        target[index] = source[index] * np.float32(scale)


@kernel
def _inputs(steps: np.ndarray) -> np.ndarray:
    """Each frame's spectral shape and its level, apart."""
    inputs = np.ones((len(steps), 2 * _MELS + 3), np.float32)
    for step in range(len(steps)):
        for half in range(2):
            power = np.float32(0)
            for mel in steps[step, half]:
                power += np.exp(mel)
            level, at = np.log(power), half * (_MELS + 1)
            for band in range(_MELS):
                inputs[step, at + band] = (steps[step, half, band] - level + 6) / 3
            inputs[step, at + _MELS] = level / 4
    return inputs


@kernel
def _run(
    steps: np.ndarray,
    first: int,
    end: int,
    memory: np.ndarray,
    heard: np.ndarray,
    rows: np.ndarray,
    entry: np.ndarray,
    blocks: np.ndarray,
    exit: np.ndarray,
    dilations: np.ndarray,
    centred: np.ndarray,
) -> None:
    width, share, delay = memory.shape[3], len(blocks) // len(dilations), 0
    state = product(_inputs(steps), entry)
    taps = np.ones((len(steps), 3 * width + 1), np.float32)
    for block, dilation in enumerate(dilations):
        states, active = memory[0, block], memory[1, block]
        for step in range(len(steps)):
            now = first + step
            _put(states[now % _RING], state[step], 1.0)
            _activate(state[step], active[now % _RING])
            if not 0 <= now - delay < end:
                active[now % _RING] = 0
            for tap in range(3):
                _put(taps[step, tap * width :], active[(now - (2 - tap) * dilation) % _RING], 1.0)
        state = product(taps, blocks[block * share : (block + 1) * share])
        lag = centred[block] * dilation
        for step in range(len(steps)):
            changed, before = state[step], states[(first + step - lag) % _RING]
            for index in range(width):
                changed[index] += before[index]
        delay += lag
    last = np.ones((len(steps), 2 * width + 1), np.float32)
    for step in range(len(steps)):
        _put(last[step], state[step], 0.25)
        _activate(state[step], last[step, width:])
    outputs = product(last, exit)
    for step in range(len(steps)):
        _put(rows[step], outputs[step], 1.0)
        matched, squares = rows[step, _MATCHED:_CLEAN], 1e-9
        for value in matched:
            squares += value * value
        _put(matched, matched, 1 / np.sqrt(squares))
        for band in range(_MELS):
            heard[(first + step) % _RING, band] = (steps[step, 0, band] + steps[step, 1, band]) / 2
            rows[step, _HEARD + band] = heard[(first + step - delay) % _RING, band]
            rows[step, _CLEAN + band] = rows[step, _HEARD + band] + 2 * outputs[step, _CLEAN + band]
