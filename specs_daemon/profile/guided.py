"""Guided enrolment, apart from any screen or microphone: samples in, and what to show out.

    session = Session(profile, plan(profile.manifest_or_empty(), ["lamp", "on"]))
    while not session.over:
        for step in session.feed(microphone.read()):
            show(step)
    session.finish()

Each take is saved as it is heard, so a session that is cut short resumes from the same `plan`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from specs_daemon import words
from specs_daemon.audio.effects import rms
from specs_daemon.frontend.detector import Segmenter
from specs_daemon.frontend.frames import Audio
from specs_daemon.frontend.utterance import LONGEST_PAUSE_S
from specs_daemon.profile.draft import check_limits, checked_name
from specs_daemon.profile.intake import TOO_LONG, Flaw, inspect
from specs_daemon.profile.manifest import USUAL_TAKES, Manifest, Option, Take
from specs_daemon.profile.store import Profile
from specs_daemon.units import LONGEST_WORD_S, RATE

SETTLE_S = 1.0  # of the room, before the first prompt
MARGIN_S = 0.8  # of the room kept on each side of a word
WAIT_S = 15.0  # before a prompt is repeated
PATIENCE_S = 120.0  # without a take. A session pauses the person's commands, so a forgotten one must end.
RETRIES = 2  # of a take that is flawed but usable, because repeating is tiring

UNHEARD = Flaw("was not heard", "Take your time. If the meter stays still, check the microphone.", usable=False)


@dataclass(frozen=True)
class Prompt:
    word: str  # empty for a sound to ignore
    number: int  # counts from 1, up to `total`
    total: int


@dataclass(frozen=True)
class Kept:
    take: Take
    flaw: Flaw | None


@dataclass(frozen=True)
class Retry:
    flaw: Flaw


Outcome = TypeVar("Outcome")


def plan(manifest: Manifest, wanted: Iterable[str], takes: int = USUAL_TAKES, more: bool = False) -> list[str]:
    """The prompts that bring each word up to `takes`. If all have so many already, `more` asks for as many again.

    The words come in rounds: takes said one after another are more alike than a day's commands will be.
    """
    names: dict[str, str] = {}
    for word in wanted:
        names.setdefault(words.key(word), manifest.spelling(word and checked_name(word)))
    counts = Counter({word: len(kept) for word, kept in manifest.kept.items()})
    missing = {word: max(0, takes - counts[word]) for word in names.values()}
    if more and not any(missing.values()):
        missing = dict.fromkeys(missing, takes)
    check_limits(counts + Counter(missing))
    return [word for left in range(takes, 0, -1) for word in missing if missing[word] >= left]


class Prompter(ABC, Generic[Outcome]):
    """Its clock is the audio that it is fed. Make it before opening the microphone, because it loads compiled code."""

    def __init__(self, profile: Profile, prompts: Sequence[str]) -> None:
        self.profile, self.prompts = profile, list(prompts)
        self.kept = 0
        self.level_db = -100.0  # of the latest samples, under full scale
        self._segmenter = Segmenter(LONGEST_PAUSE_S)
        self._recent = np.zeros(0, np.float32)
        self._fed = 0  # samples
        self._prompted: float | None = None  # when
        self._quiet = self._progressed = 0.0  # when nobody was last speaking, and when a take was last kept
        inspect(np.random.default_rng(0).normal(0, 1e-3, RATE).astype(np.float32))

    @property
    def prompt(self) -> Prompt | None:
        """What is being asked for now."""
        if self.over or self._prompted is None:
            return None
        return Prompt(self.prompts[self.kept], self.kept + 1, len(self.prompts))

    @property
    def speaking(self) -> bool:
        return self._segmenter.speaking

    @property
    def complete(self) -> bool:
        return self.kept == len(self.prompts)

    @property
    def over(self) -> bool:
        """Complete, or left alone for PATIENCE_S."""
        return self.complete or self._fed / RATE - self._progressed > PATIENCE_S

    def feed(self, samples: Audio) -> list[Prompt | Outcome | Retry]:
        """Feed about a second at a time, or less. An outcome or a Retry is followed by the next Prompt, if any."""
        if self.over or not len(samples):
            return []
        self._fed += len(samples)
        now = self._fed / RATE
        self.level_db = max(-100.0, 20 * float(np.log10(rms(samples - samples.mean()))))
        self._recent = np.concatenate([self._recent[-int((LONGEST_WORD_S + 4) * RATE) :], samples])
        utterances = self._segmenter.feed(samples)
        if not self.speaking:
            self._quiet = now
        steps: list[Prompt | Outcome | Retry] = []
        if self._prompted is None:
            if now < SETTLE_S:
                return []
        elif answers := [utterance for utterance in utterances if utterance.start >= self._prompted]:
            steps.append(self._consider(self._clip(answers[0].start, answers[0].end)))
            if not isinstance(steps[0], Retry):
                self.kept, self._progressed = self.kept + 1, now
        elif now - max(self._quiet, self._prompted) > LONGEST_WORD_S + LONGEST_PAUSE_S + 0.5:
            steps.append(Retry(TOO_LONG))
        elif now - self._prompted > WAIT_S and not self.speaking:
            steps.append(Retry(UNHEARD))
        else:
            return []
        self._prompted = now
        return [*steps, prompt] if (prompt := self.prompt) else steps

    def _clip(self, start: float, end: float) -> Audio:
        first = self._fed - len(self._recent)
        clip = self._recent[max(0, int((start - MARGIN_S) * RATE) - first) : int((end + MARGIN_S) * RATE) - first]
        return clip - clip.mean()

    @abstractmethod
    def _consider(self, audio: Audio) -> Outcome | Retry:
        """What becomes of an answer to the present prompt. Any but a Retry moves on to the next."""


class Session(Prompter[Kept]):
    """Keeps each answer as a take."""

    _retries = 0

    def finish(self, method: str | None = None, options: Mapping[str, Option] | None = None) -> Manifest:
        """Train, which a running daemon then picks up. Give the microphone back first."""
        with self.profile.edit() as draft:
            draft.choose_method(method, options or {})
        return draft.manifest

    def _consider(self, audio: Audio) -> Kept | Retry:
        flaw = inspect(audio)
        if flaw and (not flaw.usable or self._retries < RETRIES):
            self._retries += flaw.usable
            return Retry(flaw)
        with self.profile.edit(train=False) as draft:
            take = draft.add(self.prompts[self.kept], audio)
        self._retries = 0
        return Kept(take, flaw)
