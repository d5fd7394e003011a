"""Stretches of a stream that are set apart, such as those in which the box itself sounds."""

from __future__ import annotations

import numpy as np

MEMORY_S = 30.0  # longer than any word with its pauses


class Spans:
    def __init__(self) -> None:
        self._spans: list[tuple[float, float]] = []

    def add(self, start: float, end: float) -> None:
        """In seconds. Those that ended long before it are forgotten."""
        apart = []
        for first, last in self._spans:
            if first <= end and start <= last:
                start, end = min(start, first), max(end, last)
            elif last > start - MEMORY_S:
                apart.append((first, last))
        self._spans = [*apart, (start, end)]

    def cover(self, times: np.ndarray) -> np.ndarray:
        """Which of these rising times lie in one."""
        covered = np.zeros(len(times), bool)
        for start, end in self._spans:
            if len(times) and times[0] <= end:
                covered |= (start <= times) & (times <= end)
        return covered
