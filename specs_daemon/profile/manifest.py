"""`profile.json`: which takes a profile holds. Every later release reads format 1, so new fields need defaults."""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec

from specs_daemon import methods, words
from specs_daemon.errors import SpecsError
from specs_daemon.wording import counted

FORMAT = 1
USUAL_TAKES = 3  # of each word

Origin = Literal["enrolled", "practice", "corrected", "learned"]
Option = bool | int | float | str


class Take(msgspec.Struct, frozen=True, kw_only=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{16}\Z")]  # a digest of its samples, and its file's name
    word: str  # as it is shown; empty for a sound to ignore
    origin: Origin
    time: float  # when it was added, in Unix seconds
    source: str = ""  # the name of the file that it was imported from
    added: int  # the change that added it
    removed: int | None = None  # the change that removed it. Its recording stays, so that it can be restored.


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    method: str = methods.DEFAULT
    options: dict[str, Option] = {}  # for the method's training
    may_learn: bool = False  # the person's consent to learning from their commands
    change: int = 0  # the number of the last change
    takes: tuple[Take, ...] = ()  # oldest first, with the removed ones

    @property
    def kept(self) -> dict[str, list[Take]]:
        """The takes in use, by word. Sounds to ignore are under the empty word."""
        by_word: dict[str, list[Take]] = {}
        for take in self.takes:
            if take.removed is None:
                by_word.setdefault(take.word, []).append(take)
        return by_word

    @property
    def words(self) -> list[str]:
        return [word for word in self.kept if word]

    @property
    def summary(self) -> str:
        takes = sum(len(kept) for word, kept in self.kept.items() if word)
        return f"{counted(takes, 'take')} of {counted(len(self.words), 'word')}: {', '.join(self.words)}"

    def spelling(self, word: str) -> str:
        """`word` as this profile spells it, or tidied if it is not in use."""
        wanted = words.key(word)
        return next((known for known in self.kept if words.key(known) == wanted), words.tidy(word))

    def known(self, word: str) -> str:
        """The `spelling` of a word that must be in use."""
        if (spelling := self.spelling(word)) not in self.words:
            raise SpecsError(f'There is no word "{word}". The words are: {", ".join(self.words)}')
        return spelling

    def takes_of(self, word: str) -> list[Take]:
        return self.kept.get(self.spelling(word), [])

    def find(self, take_id: str) -> Take | None:
        return next((take for take in self.takes if take.id == take_id), None)


class _Format(msgspec.Struct):
    format: int


def encode(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n"


def decode(text: bytes, name: str, remedy: str) -> Manifest:
    """An error says that the file `name` is damaged, and then `remedy`."""
    try:
        if msgspec.json.decode(text, type=_Format).format > FORMAT:
            raise SpecsError(f"{name} was saved by a newer release of specs. Upgrade specs to open it.")
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SpecsError(f"{name} is damaged ({error}). {remedy}") from None
