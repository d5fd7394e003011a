"""What the papers' recognisers share: words set apart by silence, and rejection by distance and margin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec
import numpy as np

from specs_daemon.engine.calibration import Scale
from specs_daemon.engine.classifier import Classifier
from specs_daemon.engine.recogniser import IGNORED, Arrays, Candidate, Reason, Recogniser, Takes, Verdict, longest_pause
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.detector import Segmenter
from specs_daemon.frontend.frames import Audio
from specs_daemon.frontend.utterance import FRAME_S, Utterance, find_utterance, joined, whole

CLOSING_S = 0.2  # silence after which a word may be over
THRESHOLD = 0.0  # for a word among others
ALONE = 0.35  # what a one-word command needs beyond that
LOG_ODDS = 6  # for each unit of the score
STRETCH = 2.2  # how much longer or shorter than any of its takes a word may be


@dataclass
class Isolated(Recogniser):
    """A `Classifier` as a whole recogniser. A method subclasses this and names its `kind` of classifier."""

    kind = Classifier
    classifier: Classifier
    fitted: Arrays
    names: tuple[str, ...]  # by label, with IGNORED last if it has takes
    scale: Scale
    durations: np.ndarray  # (labels, 2) the least and most seconds of speech in a take
    pause_s: float

    def __post_init__(self) -> None:
        self.words = tuple(name for name in self.names if name != IGNORED)
        self._name = self.classifier.namer(self.fitted)

    @classmethod
    def train(cls, takes: Takes, **options: Any) -> Self:
        classifier = cls.kind.configured(options)
        names = tuple(sorted((name for name in takes if len(takes[name])), key=lambda name: name == IGNORED))
        if len(set(names) - {IGNORED}) < 2:
            raise SpecsError("This method tells words apart, so it needs at least two. Record another word.")
        utterances = [find_utterance(take) or whole(take) for name in names for take in takes[name]]
        labels = np.repeat(np.arange(len(names)), [len(takes[name]) for name in names])
        fitted, held_out = classifier.calibrated([classifier.describe(utterance) for utterance in utterances], labels)
        seconds = np.array([utterance.speech.sum() * FRAME_S for utterance in utterances])
        durations = np.array([np.percentile(seconds[labels == label], [0, 100]) for label in range(len(names))])
        spoken = np.array(names)[labels] != IGNORED
        pause_s = longest_pause([utterances[index].longest_pause_s for index in np.flatnonzero(spoken)])
        return cls(classifier, fitted, names, Scale.fit(held_out[spoken], labels[spoken]), durations, pause_s)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names, scale = tuple(arrays["names"].tolist()), Scale(*arrays["scale"].tolist())
        classifier = msgspec.json.decode(str(arrays["options"]), type=cls.kind)
        return cls(classifier, dict(arrays), names, scale, arrays["durations"], float(arrays["pause_s"]))

    def to_arrays(self) -> Arrays:
        return {
            **self.fitted,
            "options": np.array(msgspec.json.encode(self.classifier).decode()),
            "names": np.array(self.names),
            "scale": np.array([self.scale.same, self.scale.other]),
            "durations": self.durations,
            "pause_s": np.array(self.pause_s),
        }

    def verdict(self, utterance: Utterance) -> Verdict:
        """The score is the margin to the next three words, less the excess over the usual same-word distance."""
        chosen, raw = self._name(self.classifier.describe(utterance))
        distances = self.scale(raw)
        best = chosen if chosen < len(self.words) else int(np.argmin(distances[:-1]))
        rivals = np.sort(np.delete(distances, best))
        margin, excess = rivals[:3].mean() - distances[best], distances[best]
        score = float(margin - excess / 2 - THRESHOLD) * LOG_ODDS
        reason = Reason.UNLIKE if excess > 0.5 else Reason.AMBIGUOUS
        seconds, (shortest, longest) = utterance.speech.sum() * FRAME_S, self.durations[best]
        if chosen != best:
            score, reason = min(score, -LOG_ODDS), Reason.IGNORED
        elif not shortest / STRETCH <= seconds <= longest * STRETCH:
            score, reason = min(score, -LOG_ODDS), Reason.SHORT if seconds < shortest else Reason.LONG
        return Verdict(self.names[best], score, reason, dict(zip(self.words, distances.tolist(), strict=False)))

    def recognize(self, audio: Audio) -> Verdict:
        utterance = find_utterance(audio)
        return self.verdict(utterance) if utterance else self.verdict(whole(audio)).as_silence()

    def word_finder(self, pause_s: float | None = None) -> SilenceBounded:
        return SilenceBounded(self, self.pause_s if pause_s is None else pause_s)

    def judge(self, chain: Sequence[Candidate]) -> tuple[float, str]:
        weakest = min(chain, key=lambda candidate: candidate.score)
        return weakest.score - ALONE * LOG_ODDS * (len(chain) == 1), weakest.reason


class SilenceBounded:
    """At each silence, offers the best reading of the last sound, alone or joined to those a short pause before it."""

    def __init__(self, recogniser: Isolated, pause_s: float) -> None:
        self._recogniser, self._pause_s = recogniser, pause_s
        self._segmenter = Segmenter(min(CLOSING_S, pause_s))
        self._pieces: list[Utterance] = []

    @property
    def quiet_s(self) -> float:
        return self._segmenter.quiet_s

    def ignore(self, start: float, end: float, speech: bool) -> None:
        self._segmenter.ignore(start, end)

    def feed(self, samples: Audio) -> list[Candidate]:
        found = []
        for t, piece in self._segmenter.timed(samples):
            follows = self._pieces and piece.start - self._pieces[-1].end <= self._pause_s
            self._pieces = [*self._pieces[-3:], piece] if follows else [piece]
            readings = [joined(self._pieces[first:]) for first in range(len(self._pieces))]
            verdict, heard = max(((self._recogniser.verdict(r), r) for r in readings), key=lambda pair: pair[0].score)
            found.append(Candidate(verdict.best, heard.start, heard.end, t, verdict.score, verdict.reason))
        return found
