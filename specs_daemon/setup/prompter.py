"""Guided enrolment on a terminal: one prompt at a time, a level meter, and no key to press."""

from __future__ import annotations

from rich.console import Console
from rich.live import Live
from rich.text import Text

from specs_daemon.config import Config
from specs_daemon.errors import SpecsError
from specs_daemon.profile.guided import Kept, Prompt, Session, Step
from specs_daemon.recorder import record

METER_CELLS = 30
METER_FLOOR_DB = -70


def guide(session: Session, config: Config | None, microphone: str | None) -> None:
    """Run `session` to its end. If it stops sooner, say how to resume, and raise."""
    console = Console(stderr=True, highlight=False, markup=False)
    console.soft_wrap = not console.is_terminal
    try:
        with record(config, microphone) as recorder:
            recorder.prompt = session.prompts[0]
            session.feed(recorder.read())
            console.print(f'Recording from "{recorder.name}". Say each word once, in your everyday voice, then wait.')
            console.print("Each take is saved at once. To rest, press Ctrl-C; the same command carries on later.")
            with Live(console=console, transient=True, auto_refresh=False) as live:
                while not session.over:
                    for step in session.feed(recorder.read()):
                        console.print(_described(step))
                        if isinstance(step, Prompt):
                            recorder.prompt = step.word
                    live.update(_meter(session), refresh=True)
        if not session.complete:
            raise SpecsError("Nothing was recorded for two minutes, so it has stopped. If you spoke, run: specs doctor")
    finally:
        if session.kept and not session.complete:
            console.print(f"\nSaved {session.kept} of {len(session.prompts)}. Run the same command to carry on.")


def _described(step: Step) -> Text:
    if isinstance(step, Prompt):
        asked = ("Say:  ", (f" {step.word} ", "bold reverse")) if step.word else (("Make the sound to ignore", "bold"),)
        return Text.assemble(f"\n{step.number} of {step.total}.  ", *asked)
    if isinstance(step, Kept):
        return Text(f"Kept, though it {step.flaw.problem}." if step.flaw else "Kept.", "green")
    return Text(f"Once more, please: that {step.flaw.problem}. {step.flaw.fix}", "yellow")


def _meter(session: Session) -> Text:
    lit = round(METER_CELLS * min(1, max(0, 1 - session.level_db / METER_FLOOR_DB)))
    bar = ("#" * lit + "." * (METER_CELLS - lit), "green" if session.speaking else "")
    return Text.assemble("[", bar, "] ", "heard; now wait" if session.speaking else "listening")
