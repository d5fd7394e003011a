"""Talking to a daemon from another program. Either side may start first, and either may restart.

    with Subscriber.commands(config, acknowledges=True) as commands:
        for command in commands:
            ask(config, Acknowledge(command.id, ok=True))

`ask` is safe in any thread. A Subscriber belongs to one thread, and its `socket` can go in a `zmq.Poller`.
"""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Iterable, Iterator
from typing import Any, Self

import msgspec
import zmq

from specs_daemon import events
from specs_daemon.bus import addresses
from specs_daemon.bus.requests import AnyReply, Perishable, Refused, Request
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError

REPLY_S = 0.25  # allowed for a reply to come back


class NoDaemon(SpecsError):
    """The daemon is not running, or does not answer."""


def running(config: Config) -> bool:
    """Whether a daemon has this configuration's sockets open."""
    folder = addresses.folder(config)
    with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as probe:
        try:
            probe.connect(os.fspath(folder / "control"))
        except PermissionError:
            raise SpecsError(f"You may not open {folder}. Join the group that owns it, or use sudo.") from None
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return True


def ask(config: Config, request: Request, timeout_s: float = 5.0) -> Any:
    """The daemon's reply. A refusal raises SpecsError, and no reply raises NoDaemon. Nothing is ever sent twice."""
    if not running(config):
        raise NoDaemon(f"SPECS is not running. Start the service, or run: specs run --config {config.file}")
    if isinstance(request, Perishable):
        request = msgspec.structs.replace(request, expires=time.time() + timeout_s - REPLY_S)
    with _socket(zmq.REQ) as control:
        control.connect(addresses.local(config, "control"))
        control.send(events.encode(request))
        if not control.poll(int(timeout_s * 1000)):
            raise NoDaemon("SPECS is running but does not answer. If this goes on, restart it.")
        reply = msgspec.json.decode(control.recv(), type=AnyReply)
    if isinstance(reply, Refused):
        raise SpecsError(reply.message)
    return reply


class Subscriber:
    """Typed messages from the command socket or the event socket. Expired commands are skipped."""

    def __init__(self, endpoint: str, topics: Iterable[bytes], curve: dict[int, bytes] | None = None) -> None:
        self.socket = _socket(zmq.SUB)
        for option, value in (curve or {}).items():
            self.socket.set(option, value)
        for topic in topics:
            self.socket.subscribe(topic)
        self.socket.connect(endpoint)

    @classmethod
    def commands(cls, config: Config, acknowledges: bool = False) -> Self:
        """Every Command. One that `acknowledges` must Acknowledge each, or the user hears that it failed."""
        return cls(addresses.local(config, "commands"), [b"", addresses.ACKNOWLEDGES] if acknowledges else [b""])

    @classmethod
    def events(cls, config: Config, *kinds: str) -> Self:
        """Events of these types, such as "status" and "heartbeat", or of all. Ask for "level" only to show it."""
        return cls(addresses.local(config, "events"), [kind.encode() for kind in kinds or [""]])

    def receive(self, timeout_s: float | None = None) -> Any:
        """The next event, or None after `timeout_s`."""
        deadline = None if timeout_s is None else time.monotonic() + timeout_s
        while self.socket.poll(None if deadline is None else max(0, round((deadline - time.monotonic()) * 1000))):
            event = events.decode(self.socket.recv_multipart()[-1])
            if not isinstance(event, events.Command) or event.expires > time.time():
                return event
        return None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.receive, None)

    def close(self) -> None:
        self.socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _socket(kind: int) -> zmq.Socket:
    opened: zmq.Socket = zmq.Context.instance().socket(kind)
    opened.linger = 0
    return opened
