"""One change to a profile, made in memory. `Profile.edit` saves all of it or none."""

from __future__ import annotations

import hashlib
import time
import unicodedata
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from specs_daemon import words
from specs_daemon.errors import SpecsError
from specs_daemon.profile.manifest import Manifest, Option, Origin, Take
from specs_daemon.units import LONGEST_TAKE_S, MOST_TAKES, MOST_WORDS, RATE

if TYPE_CHECKING:
    from specs_daemon.frontend.frames import Audio

LONGEST_NAME = 60  # characters in a word


def take_id(audio: Audio) -> str:
    return hashlib.sha256(audio.astype("<f4").tobytes()).hexdigest()[:16]


def checked_name(word: str) -> str:
    """`word` tidied, if it can be a word's name."""
    name = words.tidy(word)
    if not name or len(name) > LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise SpecsError(f"{word[:80]!r} cannot be a word's name. Use 1 to {LONGEST_NAME} ordinary characters.")
    return name


def check_limits(counts: Mapping[str, int]) -> None:
    """`counts` is the number of takes of each word."""
    if (total := sum(map(bool, counts))) > MOST_WORDS:
        raise SpecsError(f"That makes {total} words, and a profile holds at most {MOST_WORDS}. Leave some out.")
    for word, count in counts.items():
        if count > MOST_TAKES:
            what = f'takes of "{word}"' if word else "sounds to ignore"
            raise SpecsError(f"That makes {count} {what}, and the most is {MOST_TAKES}. Leave some out.")


class Draft:
    """`manifest` is the profile as it will be, and `manifest.change` is this change's number."""

    def __init__(self, saved: Manifest) -> None:
        self.manifest = replace(saved, change=saved.change + 1)
        self.recordings: dict[str, Audio] = {}  # of the takes added, by id

    def add(self, word: str, audio: Audio, origin: Origin = "enrolled", source: str = "") -> Take:
        """Keep `audio`, which `intake.inspect` found usable. The same recording is never kept twice."""
        if len(audio) > LONGEST_TAKE_S * RATE:
            raise SpecsError(f"A take lasts at most {LONGEST_TAKE_S:g} seconds. Cut it down to one word.")
        word = self.manifest.spelling(word and checked_name(word))
        new_id = take_id(audio)
        take = self.manifest.find(new_id)
        if take is None or take.removed is not None:
            take = Take(
                id=new_id, word=word, origin=origin, time=time.time(), source=source, added=self.manifest.change
            )
            self._set(takes=(*(other for other in self.manifest.takes if other.id != new_id), take))
        elif take.word != word:
            where = f'"{take.word}"' if take.word else "a sound to ignore"
            raise SpecsError(f"That recording is already kept as {where}. Remove it there first.")
        self.recordings[new_id] = audio.astype("float32")
        return take

    def remove(self, take_id: str) -> None:
        """Stop using a take. It can be restored."""
        if self._take(take_id).removed is None:
            self._alter(lambda take: take.id == take_id, removed=self.manifest.change)

    def restore(self, take_id: str) -> None:
        word = self.manifest.spelling(self._take(take_id).word)
        self._alter(lambda take: take.id == take_id, removed=None, word=word)

    def erase(self, take_id: str) -> None:
        """Delete a take and its recording for good."""
        erased = self._take(take_id)
        self._set(takes=tuple(take for take in self.manifest.takes if take is not erased))
        self.recordings.pop(take_id, None)

    def remove_word(self, word: str) -> None:
        """Remove each of its takes. Rolling this change back restores them."""
        for take in self.manifest.takes_of(self.manifest.known(word)):
            self.remove(take.id)

    def rename(self, word: str, name: str) -> None:
        old, name = words.key(self.manifest.known(word)), checked_name(name)
        if words.key(name) != old and self.manifest.takes_of(name):
            raise SpecsError(f'There is already a word "{name}". Choose another name, or remove that word first.')
        self._alter(lambda take: words.key(take.word) == old, word=name)

    def roll_back(self, change: int) -> None:
        """Remove the takes that an earlier change added, and restore those that it removed."""
        touched = [take for take in self.manifest.takes if change in (take.added, take.removed)]
        if not touched:
            raise SpecsError(f"Change {change} has no takes to roll back. Check its number.")
        for take in touched:
            (self.remove if take.added == change else self.restore)(take.id)

    def choose_method(self, method: str | None, options: Mapping[str, Option]) -> None:
        """Naming a method starts from its default options. Otherwise `options` join the stored ones."""
        self._set(
            method=method or self.manifest.method, options={**({} if method else self.manifest.options), **options}
        )

    def allow_learning(self, allowed: bool) -> None:
        self._set(may_learn=allowed)

    def _take(self, take_id: str) -> Take:
        if take := self.manifest.find(take_id):
            return take
        raise SpecsError(f"There is no take {take_id}. List them with: specs takes")

    def _alter(self, chosen: Callable[[Take], bool], **fields: Any) -> None:
        self._set(takes=tuple(replace(take, **fields) if chosen(take) else take for take in self.manifest.takes))

    def _set(self, **fields: Any) -> None:
        self.manifest = replace(self.manifest, **fields)
