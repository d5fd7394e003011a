"""The running daemon and its child processes on a virtual microphone, with local-wake on the same one."""

from __future__ import annotations

import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

import zmq

from benchmarks.home import ROOMS, SMALL, TALK_S, Home, Speaker
from benchmarks.microphone import Room, bare_room, virtual_room
from benchmarks.timing import SPECS, processor_s, resident_mb, specs
from specs_daemon import config
from specs_daemon.bus import addresses

ROOM_S = 12
SETTLING_S = {"quiet": 2, "noise": 10, "talk": 2}  # a noise takes a while to become the background
PATIENCE_MS = 2000


class Started(NamedTuple):
    pids: list[int]  # its own first
    seconds: float


@contextmanager
def started(command: list[str], room: Room, sign: str) -> Iterator[Started]:
    """A process, once it has printed a line with `sign` in it."""
    began, environment = time.monotonic(), os.environ | room.env
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            said = ""
            for line in cast(IO[bytes], process.stdout):
                if sign in (said := said + line.decode()):
                    break
            else:
                raise RuntimeError(f"{command} ended:\n{said}")
            seconds = time.monotonic() - began
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            yield Started([process.pid, *map(int, children)], seconds)
        finally:
            process.terminate()


def start_s(command: list[str], room: Room, sign: str) -> float:
    with started(command, room, sign) as process:
        return process.seconds


def percentages(room: Room, background: str, home: Home, *groups: list[int]) -> list[float]:
    """Of a core, for each group of processes."""
    room.background = home.room(background, TALK_S)
    time.sleep(SETTLING_S[background])
    before = list(map(processor_s, groups))
    time.sleep(ROOM_S)
    return [100 * (processor_s(pids) - then) / ROOM_S for pids, then in zip(groups, before, strict=True)]


def delays(room: Room, speaker: Speaker, count: int) -> dict[str, float]:
    """To a plain subscriber, from the last sample of a command. One that is missed counts as endless."""
    found, rng = [], random.Random(0)
    subscriber: zmq.Socket[bytes]
    with zmq.Context.instance().socket(zmq.SUB) as subscriber:
        subscriber.subscribe("")
        subscriber.connect(addresses.local(config.load(speaker.config), "commands"))
        for number in range(count):
            command = speaker.commands[number % len(speaker.commands)]
            end = room.say(speaker.say(command), wait_s=rng.uniform(0.8, 1.6))
            arrived: int = subscriber.poll(round(1e3 * (end - time.monotonic())) + PATIENCE_MS)
            heard = arrived and subscriber.recv_multipart()[0] == command.encode()
            found.append(1e3 * (time.monotonic() - end) if heard else float("inf"))
    return {
        "end of speech to subscriber: median ms": statistics.median(found),
        f"end of speech to subscriber: slowest of {count}": max(found),
    }


def beside_the_peer(home: Home, room: Room, speaker: Speaker, ours: list[int]) -> dict[str, float]:
    figures = {}
    with started([sys.executable, "-m", "benchmarks.peer", str(speaker.references())], room, "listening") as peer:
        for state in ROOMS:
            daemon, children, theirs = percentages(room, state, home, ours[:1], ours[1:], peer.pids)
            figures[f"live {state}: % of a core"] = daemon + children
            figures[f"live {state}: the daemon's part"] = daemon
            figures[f"live {state}: local-wake's %"] = theirs
            figures[f"live {state}: times less"] = theirs / (daemon + children)
        return figures | {"local-wake's start: s": peer.seconds, "local-wake's memory: MB": resident_mb(peer.pids)}


def without_a_sound_server(home: Home, run: list[str]) -> dict[str, float]:
    with bare_room(home.room("quiet", TALK_S)) as room, started(run, room, '"ready"') as daemon:
        return {f"ALSA {state}: % of a core": percentages(room, state, home, daemon.pids)[0] for state in ROOMS}


def figures_of(home: Home, speaker: Speaker) -> dict[str, float]:
    run = [*SPECS, "run", "--config", str(speaker.config), "--json"]
    with virtual_room(home.room("quiet", TALK_S)) as room:
        figures = {"start to listening: s": statistics.median(start_s(run, room, '"ready"') for _ in range(5))}
        with started(run, room, '"ready"') as daemon:
            figures |= delays(room, speaker, count=9 if speaker.size == SMALL else 3)
            if speaker.size == SMALL:
                figures["specs status: s"] = statistics.median(
                    specs("status", "--config", speaker.config).seconds for _ in range(5)
                )
                figures |= beside_the_peer(home, room, speaker, daemon.pids)
            figures["memory: MB"] = resident_mb(daemon.pids)
            figures["memory: the daemon's part"] = resident_mb(daemon.pids[:1])
        if speaker.size == SMALL:
            listen = [*SPECS, "listen", "--config", str(speaker.config)]
            figures["specs listen: s"] = statistics.median(start_s(listen, room, "Waiting") for _ in range(5))
    if speaker.size == SMALL:
        figures |= without_a_sound_server(home, run)
    return {f"{speaker.size} {name}": figure for name, figure in figures.items()}


def measure(home: Home) -> dict[str, float]:
    return {name: figure for speaker in home.enrolled() for name, figure in figures_of(home, speaker).items()}
