"""The corpora's speakers, from `words/CORPUS/SPEAKER/WORD/*`."""

from __future__ import annotations

import argparse
from pathlib import Path

from specs_daemon.audio.files import read_audio
from specs_daemon.frontend.frames import Audio

ENROLLED = 3  # the first takes of each word
MOST_TAKES = 10


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("corpora", type=Path)
    arguments.add_argument("--speakers", nargs="+", default=["*/*"], metavar="GLOB", help="such as digits/*")
    return arguments


def folders(options: argparse.Namespace) -> list[Path]:
    return [folder for pattern in options.speakers for folder in sorted((options.corpora / "words").glob(pattern))]


def takes(word: Path) -> list[Audio]:
    return [read_audio(file) for file in sorted(word.iterdir())[:MOST_TAKES]]
