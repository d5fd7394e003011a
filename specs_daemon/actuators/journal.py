"""What urgent calls have already done. The daemon repeats them under one id, and they outlive a restart."""

from __future__ import annotations

import logging
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from specs_daemon.profile import disk

MOST_ENTRIES = 200

log = logging.getLogger(__name__)


class Journal:
    """The latest outcomes by key: None for an action that got through, or the reason why it must not be tried again."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self.entries: dict[str, str | None] = {}
        with suppress(OSError, msgspec.DecodeError):  # calling for help twice is better than not at all
            self.entries = msgspec.json.decode(path.read_bytes(), type=dict[str, str | None])

    def record(self, key: str, problem: str | None) -> None:
        with self._lock:
            self.entries = dict(list((self.entries | {key: problem}).items())[-MOST_ENTRIES:])
            try:
                disk.write_together({self._path: msgspec.json.encode(self.entries)})
            except OSError as error:
                log.warning("Cannot write %s (%s): a restart may repeat an urgent call.", self._path, error.strerror)
