"""Symmetric dynamic time warping of one sequence against many templates at once.

The distance is Sakoe and Chiba's: a diagonal step counts twice and the sum is divided by the two lengths together,
so it is the mean local cost along the best path, and the same in both directions.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.lanes import (
    LANES,
    ROWS,
    aligned,
    fma,
    if_less,
    inlined,
    kernel,
    least,
    load,
    magnitude,
    most,
    root,
    splat,
    store,
    tile,
)

FAR = 1e18  # stands for no path, and survives being added to


class Cost(IntEnum):
    """The local cost of matching two frames."""

    ANGLE = 0  # between unit vectors, in radians
    EUCLIDEAN = 1
    DISSIMILARITY = 2  # 1 - exp(-|x - y|²)


def lift_to_sphere(frames: Frames, alpha: float = 1.0) -> Frames:
    """Put (n, d) frames on the unit sphere in d + 1 dimensions (Wan and Carmichael, eq. 5)."""
    lifted = np.empty((len(frames), frames.shape[1] + 1), np.float32)
    lifted[:, :-1], lifted[:, -1] = frames, alpha
    return lifted / np.sqrt(np.square(lifted).sum(axis=1, keepdims=True))


class Templates:
    """Sequences of one frame or more, sorted by length and interleaved so that each fills one lane of a block."""

    def __init__(self, sequences: Sequence[Frames], cost: Cost = Cost.ANGLE) -> None:
        self.cost = cost
        self.lengths = np.array([len(sequence) for sequence in sequences])
        self.order = np.argsort(-self.lengths, kind="stable")  # the template in each lane, block after block
        longest = self.lengths[self.order[::LANES]]
        self.offsets = np.r_[0, np.cumsum(longest + longest % 2)]  # each block's first panel
        self.panels = aligned((self.offsets[-1], self._as_template(sequences[0]).shape[1], LANES))
        for slot, index in enumerate(self.order):
            start = self.offsets[slot // LANES]
            self.panels[start : start + self.lengths[index], :, slot % LANES] = self._as_template(sequences[index])

    def _as_template(self, frames: Frames) -> Frames:
        """With `_as_query`, this makes a squared distance one dot product, like a cosine."""
        if self.cost == Cost.ANGLE:
            return frames
        return np.column_stack([-2 * frames, np.ones(len(frames)), np.square(frames).sum(axis=1)])

    def _as_query(self, frames: Frames) -> Frames:
        if self.cost != Cost.ANGLE:
            frames = np.column_stack([frames, np.square(frames).sum(axis=1), np.ones(len(frames))])
        if not len(frames) or frames.shape[1] != self.panels.shape[1]:
            raise ValueError("a query needs at least one frame, of the templates' dimensions")
        return np.ascontiguousarray(frames, np.float32)

    def distances(self, query: Frames) -> np.ndarray:
        """(templates,) distances, in the order that the templates were given."""
        return _distances(self._as_query(query), self.panels, self.offsets, self.order, self.lengths, int(self.cost))

    def paths(self, query: Frames) -> list[np.ndarray]:
        """Each template's best alignment, as (steps, 2) pairs of a query frame and a template frame."""
        rows, paths = self._as_query(query), {}
        for block, (start, stop) in enumerate(zip(self.offsets, self.offsets[1:], strict=False)):
            totals = np.empty((stop - start, len(rows) + ROWS, LANES), np.float32)
            _warp(rows, self.panels[start:stop], int(self.cost), totals, np.empty((stop - start, LANES), np.float32))
            for lane, index in enumerate(self.order[block * LANES :][:LANES]):
                paths[index] = _trace(totals, len(rows) - 1, self.lengths[index] - 1, lane)
        return [paths[index] for index in range(len(paths))]


def pairwise(sequences: Sequence[Frames], cost: Cost = Cost.ANGLE) -> np.ndarray:
    """The symmetric matrix of distances between all the sequences, computing about half of it."""
    order = np.argsort([len(sequence) for sequence in sequences], kind="stable")
    matrix = np.zeros((len(order), len(order)), np.float32)
    for start in range(0, len(order), 4 * LANES):
        group = order[start : start + 4 * LANES]
        templates = Templates([sequences[index] for index in group], cost)
        for index in order[start:]:
            matrix[index, group] = matrix[group, index] = templates.distances(sequences[index])
    np.fill_diagonal(matrix, 0)
    return matrix


@inlined
def angle(cosine: Any) -> Any:
    """arccos within 7e-5 (Abramowitz and Stegun, 4.4.45)."""
    size = least(magnitude(cosine), 1)
    acute = root(1 - size) * fma(fma(fma(size, -0.0187293, 0.0742610), size, -0.2121144), size, 1.5707288)
    return if_less(cosine, 0, np.pi - acute, acute)


@kernel
def _local(dot: Any, cost: int) -> Any:
    if cost == Cost.ANGLE.value:
        return angle(dot)
    if cost == Cost.EUCLIDEAN.value:
        return root(most(dot, 0))
    small = least(most(dot, 0), 16) * (-1 / 32)
    power = fma(fma(fma(small, 1 / 6, 1 / 2), small, 1), small, 1)
    for _ in range(5):
        power = power * power
    return 1 - power


@inlined
def _step(local: Any, above: Any, left: Any, diagonal: Any) -> Any:
    return least(least(left, diagonal + local), above) + local


@kernel
def _warp(query: np.ndarray, panels: np.ndarray, cost: int, totals: np.ndarray, ends: np.ndarray) -> None:
    """`totals[j, i, lane]` gets the cheapest path to template frame j and query frame i, and `ends[j]` the last i's.

    Two template frames go down the whole query at a time, so all that is read stays in the nearest cache. If `totals`
    has room for only those two, each pair overwrites the one before. A cell depends only on earlier frames, so the
    padding past a short template or query never reaches its answer.
    """
    height, last = totals.shape[1] * LANES, (len(query) - 1) * LANES
    for panel in range(0, len(panels), 2):
        here, before = (panel * height, (panel - 1) * height) if len(totals) > 2 else (0, height)
        first = second = splat(FAR)
        corner = splat(FAR if panel else 0)
        for row in range(0, len(query), ROWS):
            dots = tile(query, row, panels, panel)
            for offset in range(ROWS):
                at = (row + offset) * LANES
                left = load(totals, before + at) if panel else splat(FAR)
                below = _step(_local(dots[0][offset], cost), first, left, corner)
                corner, first, second = left, below, _step(_local(dots[1][offset], cost), second, below, first)
                store(totals, here + at, first)
                store(totals, here + height + at, second)
        store(ends, panel * LANES, load(totals, here + last))
        store(ends, (panel + 1) * LANES, load(totals, here + height + last))


@kernel
def _distances(
    query: np.ndarray, panels: np.ndarray, offsets: np.ndarray, order: np.ndarray, lengths: np.ndarray, cost: int
) -> np.ndarray:
    distances = np.empty(len(order), np.float32)
    totals, ends = np.empty((2, len(query) + ROWS, LANES), np.float32), np.empty((offsets[1], LANES), np.float32)
    for block in range(len(offsets) - 1):
        _warp(query, panels[offsets[block] : offsets[block + 1]], cost, totals, ends)
        for lane, index in enumerate(order[block * LANES : (block + 1) * LANES]):
            distances[index] = ends[lengths[index] - 1, lane] / (len(query) + lengths[index])
    return distances


@kernel
def _trace(totals: np.ndarray, i: int, j: int, lane: int) -> np.ndarray:
    path = np.zeros((i + j + 1, 2), np.int64)
    step = len(path) - 1
    while i or j:
        path[step, 0], path[step, 1] = i, j
        step -= 1
        above, left = totals[j, i - 1, lane] if i else FAR, totals[j - 1, i, lane] if j else FAR
        straight = min(above, left)
        # The diagonal won exactly when the local cost was under its lead, and the totals show that without the cost.
        if i and j and totals[j, i, lane] - straight <= straight - totals[j - 1, i - 1, lane]:
            i, j = i - 1, j - 1
        elif above < left:
            i -= 1
        else:
            j -= 1
    return path[step:]
