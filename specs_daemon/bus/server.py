"""The daemon's end of the sockets."""

from __future__ import annotations

import fcntl
import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import msgspec
import zmq

from specs_daemon import events
from specs_daemon.bus import addresses
from specs_daemon.bus.requests import LARGEST_REQUEST, AnyReply, AnyRequest, Perishable, Refused
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError


class Publisher:
    """A socket that knows what its subscribers want."""

    def __init__(self, socket: zmq.Socket) -> None:
        self.socket = socket
        self.socket.set(zmq.XPUB_VERBOSER, 1)
        self.topics: Counter[bytes] = Counter()
        self._arrival = False

    def refresh(self) -> None:
        """Note who has come and gone."""
        while self.socket.poll(0):
            notice = self.socket.recv()
            if notice[:1] == b"\1":
                self.topics[notice[1:]] += 1
                self._arrival = True
            elif notice[:1] == b"\0":
                self.topics -= Counter([notice[1:]])

    def take_arrival(self) -> bool:
        """Whether anyone has come since this was last asked."""
        arrival, self._arrival = self._arrival, False
        return arrival

    def audience(self, topic: str) -> int:
        return sum(count for prefix, count in self.topics.items() if topic.encode().startswith(prefix))

    def send(self, topic: str, event: events.Event) -> None:
        self.socket.send_multipart([topic.encode(), events.encode(event)])


class Server(ExitStack):
    """Binds the three sockets while it is entered, open to this user and group alone."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._config = config

    def __enter__(self) -> Self:
        umask = os.umask(0o007)
        try:
            self._open()
        except BaseException:
            self.close()
            raise
        finally:
            os.umask(umask)
        return self

    def answer(self, respond: Callable[[AnyRequest], AnyReply]) -> None:
        """Reply to one waiting request. A SpecsError from `respond` becomes a refusal."""
        *envelope, body = self.control.recv_multipart()
        try:
            request = msgspec.json.decode(body, type=AnyRequest)
            if isinstance(request, Perishable) and request.expires is not None and request.expires < time.time():
                raise SpecsError("SPECS was too busy to do that in time, so it did nothing. Try again.")
            reply = respond(request)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            reply = Refused(f"That is not a request: {error}")
        except SpecsError as error:
            reply = Refused(str(error))
        self.control.send_multipart([*envelope, events.encode(reply)])

    def _open(self) -> None:
        config, folder = self._config, addresses.folder(self._config)
        try:
            folder.mkdir(0o750, parents=True, exist_ok=True)
        except OSError as error:
            fix = f'In {config.file}, set "sockets" to a folder that this user can write.'
            raise SpecsError(f"{folder} cannot be made: {error.strerror}. {fix}") from None
        self._context = zmq.Context()
        self.callback(self._context.term)
        self.commands, self.events = Publisher(self._socket(zmq.XPUB)), Publisher(self._socket(zmq.XPUB))
        self.control = self._socket(zmq.ROUTER)
        self.control.sndhwm = self.control.rcvhwm = 20
        self._bind(self.commands.socket, addresses.local(config, "commands"))
        self._bind(self.events.socket, addresses.local(config, "events"))
        endpoint = addresses.published(config)
        if endpoint and endpoint != addresses.local(config, "commands"):
            if addresses.leaves_the_box(endpoint):
                from specs_daemon.bus import keys

                self.enter_context(keys.guard(config, self.commands.socket))  # applies to later binds only
            self.commands.socket.ipv6 = "[" in endpoint
            self._bind(self.commands.socket, endpoint)
        self._bind(self.control, addresses.local(config, "control"))

    def _socket(self, kind: int) -> zmq.Socket:
        socket = self.enter_context(self._context.socket(kind))
        socket.linger, socket.maxmsgsize = 500, LARGEST_REQUEST
        return socket

    def _bind(self, socket: zmq.Socket, endpoint: str) -> None:
        try:
            if endpoint.startswith("ipc://"):
                self._claim(Path(endpoint.removeprefix("ipc://")))
            socket.bind(endpoint)
        except (OSError, zmq.ZMQError) as error:
            fix = f'Check "publish" and "sockets" in {self._config.file}.'
            raise SpecsError(f"{endpoint} cannot be opened: {os.strerror(error.errno or 0)}. {fix}") from None

    def _claim(self, path: Path) -> None:
        """ZeroMQ would silently replace another daemon's socket, or even an ordinary file."""
        if path.exists() and not path.is_socket():
            raise SpecsError(f"{path} is not a socket, and would be lost. Choose another path in {self._config.file}.")
        lock = self.enter_context(path.with_name(f".{path.name}.lock").open("a"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SpecsError(f"SPECS is already running on {path}. See it with: specs status") from None
