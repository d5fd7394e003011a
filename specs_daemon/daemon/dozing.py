"""How long audio may wait before the daemon takes it. Waking costs several times the work on a block."""

from __future__ import annotations

from collections.abc import Iterable

from specs_daemon.events import Event, WordHeard
from specs_daemon.pipeline import Pipeline

CALM_DOZE_S = 0.5  # about the soonest that a word of a third of a second, begun in silence, can be decided
TALK_DOZE_S = 0.16
CALM_AFTER_S = 1.0  # of silence, when every word before it has been decided
FRESH_S = 2.5  # a sound that goes on longer is a television or a conversation, more often than a command
EXPECT_S = 7.0  # after one of the user's words, in which another is likely


class Dozing:
    def __init__(self) -> None:
        self.seconds = 0.0  # or 0 if each block should be taken as it arrives
        self._alert_until = 0.0

    def follow(self, pipeline: Pipeline, happened: Iterable[Event]) -> None:
        """Call this with whatever the pipeline has just given."""
        calm = pipeline.quiet_s > CALM_AFTER_S
        if any(isinstance(event, WordHeard) for event in happened):
            self._alert_until = pipeline.t + EXPECT_S
        elif calm:
            self._alert_until = max(self._alert_until, pipeline.t + FRESH_S)
        if pipeline.waiting or (pipeline.t < self._alert_until and not calm):
            self.seconds = 0.0
        else:
            self.seconds = CALM_DOZE_S if calm else TALK_DOZE_S
