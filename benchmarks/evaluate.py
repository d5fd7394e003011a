"""Wan and Carmichael's whole protocol for one speaker: 10 words of 40 takes, trained on 3 to 15, by the command."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import specs
from specs_daemon.audio.effects import gain, transpose
from specs_daemon.audio.files import wav_bytes
from specs_daemon.setup.demo_speaker import takes_of
from specs_models import demo

WORDS, TAKES = 10, 40


def write_speaker(folder: Path) -> None:
    """The synthetic speaker's takes at other speeds, in faint noise, so that no two are the same."""
    rng = np.random.default_rng(0)
    for word in demo.WORDS[:WORDS]:
        (folder / word).mkdir()
        for number in range(TAKES):
            audio = transpose(takes_of(word)[number % demo.TAKES_PER_WORD], rng.uniform(0.85, 1.15))
            audio += rng.standard_normal(len(audio), np.float32) * gain(-60)
            (folder / word / f"{number}.wav").write_bytes(wav_bytes(audio))


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        write_speaker(Path(folder))
        cost = specs("evaluate", folder, "--paper", "dtw-svm", "--method", "dtw-svm", "dtw", "--json")
    name = "3 to 15 takes, dtw-svm and dtw"
    return {f"{name}: s": cost.seconds, f"{name}: processor s": cost.processor_s}
