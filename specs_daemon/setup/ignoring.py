"""Guided recording of sounds to ignore, which must not shut out one of the person's words."""

from __future__ import annotations

from collections.abc import Sequence

from specs_daemon.coach.corrections import GENUINE
from specs_daemon.frontend.frames import Audio
from specs_daemon.profile.guided import Kept, Retry, Session
from specs_daemon.profile.intake import Flaw
from specs_daemon.profile.store import Profile


class IgnoringSession(Session):
    """Asks again for a sound that is just like a word."""

    def __init__(self, profile: Profile, prompts: Sequence[str]) -> None:
        super().__init__(profile, prompts)
        self._model = profile.model()

    def _consider(self, audio: Audio) -> Kept | Retry:
        verdict = self._model.recognize(audio)
        if verdict.distances[verdict.best] <= GENUINE:
            problem = f'is just like "{verdict.best}", which would then be ignored too'
            return Retry(Flaw(problem, "Make only the sound, with nobody speaking.", usable=False))
        return super()._consider(audio)
