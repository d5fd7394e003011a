"""`specs practice`: say prompted words, and see at once how each was heard."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from specs_daemon.cli.check import add_profile, locate

if TYPE_CHECKING:
    from specs_daemon.coach.practice import Sitting

SHOWN = 7  # past sessions, after a practice


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_profile(parser)
    add("--word", action="append", default=[], help="practise this word (repeatable); by default, the weakest")
    add("--keep", action="store_true", help="keep good attempts as takes")
    add("--progress", action="store_true", help="only show how past sessions went")
    add("--microphone", metavar="NAME", help="part of a name from specs devices; by default the configuration's")


def main(options: argparse.Namespace) -> None:
    from specs_daemon.coach.practice import Practice, history, plan
    from specs_daemon.setup.prompter import practise

    profile, settings, _ = locate(options)
    profile.manifest()
    if options.progress:
        return _show(history(profile))
    session = Practice(profile, plan(profile, options.word))
    try:
        practise(session, settings, options.microphone)
    finally:
        if session.attempts:
            summary = session.conclude(options.keep)
            kept = f" Good attempts kept as takes: {summary.kept}." if options.keep else ""
            print(f"\n{summary.sentence}{kept}", file=sys.stderr)
            _show(summary.history[-SHOWN:])
    return None


def _show(sittings: Sequence[Sitting]) -> None:
    if not sittings:
        print("There has been no practice yet.", file=sys.stderr)
    for sitting in sittings:
        when, bar = time.strftime("%Y-%m-%d %H:%M", time.localtime(sitting.time)), "#" * round(sitting.closeness / 5)
        print(f"{when}  {sitting.understood:2} of {sitting.attempts:2} understood  [{bar:.<20}] {sitting.closeness:3}")
