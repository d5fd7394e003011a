"""The configuration while a box is being set up: the starter file."""

from __future__ import annotations

import os
from pathlib import Path

import yaml

from specs_daemon import config
from specs_daemon.errors import SpecsError
from specs_daemon.profile import disk
from specs_daemon.profile.store import Profile
from specs_daemon.words import key

TEMPLATE = Path(__file__).with_name("starter.yaml")


def write_starter(file: Path, profile: Path | None, sockets: Path | None) -> None:
    """Write a new `file`. If the profile is already enrolled, the commands use its words."""
    with disk.explained(file):
        if os.path.lexists(file):
            raise SpecsError(f"{file} already exists. Edit it, or name a new file with --config.")
        profile = profile or Path(os.path.relpath(file.parent / "profile"))
        words = Profile(profile).manifest().words if Profile(profile).exists() else []
        text = TEMPLATE.read_text()
        if words and not {"lamp", "on", "off"} <= set(map(key, words)):
            text = text.replace("\n  - lamp on\n  - lamp off", "".join(f"\n  - {_quoted(word)}" for word in words))
        text = text.replace("\nprofile: profile\n", f"\nprofile: {_quoted(_seen_from(file, profile))}\n")
        if sockets:
            text += f"\n# Where the service's programs meet.\nsockets: {_quoted(_seen_from(file, sockets))}\n"
        file.parent.mkdir(parents=True, exist_ok=True)
        disk.write_together({file: text.encode()})


def load_if_any(file: Path | None) -> config.Config | None:
    """The named configuration, or else one in a usual place."""
    try:
        file = file or config.find()
    except SpecsError:
        return None
    return config.load(file)


def _seen_from(file: Path, path: Path) -> str:
    return str(path) if path.is_absolute() else os.path.relpath(path.resolve(), file.parent.resolve())


def _quoted(text: str) -> str:
    return yaml.dump(text, allow_unicode=True, width=10_000).removesuffix("...\n").strip()
