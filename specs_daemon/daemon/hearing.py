"""Drives the pipeline from the microphone, and ties the pipeline's clock to the wall's."""

from __future__ import annotations

import math
import time
from typing import Literal

from specs_daemon import events
from specs_daemon.audio.microphone import STALE_S, Captured
from specs_daemon.bus import systemd
from specs_daemon.bus.requests import Record, Recorded
from specs_daemon.config import Config
from specs_daemon.daemon.dozing import Dozing
from specs_daemon.daemon.ears import MUTED, SILENCE_DB, Ears
from specs_daemon.daemon.lease import Lease
from specs_daemon.daemon.memory import Memory
from specs_daemon.daemon.report import Report
from specs_daemon.dialogue.conversation import Conversation
from specs_daemon.engine.recogniser import Recogniser
from specs_daemon.errors import SpecsError
from specs_daemon.events import Event
from specs_daemon.pipeline import Pipeline
from specs_daemon.units import RATE

BEAT_S = 1.0
PAUSE_S = 0.12  # of silence, after which a word may be over
OVERLOADED_S = 30.0  # how long the fault stands after audio was last dropped
OVERLOADED = "The box could not keep up, and dropped some sound. If this goes on, close other programs."


class Hearing:
    def __init__(self, config: Config, report: Report) -> None:
        self.ears, self.lease, self.memory = Ears(config), Lease(), Memory()
        self.pipeline: Pipeline | None = None
        self._report = report
        self._heard_until = time.monotonic()  # the moment that the pipeline's present time stands for
        self._source: object = None  # the microphone that the pipeline last heard
        self._ready = self.started = False
        self._owes_cue = True  # whether the user has yet to hear "ready"
        self._beat_at = self._lost_at = 0.0
        self._dozing = Dozing()

    @property
    def t(self) -> float:
        return self.pipeline.t if self.pipeline else 0.0

    @property
    def state(self) -> Literal["starting", "listening", "asleep", "recording", "deaf"]:
        if not (self._ready and self.pipeline):
            return "deaf" if self.ears.problem or self._unloadable else "starting"
        if self.lease.prompt is not None:
            return "recording"
        return "asleep" if self.pipeline.conversation.asleep else "listening"

    @property
    def _unloadable(self) -> bool:
        return self.pipeline is None and any(part in self._report.faults for part in ("configuration", "profile"))

    @property
    def doze_s(self) -> float:
        """How long audio may wait, or 0 if each block should be taken as it arrives."""
        return self._dozing.seconds if self._ready and self.lease.prompt is None else 0.0

    @property
    def talking(self) -> bool:
        """Whether a word may be under way."""
        return self._ready and self.pipeline is not None and self.pipeline.quiet_s < PAUSE_S

    def unix_time(self, t: float) -> float:
        """When the audio at `t` was captured."""
        return time.time() - (time.monotonic() - self._heard_until) - (self.t - t)

    def conversation(self) -> Conversation:
        if self.pipeline is None:
            raise SpecsError("SPECS is still starting. Try again in a moment.")
        return self.pipeline.conversation

    def use(self, model: Recogniser, config: Config) -> list[Event]:
        if self.pipeline:
            return self.pipeline.swap(model, config)
        self.pipeline, self._heard_until = Pipeline(model, config), time.monotonic()
        return []

    def hush(self, seconds: float) -> None:
        if self.pipeline:
            self.pipeline.hush(self._t_at(time.monotonic() + seconds))

    def record(self, request: Record) -> Recorded:
        if self.ears.problem not in (None, MUTED):  # a recorder can see silence for itself
            raise SpecsError(self.ears.problem)
        return Recorded(self.lease.renew(request), self.ears.name)

    def remember(self, event: Event) -> None:
        if self.pipeline:
            self.memory.note(event, self.pipeline)

    def listen(self, now: float, metered: bool) -> list[Event]:
        """The events in whatever audio has arrived."""
        self.lease.lapse(now)
        captured = self.ears.listen(now)
        for start, end in self._report.sounding():
            if self.pipeline:
                self.pipeline.ignore(max(self.t, self._t_at(start)), max(self.t, self._t_at(end)))
        happened = self._feed(self.pipeline, captured, now) if self.pipeline else []
        if captured:
            self.lease.offer(captured.audio)
        if captured and metered:
            peak_db = max(SILENCE_DB, 20 * math.log10(float(abs(captured.audio).max()) + 1e-30))
            self._report.tell(events.Level(round(self.ears.level_db, 1), round(peak_db, 1), t=self.t))
        self._announce(now, processed=bool(captured and self.pipeline))
        return happened

    def _t_at(self, moment: float) -> float:
        return self.t + moment - self._heard_until

    def _feed(self, pipeline: Pipeline, captured: Captured | None, now: float) -> list[Event]:
        happened: list[Event] = []
        if captured and (captured.after_loss or self._source is not self.ears.microphone):
            overloaded, self._source = self._source is self.ears.microphone, self.ears.microphone
            lost_s = max(0.0, captured.time - len(captured.audio) / RATE - self._heard_until)
            happened = self._skip(pipeline, lost_s)
            if overloaded:
                happened.append(events.AudioLost(lost_s, t=pipeline.t))
                self._lost_at = now
                self._report.fault("processor", OVERLOADED)
                self._report.warn("processor")
        elif self.ears.microphone is None and now - self._heard_until > STALE_S / 2:
            happened = self._skip(pipeline, now - self._heard_until)  # so that a question still times out
        pipeline.pause(self.lease.prompt)
        if captured:
            self._heard_until = captured.time
            happened += pipeline.feed(captured.audio)
            self._dozing.follow(pipeline, happened)
        return happened

    def _skip(self, pipeline: Pipeline, seconds: float) -> list[Event]:
        self._heard_until += seconds
        return pipeline.skip(seconds)

    def _announce(self, now: float, processed: bool) -> None:
        """Faults, readiness and the heartbeat, none of which is ever claimed without audio to show for it."""
        report, ears = self._report, self.ears
        if ears.problem:
            muted = ears.problem == MUTED  # some microphones mute themselves in every pause, so that is never news
            news = not muted and report.faults.get("microphone", MUTED) == MUTED
            self._owes_cue |= report.warn("muted" if muted else "microphone", news)
        elif self._unloadable and self.lease.prompt is None:
            report.warn("files")
        report.fault("microphone", ears.problem)
        if now - self._lost_at > OVERLOADED_S:
            report.fault("processor", None)
        was_ready, self._ready = self._ready, ears.alive and (self._ready or processed)
        report.attentive = self.state != "asleep" and self.lease.prompt is None
        if self._ready and not was_ready:
            report.tell(events.Ready(ears.name, t=self.t))
        if self._ready and self._owes_cue:
            self._owes_cue = False
            report.play("ready")
        if processed and (self._ready or self.started) and now >= self._beat_at:
            self._beat_at = now + BEAT_S
            systemd.notify("WATCHDOG=1", *() if self.started else ["READY=1"])
            self.started = True
            if self._ready:
                report.tell(events.Heartbeat(t=self.t))
