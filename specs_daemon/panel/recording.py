"""Guided enrolment and practice. Each runs in its own thread, and shows itself as the board's "sitting".

Nothing here has a time limit. While a sitting rests, the microphone is given back and the commands work again.
"""

from __future__ import annotations

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from queue import SimpleQueue
from typing import Any, Literal

from msgspec import Struct

from specs_daemon.bus import client
from specs_daemon.bus.requests import GetStatus
from specs_daemon.coach import corrections
from specs_daemon.coach.practice import Attempt, Practice
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.frames import Audio
from specs_daemon.panel.board import Board
from specs_daemon.profile.guided import Kept, Prompt, Prompter, Retry, Session
from specs_daemon.profile.intake import inspect
from specs_daemon.profile.manifest import Take
from specs_daemon.profile.store import Profile
from specs_daemon.recorder import record

Order = Literal["rest", "go", "redo", "finish"]

log = logging.getLogger(__name__)


class Shown(Struct, kw_only=True):
    kind: Literal["enrol", "practice"]
    phase: Literal["preparing", "listening", "resting", "saving", "finished", "failed"] = "preparing"
    paced: bool  # whether it waits for a press before each word, so that a screen reader is not recorded
    word: str = ""  # the one asked for, now or next; empty for a sound to ignore
    done: int = 0
    total: int
    speaking: bool = False
    sentence: str = ""  # about the last thing that happened
    good: bool = True
    attempt: Attempt | None = None
    can_redo: bool = False


class Sitting(ABC):
    def __init__(self, config: Config, board: Board, prompts: Sequence[str], shown: Shown) -> None:
        client.ask(config, GetStatus())  # the microphone is the daemon's, so it must be running
        self._config, self._board, self._prompts, self.shown = config, board, list(prompts), shown
        self._profile = Profile(config.profile)
        self._orders: SimpleQueue[Order] = SimpleQueue()
        self._show()
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def active(self) -> bool:
        return self.shown.phase not in ("finished", "failed")

    def order(self, order: Order) -> None:
        self._orders.put(order)

    @abstractmethod
    def _session(self) -> Prompter[Any] | None:
        """For the prompts that are left, or None if it cannot go on."""

    @abstractmethod
    def _conclude(self) -> str:
        """Save, and say how it went."""

    def _redo(self) -> None:  # noqa: B027
        """Take back the last take."""

    def _run(self) -> None:
        try:
            order: Order = "rest" if self.shown.paced else "go"
            while order != "finish":
                order = self._obey(order)
            self._show(phase="saving", speaking=False, can_redo=False, sentence="")
            self._show(phase="finished", good=True, attempt=None, sentence=self._conclude())
        except SpecsError as error:
            self._show(phase="failed", good=False, sentence=str(error))
        except Exception as error:  # or the page would wait for ever
            log.exception("Recording failed")
            self._show(phase="failed", good=False, sentence=f"Something went wrong ({error}). Run: specs doctor")

    def _obey(self, order: Order) -> Order:
        """Returns the next order."""
        if order == "redo":
            self._show(phase="preparing", speaking=False)
            self._redo()
            return "rest" if self.shown.paced else "go"
        if self.shown.done == self.shown.total:
            return "finish"
        if order == "rest":
            self._show(phase="resting", speaking=False)
            return self._orders.get()
        self._show(phase="preparing")
        if (session := self._session()) is None:
            return "finish"
        try:
            return self._listen(session)
        except SpecsError as error:
            self._show(sentence=str(error), good=False, attempt=None)
            return "rest"

    def _listen(self, session: Prompter[Any]) -> Order:
        """Only while the prompts are on a screen, or whatever is said in the room would become a take."""
        self._board.prompting.wait()
        with record(self._config) as recorder:
            while not session.over:
                recorder.prompt = self.shown.word
                samples = recorder.read()
                if not self._board.prompting.is_set():
                    return "rest"
                news = [step for step in session.feed(samples) if not isinstance(step, Prompt)]
                for step in news:
                    self._note(step)
                if session.complete or (self.shown.paced and news):
                    return "rest"
                self._show(phase="listening" if session.prompt else "preparing", speaking=session.speaking)
                if not self._orders.empty() and (order := self._orders.get()) != "go":
                    return order
        self._show(sentence="It was quiet for a while, so the recording is resting. Nothing is lost.", good=True)
        return "rest"

    def _note(self, step: object) -> None:
        shown = self.shown
        match step:
            case Kept(take, flaw):
                kept = f'Kept "{take.word}"'
                shown.sentence, shown.good = f"{kept}, though it {flaw.problem}." if flaw else f"{kept}.", not flaw
                shown.done += 1
            case Attempt():
                shown.sentence, shown.good, shown.attempt = step.sentence, step.understood, step
                shown.done += 1
            case Retry(flaw):
                shown.sentence, shown.good = f"Once more, please: that {flaw.problem}. {flaw.fix}", False
                shown.attempt = None

    def _show(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self.shown, name, value)
        self.shown.word = self._prompts[min(self.shown.done, self.shown.total - 1)]
        self._board.post("sitting", self.shown)


class Enrolling(Sitting):
    def __init__(self, config: Config, board: Board, prompts: Sequence[str], paced: bool) -> None:
        self._takes: list[Take] = []
        super().__init__(config, board, prompts, Shown(kind="enrol", paced=paced, total=len(prompts)))

    def _session(self) -> Session:
        """A new one after each rest, so that half a word from before it is not kept."""
        return Session(self._profile, self._prompts[self.shown.done :])

    def _note(self, step: object) -> None:
        super()._note(step)
        if isinstance(step, Kept):
            self._takes.append(step.take)
            self.shown.can_redo = True

    def _redo(self) -> None:
        if self._takes:
            with self._profile.edit(train=False) as draft:
                draft.remove(self._takes.pop().id)
            self._show(done=len(self._takes), can_redo=bool(self._takes), sentence="Took that one back.", good=True)

    def _conclude(self) -> str:
        if not self._takes:
            return "Nothing was recorded."
        Session(self._profile, []).finish()
        return f"Saved {self.shown.done} of {self.shown.total} takes."


class Ignoring(Sitting):
    """The sounds are saved together, by the coach, which refuses any that would shut out one of the words."""

    def __init__(self, config: Config, board: Board, prompts: Sequence[str], paced: bool) -> None:
        self._sounds: list[Audio] = []
        super().__init__(config, board, prompts, Shown(kind="enrol", paced=paced, total=len(prompts)))

    def _session(self) -> Prompter[Any]:
        return _Collector(self._profile, self._prompts[self.shown.done :])

    def _note(self, step: object) -> None:
        super()._note(step)
        if isinstance(step, _Sound):
            self._sounds.append(step.audio)
            self._show(done=len(self._sounds), sentence="Heard it.", good=True)

    def _conclude(self) -> str:
        if not self._sounds:
            return "Nothing was recorded."
        corrections.ignore(self._profile, self._sounds)
        return "That sound will be ignored."


class _Sound(Struct):
    audio: Audio


class _Collector(Prompter[_Sound]):
    def _consider(self, audio: Audio) -> _Sound | Retry:
        flaw = inspect(audio)
        return Retry(flaw) if flaw and not flaw.usable else _Sound(audio)


class Practising(Sitting):
    def __init__(self, config: Config, board: Board, prompts: Sequence[str], paced: bool, keep: bool) -> None:
        self._practice, self._keep = Practice(Profile(config.profile), prompts), keep
        super().__init__(config, board, prompts, Shown(kind="practice", paced=paced, total=len(prompts)))

    def _session(self) -> Prompter[Any] | None:
        return None if self._practice.over else self._practice

    def _conclude(self) -> str:
        summary = self._practice.conclude(self._keep)
        return summary.sentence + (f" Kept {summary.kept} as takes." if summary.kept else "")
