"""Time every feature as users call it, beside its peers and its targets. Run it on an idle machine."""

from __future__ import annotations

import argparse
import importlib
import inspect
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.home import REAL_TALK, REAL_WORDS, Home

PARTS = ("kernel", "commands", "listening", "live", "bridge", "panel", "evaluate")  # modules with a `measure`
TARGETS = {  # what a figure must be, and its goal
    "160 templates: times faster": (15, 30),
    "specs --help: s": (0.2, 0.1),
    "10x3 specs status: s": (0.2, 0.1),
    "10x3 specs listen: s": (0.2, 0.1),
    "10x3 enroll: s": (4, 1.5),
    "40x10 add one take: s": (2, 0.5),
    "40x10 one decision: 99th percentile ms": (50, 15),
    "10x3 start to listening: s": (1.5, 0.7),
    "10x3 end of speech to subscriber: median ms": (300, 150),
    "10x3 memory: MB": (260, 180),
} | {
    f"10x3 {live}{name}": target
    for live in ("", "live ", "ALSA ")
    for name, target in {
        "quiet: % of a core": (0.4, None),
        "quiet: times less": (10, 40),
        "talk: % of a core": (2, None),
        "talk: times less": (2, 8),
    }.items()
}


def row(name: str, figure: float) -> str:
    text = f"{name:<58}{figure:>8.{max(3, len(f'{figure:.0f}'))}g}"
    if name not in TARGETS:
        return text
    must, goal = TARGETS[name]
    sign = -1 if ": times " in name else 1
    verdict = "MISSED" if sign * figure > sign * must else "goal" if goal and sign * figure <= sign * goal else "met"
    return f"{text}{must:>7}{goal or '':>7}  {verdict}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--corpora", type=Path, metavar="DIR", help=f"real speech: {REAL_WORDS} and {REAL_TALK}")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if options.corpora and not all((options.corpora / part).exists() for part in (REAL_WORDS, REAL_TALK)):
        parser.error(f"{options.corpora} must hold {REAL_WORDS} and {REAL_TALK}")
    print("40x10 means 40 words of 10 takes.", end=" ")
    print(
        "Talk, 10x3 and 40x10 are typical speech; the rest is synthetic." if options.corpora else "Speech is synthetic."
    )
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), options.corpora)
        for part in options.parts or PARTS:
            print(f"\n{part.upper():<58}{'figure':>8}{'must':>7}{'goal':>7}", flush=True)
            began, measure = time.monotonic(), importlib.import_module(f"benchmarks.{part}").measure
            figures = measure(home) if "home" in inspect.signature(measure).parameters else measure()
            print(*map(row, figures, figures.values()), sep="\n", flush=True)
            print(f"({time.monotonic() - began:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
