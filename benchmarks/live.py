"""The running daemon on a virtual microphone: start-up, a quiet room, and the delay from speech to a subscriber."""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from specs_daemon.profile.store import Profile
from specs_daemon.setup import demo_speaker

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from live_daemon import LiveDaemon, write_config  # noqa: E402
from sound_server import SoundServer  # noqa: E402

WORDS = ("alarm", "lamp", "radio", "tv", "channel", "volume", "up", "down", "on", "off")
QUIET_S = 20


def usage(pids: list[int]) -> tuple[float, int]:
    """Processor seconds and wake-ups so far, over every thread."""
    threads = [path.read_text().split() for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(fields[0]) for fields in threads) / 1e9, sum(int(fields[2]) for fields in threads)


def memory_mb(pids: list[int], field: str) -> float:
    lines = [line for pid in pids for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) * 1024 / 1e6


def quiet_room(daemon: Any) -> dict[str, float]:
    groups = {"daemon": [daemon.process.pid], "capture and cues": list(daemon.children())}
    before = {name: usage(pids) for name, pids in groups.items()}
    time.sleep(QUIET_S)
    figures = {}
    for name, pids in groups.items():
        seconds, wakes = (now - then for now, then in zip(usage(pids), before[name], strict=True))
        figures[f"quiet room, {name}: % of a core"] = 100 * seconds / QUIET_S
        figures[f"quiet room, {name}: wake-ups a second"] = wakes / QUIET_S
        figures[f"listening, {name}: resident MB"] = memory_mb(pids, "Rss")
    return figures


def delay_ms(daemon: Any, seed: int) -> float:
    """From the moment that the player is started, so its own start-up and buffer count against us."""
    subscriber, scene = daemon.subscribe(), demo_speaker.scene("lamp on", seed=seed)
    playing, began = daemon.server.play(scene.audio, wait=False), time.monotonic()
    subscriber.recv_multipart()
    delay = time.monotonic() - began - scene.spoken[-1].end
    playing.wait()
    daemon.unsubscribe()
    return 1e3 * delay


def seconds_to_run(*arguments: str | Path) -> float:
    began = time.monotonic()
    subprocess.run([sys.executable, "-m", "specs_daemon", *arguments], check=True, capture_output=True)
    return time.monotonic() - began


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name, SoundServer() as server:
        demo_speaker.enrol(Profile(Path(name) / "demo"), WORDS)
        file = write_config(Path(name), "demo")
        with LiveDaemon(server, file) as daemon:
            daemon.wait_for("ready")  # which leaves the caches warm
        began = time.monotonic()
        with LiveDaemon(server, file) as daemon:
            daemon.wait_for("ready")
            figures = {"start to listening: s": time.monotonic() - began}
            figures["specs status: s"] = statistics.median(seconds_to_run("status", "--config", file) for _ in range(5))
            delays = [delay_ms(daemon, seed) for seed in range(7)]
            return figures | {"end of speech to subscriber: median ms": statistics.median(delays)} | quiet_room(daemon)
