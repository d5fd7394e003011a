"""Follows the daemon, and posts the board's "live", "level" and "log". What was heard is held in memory only."""

from __future__ import annotations

import asyncio
import itertools
import time
from collections import deque
from contextlib import suppress

import zmq.asyncio
from msgspec import Struct
from msgspec.structs import replace

from specs_daemon import events
from specs_daemon.bus import client
from specs_daemon.bus.requests import GetStatus
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError
from specs_daemon.panel.board import Board
from specs_daemon.wording import STATES, describe

TOPICS = ("status", "word", "command", "result", "rejected", "dropped", "cancelled", "call_", "asleep", "awake")
KEPT = 20  # entries of each kind, so that a television's misses cannot push out the commands
CHECK_S = 1.0
PATIENCE_S = 3.0  # before a daemon that does not answer is shown as stopped


class Live(Struct, frozen=True):
    state: str  # a Status's, or "stopped"
    sentence: str
    status: events.Status | None


class Entry(Struct):
    """One line of the log. A command's line changes when its result comes."""

    number: int
    time: float  # Unix seconds
    kind: str  # an event's type, or a Result's outcome
    text: str
    detail: str = ""
    command_id: str = ""


class Monitor:
    def __init__(self, config: Config, board: Board) -> None:
        self._config, self._board = config, board
        self._numbers = itertools.count()
        self._entries: deque[Entry] = deque(maxlen=KEPT)
        self._misses: deque[Entry] = deque(maxlen=KEPT)
        self._news = asyncio.Event()

    async def run(self) -> None:
        with client.Subscriber.events(self._config, *TOPICS) as subscriber:
            socket = zmq.asyncio.Socket.from_socket(subscriber.socket)
            await asyncio.gather(self._listen(socket), self._check(socket))

    def hurry(self) -> None:
        """Look at the daemon now."""
        self._news.set()

    async def _listen(self, socket: zmq.asyncio.Socket) -> None:
        while True:
            match event := events.decode((await socket.recv_multipart())[-1]):
                case events.Level():
                    self._board.post("level", round(event.rms_db))
                case events.WordHeard():
                    self._board.post("word", {"word": event.word, "t": event.t})
                case events.Status():
                    self.hurry()
                case _:
                    self._note(event)

    async def _check(self, socket: zmq.asyncio.Socket) -> None:
        """Asking shows a frozen daemon for what it is. With no page open, the daemon is left to doze."""
        metered = False
        while True:
            self._news.clear()
            if metered != self._board.watched:
                metered = not metered
                (socket.subscribe if metered else socket.unsubscribe)("level")
            self._board.post("live", await asyncio.to_thread(self._live) if metered else None)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), CHECK_S)

    def _live(self) -> Live:
        try:
            status = client.ask(self._config, GetStatus(), PATIENCE_S)
        except SpecsError as error:
            return Live("stopped", str(error), None)
        return Live(status.state, STATES[status.state], replace(status, t=0, level_db=0, recent=()))

    def _note(self, event: events.Event) -> None:
        match event:
            case events.Rejected():
                self._add(self._misses, event, event.best, event.reason)
            case events.Dropped():
                self._add(self._entries, event, event.command, event.reason)
            case events.Command():
                self._command_entry(event)
            case events.Result():
                entry = self._command_entry(event)
                entry.kind, entry.detail = event.outcome, event.detail
            case _:
                self._add(self._entries, event, describe(event) or "")
        self._board.post("log", sorted([*self._entries, *self._misses], key=lambda entry: -entry.number))

    def _command_entry(self, event: events.Command | events.Result) -> Entry:
        entry = next((entry for entry in self._entries if entry.command_id == event.id), None)
        entry = entry or self._add(self._entries, event, event.command)
        entry.command_id = event.id
        return entry

    def _add(self, entries: deque[Entry], event: events.Event, text: str, detail: str = "") -> Entry:
        entries.append(entry := Entry(next(self._numbers), time.time(), events.kind(event), text, detail))
        return entry
