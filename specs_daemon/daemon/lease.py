"""Lending the microphone's audio to one other program at a time."""

from __future__ import annotations

import time

from specs_daemon.bus.requests import LEASE_S, Record
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.frames import Audio


class Lease:
    def __init__(self) -> None:
        self._record: Record | None = None
        self._until = 0.0
        self._audio: list[Audio] = []

    @property
    def prompt(self) -> str | None:
        """The word being recorded, "" for none, or None if nobody holds the lease."""
        return self._record.prompt if self._record else None

    def renew(self, record: Record) -> bytes:
        """The audio since the last time."""
        if self._record and self._record.holder != record.holder:
            raise SpecsError("Another program is recording through SPECS. Finish or close it, then try again.")
        audio, self._audio = self._audio, []
        self._record, self._until = record, time.monotonic() + LEASE_S
        return b"".join(block.tobytes() for block in audio)

    def offer(self, audio: Audio) -> None:
        if self._record:
            self._audio.append(audio)

    def release(self, holder: str) -> None:
        if self._record and self._record.holder == holder:
            self._record, self._audio = None, []

    def lapse(self, now: float) -> None:
        if self._record and now > self._until:
            self.release(self._record.holder)
