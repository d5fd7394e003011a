"""`specs enroll`: takes from a folder, or guided at the microphone."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from specs_daemon import config, methods
from specs_daemon.cli import tell
from specs_daemon.cli.check import add_profile, findings, locate
from specs_daemon.errors import SpecsError
from specs_daemon.profile.manifest import USUAL_TAKES, Manifest, Option
from specs_daemon.profile.store import Profile
from specs_daemon.units import MOST_TAKES


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_profile(parser)
    source = parser.add_mutually_exclusive_group().add_argument
    source("--from", dest="folder", metavar="DIR", type=Path, help="import DIR/WORD/* recordings, with no prompts")
    source("--word", action="append", help="record this word (repeatable); by default, those that the commands need")
    source("--ignore", action="store_true", help="record a sound to ignore, such as a cough")
    add("--takes", metavar="N", type=_count, default=USUAL_TAKES, help="to record of each word (default %(default)s)")
    add("--microphone", metavar="NAME", help="part of a name from specs devices; by default the configuration's")
    add("--method", metavar="NAME", help=f"{', '.join(methods.METHODS)} or a variant; kept with the profile")
    add("--option", metavar="NAME=VALUE", type=_option, action="append", default=[], help="a setting of the method")


def main(options: argparse.Namespace) -> None:
    from specs_daemon.coach.advice import advise

    profile = Profile(config.load(options.config).profile if options.profile is None else options.profile)
    manifest = _import(profile, options) if options.folder else _record(profile, options)
    tell(f"{profile.path} is ready, with {manifest.summary}")
    try:
        tell("\n".join(findings(advise(profile, locate(options)[2]))))
    except SpecsError as error:  # the takes are saved all the same
        tell(f"There is no advice yet. {error}")


def _import(profile: Profile, options: argparse.Namespace) -> Manifest:
    from specs_daemon.profile.folder import add_folder

    with profile.edit() as draft:
        draft.choose_method(options.method, dict(options.option))
        add_folder(draft, options.folder, tell)
    return draft.manifest


def _record(profile: Profile, options: argparse.Namespace) -> Manifest:
    from specs_daemon.dialogue.phrasebook import words_needed
    from specs_daemon.engine.recogniser import IGNORED
    from specs_daemon.profile.draft import checked_name
    from specs_daemon.profile.guided import Session, plan
    from specs_daemon.setup.ignoring import IgnoringSession
    from specs_daemon.setup.prompter import guide

    manifest, (_, settings, own) = profile.manifest_or_empty(), locate(options)
    methods.classifier(options.method or manifest.method, dict(options.option))  # checked before anyone speaks
    if options.ignore or options.word:
        wanted = [IGNORED] if options.ignore else [checked_name(word) for word in options.word]
        prompts = plan(manifest, wanted, options.takes, more=True)
    else:
        wanted = [*(words_needed(own, manifest.words) if own else []), *manifest.words]
        if not wanted:
            raise SpecsError(
                f"Which words? Name them, as in: specs enroll {profile.quoted} --word lamp --word on --word off\n"
                f"Or list the commands in a configuration first: specs init --profile {profile.quoted}"
            )
        prompts = plan(manifest, wanted, options.takes)
    session = (IgnoringSession if options.ignore else Session)(profile, prompts)
    if prompts:
        guide(session, settings, options.microphone)
    return session.finish(options.method, dict(options.option))


def _count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MOST_TAKES):
        raise argparse.ArgumentTypeError(f"give a number from 1 to {MOST_TAKES}")
    return int(text)


def _option(text: str) -> tuple[str, Option]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write it as NAME=VALUE, such as order=2")
    try:
        parsed = json.loads(value.lower())
    except ValueError:
        parsed = value
    return name.replace("-", "_"), parsed if isinstance(parsed, Option) else value
