"""`specs import`: open a file from `specs export` as a new profile."""

from __future__ import annotations

import argparse
from pathlib import Path

from specs_daemon.cli import tell
from specs_daemon.profile.archive import import_profile
from specs_daemon.profile.store import Profile


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="made by specs export")
    parser.add_argument("profile", metavar="PROFILE", type=Profile, help="a new folder for the person")


def main(options: argparse.Namespace) -> None:
    manifest = import_profile(options.file, options.profile)
    tell(f"{options.profile.path} is ready, with {manifest.summary}")
