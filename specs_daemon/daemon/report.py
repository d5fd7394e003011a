"""Telling what happened: cues for the user, events for subscribers, and a line for the log."""

from __future__ import annotations

import time
from collections.abc import Callable

from specs_daemon import events
from specs_daemon.audio.cues import Player
from specs_daemon.bus.server import Publisher
from specs_daemon.config import CueSettings
from specs_daemon.errors import SpecsError
from specs_daemon.events import Event, Noted

PATIENT_CUES = ("done", "failed", "not_understood", "fault", "ready")  # the others answer a word just ended
PATIENCE_S = 2.0
REMIND_S = 300.0  # between two fault cues, while the box stays deaf or overloaded
SIREN_S = 5.0  # the least between a call's sirens, which drown a word


class Report:
    def __init__(
        self, publisher: Publisher, cues: CueSettings, clock: Callable[[], float], echo: Callable[[Event], None]
    ) -> None:
        self._publisher, self._cues, self._clock, self._echo = publisher, cues, clock, echo
        self._player = Player(cues.speaker, cues.volume)
        self.faults: dict[str, str] = {}
        self.recent: dict[type, Noted] = {}
        self.attentive = True  # while asleep or recording, what goes unheeded makes no sound
        self._remind_at: dict[str, float] = {}
        self._play_by = self._siren_at = 0.0
        self._waiting: list[str] = []

    def use(self, cues: CueSettings) -> None:
        if cues != self._cues:
            self._player.close()
            self._cues, self._player = cues, Player(cues.speaker, cues.volume)
            self.fault("speaker", None)

    def tell(self, event: Event, quietly: bool = False) -> None:
        self._publisher.send(events.kind(event), event)
        self._echo(event)
        if isinstance(event, events.Command | events.Rejected | events.Dropped | events.Result):
            self.recent.pop(type(event), None)
            self.recent[type(event)] = Noted(time.time(), event)
        if isinstance(event, events.Command) and event.repeat:
            if time.monotonic() >= self._siren_at:
                self.play("calling", patient=True)
        elif not quietly and (cue := self._cue_for(event)):
            self.play(cue)

    def fault(self, part: str, message: str | None) -> None:
        """Set or clear what is wrong with one part. Only a change is announced."""
        if message and message != self.faults.get(part):
            self.faults[part] = message
            self.tell(events.Fault(part, message, t=self._clock()))
            if part in ("configuration", "profile", "disk") and self.attentive:
                self.warn("files", news=True)
        elif not message and part in self.faults:
            del self.faults[part]
            self.tell(events.Recovered(part, t=self._clock()))

    def play(self, cue: str, patient: bool = False) -> None:
        """Queue a cue for `sound`."""
        if cue == "calling":
            self._siren_at = time.monotonic() + SIREN_S
        latest = time.monotonic() + PATIENCE_S * (patient or cue in PATIENT_CUES)
        self._play_by = min(self._play_by, latest) if self._waiting else latest
        self._waiting.append(cue)

    def sound(self, talking: bool) -> None:
        """Play the queued cues. One that can wait does not cover a word that is being said."""
        if talking and time.monotonic() < self._play_by:
            return
        cues, self._waiting = self._waiting, []
        try:
            for cue in cues:
                self._player.play(cue)
        except OSError as error:
            self.fault("speaker", f"Cues cannot be played: {error.strerror}. Restart the box.")

    def warn(self, trouble: str, news: bool = False) -> bool:
        """Play the fault cue, unless this is no news and it was lately played for the same trouble. True if played."""
        if due := news or time.monotonic() >= self._remind_at.get(trouble, 0):
            self._remind_at[trouble] = time.monotonic() + REMIND_S
            self.play("fault")
        return due

    def sounding(self) -> list[tuple[float, float]]:
        """As `Player.sounding`."""
        try:
            intervals = self._player.sounding()
        except SpecsError as error:
            self.fault("speaker", str(error))
            return []
        if intervals:
            self.fault("speaker", None)
        return intervals

    def close(self) -> None:
        self.sound(talking=False)
        self._player.close(patience_s=2.0)

    def _cue_for(self, event: Event) -> str | None:
        match event:
            case events.Command(urgent=True) | events.CallStarted():
                return "calling"
            case events.Command():
                return "heard"
            case events.Result(outcome="done" | "failed"):
                return event.outcome
            case events.Dropped() if self.attentive:
                return "failed"
            case events.Rejected() if self.attentive and self._cues.not_understood:
                return "not_understood"
            case events.Asked():
                return "asked"
            case events.Cancelled() | events.CallEnded():
                return "cancelled"
            case events.Slept():
                return "asleep"
            case events.Woke():
                return "ready"
        return None
