"""Guided enrolment and practice on a terminal: one prompt at a time, a level meter, and no key to press."""

from __future__ import annotations

from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from specs_daemon.coach.practice import Attempt, Practice
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError
from specs_daemon.profile.guided import Kept, Prompt, Prompter, Retry, Session
from specs_daemon.recorder import record

METER_CELLS = 30
METER_FLOOR_DB = -70


def guide(session: Session, config: Config | None, microphone: str | None) -> None:
    """Run `session` to its end. If it stops sooner, say how to resume, and raise."""
    try:
        note = "Each take is saved at once. To rest, press Ctrl-C; the same command carries on later."
        _run(session, config, microphone, note)
    finally:
        if session.kept and not session.complete:
            _console().print(f"\nSaved {session.kept} of {len(session.prompts)}. Run the same command to carry on.")


def practise(session: Practice, config: Config | None, microphone: str | None) -> None:
    _run(session, config, microphone, "This is only practice: nothing will be switched. To stop early, press Ctrl-C.")


def _console() -> Console:
    console = Console(stderr=True, highlight=False, markup=False)
    console.soft_wrap = not console.is_terminal
    return console


def _run(session: Prompter[Any], config: Config | None, microphone: str | None, note: str) -> None:
    console = _console()
    with record(config, microphone) as recorder:
        recorder.prompt = session.prompts[0]
        session.feed(recorder.read())
        console.print(f'Recording from "{recorder.name}". Say each word once, in your everyday voice, then wait.')
        console.print(note)
        with Live(console=console, transient=True, auto_refresh=False) as live:
            while not session.over:
                for step in session.feed(recorder.read()):
                    console.print(_described(step))
                    if isinstance(step, Prompt):
                        recorder.prompt = step.word
                live.update(_meter(session), refresh=True)
    if not session.complete:
        raise SpecsError("Nothing was recorded for two minutes, so it has stopped. If you spoke, run: specs doctor")


def _described(step: Prompt | Kept | Attempt | Retry) -> Text:
    if isinstance(step, Prompt):
        asked = ("Say:  ", (f" {step.word} ", "bold reverse")) if step.word else (("Make the sound to ignore", "bold"),)
        return Text.assemble(f"\n{step.number} of {step.total}.  ", *asked)
    if isinstance(step, Kept):
        return Text(f"Kept, though it {step.flaw.problem}." if step.flaw else "Kept.", "green")
    if isinstance(step, Attempt):
        rows = [(step.closeness, f'your usual "{step.word}"'), (step.rival_closeness, f'"{step.rival}"')]
        bars = [f"\n[{_bar(near / 100)}] {near:3}  like {what}" for near, what in rows[: 2 if step.rival else 1]]
        return Text.assemble((step.sentence, "green" if step.understood else "yellow"), *bars)
    return Text(f"Once more, please: that {step.flaw.problem}. {step.flaw.fix}", "yellow")


def _meter(session: Prompter[Any]) -> Text:
    bar = (_bar(1 - session.level_db / METER_FLOOR_DB), "green" if session.speaking else "")
    return Text.assemble("[", bar, "] ", "heard; now wait" if session.speaking else "listening")


def _bar(share: float) -> str:
    return ("#" * round(METER_CELLS * min(1, max(0, share)))).ljust(METER_CELLS, ".")
