"""What the default method makes of each 20 ms step: its features, its loudness, and whether the voice is sounding."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from specs_daemon.frontend.encoder import CLEAN, COLUMNS, HEARD, MATCHED, SPEAKING, STEP_S, TAUGHT, encode
from specs_daemon.frontend.frames import STANDARD, Audio, Frames
from specs_daemon.frontend.mfcc import cosines
from specs_daemon.frontend.utterance import LONGEST_PAUSE_S, detect, loudness, main_sound, whole

ACTIVE_ODDS = -1.0
FEWEST = 4  # steps in a word
NEAR = 8  # steps: sounds this close belong together


def with_previous(rows: Frames, previous: Frames | None = None) -> Frames:
    """Each row, followed by the clean log mels of the row before."""
    before = np.concatenate([rows[:1, CLEAN] if previous is None else previous[:, CLEAN], rows[:-1, CLEAN]])
    return np.concatenate([rows, before], axis=1)


@cache
def feature_map() -> np.ndarray:
    """The matrix from `with_previous` rows to features. None of them changes with the gain.

    The cepstra as they were heard owe nothing to other people's voices, and the speaker's projection leans on them
    as far as the network fails this one.
    """
    inputs, dct = np.eye(COLUMNS + STANDARD.bands, dtype=np.float32), cosines(STANDARD.bands, 20)
    clean, heard, change = inputs[:, CLEAN], inputs[:, HEARD], inputs[:, CLEAN] - inputs[:, COLUMNS:]
    return np.hstack(
        [
            1.5 * inputs[:, TAUGHT],
            6 * inputs[:, MATCHED],
            clean @ dct[:, 1:] / 3,
            heard @ dct[:, 1:13] / 3,
            change @ dct[:, :13] / 2,
        ]
    )


def sounding(rows: Frames, detected: np.ndarray, unusual: bool) -> np.ndarray:
    """Where the voice is. For an `unusual` one, which the network does not take for speech, any sound may be."""
    return (rows[:, SPEAKING] > ACTIVE_ODDS) | (detected & unusual)


class Recording(NamedTuple):
    rows: Frames
    detected: np.ndarray

    @classmethod
    def of(cls, audio: Audio) -> Recording:
        log_mels = whole(audio).log_mels
        rows = encode(log_mels)
        detected = detect(log_mels)[0][: 2 * len(rows)]
        return cls(rows, detected[::2] | detected[1::2])

    def understood(self) -> float:
        """The share of the detected sound that the network takes for a voice."""
        weight = self.detected * 10 ** (loudness(self.rows[:, HEARD]) / 20)
        return float(weight @ (self.rows[:, SPEAKING] > ACTIVE_ODDS) / weight.sum()) if weight.any() else 1.0

    def word(self, unusual: bool) -> np.ndarray:
        """The steps of its one word, or none."""
        active = sounding(self.rows, self.detected, unusual)
        if active.sum() < FEWEST:
            return np.zeros(0, int)
        decibels = loudness(self.rows[:, HEARD if unusual else CLEAN])
        return np.flatnonzero(main_sound(active, decibels, NEAR, round(LONGEST_PAUSE_S / STEP_S)))

    def likeliest(self) -> np.ndarray:
        """The steps most like a word, where there is none."""
        if self.detected.sum() >= FEWEST:
            return self.word(unusual=True)
        return np.sort(np.argsort(self.rows[:, SPEAKING])[-2 * FEWEST :])
