"""Keeps a microphone open, and knows whether it is alive."""

from __future__ import annotations

import math

from specs_daemon.audio.microphone import Captured, Microphone
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError
from specs_daemon.units import RATE

RETRY_S = 1.5
MUTED_S = 5.0  # of samples that never change
SILENCE_DB = -120.0
MUTED = "The microphone is muted: it gives only silence. Check its mute button, and its level in alsamixer."


class Ears:
    def __init__(self, config: Config) -> None:
        self._wanted = config.microphone, config.channel
        self.microphone: Microphone | None = Microphone(*self._wanted)
        self.problem: str | None = None
        self.alive = False  # whether it has given real sound since it was opened, and still does
        self.level_db = SILENCE_DB
        self._retry_at = self._flat_s = 0.0

    @property
    def name(self) -> str:
        return self.microphone.name if self.microphone else ""

    def use(self, config: Config) -> None:
        if self._wanted != (config.microphone, config.channel):
            self._wanted = config.microphone, config.channel
            self.close()

    def listen(self, now: float) -> Captured | None:
        """The audio that has arrived since the last call."""
        if self.microphone is None and now < self._retry_at:
            return None
        try:
            self.microphone = self.microphone or Microphone(*self._wanted)
            captured = self.microphone.read()
        except (SpecsError, OSError) as error:
            self.close()
            self.problem, self._retry_at = str(error), now + RETRY_S
            return None
        if captured:
            self._measure(captured)
        return captured

    def close(self) -> None:
        if self.microphone:
            self.microphone.close()
        self.microphone, self.alive, self.level_db, self._flat_s = None, False, SILENCE_DB, 0.0

    def _measure(self, captured: Captured) -> None:
        swing = captured.audio - captured.audio[0]  # exactly zero if muted, even with a DC offset
        seconds, power = len(swing) / RATE, float(swing @ swing) / len(swing) - (float(swing.sum()) / len(swing)) ** 2
        self.level_db = max(SILENCE_DB, 10 * math.log10(max(power, 1e-30)))
        if self.level_db > SILENCE_DB:
            self.problem, self.alive, self._flat_s = None, True, 0.0
        else:
            self._flat_s += seconds
            if self._flat_s >= MUTED_S:
                self.problem, self.alive = MUTED, False
