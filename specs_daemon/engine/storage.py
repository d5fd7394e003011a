"""Sequences of different lengths, as arrays that `np.savez` can hold."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from specs_daemon.engine.recogniser import Arrays


def pack(name: str, sequences: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    return {name: np.concatenate(sequences), f"{name}_lengths": np.array([len(sequence) for sequence in sequences])}


def unpack(name: str, arrays: Arrays) -> list[np.ndarray]:
    return np.split(arrays[name], np.cumsum(arrays[f"{name}_lengths"])[:-1])
