"""The pipeline over a recording of any length, as fast as it can go."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from specs_daemon.audio.files import read_blocks
from specs_daemon.config import Config
from specs_daemon.events import Command, Event
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.store import Profile
from specs_daemon.units import LONGEST_WORD_S, RATE

BLOCK_S = 5.0
JOINING_S = 0.5  # for subscribers that were started first to connect


def replay(config: Config, recording: Path) -> Iterator[Event]:
    pipeline = Pipeline(Profile(config.profile).model(save=False), config)
    for block in read_blocks(recording, BLOCK_S):
        yield from pipeline.feed(block)
    end = pipeline.t
    for event in pipeline.feed(np.zeros(round((config.gap + LONGEST_WORD_S) * RATE), np.float32)):
        yield replace(event, t=end)  # the last word is decided as if silence followed it


def publishing(config: Config, events: Iterable[Event]) -> Iterator[Event]:
    """Publish each command among `events` once, as it passes."""
    from specs_daemon.bus.server import Server
    from specs_daemon.daemon.delivery import stamped

    with Server(config) as server:
        time.sleep(JOINING_S)
        for event in events:
            if isinstance(event, Command):
                event = stamped(event, time.time(), config.expiry)
                server.commands.refresh()
                server.commands.send(event.command, event)
            yield event
