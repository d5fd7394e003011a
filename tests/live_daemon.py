"""`specs run` as a real process, on a virtual microphone.

with LiveDaemon(server, write_config(tmp_path, demo_profile)) as daemon:
    daemon.wait_for("ready")
    server.play(scene("lamp on").audio)
    daemon.wait_for("command", command="lamp on")
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import zmq
from sound_server import wait_until

from specs_daemon import config
from specs_daemon.bus import addresses, client, requests

COMMANDS = "commands:\n  - lamp on\n  - lamp off\n  - radio on\n"


def write_config(folder, profile, text=COMMANDS):
    file = folder / "specs.yaml"
    file.write_text(f"profile: {profile}\n{text}")
    return file


class LiveDaemon:
    """`events` holds what it has printed, as dictionaries. It can be stopped and started again."""

    def __init__(self, server, file, env=None, launcher=()):
        self.server, self.file, self.config = server, file, config.load(file)
        self._env = {**os.environ, **server.env, **(env or {})}
        self._launcher, self._subscribers = launcher, []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.unsubscribe()
        self.stop()

    def start(self):
        self.events, self._seen = [], {}
        self._log = self.file.with_suffix(".log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self._launcher, sys.executable, "-m", "specs_daemon", "run", "--config", self.file, "--json"],
                env={name: value for name, value in self._env.items() if value is not None},
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self._reader = threading.Thread(target=lambda: [self.events.append(json.loads(x)) for x in self.process.stdout])
        self._reader.start()

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        self.process.wait()
        self._reader.join()
        self.process.stdout.close()
        assert "Traceback" not in self.log(), self.log()

    def log(self):
        return self._log.read_text()

    def children(self):
        """The command line of each, by process id."""
        pids = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        lines = {}
        for pid in pids:
            with suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
                lines[int(pid)] = Path(f"/proc/{pid}/cmdline").read_text()
        return lines

    def mapped(self):
        """The libraries that it has loaded."""
        return Path(f"/proc/{self.process.pid}/maps").read_text()

    def of(self, kind):
        return [event for event in list(self.events) if event["type"] == kind]

    def commands(self):
        return [event["command"] for event in self.of("command")]

    def wait_for(self, kind, **fields):
        """The next event of this type and with these fields, after the last of the type that was waited for."""

        def found():
            assert self.process.poll() is None, self.log()
            for index, event in enumerate(self.of(kind)):
                if index >= self._seen.get(kind, 0) and fields.items() <= event.items():
                    self._seen[kind] = index + 1
                    return event
            assert time.monotonic() < deadline, f"no {kind} {fields}:\n{self.log()}\n{self.of('rejected')}"
            return None

        deadline = time.monotonic() + (180 if kind in ("ready", "loaded") else 30)  # numba may have to compile
        return wait_until(found, 200)

    def wait_a_beat(self):
        """Until at least another second of audio has been processed."""
        beats = len(self.of("heartbeat"))
        wait_until(lambda: len(self.of("heartbeat")) >= beats + 2)

    def forget(self):
        """Start afresh with the events and the cues."""
        self.events.clear()
        self._seen.clear()
        self.server.forget_cues()

    def unsubscribe(self):
        while self._subscribers:
            self._subscribers.pop().close()

    def ask(self, request):
        return client.ask(self.config, request, timeout_s=30)

    def status(self):
        return self.ask(requests.GetStatus())

    def subscribe(self):
        """A plain ZeroMQ subscriber to every command, once the daemon knows of it."""
        subscriber = zmq.Context.instance().socket(zmq.SUB)
        self._subscribers.append(subscriber)
        subscriber.linger, subscriber.rcvtimeo = 0, 30_000
        subscriber.subscribe("")
        subscriber.connect(addresses.local(self.config, "commands"))
        wait_until(lambda: subscriber.poll(0) or self.status().subscribed)
        return subscriber
