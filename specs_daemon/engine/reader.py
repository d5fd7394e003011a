"""Turns a span of steps into candidate words, each with its evidence and its score as a lone word."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from specs_daemon.engine import scorer
from specs_daemon.engine.enrolment import unit
from specs_daemon.engine.projection import DIMENSIONS
from specs_daemon.engine.recogniser import Candidate, Reason
from specs_daemon.engine.spotting import GAP, WAIT
from specs_daemon.engine.surroundings import ACTIVE, NUMBER, ODDS, surroundings
from specs_daemon.engine.vocabulary import Vocabulary
from specs_daemon.frontend.encoder import STEP_S
from specs_daemon.frontend.frames import Frames
from specs_daemon.frontend.utterance import CENTRE
from specs_daemon.units import RATE

GOING_ON_S = 0.3  # the wait after a word that the voice runs on from
PLAUSIBLE = -5.0  # log odds of a word that might end a command


@dataclass(frozen=True)
class Reader:
    words: tuple[str, ...]
    vocabulary: Vocabulary
    steps: Frames  # each step's frame on the sphere, then its voice
    track: np.ndarray
    pause_s: float = 0  # the longest silence inside a word

    def read(
        self, first: int, last: int, t: float = 0, later: float = np.inf, limit: float = np.inf
    ) -> tuple[list[Candidate], np.ndarray]:
        """The DAG's choice first, unless it is further than `limit`; and the distance to each word.

        `later` is the distance of the best match that ends a little after `last`.
        """
        active = first + np.flatnonzero(self.track[first : last + 1, ACTIVE])
        voice = unit(self.steps[active, DIMENSIONS + 1 :].sum(axis=0))
        odds = self.track[active, ODDS].sum() / len(active)
        frames = self.steps[active, : DIMENSIONS + 1]
        matches, found = self.vocabulary.match(frames, odds, voice, limit), []
        start, end = ((self.track[[first, last], NUMBER] + (0, 1)) * STEP_S + CENTRE / RATE).tolist()
        for label, match in matches.evidence.items():
            around = surroundings(self.track, first, last, later - matches.distances[label])
            evidence = np.concatenate([match, around, voice])
            score, reason = scorer.lone_word(evidence), scorer.weakest_point(evidence)
            if matches.ignored:
                score, reason = min(score, scorer.VETO), Reason.IGNORED
            wait = GOING_ON_S * bool(self.track[last + GAP : last + WAIT + 1, ACTIVE].any())
            if score > PLAUSIBLE and (rest := self.vocabulary.still_to_come(frames, label, matches.distances[label])):
                wait = self.pause_s + 1.5 * rest * STEP_S
            found.append(Candidate(self.words[label], start, end, t, score, reason, evidence, wait))
        return found, matches.distances
