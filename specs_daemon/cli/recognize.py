"""`specs recognize`: the word in each recording."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from specs_daemon.cli import tell
from specs_daemon.errors import SpecsError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profile", type=Path, metavar="PROFILE", help="the person's profile folder")
    parser.add_argument("files", nargs="+", metavar="FILE", help="recordings of one word each")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each file")


def main(options: argparse.Namespace) -> int:
    from specs_daemon.audio.files import read_audio
    from specs_daemon.profile.store import Profile

    model, status = Profile(options.profile).model(), 0
    for file in options.files:
        try:
            verdict = model.recognize(read_audio(Path(file)))
        except SpecsError as error:
            tell(error)
            status = 1
            continue
        reason = None if verdict.word else verdict.reason
        if options.json:
            answer = {"file": file, "best": verdict.best, "word": verdict.word, "score": round(verdict.score, 2)}
            print(json.dumps(answer | {"reason": reason}))
        else:
            print(f"{file}: {verdict.word or f'rejected, as {reason} (nearest: {verdict.best})'}")
    return status
