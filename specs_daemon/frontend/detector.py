"""Cuts a stream into utterances at its silences."""

from __future__ import annotations

import numpy as np

from specs_daemon.frontend.frames import STANDARD, Audio, FrameStream
from specs_daemon.frontend.silence import SilenceDetector, band_levels
from specs_daemon.frontend.spans import Spans
from specs_daemon.frontend.utterance import FRAME_S, LAG, Utterance, cut, total_db
from specs_daemon.units import LONGEST_WORD_S, RATE

LEAD = 2 * LAG  # frames kept before a start
LONGEST = round(LONGEST_WORD_S / FRAME_S)


class Segmenter:
    """Gives each utterance once `pause_s` of silence has followed it. A sound too long for a word is dropped."""

    def __init__(self, pause_s: float) -> None:
        self._pause = max(LAG, round(pause_s / FRAME_S))
        self._frames, self._detector = FrameStream(), SilenceDetector()
        self._audio, self._log_mels = np.zeros(0, np.float32), np.zeros((0, STANDARD.bands), np.float32)
        self._detected = np.zeros(0, bool)
        self._first = 0  # the number of the first frame held
        self._start: int | None = None  # of the open utterance
        self._last = 0  # its latest frame of speech
        self._own = Spans()

    @property
    def speaking(self) -> bool:
        return self._start is not None

    @property
    def quiet_s(self) -> float:
        return (self._first + len(self._detected) - self._last) * FRAME_S

    def ignore(self, start: float, end: float) -> None:
        """Treat this stretch of seconds, which has not been fed yet, as silence."""
        self._own.add(start - STANDARD.window / RATE, end)

    def feed(self, samples: Audio) -> list[Utterance]:
        return [utterance for _, utterance in self.timed(samples)]

    def timed(self, samples: Audio) -> list[tuple[float, Utterance]]:
        """`feed`, with the seconds of audio that each decision used."""
        log_mels, before = self._frames.feed(samples), self._first + len(self._log_mels)
        levels = band_levels(log_mels)
        detected = self._detector.feed(levels)
        detected &= ~self._own.cover((before + np.arange(len(detected))) * FRAME_S)
        self._audio = np.concatenate([self._audio, samples], dtype=np.float32)
        self._log_mels = np.concatenate([self._log_mels, log_mels])
        self._detected = np.concatenate([self._detected, detected])
        found, now = [], before + len(detected)
        for frame in [*(before + np.flatnonzero(detected)).tolist(), now]:
            if self._start is not None and frame > self._last + self._pause:
                if utterance := self._close(self._start):
                    found.append(((self._last + self._pause) * FRAME_S + STANDARD.window / RATE, utterance))
                self._start = None
            if frame < now:
                self._start, self._last = frame if self._start is None else self._start, frame
        held = self._start is not None and self._last - self._start <= LONGEST
        spent = max(0, (self._start if held and self._start is not None else now) - LEAD - self._first)
        self._audio, self._first = self._audio[spent * STANDARD.hop :], self._first + spent
        self._log_mels, self._detected = self._log_mels[spent:], self._detected[spent:]
        return found

    def _close(self, start: int) -> Utterance | None:
        if self._last - start > LONGEST:
            return None
        span = slice(max(0, start - LEAD) - self._first, self._last + 1 + LAG - self._first)
        log_mels = self._log_mels[span]
        room_db = float(total_db(band_levels(log_mels)).min())
        audio = self._audio[span.start * STANDARD.hop :]
        return cut(audio, log_mels, self._detected[span], room_db, self._first + span.start)
