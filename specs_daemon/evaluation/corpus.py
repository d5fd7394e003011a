"""The recordings to compare methods on, from folders, a profile or a manifest."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from specs_daemon import words
from specs_daemon.errors import SpecsError
from specs_daemon.evaluation.manifest import Entry, read_manifest
from specs_daemon.frontend.frames import Audio
from specs_daemon.profile import disk
from specs_daemon.profile.draft import take_id
from specs_daemon.profile.folder import CLUTTER, Report, read_usable
from specs_daemon.profile.store import Profile

MOST_RECORDINGS = 10_000


@dataclass(frozen=True, eq=False)
class Take:
    speaker: str
    word: str
    session: str
    audio: Audio
    id: str  # of its samples, so that renaming or moving files changes no result


def list_corpus(source: Path) -> list[Entry]:
    """Names that differ only in case, spacing or Unicode form get one spelling."""
    with disk.explained(source):
        if not source.is_dir():
            listed = read_manifest(source)
        else:
            listed = _list_profile(profile) if (profile := Profile(source)).exists() else _list_folders(source)
    if len(listed) > MOST_RECORDINGS:
        raise SpecsError(f"{source} has more than {MOST_RECORDINGS:,} recordings. Choose fewer speakers or words.")
    spellings: dict[tuple[str, str], str] = {}

    def spelt(kind: str, name: str) -> str:
        printable = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name)
        return spellings.setdefault((kind, words.key(printable)), words.tidy(printable))

    return [
        Entry(entry.path, spelt("speaker", entry.speaker), spelt("word", entry.word), spelt("session", entry.session))
        for entry in listed
    ]


def _list_profile(profile: Profile) -> list[Entry]:
    """Without the takes that the box learned by itself: they are the ones that its own method found easy."""
    manifest, speaker = profile.manifest(), profile.path.absolute().name
    takes = (take for word in manifest.words for take in manifest.kept[word] if take.origin != "learned")
    return [Entry(profile.file_of(take), speaker, take.word) for take in takes]


def _list_folders(folder: Path) -> list[Entry]:
    layouts = _said_by(folder), [entry for speaker in _inside(folder, Path.is_dir) for entry in _said_by(speaker)]
    if not any(layouts):
        raise SpecsError(
            f"{folder} has no recordings in word folders. Lay it out like {folder / 'lamp' / '1.wav'} or "
            f"{folder / 'alice' / 'lamp' / '1.wav'}, or name a CSV manifest."
        )
    return max(layouts, key=len)  # the other holds only strays, such as a speaker's notes


def _said_by(speaker: Path) -> list[Entry]:
    files = (path for word in _inside(speaker, Path.is_dir) for path in _inside(word, Path.is_file))
    return [Entry(path, speaker.absolute().name, path.parent.name) for path in files]


def _inside(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.name.lower() not in CLUTTER and wanted(path))


def read_corpus(listed: Iterable[Entry], report: Report) -> list[Take]:
    """Each usable recording once: a copy would let a method be tested on what it had learnt."""
    copies: dict[str, list[tuple[Entry, Audio]]] = {}
    for entry in listed:
        if (audio := read_usable(entry.path, report, mention_kept=False)) is not None:
            copies.setdefault(take_id(audio), []).append((entry, audio))
    takes = []
    for digest, ((first, audio), *others) in copies.items():
        if rival := next((e for e, _ in others if (e.speaker, e.word) != (first.speaker, first.word)), None):
            report(f"Left out: {first.path} and {rival.path} are one recording under two names. Delete the wrong one.")
            continue
        takes.append(Take(first.speaker, first.word, first.session, audio, digest))
        for other, _ in others:
            report(f"Left out: {other.path} is a copy of {first.path}. Each take must be said afresh.")
    return sorted(takes, key=lambda take: (words.key(take.speaker), words.key(take.word), take.id))
