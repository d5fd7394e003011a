"""`specs demo`: see it work, with no microphone."""

from __future__ import annotations

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no options."""


def main(options: argparse.Namespace) -> None:
    from specs_daemon.setup.demo import run_demo

    run_demo()
