"""The recogniser alone, beside local-wake, with audio from memory in the blocks that each would take live."""

from __future__ import annotations

import itertools
import time

import numpy as np

from benchmarks import peer
from benchmarks.home import LARGE, ROOMS, Home, Speaker
from specs_daemon import config
from specs_daemon.audio.capture import BLOCK_S
from specs_daemon.audio.effects import gain
from specs_daemon.daemon.dozing import CALM_DOZE_S
from specs_daemon.events import Command, Event
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE

ROOM_S, SETTLING_S = 60, 2
PEER_S = 6  # its work is the same in every window
COMMANDS = 50


def hear(pipeline: Pipeline, audio: np.ndarray, block_s: float) -> list[tuple[float, list[Event]]]:
    """Each block's processor seconds and events."""
    blocks, size = [], round(block_s * RATE)
    for start in range(0, len(audio), size):
        began = time.process_time()
        events = pipeline.feed(audio[start : start + size])
        blocks.append((time.process_time() - began, events))
    return blocks


def figures_of(home: Home, speaker: Speaker) -> dict[str, float]:
    model, settings, figures = Profile(speaker.profile).model(), config.load(speaker.config), {}
    said = itertools.islice(itertools.cycle(speaker.commands), COMMANDS)
    speech = np.concatenate([np.pad(speaker.say(command), RATE // 2) for command in said])
    scene = speech + home.room("talk", len(speech) / RATE) * gain(-20)
    hear(Pipeline(model, settings), scene[: 5 * RATE], BLOCK_S)  # as the daemon rehearses
    blocks = hear(Pipeline(model, settings), scene, BLOCK_S)
    decisions = [seconds for seconds, events in blocks if events]
    figures["one decision: 99th percentile ms"] = 1e3 * float(np.percentile(decisions, 99))
    figures["one decision: median ms"] = 1e3 * float(np.median(decisions))
    figures[f"commands heard: of {COMMANDS}"] = sum(isinstance(e, Command) for _, events in blocks for e in events)
    peer_s = 1 if speaker.size == LARGE else PEER_S
    theirs = peer.shares(speaker.references(), [home.room(state, peer_s) for state in ROOMS])
    for state, their_share in zip(ROOMS, theirs, strict=True):
        pipeline, block_s = Pipeline(model, settings), BLOCK_S if state == "talk" else CALM_DOZE_S
        pipeline.feed(home.room(state, SETTLING_S))
        share = sum(seconds for seconds, _ in hear(pipeline, home.room(state, ROOM_S), block_s)) / ROOM_S
        figures[f"{state}: % of a core"] = 100 * share
        figures[f"{state}: local-wake's %"] = 100 * their_share
        figures[f"{state}: times less"] = their_share / share
    return {f"{speaker.size} {name}": figure for name, figure in figures.items()}


def measure(home: Home) -> dict[str, float]:
    return {name: figure for speaker in home.enrolled() for name, figure in figures_of(home, speaker).items()}
