"""Fit the silence detector's speech mixture: how far speech stands above a steady background, in each band."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

import specs_models
from rebuild.corpora import RATE, load
from specs_daemon.audio import effects
from specs_daemon.frontend.frames import STANDARD
from specs_daemon.frontend.silence import BANDS, band_levels

COMPONENTS = 8


def examples(corpora: Path, rng: np.random.Generator) -> np.ndarray:
    points = []
    for path in sorted((corpora / "training/voices").iterdir())[:4]:
        for speech in load(path)[: 500 * RATE].reshape(-1, 5 * RATE):
            noise = np.convolve(rng.standard_normal(len(speech)), rng.uniform(0, 0.95) ** np.arange(64), "same")
            noise *= effects.rms(speech) / effects.rms(noise) * effects.gain(rng.uniform(-45, 0))
            alone, room, heard = (band_levels(STANDARD.log_mels(audio)) for audio in (speech, noise, speech + noise))
            points.append((heard - room.mean(axis=0))[(alone > room.mean(axis=0) + 3).any(axis=1)])
    return np.concatenate(points)[::4]


def fit(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Expectation maximisation, with a variance floor."""
    weights, means = np.full(COMPONENTS, 1 / COMPONENTS), rng.choice(points, COMPONENTS)
    variances = np.full((COMPONENTS, BANDS), 50.0)
    for _ in range(60):
        logs = np.log(weights) - ((points[:, None] - means) ** 2 / variances + np.log(variances)).sum(axis=2) / 2
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        weights, shares = shares.mean(axis=0), shares / shares.sum(axis=0)
        means = shares.T @ points
        variances = np.maximum(shares.T @ points**2 - means**2, 2.0**2)
    return np.array([np.outer(weights, np.ones(BANDS)), means, variances])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    generator = np.random.default_rng(0)
    mixture = fit(examples(parser.parse_args().corpora, generator), generator)
    np.savez(specs_models.FOLDER / "silence.npz", speech=mixture)
