"""Publishing commands, and finding out what became of them."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass

from msgspec.structs import replace

from specs_daemon.bus.addresses import ACKNOWLEDGES
from specs_daemon.bus.requests import ANSWER_S, Acknowledge
from specs_daemon.bus.server import Publisher
from specs_daemon.errors import SpecsError
from specs_daemon.events import Command, Event, Result

REMEMBERED = 100  # commands that can still be acknowledged


def stamped(command: Command, captured: float, expiry_s: float) -> Command:
    """`captured` is in Unix seconds."""
    return replace(command, id=command.id or os.urandom(16).hex(), time=captured, expires=captured + expiry_s)


@dataclass
class _Sent:
    command: str
    awaited: int  # acknowledgements
    unwatched: bool  # whether it also went to a subscriber that does not acknowledge
    deadline: float


class Delivery:
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._sent: dict[str, _Sent] = {}

    def publish(self, command: Command) -> list[Event]:
        """Send a stamped command. It is never kept for a subscriber that comes later."""
        self._publisher.refresh()
        audience, watchers = self._publisher.audience(command.command), self._publisher.topics[ACKNOWLEDGES]
        self._publisher.send(command.command, command)
        awaited = 0 if command.repeat else watchers  # a repeat is rightly ignored by whoever has the first
        self._sent[command.id] = _Sent(command.command, awaited, audience > watchers, time.monotonic() + ANSWER_S)
        if len(self._sent) > REMEMBERED:
            del self._sent[next(iter(self._sent))]
        if not audience:
            detail = "nothing is listening for it. Start the bridge: specs bridge"
            return [command, Result(command.id, command.command, "failed", detail, t=command.t)]
        return [command] if watchers else [command, Result(command.id, command.command, "sent", t=command.t)]

    def acknowledge(self, ack: Acknowledge, t: float) -> list[Event]:
        sent = self._sent.get(ack.id)
        if sent is None:
            raise SpecsError("No recent command has that id. Copy it from the command's JSON.")
        if ack.ok is not None:
            sent.awaited = 0
            return [Result(ack.id, sent.command, "done" if ack.ok else "failed", ack.detail, t=t)]
        sent.awaited -= 1
        if sent.awaited:
            return []
        if sent.unwatched:
            return [Result(ack.id, sent.command, "sent", t=t)]
        return [Result(ack.id, sent.command, "failed", 'it has no action. Add one under "actions".', t=t)]

    def overdue(self, now: float, t: float) -> list[Event]:
        results: list[Event] = []
        for sent_id, sent in self._sent.items():
            if sent.awaited > 0 and sent.deadline < now:
                sent.awaited = 0
                results.append(Result(sent_id, sent.command, "failed", "the bridge did not answer. Restart it.", t=t))
        return results
