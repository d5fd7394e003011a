"""Proposes stretches of a stream that may be a word: whole sounds, and matches found by subsequence DTW."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from specs_daemon.engine.dtw import FAR, Templates, angle
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.lanes import LANES, ROWS, if_less, kernel, least, load, splat, store, tile

WAIT = 7  # steps heard after a word before it is proposed
EARLY = 3  # silent steps after which a sound is also proposed, in case it is plain enough to act on at once
STALL = 0.1  # radians added to a step that is not diagonal
NEARLY = 0.09  # radians: a word this close to the best match is proposed too
GAP = 3  # a silence of more steps may part two words


class Spotter:
    """Open-ended DTW against every template, one step at a time.

    Costs count from `neutral`, so a path gains by covering what matches and loses by covering what does not. It may
    start at any step, and its age tells where it did.
    """

    def __init__(self, sequences: Sequence[Frames], labels: np.ndarray, neutral: float) -> None:
        self._templates, self._labels, self._neutral = Templates(sequences), labels, neutral
        self._paths = np.zeros((2, len(self._templates.panels), LANES), np.float32)  # cost and age
        self._paths[0] = FAR

    def feed(self, frames: Frames, fresh: np.ndarray) -> np.ndarray:
        """(steps, 2, words) mean angle and length of each word's best match to end there. None spans a `fresh` one."""
        t = self._templates
        return _spot(frames, fresh, t.panels, t.offsets, t.order, t.lengths, self._labels, self._neutral, *self._paths)


@kernel
def _spot(
    frames: np.ndarray,
    fresh: np.ndarray,
    panels: np.ndarray,
    offsets: np.ndarray,
    order: np.ndarray,
    lengths: np.ndarray,
    labels: np.ndarray,
    neutral: float,
    costs: np.ndarray,
    ages: np.ndarray,
) -> np.ndarray:
    matches = np.full((len(frames), 2, labels.max() + 1), np.pi, np.float32)
    angles = np.empty((ROWS, len(panels), LANES), np.float32)
    for step in range(len(frames)):
        if step % ROWS == 0:
            for panel in range(0, len(panels), 2):
                pair = tile(frames, step, panels, panel)
                for side in range(2):
                    for row in range(ROWS):
                        store(angles, (row * len(panels) + panel + side) * LANES, angle(pair[side][row]) - neutral)
        if fresh[step]:
            costs[:] = FAR
        for block in range(len(offsets) - 1):
            corner, corner_age, left, left_age = splat(0), splat(0), splat(FAR), splat(0)
            for panel in range(offsets[block], offsets[block + 1]):
                local, at = load(angles, (step % ROWS * len(panels) + panel) * LANES), panel * LANES
                above, above_age = load(costs, at), load(ages, at)
                straight, diagonal = least(above, left) + STALL, corner + local
                age = if_less(diagonal, straight, corner_age + 1, if_less(above, left, above_age + 1, left_age))
                corner, corner_age, left, left_age = above, above_age, least(straight, diagonal) + local, age
                store(costs, at, left)
                store(ages, at, age)
            for lane, index in enumerate(order[block * LANES : (block + 1) * LANES]):
                last = offsets[block] + lengths[index] - 1
                age_there = ages[last, lane]
                mean = neutral + costs[last, lane] / (age_there + lengths[index])
                if mean < matches[step, 0, labels[index]] and 3 * age_there >= lengths[index]:
                    matches[step, 0, labels[index]], matches[step, 1, labels[index]] = mean, age_there
    return matches


@kernel
def propose(
    since: int, active: np.ndarray, numbers: np.ndarray, matches: np.ndarray, limit: float, pause: int, longest: int
) -> list[tuple[int, int, int]]:
    """The step at which each proposal falls due, from `since` on, and its last and first steps."""
    found = [(0, 0, 0)][:0]
    for due in range(since, len(active)):
        for last in (due - WAIT, due - EARLY):
            if last < WAIT or not active[last]:
                continue
            ended = not active[last + 1 : due + 1].any()
            firsts = _sound_starts(last, active, numbers, pause, longest) if ended else [0][:0]
            if ended or last == due - WAIT:
                _add_match_starts(firsts, last, active, matches[: due + 1], limit)
            for first in firsts:
                found.append((due, last, first))
    return found


@kernel
def _add_match_starts(firsts: list[int], last: int, active: np.ndarray, matches: np.ndarray, limit: float) -> None:
    """Of each near word whose match ends better at `last` than at any step around it."""
    means = matches[last, 0]
    for word in np.flatnonzero(means < min(limit, means.min() + NEARLY)):
        if matches[last - WAIT :, 0, word].argmin() == WAIT:
            first, left = last, matches[last, 1, word] - 1
            while left > 0 and first > 0:
                first -= 1
                left -= active[first]
            if left <= 0 and not (first - 1 in firsts or first in firsts or first + 1 in firsts):
                firsts.append(first)


@kernel
def _sound_starts(last: int, active: np.ndarray, numbers: np.ndarray, pause: int, longest: int) -> list[int]:
    """Where the sound that ends at `last` began, and the few before it that are only a pause away."""
    starts, first, count = [0][:0], last, 1
    for step in range(last - 1, -1, -1):
        silence = numbers[first] - numbers[step] - 1
        if silence > GAP and (not starts or starts[-1] != first):
            starts.append(first)
        if silence > max(pause, GAP) or count > longest or len(starts) == 4:
            break
        if active[step]:
            first, count = step, count + 1
    return starts
