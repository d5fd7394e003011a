"""The whole product on a synthetic voice: enrol, run the daemon on other takes, and listen as any subscriber would."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import zmq

from specs_daemon import config
from specs_daemon.audio.files import wav_bytes
from specs_daemon.bus import addresses
from specs_daemon.errors import SpecsError
from specs_daemon.profile.store import Profile
from specs_daemon.setup import demo_speaker
from specs_models import demo

COMMANDS = ("lamp on", "lamp off", "radio on", "radio off", "tv on", "tv off", "channel up", "volume down", "alarm")
SCRIPT = {  # what is said, and the command that it should give
    "lamp on": "lamp on",
    "volume down": "volume down",
    "lamp": None,  # half a command
    "channel up": "channel up",
    "lamp radio on": "radio on",  # a false start
    "cancel": None,  # not enrolled
    "alarm": "alarm",
    "lamp off": "lamp off",
}
BETWEEN_S = 6.0  # longer than a command's words may be apart


def run_demo() -> None:
    print(
        f"1. Enrolling a synthetic voice from {demo.ENROLLED} takes of each word: {', '.join(demo.COMMAND_WORDS)}\n"
        "   The first run also compiles the recogniser for this machine, so it is slower.",
        file=sys.stderr,
    )
    with tempfile.TemporaryDirectory(prefix="specs-") as name:
        file, recording = Path(name, "specs.yaml"), Path(name, "scene.wav")
        file.write_text(json.dumps({"profile": "demo", "commands": COMMANDS}))
        demo_speaker.enrol(Profile(Path(name, "demo")), demo.COMMAND_WORDS)
        scene = demo_speaker.scene(*(item for phrase in SCRIPT for item in (phrase, BETWEEN_S)))
        recording.write_bytes(wav_bytes(scene.audio))
        print(
            f"2. Streaming other takes through the daemon: {' / '.join(SCRIPT)}\n"
            "   Among them are half a command, a false start and a word that was never enrolled.\n"
            "3. A plain ZeroMQ subscriber receives:",
            file=sys.stderr,
        )
        received = []
        for command, seconds in _subscribe(file, recording):
            print(f"{seconds:8.1f} s  {command}", flush=True)
            received.append(command)
    expected = [command for command in SCRIPT.values() if command]
    if received != expected:
        raise SpecsError(f"It should have received: {', '.join(expected)}. Install SPECS again, or report this.")
    print(
        f"All {len(expected)} commands arrived, and nothing else. For a real voice, start with: specs init",
        file=sys.stderr,
    )


def _subscribe(file: Path, recording: Path) -> Iterator[tuple[str, float]]:
    run = [sys.executable, "-P", "-m", "specs_daemon", "run", f"--config={file}", f"--input={recording}", "--publish"]
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.linger, subscriber.reconnect_ivl = 0, 10
        subscriber.subscribe("")
        subscriber.connect(addresses.local(config.load(file), "commands"))
        with subprocess.Popen(run, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as daemon:
            while daemon.poll() is None or subscriber.poll(200):
                if subscriber.poll(50):
                    command, details = subscriber.recv_multipart()
                    yield command.decode(), json.loads(details)["t"]
            complaint = daemon.communicate()[1]
    if daemon.returncode:
        raise SpecsError(f"The daemon stopped: {complaint.strip()}")
