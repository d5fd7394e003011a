"""specs bridge"""

from __future__ import annotations

import argparse
import logging
import signal
import threading

from specs_daemon import config


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)


def main(options: argparse.Namespace) -> None:
    from specs_daemon.actuators.bridge import Bridge

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    Bridge(options.config or config.find()).run(stop)
