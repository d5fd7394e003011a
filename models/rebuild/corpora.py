"""The recordings that shipped models may be fitted on. Everything else in the corpora stays unheard."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import soundfile
import soxr

from specs_daemon.units import RATE


def load(path: Path) -> np.ndarray:
    audio, rate = soundfile.read(path, dtype="float32")
    return audio if rate == RATE else soxr.resample(audio, rate, RATE)


def even_numbered(folder: Path) -> list[Path]:
    """The odd-numbered files of `talk` and `sounds` are kept for testing."""
    return [path for path in sorted(folder.iterdir()) if int(path.stem.rsplit("-", 1)[1]) % 2 == 0]


def talk_files(corpora: Path) -> list[Path]:
    return sorted((corpora / "training/voices").iterdir()) + even_numbered(corpora / "talk")


def sound_files(corpora: Path) -> list[Path]:
    return even_numbered(corpora / "sounds") + sorted((corpora / "training/music").iterdir())


def rooms(corpora: Path) -> list[np.ndarray]:
    """Measured impulse responses, each starting at its direct sound."""
    responses = [load(path) for path in sorted((corpora / "training/rooms").iterdir())]
    return [r[max(0, int(np.argmax(np.abs(r) > 0.3 * np.abs(r).max())) - 16) :][:RATE] for r in responses]
