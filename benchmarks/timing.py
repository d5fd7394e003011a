"""What a process costs."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SPECS = [sys.executable, "-m", "specs_daemon"]


class Cost(NamedTuple):
    seconds: float
    processor_s: float
    peak_mb: float


def specs(*arguments: str | Path) -> Cost:
    """Run the command to its end. GNU time reports, since a child of this process would count our memory as its own."""
    began = time.perf_counter()
    done = subprocess.run(["time", "-f", "%U %S %M", *SPECS, *arguments], capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode:
        raise RuntimeError(f"specs {arguments[0]} failed:\n{done.stderr}")
    user, system, peak_kb = map(float, done.stderr.split()[-3:])
    return Cost(seconds, user + system, peak_kb * 1024 / 1e6)


def processor_s(pids: list[int]) -> float:
    threads = (path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def resident_mb(pids: list[int]) -> float:
    return sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids) * os.sysconf("SC_PAGESIZE") / 1e6
