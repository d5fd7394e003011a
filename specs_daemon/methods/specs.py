"""The default method: the DTW-SVM on learned features fitted to the speaker, with word spotting and a scorer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from specs_daemon.engine import enrolment, scorer
from specs_daemon.engine.calibration import Scale
from specs_daemon.engine.enrolment import Template, checksum
from specs_daemon.engine.finder import Finder
from specs_daemon.engine.projection import project
from specs_daemon.engine.reader import Reader
from specs_daemon.engine.recogniser import IGNORED, Arrays, Candidate, Recogniser, Takes, Verdict, longest_pause
from specs_daemon.engine.steps import FEWEST, Recording
from specs_daemon.engine.storage import pack, unpack
from specs_daemon.engine.surroundings import track_of
from specs_daemon.engine.svm import Dag
from specs_daemon.engine.vocabulary import Traits, Vocabulary
from specs_daemon.frontend.encoder import STEP_S, VOICE
from specs_daemon.frontend.frames import Audio

STALE = 0.15  # the share of takes that may change before the projection is fitted again
_OF_TAKES = ("fitted", "held_out", "strays")


@dataclass
class Specs(Recogniser):
    """One word is enough."""

    words: tuple[str, ...]
    matrix: np.ndarray  # the speaker's projection
    unusual: bool  # whether the silence detector must stand in for the network's ear for a voice
    templates: list[Template]  # every take and copy, from which the vocabulary is made
    vocabulary: Vocabulary
    fitted: np.ndarray  # the checksums of the takes that the projection saw
    held_out: np.ndarray  # (those takes, words) distances on the speaker's scale, as if each take were new
    strays: np.ndarray  # (takes, 2) the label and checksum of each that is left out

    @classmethod
    def train(cls, takes: Takes, **options: Any) -> Self:
        words = tuple(word for word in takes if word != IGNORED)
        matrix, unusual, templates, held_out = enrolment.enrol([takes[word] for word in words])
        spoken = [template for template in templates if not template.copy]
        labels, fitted = np.array([(take.label, take.source) for take in spoken]).T
        scale, same = enrolment.calibrate(held_out, labels)
        if strays := [(take.label, take.source) for take in enrolment.strays(scale(held_out), spoken, unusual)]:
            kept = [[take for take in takes[word] if (n, checksum(take)) not in strays] for n, word in enumerate(words)]
            matrix, unusual, templates, _ = enrolment.enrol(kept)
        ignored = enrolment.sounds_to_ignore(takes.get(IGNORED, ()), matrix, unusual)
        vocabulary = enrolment.vocabulary(templates, scale, same, ignored)
        return cls(words, matrix, unusual, templates, vocabulary, fitted, scale(held_out), np.array(strays, int))

    def updated(self, takes: Takes) -> Self | None:
        """The projection and the scale stay frozen, so only new takes are encoded."""
        if {word for word in takes if word != IGNORED} != set(self.words):
            return None
        wanted = {(label, checksum(take)): take for label, word in enumerate(self.words) for take in takes[word]}
        if len({source for _, source in wanted} ^ set(self.fitted.tolist())) > STALE * len(self.fitted):
            return None
        templates = [template for template in self.templates if (template.label, template.source) in wanted]
        known = {(template.label, template.source) for template in templates}
        for (label, source), take in wanted.items():
            if (label, source) in known:
                continue
            if [label, source] in self.strays.tolist() and sum(other == label for other, _ in known) >= 2:
                continue
            if source in self.fitted:  # it was restored or filed anew, and needs its copies
                return None
            recording = Recording.of(take)
            if recording.understood() < enrolment.UNDERSTOOD and not self.unusual:
                return None
            templates.append(enrolment.new_template(recording, label, source, self.matrix, self.unusual))
        if len({template.label for template in templates if not template.copy}) < len(self.words):
            return None
        ignored = enrolment.sounds_to_ignore(takes.get(IGNORED, ()), self.matrix, self.unusual)
        vocabulary = enrolment.vocabulary(templates, self.vocabulary.scale, self.vocabulary.traits.same, ignored)
        return replace(self, templates=templates, vocabulary=vocabulary)

    def to_arrays(self) -> Arrays:
        vocabulary, templates = self.vocabulary, self.templates
        return {
            **{name: np.asarray(getattr(self, name)) for name in ("words", "matrix", "unusual", *_OF_TAKES)},
            **pack("templates", [template.frames for template in templates]),
            "origins": np.array([(template.label, template.source, template.copy) for template in templates]),
            "notes": np.array([template.notes for template in templates]),
            **pack("sequences", vocabulary.sequences + vocabulary.ignored),
            "roles": vocabulary.roles,
            "scale": np.array([vocabulary.scale.same, vocabulary.scale.other]),
            **vars(vocabulary.dag),
            **vocabulary.traits._asdict(),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        templates = list(map(Template, unpack("templates", arrays), *arrays["origins"].T.tolist(), arrays["notes"]))
        sequences, count = unpack("sequences", arrays), len(arrays["roles"])
        dag = Dag(arrays["labels"], arrays["weights"], arrays["biases"])
        scale, traits = Scale(*arrays["scale"].tolist()), Traits(*(arrays[name] for name in Traits._fields))
        vocabulary = Vocabulary(sequences[:count], arrays["roles"], dag, scale, traits, sequences[count:])
        words, unusual = tuple(arrays["words"].tolist()), bool(arrays["unusual"])
        return cls(words, arrays["matrix"], unusual, templates, vocabulary, *(arrays[name] for name in _OF_TAKES))

    def recognize(self, audio: Audio) -> Verdict:
        recording = Recording.of(audio)
        rows, steps = recording.rows, enrolment.word_steps(recording, self.unusual)
        everything = np.arange(len(rows))
        frames = np.hstack([project(enrolment.features(rows, everything), self.matrix), rows[:, VOICE]])
        track = track_of(rows, everything, np.isin(everything, steps), np.zeros(len(rows), bool), self.unusual, 0.0)
        (best, *_), distances = Reader(self.words, self.vocabulary, frames, track).read(steps[0], steps[-1])
        verdict = Verdict(best.word, best.score, best.reason, dict(zip(self.words, distances.tolist(), strict=True)))
        return verdict if len(recording.word(self.unusual)) >= FEWEST else verdict.as_silence()

    def word_finder(self, pause_s: float | None = None) -> Finder:
        usual = longest_pause([template.notes[0] * STEP_S for template in self.templates if not template.copy])
        return Finder(self.words, self.vocabulary, self.matrix, self.unusual, usual if pause_s is None else pause_s)

    def judge(self, chain: Sequence[Candidate]) -> tuple[float, str]:
        return scorer.judge(chain)
