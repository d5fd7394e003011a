"""`specs correct`: turn the last miss into a take, or the last false command into a sound to ignore."""

from __future__ import annotations

import argparse
import sys
import time

from specs_daemon import config
from specs_daemon.profile.store import Profile


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what("words", metavar="WORD", nargs="*", default=[], help="the word or command that was meant, such as: lamp on")
    what("--nothing", action="store_true", help="the last command was never given: ignore sounds like it")
    what("--list", action="store_true", help="show the last few sounds, newest first")
    parser.add_argument("--sound", metavar="N", type=int, help="correct this one from the list")


def main(options: argparse.Namespace) -> None:
    from specs_daemon.coach import corrections

    settings = config.load(options.config)
    if options.list:
        sounds = corrections.recent(settings)
        for sound in sounds:
            print(f"{sound.number:5}  {time.time() - sound.time:3.0f} s ago  {sound.sentence}")
        if not sounds:
            print("Nothing was heard in the last few minutes.", file=sys.stderr)
        return
    if options.nothing:
        made = corrections.nothing(settings, options.sound)
    else:
        made = corrections.meant(settings, " ".join(options.words), options.sound)
    undo = f"specs takes {Profile(settings.profile).quoted} --roll-back {made.change}"
    print(f"{made.sentence}\nTo undo that: {undo}", file=sys.stderr)
