"""What a page can ask for. `POST /api/NAME` calls the method of that name, with the JSON body as its arguments.

Each runs in a thread. Whatever needs numpy is imported on first use, so that the page is up at once.
"""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_type_hints

import msgspec
import segno

from specs_daemon.bus import client, requests
from specs_daemon.coach import takes
from specs_daemon.errors import SpecsError
from specs_daemon.panel import access
from specs_daemon.panel.board import Board
from specs_daemon.panel.commands import Edit
from specs_daemon.panel.library import Library
from specs_daemon.panel.rewrite import Spec
from specs_daemon.profile.draft import Draft, checked_name

if TYPE_CHECKING:
    from specs_daemon.coach.advice import Advice
    from specs_daemon.panel.recording import Sitting

Method = TypeVar("Method", bound=Callable[..., Any])
Name = Annotated[str, msgspec.Meta(max_length=200)]

HELD_LISTS = 4  # of recent sounds
QUICK: set[str] = set()  # methods that never wait their turn behind training
SLOW: set[str] = set()


def quick(method: Method) -> Method:
    QUICK.add(method.__name__)
    return method


def slow(method: Method) -> Method:
    SLOW.add(method.__name__)
    return method


def arguments(method: Callable[..., Any], body: bytes) -> dict[str, Any]:
    """`body`, checked against the method's annotations."""
    kinds = get_type_hints(method, {**globals(), "Advice": Any}, include_extras=True)
    try:
        given = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
        inspect.signature(method).bind(**given)
        return {name: msgspec.json.decode(value, type=kinds[name]) for name, value in given.items()}
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, TypeError) as error:
        raise SpecsError(f"That request cannot be used ({error}). Check what you typed, or reload the page.") from None


class Api:
    """A reply that is text is a sentence for the page to show."""

    def __init__(self, library: Library, board: Board) -> None:
        self._library, self._board = library, board
        self._sitting: Sitting | None = None
        self._advice: tuple[object, Advice] | None = None
        self._lists = itertools.count()
        self.sounds: dict[int, tuple[requests.Sound, ...]] = {}  # held, because choosing by switch can take minutes

    @property
    def recording(self) -> bool:
        return bool(self._sitting and self._sitting.active)

    @quick
    def hello(self) -> None:
        """Tells a page that its key is good."""

    @quick
    def say(self, command: Name) -> None:
        client.ask(self._library.config, requests.Say(command))

    @quick
    def answer(self, yes: bool) -> None:
        client.ask(self._library.config, requests.Answer(yes))

    @quick
    def end_call(self, id: Name) -> str:
        client.ask(self._library.config, requests.EndCall(id))
        return "The urgent call was ended."

    @quick
    def links(self) -> list[dict[str, str]]:
        return [
            {"link": link, "picture": segno.make_qr(link).svg_data_uri(light="white", omitsize=True)}
            for link in access.tablet_links(self._library.config)
        ]

    @slow
    def enrol(self, words: list[Name] | None = None, ignore: bool = False, paced: bool = False) -> None:
        """Record `words`, a sound to `ignore`, or else whatever the commands still need."""
        from specs_daemon.panel.recording import Enrolling, Ignoring
        from specs_daemon.profile.guided import plan

        self._expect_no_sitting()
        named = [""] if ignore else [checked_name(word) for word in words or []]
        prompts = plan(self._library.profile.manifest_or_empty(), named or self._library.shelf.wanted, more=bool(named))
        if not prompts:
            raise SpecsError("Every word is recorded already. Choose a word to record more takes of it.")
        self._sitting = (Ignoring if ignore else Enrolling)(self._library.config, self._board, prompts, paced)

    @slow
    def practise(self, words: list[Name] | None = None, keep: bool = False, paced: bool = False) -> None:
        from specs_daemon.coach.practice import plan
        from specs_daemon.panel.recording import Practising

        self._expect_no_sitting()
        prompts = plan(self._library.profile, words or (), self.advice())
        self._sitting = Practising(self._library.config, self._board, prompts, paced, keep)

    @quick
    def steer(self, order: Literal["rest", "go", "redo", "finish"]) -> None:
        if self._sitting:
            self._sitting.order(order)

    @slow
    def history(self) -> object:
        from specs_daemon.coach.practice import history

        return history(self._library.profile)

    @slow
    def advice(self) -> Advice:
        from specs_daemon.coach.advice import advise

        profile, config = self._library.profile, self._library.config
        basis = profile.manifest(), config
        if self._advice is None or self._advice[0] != basis:
            self._advice = basis, advise(profile, config)
        return self._advice[1]

    @quick
    def audio(self, take: Name) -> bytes:
        from specs_daemon.audio.files import wav_bytes

        profile = self._library.profile
        return wav_bytes(profile.audio(takes.find(profile, take)))

    @quick
    def hush(self, seconds: Annotated[float, msgspec.Meta(ge=0, le=60)]) -> None:
        """The page is about to play a take, which the box must not obey."""
        takes.hush(self._library.config, seconds)

    @slow
    def remove_take(self, take: Name) -> str:
        with self._editing() as draft:
            draft.remove(take)
        return "Removed that take. It can be restored."

    @slow
    def restore_take(self, take: Name) -> str:
        with self._editing() as draft:
            draft.restore(take)
        return "Restored that take."

    @slow
    def remove_word(self, word: Name) -> str:
        with self._editing() as draft:
            draft.remove_word(word)
        return f'Removed "{word}". You can undo that under Recent changes.'

    @slow
    def rename_word(self, word: Name, name: Name) -> str:
        self._expect_no_sitting()
        self._library.commands.rename_word(word, name)
        return f'"{word}" is now called "{checked_name(name)}".'

    @slow
    def roll_back(self, change: int) -> str:
        with self._editing() as draft:
            draft.roll_back(change)
        return "Undid that change."

    @slow
    def allow_learning(self, allowed: bool) -> str:
        with self._editing() as draft:
            draft.allow_learning(allowed)
        return "SPECS will learn from your commands." if allowed else "SPECS will not learn from your commands."

    @slow
    def recent(self) -> dict[str, object]:
        from specs_daemon.coach import corrections

        config, number = self._library.config, next(self._lists)
        sounds = self.sounds[number] = corrections.recall(config)
        self.sounds.pop(number - HELD_LISTS, None)
        return {"list": number, "sounds": corrections.recent(config, sounds)}

    @slow
    def correct(self, listed: int, number: int, meant: Name | None = None) -> str:
        """Sound `number`, of a list from `recent`, was `meant`, or else was nothing."""
        from specs_daemon.coach import corrections

        config = self._library.config
        if (sounds := self.sounds.get(listed)) is None:
            raise SpecsError("That sound is no longer held. Look for new sounds, and try again.")
        if meant is None:
            return corrections.nothing(config, number, sounds).sentence
        return corrections.meant(config, meant, number, sounds).sentence

    @slow
    def edit_command(self, old: Name | None = None, new: Spec | None = None) -> str:
        missing = self._library.commands.change(Edit(old, new))
        names = ", ".join(f'"{word}"' for word in missing)
        return f"That change will be saved once you have recorded {names}." if missing else "Saved."

    @slow
    def discard_edits(self) -> str:
        self._library.commands.discard()
        return "Discarded the changes that were waiting."

    def _editing(self) -> AbstractContextManager[Draft]:
        self._expect_no_sitting()
        return takes.editing(self._library.profile, self._library.config)

    def _expect_no_sitting(self) -> None:
        if self.recording:
            raise SpecsError("A recording is under way. Finish it first.")
