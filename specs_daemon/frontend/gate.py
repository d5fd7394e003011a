"""Runs the encoder only while the silence detector hears something, so that a quiet room costs almost nothing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from specs_daemon.frontend.encoder import COLUMNS, LOOK_AHEAD, STEP_S, Encoder
from specs_daemon.frontend.frames import STANDARD, Frames
from specs_daemon.frontend.lanes import kernel
from specs_daemon.frontend.silence import SilenceDetector, band_levels

LEAD, LINGER = 12, 36  # steps that are encoded before a sound, and after it


class Heard(NamedTuple):
    rows: Frames  # the encoder's, with long silences left out
    numbers: np.ndarray  # each row's step in the stream
    decided: np.ndarray  # the last step that had to be heard before the row existed
    detected: np.ndarray  # whether the silence detector heard anything in it


_NOTHING = Heard(np.zeros((0, COLUMNS), np.float32), np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool))


class GatedEncoder:
    """The encoder never learns that a silence was cut short: it hears the same room on both sides of the cut."""

    def __init__(self) -> None:
        self._detector, self._encoder = SilenceDetector(), Encoder()
        self._held = np.zeros((0, STANDARD.bands), np.float32)  # the latest frames that were not encoded
        self._flags = np.zeros(0, bool)
        self._first = 0  # the step at which they start
        self._open_until = LEAD
        self._delayed = np.zeros((2, LOOK_AHEAD), int)  # number and detection of the steps inside the encoder

    @property
    def quiet_s(self) -> float:
        return (self._first + len(self._held) // 2 - self._open_until + LINGER) * STEP_S

    def feed(self, log_mels: Frames) -> Heard:
        frames = np.concatenate([self._held, log_mels])
        flags = np.concatenate([self._flags, self._detector.feed(band_levels(log_mels))])
        (chosen, decided, detected), self._open_until = _choose(flags, self._first, self._open_until)
        steps = len(frames) // 2
        spent = max(chosen[-1] - self._first + 1 if len(chosen) else 0, steps - LEAD)
        heard = _NOTHING
        if len(chosen):
            rows = self._encoder.feed(frames[: 2 * steps].reshape(steps, -1)[chosen - self._first])
            queue = np.concatenate([self._delayed, (chosen, detected)], axis=1)
            self._delayed = queue[:, -LOOK_AHEAD:]
            heard = Heard(rows, queue[0, :-LOOK_AHEAD], decided, queue[1, :-LOOK_AHEAD] > 0)
        self._held, self._flags, self._first = frames[2 * spent :], flags[2 * spent :], self._first + int(spent)
        return heard


@kernel
def _choose(flags: np.ndarray, first: int, open_until: int) -> tuple[np.ndarray, int]:
    """Rows of the steps to encode, the step at which each was chosen, and whether it was detected."""
    out, count, unchosen = np.zeros((3, len(flags) // 2), np.int64), 0, first
    for step in range(first, first + len(flags) // 2):
        detected = flags[2 * (step - first)] or flags[2 * (step - first) + 1]
        if detected:
            open_until = step + LINGER
        if step <= open_until:
            for earlier in range(max(unchosen, step - LEAD), step + 1):
                out[0, count], out[1, count], out[2, count] = earlier, step, detected and earlier == step
                count += 1
            unchosen = step + 1
    return out[:, :count], open_until
