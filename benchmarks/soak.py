"""A day of mixed audio through one pipeline, faster than real time. It fails if memory grows or commands change."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import resident_mb
from specs_daemon import config
from specs_daemon.audio.effects import gain, transpose
from specs_daemon.daemon.dozing import CALM_DOZE_S
from specs_daemon.daemon.memory import Memory
from specs_daemon.events import Command
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.store import Profile
from specs_daemon.setup import demo_speaker
from specs_daemon.units import RATE
from specs_models import demo

CONFIG = b"profile: demo\ncommands: [lamp on, lamp off, radio on, radio off, volume up, volume down, alarm]"
BLOCK = round(RATE * CALM_DOZE_S)  # what the daemon takes at once in a calm room
MOST_GROWTH_MB = 5.0


def minutes(rng: np.random.Generator) -> list[np.ndarray]:
    """A quiet room, other voices, a fan, knocks, a muted microphone, and a noise that never stops changing."""
    takes = [take for word in demo.WORDS for take in demo_speaker.takes_of(word)]
    seconds = np.arange(60 * RATE, dtype=np.float32) / RATE
    hiss = rng.standard_normal(len(seconds), np.float32)
    quiet = hiss * gain(demo_speaker.ROOM_TONE_DB)
    talk = [transpose(takes[index][::-1].copy(), rng.uniform(0.7, 1.4)) for index in rng.integers(len(takes), size=50)]
    return [
        quiet,
        quiet + np.resize(np.concatenate(talk), len(quiet)),
        hiss * gain(-38),
        quiet + 0.2 * hiss * np.exp(-25 * (seconds % 2.3)),
        0 * quiet,
        0.03 * hiss * (1.05 + np.sin(seconds * (5 + seconds / 6))),
    ]


class Listener:
    """The parts of the daemon that hold audio."""

    def __init__(self, folder: Path) -> None:
        self.config = config.parse(folder / "specs.yaml", CONFIG)
        demo_speaker.enrol(profile := Profile(self.config.profile), demo.WORDS)
        self.pipeline, self.memory = Pipeline(profile.model(), self.config), Memory()
        self._scene = demo_speaker.scene(20.0, "lamp on", 3.0)

    def hear(self, audio: np.ndarray, gain_db: float = 0) -> list[Command]:
        commands = []
        for start in range(0, len(audio), BLOCK):
            for event in self.pipeline.feed(audio[start : start + BLOCK] * gain(gain_db)):
                self.memory.note(event, self.pipeline)
                if isinstance(event, Command):
                    commands.append(event)
                    self.pipeline.ignore(self.pipeline.t, self.pipeline.t + 0.3)
        return commands

    def probe(self) -> tuple[list[str], float, float]:
        """The same command each time: what was heard, its score, and the seconds from its end to the decision."""
        scene = self._scene
        end = self.pipeline.t + scene.spoken[-1].end
        heard = [command for command in self.hear(scene.audio) if command.t > end - 1]
        if not heard:
            return [], 0.0, 0.0
        return [command.command for command in heard], heard[0].score or 0.0, heard[0].t - end


def soak(hours: float) -> list[str]:
    """What went wrong."""
    with tempfile.TemporaryDirectory() as folder:
        listener = Listener(Path(folder))
    room = minutes(rng := np.random.default_rng(0))  # made once, so that only the listener allocates
    probes: list[tuple[list[str], float, float]] = []
    began, sizes, strays = time.process_time(), [], 0
    while listener.pipeline.t < hours * 3600 or len(probes) < 3:
        for index in rng.permutation(len(room)):
            strays += len(listener.hear(room[index][rng.integers(RATE) :], rng.uniform(-10, 6)))
        probes.append(listener.probe())
        sizes.append(resident_mb([os.getpid()]))
    (_, score, delay), (_, last_score, last_delay) = probes[0], probes[-1]
    growth = max(sizes[1:]) - sizes[1]  # the first round fills the buffers
    missed = sum(heard != ["lamp on"] for heard, _, _ in probes)
    speed = listener.pipeline.t / (time.process_time() - began)
    print(f"{listener.pipeline.t / 3600:.1f} hours at {speed:.0f} times real time; {strays} commands from other sounds")
    print(f"memory: {sizes[1]:.1f} MB at first, {sizes[-1]:.1f} MB at last, and at most {growth:.1f} MB over the first")
    print(f"{len(probes) - missed} of {len(probes)} commands heard")
    print(f"first: score {score:.2f}, after {delay:.3f} s; last: score {last_score:.2f}, after {last_delay:.3f} s")
    checks = {
        "Memory grew.": growth > MOST_GROWTH_MB,
        "A command was missed.": missed,
        "The last command was not like the first.": abs(last_score - score) > 1 or abs(last_delay - delay) > 0.05,
    }
    return [problem for problem, failed in checks.items() if failed]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    sys.exit(" ".join(soak(parser.parse_args().hours)) or 0)
