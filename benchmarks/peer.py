"""local-wake, listening with its defaults. `python -m benchmarks.peer FOLDER` does so at the microphone."""

from __future__ import annotations

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import numpy as np

from specs_daemon.units import RATE


def listen(references: Path, stream: Any) -> None:
    sys.modules["silero_vad"] = Mock()  # only its recorder uses this, which needs torch
    import lwake

    lwake.listen(str(references), threshold=0, stream=stream)  # nothing matches, as when nobody gives a command


class Tape:
    """A stream that gives a recording as fast as it is read, and times all but the first second."""

    samplerate = RATE

    def __init__(self, audio: np.ndarray) -> None:
        self._audio, self._position = audio, 0
        self.marks: list[tuple[float, float]] = []  # seconds of audio, and of processor

    def read(self, frames: int) -> tuple[np.ndarray, bool]:
        if self._position >= RATE:
            self.marks.append((self._position / RATE, time.process_time()))
        self._position += frames
        if self._position > len(self._audio):
            raise EOFError
        return self._audio[self._position - frames : self._position, None], False


def shares(references: Path, recordings: list[np.ndarray]) -> list[float]:
    """The share of a core that each recording takes. They are heard in a row, since loading is slow."""
    tape = Tape(np.concatenate([recordings[0][:RATE], *recordings]))
    with suppress(EOFError):
        listen(references, tape)
    bounds = 1 + np.cumsum([0, *map(len, recordings)]) / RATE
    return (np.diff(np.interp(bounds, *np.transpose(tape.marks))) / np.diff(bounds)).tolist()


class Microphone:
    """The stream that it would open for itself. It says so once its first few windows have warmed it up."""

    samplerate = RATE

    def __init__(self) -> None:
        import sounddevice

        self._stream, self._reads = sounddevice.InputStream(RATE, channels=1, dtype="float32"), 0

    def read(self, frames: int) -> tuple[np.ndarray, bool]:
        self._reads += 1
        if self._reads <= 2:
            return np.full((frames, 1), 0.01, np.float32), False
        if self._reads == 3:
            self._stream.start()
            print("listening", flush=True)
        return self._stream.read(frames)


if __name__ == "__main__":
    listen(Path(sys.argv[1]), Microphone())
