"""`specs init`: a commented starter configuration."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from specs_daemon.cli import tell
from specs_daemon.setup.starter import write_starter

USUAL = Path("specs.yaml")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", type=Path, default=USUAL, help="to write (default %(default)s)")
    parser.add_argument(
        "--profile", metavar="DIR", type=Path, help='the person\'s folder (default "profile", beside it)'
    )
    parser.add_argument("--sockets", metavar="DIR", type=Path, help="for a service that cannot write beside the file")


def main(options: argparse.Namespace) -> None:
    write_starter(options.config, options.profile, options.sockets)
    which = "" if options.config == USUAL else f" --config {shlex.quote(str(options.config))}"
    tell(
        f"Wrote {options.config}. Next:\n"
        "  1. Choose the commands in it, with any text editor.\n"
        f"  2. Record their words:  specs enroll{which}\n"
        f"  3. Start listening:     specs run{which}"
    )
