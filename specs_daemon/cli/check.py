"""`specs check`: how reliable each word is, and the one thing most worth doing next."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from specs_daemon import config, events
from specs_daemon.profile.store import Profile
from specs_daemon.wording import counted

if TYPE_CHECKING:
    from specs_daemon.coach.advice import Advice


def configure(parser: argparse.ArgumentParser) -> None:
    add_profile(parser)
    parser.add_argument("--json", action="store_true", help="print the advice as JSON")


def main(options: argparse.Namespace) -> None:
    from specs_daemon.coach.advice import advise

    profile, _, own = locate(options)
    advice = advise(profile, own)
    if options.json:
        return print(events.encode(advice).decode())
    width = max(len(report.word) for report in advice.words)
    for report in advice.words:
        takes = counted(report.takes, "take")
        print(f"{report.grade:<7}  {takes:>8}  {report.word:<{width}}  {report.remark}")
    return print("", *findings(advice), sep="\n")


def findings(advice: Advice) -> Iterator[str]:
    """The lines that follow the list of words, and that end an enrolment."""
    yield from (f"{'Important: ' * pair.urgent}{pair.sentence}" for pair in advice.pairs)
    yield from (take.sentence for take in advice.takes)
    yield advice.next.sentence if advice.next.action == "nothing" else f"Next: {advice.next.sentence}"
    if advice.next.command:
        yield f"  {advice.next.command}"


def add_profile(parser: argparse.ArgumentParser) -> None:
    """The arguments that `locate` reads."""
    parser.add_argument(
        "profile", metavar="PROFILE", nargs="?", help="the person's folder; by default the configuration's"
    )
    config.add_option(parser)


def locate(options: argparse.Namespace) -> tuple[Profile, config.Config | None, config.Config | None]:
    """The profile, this box's configuration if it has one, and the same again unless it is another person's."""
    from specs_daemon.setup.starter import load_if_any

    if options.profile is None:
        loaded = config.load(options.config)
        return Profile(loaded.profile), loaded, loaded
    profile, settings = Profile(options.profile), load_if_any(options.config)
    own = settings and (options.config or settings.profile.resolve() == profile.path.resolve())
    return profile, settings, settings if own else None
