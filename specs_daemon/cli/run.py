"""`specs run`: the daemon, or the same pipeline over a recording."""

from __future__ import annotations

import argparse
import logging
import os
import signal
import sys
from pathlib import Path

from specs_daemon import config, events
from specs_daemon.cli import tell
from specs_daemon.errors import SpecsError
from specs_daemon.wording import describe


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)
    parser.add_argument("--input", type=Path, metavar="AUDIO", help="go through this recording, then exit")
    parser.add_argument("--publish", action="store_true", help="with --input, publish its commands")
    parser.add_argument("--json", action="store_true", help="print each event as a line of JSON")
    parser.add_argument(
        "--wait",
        action="store_true",
        default="NOTIFY_SOCKET" in os.environ,
        help="stay up until whatever keeps it from starting is put right, as a service always does",
    )


def main(options: argparse.Namespace) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("specs_daemon").setLevel(logging.INFO)
    if options.input:
        _replay(config.load(options.config), options)
    elif options.publish:
        raise SpecsError("--publish goes with --input. Leave it out: from a microphone, commands are always published.")
    else:
        _serve(options)


def _replay(settings: config.Config, options: argparse.Namespace) -> None:
    from specs_daemon.daemon.replay import publishing, replay

    happened = replay(settings, options.input)
    for event in publishing(settings, happened) if options.publish else happened:
        if options.json:
            _print_json(event)
        elif sentence := describe(event):
            print(f"{event.t:8.2f} s  {sentence}")


def _serve(options: argparse.Namespace) -> None:
    from specs_daemon.daemon.loop import serve

    def echo(event: events.Event) -> None:
        if options.json and not isinstance(event, events.Level):
            _print_json(event)
        if not isinstance(event, events.Rejected) and (sentence := describe(event)):  # a television would fill the log
            tell(sentence)

    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    serve(options.config, options.wait, echo, stopped=lambda: bool(signals))


def _print_json(event: events.Event) -> None:
    """In UTF-8, whatever the locale."""
    sys.stdout.buffer.write(events.encode(event) + b"\n")
    sys.stdout.buffer.flush()
