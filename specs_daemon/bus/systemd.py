"""The sd_notify protocol."""

from __future__ import annotations

import os
import socket
from contextlib import suppress

STILL_STARTING = "EXTEND_TIMEOUT_USEC=30000000"


def notify(*assignments: str) -> None:
    """Tell systemd such things as "READY=1" and "WATCHDOG=1". It never blocks, and outside a service does nothing."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        lines = "\n".join(" ".join(assignment.split()) for assignment in assignments)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as manager, suppress(OSError):
            manager.sendto(lines.encode(), f"\0{address[1:]}" if address.startswith("@") else address)
