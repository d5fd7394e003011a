"""Live audio as mono float32 at RATE, from a device of any rate and channel count. Nothing here ever blocks."""

from __future__ import annotations

import json
import math
import time
from dataclasses import dataclass
from typing import IO, cast

import numpy as np

from specs_daemon.audio import portaudio
from specs_daemon.audio.capture import BLOCK_S, HEADER, PIPE_BYTES
from specs_daemon.errors import SpecsError
from specs_daemon.units import RATE

OPENING_S = 8.0  # the longest wait for the first block
STALLED_S = 2.0  # the longest wait for any other, and the furthest that the device may fall behind
STALE_S = 2.0  # audio that has waited longer for us is dropped
DRIFT = 1.02  # the device's clock may be this much slower than ours
DEAD_CHANNEL = 0.01  # of the strongest channel's energy


@dataclass(frozen=True)
class Captured:
    audio: np.ndarray
    time: float  # when its last sample was captured, by the monotonic clock
    after_loss: bool  # whether audio is missing between the last piece and this


class Microphone:
    """One opening of a device. Once `read` has raised, close it and make another."""

    def __init__(self, name: str | None = None, channel: int | None = None) -> None:
        """`channel` counts from 1. Without it, the first that is not dead is used."""
        self.name = ""  # known once audio flows
        self._channel = channel
        self._child = portaudio.spawn("capture", name or "", str(channel or 0), pipesize=PIPE_BYTES)
        self._pipe = cast(IO[bytes], self._child.stdout)
        self._pending = b""
        self._deadline = time.monotonic() + OPENING_S
        self._captured = math.inf
        self._lost = False

    def fileno(self) -> int:
        return self._pipe.fileno()

    def read(self) -> Captured | None:
        """Whatever has arrived since the last call. A fault raises SpecsError."""
        data, now = self._pipe.read(), time.monotonic()
        if data == b"":
            raise SpecsError("The microphone has stopped. Check that it is plugged in.")
        if data is None:
            if now > self._deadline:
                raise SpecsError("The microphone has frozen. If this goes on, unplug it and plug it in again.")
            return None
        self._deadline = now + STALLED_S
        self._pending += data
        if not self.name and not self._read_format():
            return None
        return self._read_blocks(now)

    def close(self) -> None:
        portaudio.dismiss(self._child)

    def _read_format(self) -> bool:
        if b"\n" not in self._pending:
            return False
        line, _, self._pending = self._pending.partition(b"\n")
        stream = json.loads(line)
        if "error" in stream:
            raise SpecsError(stream["error"])
        self.name, self._energies = stream["name"], np.zeros(stream["channels"])
        self._size = HEADER.size + 2 * stream["channels"] * stream["frames"]
        self._deadline += OPENING_S - STALLED_S
        self._resampler = None
        if stream["rate"] != RATE:
            import soxr

            self._resampler = soxr.ResampleStream(stream["rate"], RATE, 1)
        return True

    def _read_blocks(self, now: float) -> Captured | None:
        whole = len(self._pending) // self._size * self._size
        fresh: list[bytes] = []
        for start in range(0, whole, self._size):
            arrived, lost = HEADER.unpack_from(self._pending, start)
            # A sound server hides a delay by delivering old audio in a burst, so count the samples too.
            self._captured = arrived if lost else min(arrived, self._captured + BLOCK_S * DRIFT)
            if arrived - self._captured > STALLED_S:
                raise SpecsError("The microphone's sound arrives late. If this goes on, close other programs.")
            stale = now - self._captured > STALE_S
            if lost or stale:
                fresh, self._lost = [], True
            if not stale:
                fresh.append(self._pending[start + HEADER.size : start + self._size])
        self._pending = self._pending[whole:]
        if not fresh:
            return None
        channels = np.frombuffer(b"".join(fresh), np.int16).reshape(-1, len(self._energies))
        audio = channels[:, self._live_channel(channels)] * np.float32(1 / 32_768)
        if self._resampler:
            audio = self._resampler.resample_chunk(audio)
        if not len(audio):
            return None
        after_loss, self._lost = self._lost, False
        return Captured(audio, self._captured, after_loss)

    def _live_channel(self, channels: np.ndarray) -> int:
        """Not the mean, which an inverted channel cancels, nor the loudest, which on an array may be the playback."""
        if self._channel or len(self._energies) == 1:
            return (self._channel or 1) - 1
        self._energies = self._energies * 0.999 + channels.var(axis=0) * len(channels)
        return int(np.argmax(self._energies >= DEAD_CHANNEL * self._energies.max()))
