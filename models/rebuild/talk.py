"""The mean and second moment of everyday talk's features, which steady the projection of a small vocabulary."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

import specs_models
from rebuild.corpora import RATE, load
from specs_daemon.audio import effects
from specs_daemon.engine.enrolment import features
from specs_daemon.engine.steps import Recording, sounding


def fit(corpora: Path) -> None:
    rng, frames = np.random.default_rng(0), []
    for path in sorted((corpora / "training/voices").iterdir())[::5]:
        audio = load(path)[: 120 * RATE]
        recording = Recording.of(audio + rng.standard_normal(len(audio)) * effects.rms(audio) * effects.gain(-40))
        frames.append(features(recording.rows, np.flatnonzero(sounding(*recording, unusual=False))))
    talk = np.concatenate(frames).astype(np.float64)
    mean, moment = talk.mean(axis=0), talk.T @ talk / len(talk)
    np.savez(specs_models.FOLDER / "talk.npz", mean=mean.astype(np.float32), moment=moment.astype(np.float32))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    fit(parser.parse_args().corpora)
