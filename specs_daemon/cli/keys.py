"""`specs keys`: let a subscriber on another machine in."""

from __future__ import annotations

import argparse

from specs_daemon import config
from specs_daemon.bus import keys
from specs_daemon.cli import tell


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)
    parser.add_argument("name", metavar="NAME", help="what to call the subscriber, such as kitchen")


def main(options: argparse.Namespace) -> None:
    settings = config.load(options.config)
    file = keys.make(settings, options.name)
    print(file)
    tell(
        f"Move that file to the other machine, and keep it secret. In {settings.file}, set publish: tcp://*:5555\n"
        f"Restart SPECS, and on the other machine run: specs listen --connect tcp://THIS-BOX:5555 --key {file.name}\n"
        f"To shut it out again, delete {file.parent / 'allowed' / options.name}.key and restart SPECS."
    )
