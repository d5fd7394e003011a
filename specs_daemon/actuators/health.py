"""Whether the daemon hears. It does while its heartbeat comes; its status can only say why not."""

from __future__ import annotations

from typing import Literal

from specs_daemon import events
from specs_daemon.words import tidy

QUIET_S = 3.0  # three missed heartbeats
SILENT = "SPECS is not running, or has stopped hearing."


class Health:
    """Times are monotonic seconds."""

    def __init__(self, now: float) -> None:
        self._last_beat = now
        self._beating = False
        self._reason: str | None = None
        self._alarmed = False

    def note(self, event: events.Event, now: float) -> None:
        if isinstance(event, events.Heartbeat):
            self._last_beat, self._beating, self._reason = now, True, None
        elif isinstance(event, events.Status) and event.state == "deaf":
            self._beating = False
            self._reason = tidy(event.faults.get("microphone") or " ".join(event.faults.values()))

    def fault(self, now: float) -> str | None:
        return None if self._beating and now - self._last_beat < QUIET_S else self._reason or SILENT

    def change(self, now: float, after_s: float) -> Literal["deaf", "recovered"] | None:
        """Says "deaf" once when it has been so for `after_s`, and then "recovered" once."""
        deaf = now - self._last_beat >= after_s
        if deaf == self._alarmed or (self._alarmed and self.fault(now)):
            return None
        self._alarmed = deaf
        return "deaf" if deaf else "recovered"
