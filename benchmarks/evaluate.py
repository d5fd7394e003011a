"""Wan and Carmichael's whole protocol for one speaker: 10 words of 40 takes, trained on 3 to 15, by the command."""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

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


def processor_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        write_speaker(Path(folder))
        command = ["evaluate", folder, "--paper", "dtw-svm", "--method", "dtw-svm", "dtw", "--json"]
        start, used = time.perf_counter(), processor_s()
        subprocess.run([sys.executable, "-m", "specs_daemon", *command], check=True, capture_output=True)
        name = "evaluate, 3 to 15 takes, dtw-svm and dtw"
        return {f"{name}: s": time.perf_counter() - start, f"{name}: processor s": processor_s() - used}
