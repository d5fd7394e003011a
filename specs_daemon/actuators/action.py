"""What every target provides."""

from __future__ import annotations

import re
import socket
import struct
import time
from dataclasses import dataclass
from typing import Annotated, Protocol

from msgspec import Meta

from specs_daemon.errors import SpecsError

TIMEOUT_S = 3.0  # for one action, unless it sets its own

Timeout = Annotated[float, Meta(ge=0.1, le=60)]


@dataclass(frozen=True)
class Job:
    """One attempt at a command."""

    command: str
    expires: float  # Unix seconds

    def time_left(self) -> float:
        """Seconds until the command expires. It raises if too late, so targets call it just before they act."""
        left = self.expires - time.time()
        if left <= 0:
            raise SpecsError("the command expired before it could be sent.")
        return left


class Action(Protocol):
    @property
    def device(self) -> str:
        """What is acted on, as people see it in a log. Actions on one device keep their order."""

    @property
    def toggles(self) -> bool:
        """Whether doing it twice may undo it."""

    def run(self, job: Job) -> None:
        """Carry it out, or raise `SpecsError`."""

    def check(self) -> None:
        """Raise `SpecsError` unless the target can be reached. Switches nothing."""


def is_toggle(*texts: str) -> bool:
    """Whether an action's texts say "toggle", or "Power 2", which is Tasmota's other way to say it."""
    return bool(re.search(r"toggle|\bpower\d*( |%20|\+)2\b", " ".join(texts), re.IGNORECASE))


def cause(error: Exception) -> str:
    """A network error in a few words."""
    if isinstance(error, TimeoutError):
        return "no answer"
    if reason := getattr(error, "verify_message", None):
        return f"its certificate is not trusted: {reason}"
    return getattr(error, "strerror", None) or type(error).__name__


def hang_up_abruptly(connection: socket.socket) -> None:
    """Make closing discard what is unsent, which the kernel would otherwise deliver when the network came back."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
