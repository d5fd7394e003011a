"""Takes from a folder that holds `WORD/*` recordings, as people really save them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from specs_daemon import words
from specs_daemon.audio.files import read_audio
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.frames import Audio
from specs_daemon.profile import disk
from specs_daemon.profile.draft import Draft, check_limits, checked_name, take_id
from specs_daemon.profile.intake import inspect

CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}  # what file managers leave about

Report = Callable[[str], None]


@dataclass(frozen=True)
class Recording:
    word: str
    path: Path
    audio: Audio


def list_folder(folder: Path) -> dict[str, list[Path]]:
    """Each word's files. Folders whose names differ only in case or spacing are one word."""
    files: dict[str, list[Path]] = {}
    spellings: dict[str, str] = {}
    with disk.explained(folder):
        for entry in filter(Path.is_dir, _entries(folder)):
            with _blaming(folder):
                word = spellings.setdefault(words.key(entry.name), checked_name(entry.name))
            files.setdefault(word, []).extend(filter(Path.is_file, _entries(entry)))
    if not any(files.values()):
        raise SpecsError(f"{folder} has no recordings in word folders. Lay it out like {folder / 'lamp' / '1.wav'}")
    return files


def add_folder(draft: Draft, folder: Path, report: Report) -> None:
    """Add what is usable and new. Each doubt is reported, and only a word left with no take is an error."""
    files = list_folder(folder)
    with _blaming(folder):
        check_limits({word: len(paths) for word, paths in files.items()})
    copies: dict[str, list[Recording]] = {}
    for word, paths in files.items():
        for path in paths:
            if (audio := read_usable(path, report)) is not None:
                copies.setdefault(take_id(audio), []).append(Recording(word, path, audio))
    saved = draft.manifest
    for digest, (first, *others) in copies.items():
        known = saved.find(digest)
        if rival := next((other for other in others if other.word != first.word), None):
            report(f"Left out: {first.path} and {rival.path} are one recording under two words. Delete the wrong one.")
        elif known and known.removed is None and words.key(known.word) != words.key(first.word):
            report(f'Left out: {first.path} is already a take of "{known.word}". Delete it, or remove that take.')
        elif known and known.removed is not None and known.word == saved.spelling(first.word) in saved.kept:
            report(f"Left out: {first.path} was removed from the profile. It can be restored with: specs takes")
        else:
            draft.add(first.word, first.audio, source=first.path.name.encode(errors="replace").decode())
            for other in others:
                report(f"Left out: {other.path} is a copy of {first.path.name}. Each take must be said afresh.")
    if empty := [f'"{word}"' for word in files if not draft.manifest.takes_of(word)]:
        raise SpecsError(
            f"{folder} has no usable take of {', '.join(empty)}, so nothing was enrolled. "
            "Add a recording, or take the word's folder away."
        )


@contextmanager
def _blaming(folder: Path) -> Iterator[None]:
    try:
        yield
    except SpecsError as error:
        raise SpecsError(f"{folder}: {error}") from None


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if entry.name[0] != "." and entry.name.lower() not in CLUTTER)


def read_usable(path: Path, report: Report, mention_kept: bool = True) -> Audio | None:
    """A recording that can be a take. One that cannot is reported, and so is a flawed one if `mention_kept`."""
    try:
        audio = read_audio(path)
    except SpecsError as error:
        report(f"Left out: {error}")
        return None
    if (flaw := inspect(audio)) and (mention_kept or not flaw.usable):
        report(f"{'Kept, but' if flaw.usable else 'Left out:'} {path} {flaw.problem}. {flaw.fix}")
    return audio if flaw is None or flaw.usable else None
