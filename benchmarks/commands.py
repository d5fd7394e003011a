"""Each command that works on a profile, from launch to exit, with warm caches."""

from __future__ import annotations

import shutil
import statistics
from pathlib import Path

import numpy as np

from benchmarks.home import ROOMS, SIZES, SMALL, Home, Speaker
from benchmarks.timing import specs
from specs_daemon.audio.files import wav_bytes

ROOM_S = 20


def costs(home: Home, speaker: Speaker) -> dict[str, float]:
    word, folder = speaker.commands[0].split()[0], speaker.config.parent
    take = write(folder / "more" / word / "take.wav", speaker.unheard(word))
    recording = write(folder / "rooms.wav", np.concatenate([home.room(state, ROOM_S) for state in ROOMS]))
    shutil.rmtree(speaker.profile, ignore_errors=True)
    enrol = specs("enroll", speaker.profile, "--from", speaker.takes)
    copy = shutil.copytree(speaker.profile, folder / "copy", dirs_exist_ok=True)
    add = specs("enroll", copy, "--from", folder / "more")
    shutil.rmtree(copy)
    figures = {
        "enroll: s": enrol.seconds,
        "enroll: processor s": enrol.processor_s,
        "enroll: peak MB": enrol.peak_mb,
        "add one take: s": add.seconds,
        "add one take: processor s": add.processor_s,
        "recognize one file: s": specs("recognize", speaker.profile, take).seconds,
        "check: s": specs("check", speaker.profile).seconds,
        "run on a minute's file: s": specs("run", "--config", speaker.config, "--input", recording).seconds,
    }
    return {f"{speaker.size} {name}": figure for name, figure in figures.items()}


def write(path: Path, audio: np.ndarray) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav_bytes(audio))
    return path


def measure(home: Home) -> dict[str, float]:
    costs(home, home.speaker(SMALL))  # which warms the caches
    figures = {"specs --help: s": statistics.median(specs("--help").seconds for _ in range(5))}
    for size in SIZES:
        figures |= costs(home, home.speaker(size))
    return figures
