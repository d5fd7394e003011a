"""`specs export`: a profile as one file, for a backup or another box."""

from __future__ import annotations

import argparse
from pathlib import Path

from specs_daemon.cli import tell
from specs_daemon.profile.archive import export_profile
from specs_daemon.profile.store import Profile


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profile", metavar="PROFILE", type=Profile, help="the person's folder")
    parser.add_argument("file", metavar="FILE", type=Path, help="a new file, such as alice.zip")


def main(options: argparse.Namespace) -> None:
    manifest = export_profile(options.profile, options.file)
    tell(f"{options.file} holds {manifest.summary}\nIt is a person's voice, so keep it private.")
