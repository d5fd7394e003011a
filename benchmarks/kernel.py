"""One word against many templates, beside dtaidistance's C code, on one thread."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np
from dtaidistance import dtw_ndim

from specs_daemon.engine.dtw import Templates, lift_to_sphere


def race(contenders: list[Callable[[], object]], rounds: int) -> list[float]:
    """Each one's median processor seconds, taking turns so that all meet the same machine."""
    times = np.zeros((rounds, len(contenders)))
    for turn, index in np.ndindex(times.shape):
        contenders[index]()
        start = time.thread_time()
        contenders[index]()
        times[turn, index] = time.thread_time() - start
    return np.median(times, axis=0).tolist()


def against(count: int) -> dict[str, float]:
    rng = np.random.default_rng(count)
    word, *takes = (rng.standard_normal((frames, 26)) for frames in [60, *rng.integers(35, 90, count)])
    templates = Templates([lift_to_sphere(take) for take in takes])
    series, block = [word, *takes], ((0, 1), (1, count + 1))
    ours, *theirs = race(
        [
            lambda: templates.distances(lift_to_sphere(word)),
            lambda: dtw_ndim.distance_matrix_fast(series, block=block, compact=True, parallel=False),
            lambda: [dtw_ndim.distance_fast(word, take) for take in takes],
        ],
        rounds=15,
    )
    name = f"{count} templates"
    return {
        f"{name}: ms": 1e3 * ours,
        f"{name}: dtaidistance ms": 1e3 * min(theirs),
        f"{name}: times faster": min(theirs) / ours,
    }


def measure() -> dict[str, float]:
    return against(30) | against(160) | against(1000)
