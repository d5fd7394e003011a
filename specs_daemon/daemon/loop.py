"""The daemon's one loop. Nothing in it waits on a device, a subscriber or a model, so it runs on when they fail."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

import zmq
from msgspec.structs import replace

from specs_daemon import events
from specs_daemon.bus import addresses, requests, systemd
from specs_daemon.bus.server import Server
from specs_daemon.coach.learner import Learner
from specs_daemon.config import Config, load
from specs_daemon.daemon.calls import Calls
from specs_daemon.daemon.delivery import Delivery, stamped
from specs_daemon.daemon.hearing import Hearing
from specs_daemon.daemon.loader import Loader, Outcome, wait_aloud
from specs_daemon.daemon.report import Report
from specs_daemon.errors import SpecsError
from specs_daemon.events import Call, Command, Event, Status

TICK_S = 0.25  # the longest wait when no audio comes
WATCH_S = 1.0


def serve(file: Path | None, wait: bool, echo: Callable[[Event], None], stopped: Callable[[], bool]) -> None:
    """Listen until `stopped`. With `wait`, whatever keeps it from starting is a fault and not an error."""

    def connect() -> tuple[Config, Server]:
        config = load(file)
        return config, closing.enter_context(Server(config))

    with ExitStack() as closing:
        if not (connected := wait_aloud(connect, stopped) if wait else connect()):
            return
        daemon = Daemon(*connected, wait, echo)
        closing.callback(daemon.report.close)
        closing.callback(daemon.learner.close)
        closing.callback(daemon.hearing.ears.close)
        closing.callback(systemd.notify, "STOPPING=1")
        while not stopped():
            daemon.turn()


class Daemon:
    def __init__(self, config: Config, server: Server, wait: bool, echo: Callable[[Event], None]) -> None:
        self._config, self._server, self._wait = config, server, wait
        self._loader = Loader(config)
        self.report = Report(server.events, config.cues, lambda: self.hearing.t, echo)
        self.hearing = Hearing(config, self.report)
        self.learner = Learner()
        self._delivery = Delivery(server.commands)
        self._calls = Calls(addresses.folder(config) / "calls.json", lambda problem: self.report.fault("disk", problem))
        self._watch_at = 0.0
        self._shown: Status | None = None

    def turn(self) -> None:
        """Wait for something to do, and do it."""
        server, hearing = self._server, self.hearing
        metered = server.events.audience("level")
        sources: list[Any] = [server.control, server.commands.socket, server.events.socket]
        doze_s = 0.0 if metered or self._calls.open else hearing.doze_s
        if hearing.ears.microphone and not doze_s:
            sources.append(hearing.ears.microphone.fileno())
        ready = dict(zmq.zmq_poll([(source, zmq.POLLIN) for source in sources], round(1000 * (doze_s or TICK_S))))
        now = time.monotonic()
        if server.commands.socket in ready:
            server.commands.refresh()
        if server.commands.take_arrival():
            self._calls.hurry()
        if server.events.socket in ready:
            server.events.refresh()
        if outcome := self._loader.outcome():
            self._adopt(outcome)
        self._handle(hearing.listen(now, bool(metered)))
        if server.control in ready:
            server.answer(self._respond)
        self._keep_time(now)
        self.report.sound(hearing.talking)
        self._show_status(server.events.take_arrival())

    def _adopt(self, outcome: Outcome) -> None:
        if outcome.refused and self.hearing.pipeline is None and not self._wait:
            self.report.play("fault")
            raise SpecsError(*outcome.refused.values())
        self._config = outcome.config
        self.report.use(outcome.config.cues)
        self.hearing.ears.use(outcome.config)
        if outcome.model:
            self._handle(self.hearing.use(outcome.model, outcome.config))
            self.learner.use(outcome.config)
            if not outcome.refused:
                self.report.tell(events.Loaded(outcome.model.words, self._commands(), t=self.hearing.t))
        for part in ("configuration", "profile"):
            self.report.fault(part, outcome.refused.get(part))

    def _keep_time(self, now: float) -> None:
        t = self.hearing.t
        for call in self._calls.take_due(now, self._config.dialogue.repeat_every):
            command = Command(call.command, call.source, urgent=True, id=call.id, repeat=call.sent, t=t)
            self._tell(self._delivery.publish(stamped(command, time.time(), self._config.expiry)))
        if now >= self._watch_at:
            self._watch_at = now + WATCH_S
            self._tell(self._delivery.overdue(now, t))
            self._loader.watch(recording=self.hearing.lease.prompt is not None)
            self.learner.watch(now)
            self.hearing.memory.forget_old()
            if not self.hearing.started:
                systemd.notify(systemd.STILL_STARTING)

    def _handle(self, happened: Iterable[Event], captured: float | None = None) -> list[Event]:
        """Act on the pipeline's events, and return what they came to."""
        results = []
        for event in happened:
            if isinstance(event, Command):
                event = self._send(event, self.hearing.unix_time(event.t) if captured is None else captured)
            elif isinstance(event, events.Cancelled) and self._end_calls(lambda call: not call.sent):
                self.report.tell(event, quietly=True)
            else:
                self._tell([event])
            results.append(event)
        return results

    def _send(self, command: Command, captured: float) -> Event:
        if command.urgent:
            window_s = self._config.dialogue.cancel_within if self._config.dialogue.cancel else 0
            earlier = self._calls.open.get(command.command)
            call = self._calls.start(command.command, command.source, window_s)
            if earlier and earlier is not call:
                self.report.tell(events.CallEnded(earlier.id, earlier.command, t=command.t), quietly=True)
            started = events.CallStarted(call.id, call.command, t=command.t)
            if earlier is not call:
                self.report.tell(started, quietly=bool(earlier) or not window_s)  # then its sending sounds at once
            self.hearing.remember(replace(command, id=call.id))
            return started
        command = stamped(command, captured, self._config.expiry)
        if command.expires <= time.time():
            dropped = events.Dropped(command.command, "the box was too busy to send it in time", t=command.t)
            self._tell([dropped])
            return dropped
        self._tell(self._delivery.publish(command))
        return command

    def _accept(self, happened: Iterable[Event]) -> requests.Accepted:
        results = self._handle(happened, time.time())
        ids = [event.id for event in results if isinstance(event, Command | events.CallStarted)]
        return requests.Accepted(ids[0] if ids else None, cast(tuple[events.AnyEvent, ...], tuple(results)))

    def _end_calls(self, chosen: Callable[[Call], bool]) -> bool:
        ended = self._calls.end(chosen)
        self._tell(events.CallEnded(call.id, call.command, t=self.hearing.t) for call in ended)
        return bool(ended)

    def _tell(self, happened: Iterable[Event]) -> None:
        for event in happened:
            self.hearing.remember(event)
            self.report.tell(event)

    def _respond(self, request: requests.AnyRequest) -> requests.AnyReply:
        hearing, t = self.hearing, self.hearing.t
        match request:
            case requests.GetStatus():
                return self._status()
            case requests.Say(text):
                return self._accept(hearing.conversation().say(text, t))
            case requests.Answer(yes):
                return self._accept(hearing.conversation().answer(yes, t))
            case requests.EndCall(call_id):
                if not self._end_calls(lambda call: call_id in (None, call.id)):
                    raise SpecsError("There is no such urgent call. It may have been ended already.")
            case requests.Acknowledge():
                self._tell(self._delivery.acknowledge(request, t))
            case requests.Speaking(seconds):
                hearing.hush(seconds)
            case requests.Record():
                return hearing.record(request)
            case requests.Release(holder):
                hearing.lease.release(holder)
            case requests.Recall(after):
                return requests.Recalled(hearing.memory.after(after))
        return requests.Accepted()

    def _commands(self) -> tuple[str, ...]:
        return tuple(command.name for command in self._config.commands)

    def _status(self) -> Status:
        hearing, pipeline = self.hearing, self.hearing.pipeline
        question = pipeline.conversation.question if pipeline else None
        return Status(
            state=hearing.state,
            microphone=hearing.ears.name,
            level_db=round(hearing.ears.level_db, 1),
            faults=dict(sorted(self.report.faults.items())),
            asking=question.command if question else None,
            calls=tuple(self._calls.open.values()),
            subscribed=bool(self._server.commands.topics),
            words=pipeline.model.words if pipeline else (),
            commands=self._commands(),
            recent=tuple(self.report.recent.values()),
            t=hearing.t,
        )

    def _show_status(self, anyway: bool) -> None:
        status = self._status()
        steady = replace(status, t=0, level_db=0, recent=())
        if steady != self._shown:
            systemd.notify(f"STATUS={' '.join([f'{status.state.capitalize()}.', *status.faults.values()])}")
        if anyway or steady != self._shown:
            self._shown = steady
            self._server.events.send("status", status)
