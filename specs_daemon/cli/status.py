"""`specs status`: whether it is listening, and what it last heard. Exits 1 if it cannot hear."""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator

from specs_daemon import config, events
from specs_daemon.bus import client, requests
from specs_daemon.wording import STATES, counted, describe


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)
    parser.add_argument("--json", action="store_true", help="print the status as JSON")


def main(options: argparse.Namespace) -> int:
    status = client.ask(config.load(options.config), requests.GetStatus())
    print(events.encode(status).decode() if options.json else "\n".join(_lines(status)))
    return int(status.state in ("starting", "deaf"))


def _lines(status: events.Status) -> Iterator[str]:
    yield STATES[status.state]
    for call in status.calls:
        yield f'URGENT CALL: "{call.command}", made {_ago(call.time)}. End it with: specs say --end-call'
    for message in status.faults.values():
        yield f"Fault: {message}"
    if status.words and {"configuration", "profile"} & set(status.faults):
        yield f"Until that is put right, it goes on with these commands: {', '.join(status.commands)}"
    if status.microphone:
        yield f'The microphone is "{status.microphone}", and its level is {status.level_db:.0f} dB.'
    if status.asking:
        yield f'It is waiting for a yes or a no to "{status.asking}".'
    if not status.subscribed:
        yield "Nothing is listening for its commands. Start the bridge: specs bridge"
    for noted in status.recent:
        if sentence := describe(noted.event):
            yield f"{_ago(noted.time):>16}  {sentence}"
    if not status.recent:
        yield "It has heard nothing since it started."


def _ago(moment: float) -> str:
    seconds = max(0.0, time.time() - moment)
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1)):
        if count := int(seconds // size):
            return f"{counted(count, unit)} ago"
    return "just now"
