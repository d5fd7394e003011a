"""`specs takes`: look after a profile's takes, words and sounds to ignore, and its consent to learning."""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from specs_daemon.cli import tell
from specs_daemon.cli.check import add_profile, locate
from specs_daemon.coach import takes
from specs_daemon.config import Config
from specs_daemon.profile.draft import Draft
from specs_daemon.profile.manifest import Manifest
from specs_daemon.profile.store import Profile

if TYPE_CHECKING:
    from specs_daemon.frontend.frames import Audio

IGNORED_S = 20  # several breaths of a ventilator
CHANGES = ("remove", "restore", "erase", "rename", "remove_word", "roll_back")
CONSENT = {
    "on": "From now on, a few confident commands will be kept as takes, on this box only. The recorded takes stay.",
    "off": "Learning is off. What was learned stays in use, until you remove or erase it.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_profile(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--word", help="list only this word's takes")
    add("--play", metavar="ID", nargs="+", help="play takes, named as in the list")
    add("--remove", metavar="ID", nargs="+", help="stop using takes")
    add("--restore", metavar="ID", nargs="+", help="use removed takes again")
    add("--erase", metavar="ID", nargs="+", help="delete takes' recordings for good")
    add("--rename", metavar=("WORD", "NAME"), nargs=2, help="give a word another name")
    add("--remove-word", metavar="WORD", help="stop using a word")
    add(
        "--ignore",
        metavar="FILE",
        nargs="*",
        type=Path,
        help=f"add sounds to ignore; with no file, record {IGNORED_S} s",
    )
    add("--learn", choices=CONSENT, help="whether the box may learn from confident commands")
    add("--changes", action="store_true", help="list the changes that can be rolled back")
    add("--roll-back", metavar="N", type=int, help="undo one change")


def main(options: argparse.Namespace) -> None:
    profile, settings, own = locate(options)
    manifest = profile.manifest()
    if options.play:
        for take in [takes.find(profile, name) for name in options.play]:
            takes.play(profile.audio(take), settings)
    elif options.changes:
        for change in takes.changes(manifest):
            print(f"{change.number:5}  {_when(change.time):16}  {change.sentence}")
    elif options.ignore is not None:
        from specs_daemon.audio.files import read_audio
        from specs_daemon.coach.corrections import ignore

        ignore(profile, [read_audio(file) for file in options.ignore] or [_record(settings)])
        tell("Sounds like that will be ignored.")
    elif options.learn:
        with profile.edit() as draft:
            draft.allow_learning(options.learn == "on")
        tell(CONSENT[options.learn])
    elif any(getattr(options, name) is not None for name in CHANGES):
        with takes.editing(profile, own) as draft:
            done = _change(profile, draft, options)
        tell(done)
    else:
        _list(manifest, options.word)


def _change(profile: Profile, draft: Draft, options: argparse.Namespace) -> str:
    undo = f"To undo that: specs takes {profile.quoted} --roll-back {draft.manifest.change}"
    if options.rename:
        draft.rename(*options.rename)
        return "Renamed."
    if options.remove_word is not None:
        draft.remove_word(options.remove_word)
        return f"Removed. {undo}"
    if options.roll_back is not None:
        draft.roll_back(options.roll_back)
        return "Rolled back."
    action, names, done = next(
        choice
        for choice in [
            (draft.remove, options.remove, f"Removed. {undo}"),
            (draft.restore, options.restore, "Restored."),
            (draft.erase, options.erase, "Erased."),
        ]
        if choice[1]
    )
    for take in dict.fromkeys(takes.find(profile, name) for name in names):
        action(take.id)
    return done


def _list(manifest: Manifest, word: str | None) -> None:
    wanted = None if word is None else manifest.known(word)
    for name in dict.fromkeys(take.word for take in manifest.takes if wanted in (None, take.word)):
        print(name or "(sounds to ignore)")
        kept = manifest.kept.get(name, [])
        for take in (take for take in manifest.takes if take.word == name):
            place = kept.index(take) + 1 if take in kept else "removed"
            print(
                f"  {take.id[: takes.SHORT_ID]}  {place:>7}  {_when(take.time)}  {take.origin}  {take.source}".rstrip()
            )
    tell(f"Learning from commands is {'on' if manifest.may_learn else 'off'}.")


def _record(settings: Config | None) -> Audio:
    from specs_daemon.recorder import record

    with record(settings) as recorder:
        recorder.read()  # which gives it its name
        tell(f'Recording {IGNORED_S} seconds from "{recorder.name}". Make the sound a few times, and do not speak.')
        audio = recorder.read_for(IGNORED_S)
    return audio - audio.mean()


def _when(moment: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment)) if moment else ""
