"""Stretches of a stream that are set apart, such as those in which the box itself sounds."""

from __future__ import annotations

import numpy as np

MEMORY_S = 30.0  # longer than any word with its pauses


class Spans:
    def __init__(self) -> None:
        self._spans: list[tuple[float, float]] = []

    def add(self, start: float, end: float) -> None:
        """In seconds, and in order of their starts. Old ones are forgotten."""
        if self._spans and start <= self._spans[-1][1]:
            start, end = self._spans[-1][0], max(end, self._spans.pop()[1])
        self._spans = [*(span for span in self._spans if span[1] > start - MEMORY_S), (start, end)]

    def cover(self, times: np.ndarray) -> np.ndarray:
        """Which of these rising times lie in one."""
        covered = np.zeros(len(times), bool)
        for start, end in self._spans:
            if len(times) and times[0] <= end:
                covered |= (start <= times) & (times <= end)
        return covered
