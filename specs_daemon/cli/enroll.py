"""`specs enroll`: takes from a folder, or guided at the microphone."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from specs_daemon import methods
from specs_daemon.profile.manifest import Manifest, Option
from specs_daemon.profile.store import Profile


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profile", metavar="PROFILE", type=Profile, help="the person's folder, made if need be")
    parser.add_argument("--from", dest="folder", metavar="DIR", type=Path, help="import DIR/WORD/* recordings")
    parser.add_argument("--method", metavar="NAME", help=f"one of {', '.join(methods.METHODS)}; kept with the profile")
    parser.add_argument(
        "--option", metavar="NAME=VALUE", type=_option, action="append", default=[], help="a setting of the method"
    )


def main(options: argparse.Namespace) -> None:
    from specs_daemon.profile.folder import add_folder

    profile: Profile = options.profile
    with profile.edit() as draft:
        draft.choose_method(options.method, dict(options.option))
        add_folder(draft, options.folder, _tell)
    _tell(_summary(profile, draft.manifest))


def _option(text: str) -> tuple[str, Option]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write it as NAME=VALUE, such as order=2")
    try:
        parsed = json.loads(value.lower())
    except ValueError:
        parsed = value
    return name.replace("-", "_"), parsed if isinstance(parsed, Option) else value


def _summary(profile: Profile, manifest: Manifest) -> str:
    takes = sum(len(manifest.takes_of(word)) for word in manifest.words)
    return f"{profile.path} is ready, with {takes} takes of {len(manifest.words)} words: {', '.join(manifest.words)}"


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
