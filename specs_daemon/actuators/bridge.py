"""The loop that joins the daemon to the targets. It never waits on a target, or for the daemon's reply."""

from __future__ import annotations

import fcntl
import logging
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import zmq

from specs_daemon import config, events
from specs_daemon.actuators.action import Action, Job
from specs_daemon.actuators.dispatch import Dispatcher, Report, spawn
from specs_daemon.actuators.gpio import Pins
from specs_daemon.actuators.health import Health
from specs_daemon.actuators.journal import Journal
from specs_daemon.actuators.plan import Plan
from specs_daemon.bus import addresses, systemd
from specs_daemon.bus.client import Subscriber, ask
from specs_daemon.bus.requests import Acknowledge, Answer, EndCall, Request, Say
from specs_daemon.errors import SpecsError
from specs_daemon.words import key

TICK_S = 0.5
REMEMBERED = 1000  # commands; only an open urgent call is ever published again
LONGEST_DETAIL = 500  # characters

log = logging.getLogger(__name__)


class Bridge:
    def __init__(self, file: Path) -> None:
        self._file, self._revision = file, config.revision(file)
        self._pins = Pins()
        self._plan = Plan(config.load(file), self._pins)
        self._folder = addresses.folder(self._plan.config)
        self._dispatcher = Dispatcher(Journal(self._folder / "bridge.json"))
        self._seen: OrderedDict[str, threading.Event] = OrderedDict()  # by id: what ends an urgent call's retries
        self._health = Health(time.monotonic())
        self._notice = threading.Event()  # ends the retries of the latest notice about health
        self._own_call = threading.Event()  # the same, for calls from a switch that the daemon did not take

    def run(self, stop: threading.Event) -> None:
        with ExitStack() as stack:
            self._claim(stack)
            stack.callback(self._pins.close)
            self._arrange_pins(self._plan)
            notices = stack.enter_context(Subscriber.events(self._plan.config, "heartbeat", "status", "call_ended"))
            commands = stack.enter_context(Subscriber.commands(self._plan.config, acknowledges=True))
            poller = zmq.Poller()
            for subscriber in (notices, commands):
                poller.register(subscriber.socket, zmq.POLLIN)
            if self._plan.discovery:
                self._plan.discovery.start()
            stack.callback(self._stop_discovery)
            systemd.notify("READY=1")
            log.info("Ready to carry out commands.")
            next_tick = 0.0
            while not stop.is_set():
                poller.poll(int(TICK_S * 1000))
                while command := commands.receive(0):
                    self._deliver(command)
                while event := notices.receive(0):
                    self._health.note(event, time.monotonic())
                    if isinstance(event, events.CallEnded) and event.id in self._seen:
                        self._seen[event.id].set()
                if time.monotonic() >= next_tick:
                    next_tick = time.monotonic() + TICK_S
                    systemd.notify("WATCHDOG=1")
                    self._reload()
                    self._watch_health()
            systemd.notify("STOPPING=1")

    def _claim(self, stack: ExitStack) -> None:
        """A second bridge would do everything twice."""
        try:
            self._folder.mkdir(0o750, parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context((self._folder / ".bridge.lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SpecsError(f"A bridge is already running for {self._file}. It picks up changes by itself.") from None
        except OSError as error:
            raise SpecsError(
                f"{self._folder} cannot be written: {error.strerror}. Run this as the daemon's user."
            ) from None

    def _deliver(self, command: events.Command) -> None:
        plan = self._plan
        if command.id in self._seen:
            self._seen.move_to_end(command.id)
            return
        ended = self._seen[command.id] = threading.Event()
        if len(self._seen) > REMEMBERED:
            self._seen.popitem(last=False)

        def start(label: str, actions: Sequence[Action], report: Report) -> None:
            if command.urgent:
                self._dispatcher.insist(label, command.command, actions, report, ended)
            else:
                self._dispatcher.once(Job(command.command, command.expires), actions, report)

        def acknowledge(problems: list[str]) -> None:
            self._tell(Acknowledge(command.id, not problems, _log(plan, command.command, problems)))

        if actions := plan.actions_for(command.command):
            start(command.id, actions, acknowledge)
        else:
            log.info("%s: it has no actions.", command.command)
            spawn(self._tell, Acknowledge(command.id, None))
        if plan.discovery and plan.discovery not in actions:
            start(f"{command.id} event", [plan.discovery], lambda problems: None)  # there may be no Home Assistant

    def _tell(self, request: Request) -> None:
        with suppress(SpecsError):  # the daemon has gone, or has stopped waiting
            ask(self._plan.config, request)

    def _switched(self, gesture: str) -> None:
        plan = self._plan
        log.info("Switch: %s", gesture)
        if key(gesture) == "end call":
            self._own_call.set()
            self._own_call = threading.Event()
        command = plan.config.command(gesture)
        answers = {"yes": Answer(True), "no": Answer(False), "end call": EndCall()}
        try:
            ask(plan.config, Say(command.name) if command else answers[key(gesture)], timeout_s=2.0)
        except SpecsError as error:
            log.warning("%s", error)
            if command and command.urgent:  # help must not depend on the daemon
                self._insist(command.name, plan.actions_for(command.name), self._own_call)

    def _watch_health(self) -> None:
        plan, now = self._plan, time.monotonic()
        fault = self._health.fault(now)
        if plan.discovery:
            plan.discovery.show(fault)
        if change := self._health.change(now, plan.deaf_after_s):
            text = fault or "SPECS is listening again."
            log.warning("%s", text)
            self._notice.set()
            self._notice = threading.Event()
            self._insist(text, plan.when_deaf if change == "deaf" else plan.when_recovered, self._notice)

    def _insist(self, text: str, actions: Sequence[Action], ended: threading.Event) -> None:
        if actions:
            self._dispatcher.insist(os.urandom(8).hex(), text, actions, partial(_log, self._plan, text), ended)

    def _reload(self) -> None:
        if (revision := config.revision(self._file)) == self._revision:
            return
        self._revision = revision
        try:
            plan = Plan(config.load(self._file), self._pins)
            if addresses.folder(plan.config) != self._folder:
                raise SpecsError('"sockets" has changed, which needs a restart.')
            self._arrange_pins(plan)
        except SpecsError as error:
            log.error("%s The actions stay as they were.", error)
            self._arrange_pins(self._plan)
            return
        self._stop_discovery()
        if plan.discovery:
            plan.discovery.start()
        self._plan = plan
        log.info("Now using the changed %s.", self._file)

    def _stop_discovery(self) -> None:
        if self._plan.discovery:
            self._plan.discovery.stop()

    def _arrange_pins(self, plan: Plan) -> None:
        self._pins.arrange(list(plan.relays.values()), plan.switches, partial(spawn, self._switched))


def _log(plan: Plan, command: str, problems: list[str]) -> str:
    """Log an outcome, and return its problems as a text that is fit to be shown."""
    detail = plan.secrets.hide(" ".join(problems))[:LONGEST_DETAIL]
    log.log(
        logging.WARNING if problems else logging.INFO, "%s: %s", command, f"failed. {detail}" if problems else "done."
    )
    return detail
