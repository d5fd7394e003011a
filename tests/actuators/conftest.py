"""A bridge on real sockets, with the daemon's end of them played by the test."""

import os
import queue
import subprocess
import sys
import threading
import time
import uuid
from contextlib import ExitStack

import gpiozero
import pytest
from gpiozero.pins.mock import MockFactory
from msgspec.structs import replace
from sound_server import wait_until

from specs_daemon import config, events
from specs_daemon.actuators.bridge import Bridge
from specs_daemon.bus import addresses
from specs_daemon.bus.requests import Accepted, Acknowledge, Perishable
from specs_daemon.bus.server import Server

from .targets import PATIENCE_S, Lircd, Mosquitto, WebServer

ODD = 'a/b +#$(x); "q" & é?={env: HOME}'  # a command that means something in every syntax
COMMANDS = f"""\
profile: alice
commands: [lamp on, lamp off, radio on, drink, '{ODD}', --all, help: {{urgent: yes}}]
"""


class Daemon:
    """Publishes what it is told to, and keeps every request."""

    def __init__(self, file):
        self._config, self.requests, self.beating, self.reply = config.load(file), [], True, Accepted()

    def start(self):
        self._work, self._subscribed = queue.Queue(), threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def stop(self):
        self._work.put(None)
        self._thread.join()

    def _serve(self):
        beat = 0
        with Server(self._config) as server:
            while True:
                if server.control.poll(5):
                    server.answer(self._keep)
                server.commands.refresh(), server.events.refresh()
                ready = addresses.ACKNOWLEDGES in server.commands.topics and server.events.audience("call_ended")
                self._subscribed.set() if ready else self._subscribed.clear()
                if self.beating and time.monotonic() > beat:
                    server.events.send("heartbeat", events.Heartbeat(t=0))
                    beat = time.monotonic() + 0.2
                if not self._work.empty():
                    if (event := self._work.get()) is None:
                        return
                    if isinstance(event, events.Command):
                        server.commands.send(event.command, event)
                    else:
                        server.events.send(events.kind(event), event)

    def _keep(self, request):
        self.requests.append(replace(request, expires=None) if isinstance(request, Perishable) else request)
        return self.reply

    def wait_for_bridge(self, present=True):
        wait_until(lambda: self._subscribed.is_set() == present)

    def publish(self, event):
        self.wait_for_bridge()
        self._work.put(event)

    def send(self, command, id=None, life_s=PATIENCE_S):
        id, now = id or uuid.uuid4().hex, time.time()
        self.publish(events.Command(command, urgent=command == "help", id=id, time=now, expires=now + life_s, t=0))
        return id

    def acknowledgements(self, id):
        return [request for request in self.requests if isinstance(request, Acknowledge) and request.id == id]

    def outcome(self, id, count=1):
        wait_until(lambda: len(self.acknowledgements(id)) >= count)
        return self.acknowledgements(id)[count - 1]

    def do(self, command, **options):
        return self.outcome(self.send(command, **options))


class Box(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.file, self.log, self.commands = folder / "specs.yaml", folder / "bridge.log", COMMANDS

    def write(self, *sections):
        """The sections begin on line 3."""
        self.file.write_text(self.commands + "".join(f"{section.rstrip()}\n" for section in sections))
        return self.file

    def start_daemon(self, *sections):
        self.daemon = Daemon(self.write(*sections))
        self.daemon.start()
        self.callback(self.daemon.stop)
        return self.daemon

    def start(self, *sections):
        """A daemon, and a bridge in this process."""
        self.start_daemon(*sections)
        self.start_bridge()
        self.daemon.wait_for_bridge()
        return self.daemon

    def start_bridge(self):
        stop = threading.Event()
        thread = threading.Thread(target=Bridge(self.file).run, args=[stop], daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(stop.set)

    def spawn_bridge(self, **environment):
        """`specs bridge`, as users run it."""
        command = [sys.executable, "-m", "specs_daemon", "bridge", "--config", self.file]
        process = subprocess.Popen(command, stderr=self.enter_context(self.log.open("a")), env=os.environ | environment)
        self.callback(self.enter_context(process).kill)
        return process


@pytest.fixture
def box(tmp_path, monkeypatch):
    monkeypatch.setattr("specs_daemon.actuators.bridge.TICK_S", 0.03)
    monkeypatch.setattr("specs_daemon.actuators.dispatch.RETRY_S", [0.05])
    with Box(tmp_path) as box:
        yield box


@pytest.fixture
def let_commands_expire(monkeypatch):
    """Moves this process's clock on. A command with a short life might not reach the bridge on a busy machine."""
    now = time.time
    return lambda: monkeypatch.setattr(time, "time", lambda: now() + PATIENCE_S)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path).start() as broker:
        yield broker


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def other_web():
    with WebServer() as server:
        yield server


@pytest.fixture
def lircd(tmp_path_factory):
    with Lircd(tmp_path_factory.mktemp("lirc")) as lircd:
        yield lircd


@pytest.fixture(autouse=True)
def pins(monkeypatch):
    """Mock pins always, so that running the tests on a real box switches nothing."""
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    monkeypatch.setattr(gpiozero.Device, "pin_factory", factory := MockFactory())
    yield factory
    factory.reset()
