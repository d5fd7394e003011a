"""What `specs bridge` costs: its delay to a local Mosquitto, its start-up time and its memory.

The delay runs from publishing a command to its arrival at an MQTT subscriber, so it includes the broker's own share.
Start-up runs from launching the process to READY=1. Home Assistant discovery is on, as it is by default.
"""

from __future__ import annotations

import os
import queue
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.timing import SPECS
from specs_daemon import config
from specs_daemon.bus.requests import Accepted
from specs_daemon.bus.server import Server
from specs_daemon.events import Command

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from ports import free_port  # noqa: E402

PATIENCE_S = 30
CONFIGURATION = """\
profile: alice
commands: [lamp on]
mqtt: {host: 127.0.0.1, port: %d}
actions: {lamp on: [mqtt: {topic: cmnd/lamp/POWER, payload: ON}]}
"""


@contextmanager
def running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def start_lamp(stack: ExitStack) -> tuple[int, queue.Queue[float]]:
    """A broker's port, and the times at which its subscriber gets each message."""
    port = free_port()
    stack.enter_context(running([shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-p", str(port)]))  # loopback only
    arrivals: queue.Queue[float] = queue.Queue()
    lamp: Any = Client(CallbackAPIVersion.VERSION2)
    lamp.on_connect = lambda *_: lamp.subscribe("cmnd/lamp/POWER")
    lamp.on_subscribe = lamp.on_message = lambda *_: arrivals.put(time.perf_counter())
    lamp.connect_async("127.0.0.1", port)
    lamp.loop_start()
    stack.callback(lamp.disconnect)
    arrivals.get(timeout=PATIENCE_S)
    return port, arrivals


def measure(commands: int = 200, starts: int = 5) -> dict[str, float]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        port, arrivals = start_lamp(stack)
        (file := folder / "specs.yaml").write_text(CONFIGURATION % port)
        start_times, delays = [], []
        for number in range(starts):
            stack.enter_context(launch := ExitStack())
            manager = launch.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            manager.bind(address := str(folder / f"notify{number}"))
            manager.settimeout(PATIENCE_S)
            command = [*SPECS, "bridge", "--config", str(file)]
            start = time.perf_counter()
            bridge = launch.enter_context(running(command, env=os.environ | {"NOTIFY_SOCKET": address}))
            manager.recv(99)
            start_times.append(time.perf_counter() - start)
            if number < starts - 1:
                launch.close()
        daemon = stack.enter_context(Server(config.load(file)))
        daemon.commands.socket.poll(PATIENCE_S * 1000)  # the bridge has subscribed
        for number in range(commands):
            time.sleep(0.05)
            daemon.commands.refresh()
            start = time.perf_counter()
            daemon.commands.send("lamp on", Command("lamp on", id=str(number), expires=time.time() + PATIENCE_S, t=0))
            delays.append(arrivals.get(timeout=PATIENCE_S) - start)
            daemon.answer(lambda request: Accepted())
        peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{bridge.pid}/status").read_text())[0]
    return {
        "median delay ms": 1e3 * statistics.median(delays),
        "95th percentile delay ms": 1e3 * statistics.quantiles(delays, n=20, method="inclusive")[-1],
        "start-up s": statistics.median(start_times),
        "peak memory MB": int(peak_kb) / 1024,
    }
