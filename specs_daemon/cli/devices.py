"""`specs devices`: the microphones and speakers, by the names that the configuration takes."""

from __future__ import annotations

import argparse
import json

from specs_daemon.audio import portaudio
from specs_daemon.cli import tell


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--speakers", action="store_true", help="list the speakers, for cues")


def main(options: argparse.Namespace) -> None:
    direction: portaudio.Direction = "output" if options.speakers else "input"
    noun, found = portaudio.NOUNS[direction], portaudio.survey(direction)
    tell(f"Copy one of these lines into the configuration{', under cues' * options.speakers}:")
    names = [portaudio.lasting_name(device["name"]) for device in found]
    for index, (name, device) in enumerate(zip(names, found, strict=True)):
        name = name if names.count(name) == 1 else device["name"]
        print(f"{noun}: {json.dumps(name, ensure_ascii=False)}{'  # used if none is named' * (index == 0)}")
    tell(f"A {noun} that is in use, even by SPECS, may be missing from the list.")
