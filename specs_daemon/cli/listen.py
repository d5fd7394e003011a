"""`specs listen`: a subscriber that prints commands."""

from __future__ import annotations

import argparse
from pathlib import Path

import zmq

from specs_daemon import config, events, words
from specs_daemon.bus import addresses, client
from specs_daemon.cli import tell
from specs_daemon.errors import SpecsError


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)
    parser.add_argument("prefixes", metavar="PREFIX", nargs="*", help="only commands that begin like this")
    parser.add_argument("--json", action="store_true", help="print each command's JSON")
    parser.add_argument("--connect", metavar="ENDPOINT", help="another machine's `publish`, in place of --config")
    parser.add_argument("--key", type=Path, metavar="FILE", help="with --connect, the file from `specs keys`")


def main(options: argparse.Namespace) -> None:
    wanted = tuple(map(words.key, options.prefixes)) or ""
    with _connect(options.connect, options.key) if options.connect else _local(options.config) as commands:
        for command in commands:
            if words.key(command.command).startswith(wanted):
                print(events.encode(command).decode() if options.json else command.command, flush=True)


def _local(file: Path | None) -> client.Subscriber:
    settings = config.load(file)
    if not client.running(settings):
        tell(f"Waiting for SPECS to start on {addresses.local(settings, 'commands')}")
    return client.Subscriber.commands(settings)


def _connect(endpoint: str, key: Path | None) -> client.Subscriber:
    from specs_daemon.bus import keys

    if key is None and addresses.leaves_the_box(endpoint):
        raise SpecsError(f"{endpoint} needs --key FILE. Make that file on the box with: specs keys NAME")
    try:
        return client.Subscriber(endpoint, [b""], keys.subscriber_options(key) if key else None)
    except zmq.ZMQError:
        raise SpecsError(f'"{endpoint}" is not an endpoint. Write it as tcp://HOST:PORT') from None
