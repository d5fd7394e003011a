"""Urgent calls. Each is on disk from the moment it is made until a person ends it."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from specs_daemon.events import Call, Source
from specs_daemon.profile import disk

log = logging.getLogger(__name__)


class Calls:
    """`on_saved` is told of each attempt to save: the problem, or None. A call goes ahead either way."""

    def __init__(self, file: Path, on_saved: Callable[[str | None], None]) -> None:
        self._file, self._on_saved = file, on_saved
        self.open: dict[str, Call] = {}  # by command
        try:
            self.open = {call.command: call for call in msgspec.json.decode(file.read_bytes(), type=list[Call])}
        except FileNotFoundError:
            pass
        except (OSError, ValueError, msgspec.DecodeError) as error:
            log.warning("%s cannot be read (%s). Check that nobody was calling for help.", file, error)
        self._due = dict.fromkeys(self.open, 0.0)  # by the monotonic clock

    def start(self, command: str, source: Source, cancel_s: float) -> Call:
        """Calling again skips the cancel window. A call already sent is replaced, because an id is acted on once."""
        earlier = self.open.get(command)
        self._due[command] = 0.0 if earlier else time.monotonic() + cancel_s
        if earlier is None or earlier.sent:
            self.open[command] = Call(os.urandom(16).hex(), command, time.time(), source=source)
            self._save()
        return self.open[command]

    def take_due(self, now: float, repeat_s: float) -> list[Call]:
        """Those to publish now, as they were before this sending."""
        due = [call for command, call in self.open.items() if self._due[command] <= now]
        for call in due:
            self.open[call.command], self._due[call.command] = replace(call, sent=call.sent + 1), now + repeat_s
        if due:
            self._save()
        return due

    def hurry(self) -> None:
        """A subscriber has just come, and should not wait for the next repeat."""
        self._due |= {command: 0.0 for command, call in self.open.items() if call.sent}

    def end(self, chosen: Callable[[Call], bool]) -> list[Call]:
        ended = list(filter(chosen, self.open.values()))
        for call in ended:
            del self.open[call.command], self._due[call.command]
        if ended:
            self._save()
        return ended

    def _save(self) -> None:
        try:
            if self.open:
                disk.write_together({self._file: msgspec.json.encode(list(self.open.values()))})
            else:
                self._file.unlink(missing_ok=True)  # which works on a full disk too
        except OSError as error:
            self._on_saved(f"{self._file}: {error.strerror}. Free some space, or a restart will lose an urgent call.")
        else:
            self._on_saved(None)
