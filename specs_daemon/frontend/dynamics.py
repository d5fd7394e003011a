"""How deep a word's spectrum is allowed to go."""

from __future__ import annotations

import numpy as np

from specs_daemon.frontend.frames import Frames

DEPTH_DB = 35


def floored(log_mels: Frames) -> Frames:
    """With a floor DEPTH_DB under the word's highest peak. Valleys below it tell more of the room than of the word."""
    return np.logaddexp(log_mels, log_mels.max() - np.float32(DEPTH_DB * np.log(10) / 10))
