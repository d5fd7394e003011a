"""The `specs` command. Each subcommand is a module with `configure(parser)` and `main(options)`, imported on demand."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import io
import keyword
import os
import sys

from specs_daemon.errors import SpecsError

SUBCOMMANDS = {
    "demo": "see it work, with no microphone",
    "init": "write a starter configuration",
    "devices": "list the microphones",
    "enroll": "record a person's words, or import recordings",
    "check": "say how reliable each word is, and what to do next",
    "practice": "practise words, with feedback",
    "takes": "list, play, remove and restore takes; rename and remove words",
    "run": "listen, and publish commands",
    "status": "say whether it is listening, and what it last heard",
    "doctor": "check the set-up, and name the fix for each failure",
    "listen": "print commands as they are published",
    "say": "send a command as if it were spoken",
    "correct": "say what the last sound was meant to be",
    "bridge": "carry commands out: MQTT, Home Assistant, infrared and more",
    "panel": "serve the local web page",
    "keys": "make keys for subscribers on other machines",
    "export": "save a profile as one file",
    "import": "open an exported profile",
    "recognize": "name the word in each recording",
    "evaluate": "compare recognisers on your own recordings",
}


def tell(message: object) -> None:
    """Say something to the person. Standard output is kept for what a script would read."""
    print(message, file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[pool] = "1"  # our products are small, and idle workers spin
    gc.set_threshold(50_000)  # importing numba makes many objects and no garbage
    atexit.register(gc.freeze)  # nor is there any need to search them on the way out
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a word's name must not crash an ASCII terminal
    parser = argparse.ArgumentParser(prog="specs", description="Offline voice control, in your own words and voice.")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    try:
        for name, summary in SUBCOMMANDS.items():
            subparser = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
            if arguments[:1] == [name]:
                module = importlib.import_module(f"{__name__}.{name}{'_' * keyword.iskeyword(name)}")
                module.configure(subparser)
        options = parser.parse_args(arguments or ["--help"])
        return module.main(options) or 0
    except SpecsError as error:
        tell(error)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        return 141
