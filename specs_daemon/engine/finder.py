"""The default method's stream: samples in, candidate words out."""

from __future__ import annotations

import itertools
from collections import deque
from dataclasses import replace

import numpy as np

from specs_daemon.engine.dtw import lift_to_sphere
from specs_daemon.engine.projection import ALPHA, DIMENSIONS
from specs_daemon.engine.reader import Reader
from specs_daemon.engine.recogniser import Candidate
from specs_daemon.engine.spotting import GAP, WAIT, Spotter, propose
from specs_daemon.engine.steps import FEWEST, feature_map, sounding, with_previous
from specs_daemon.engine.surroundings import ACTIVE, BEFORE, BOX, NUMBER, TALK, track_of
from specs_daemon.engine.vocabulary import Vocabulary
from specs_daemon.frontend.encoder import COLUMNS, STEP_S, VOICE
from specs_daemon.frontend.frames import STANDARD, Audio, FrameStream
from specs_daemon.frontend.gate import GatedEncoder, Heard
from specs_daemon.frontend.lanes import product, to_panels
from specs_daemon.frontend.spans import Spans
from specs_daemon.units import RATE

# Distances on the speaker's scale, where 0 is usual between takes of a word and 1 between different words.
NEUTRAL = 0.6  # where the spotter's paths neither gain nor lose
PROPOSED, VERIFIED = 0.72, 0.72  # the furthest that the spotter, and then the DAG, pass on
SURE = 0.35  # near enough for the rest of the same sound to be tried as another word
OUR_OWN = 0.9  # the share of a word that the box's own sound must cover, to be taken for it
HOPELESS = -8.0  # log odds of a word that no command could make up for


class Finder:
    def __init__(
        self, words: tuple[str, ...], vocabulary: Vocabulary, matrix: np.ndarray, unusual: bool, pause_s: float
    ) -> None:
        self._words, self._vocabulary, self._unusual = words, vocabulary, unusual
        self._frames, self._encoder = FrameStream(), GatedEncoder()
        self._projection, self._offset = to_panels(feature_map() @ matrix[:-1]), matrix[-1]
        scale, sequences = vocabulary.scale, vocabulary.sequences
        spotted = np.concatenate([*vocabulary.means, *(takes[-1:] for takes in vocabulary.takes)])
        neutral, self._limit = (scale.same + at * (scale.other - scale.same) for at in (NEUTRAL, PROPOSED))
        self._spotter = Spotter([sequences[index] for index in spotted], vocabulary.dag.labels[spotted], neutral)
        self._pause, self._longest = round(pause_s / STEP_S), 2 * max(map(len, sequences))
        self._reach = self._longest + 3 * self._pause  # the most steps that a word may span
        self._steps = np.zeros((1, DIMENSIONS + 1 + VOICE.stop - VOICE.start), np.float32)
        self._track, self._matches = np.zeros((1, TALK + 1)), np.full((1, 2, len(words)), np.pi, np.float32)
        self._track[0, NUMBER] = self._last_active = -(2**31)
        self._previous = np.zeros((1, COLUMNS), np.float32)
        self._sure: deque[tuple[float, int]] = deque(maxlen=16)  # recent near matches, and the steps that ended them
        self._box = Spans()  # those of our own sounds that could pass for a word

    @property
    def quiet_s(self) -> float:
        return self._encoder.quiet_s

    def ignore(self, start: float, end: float, speech: bool) -> None:
        """The network hears a voice through tones. But an unusual voice may be a whistle."""
        if speech or self._unusual:
            self._box.add(start - STEP_S, end)

    def feed(self, samples: Audio) -> list[Candidate]:
        return self.hear(self._encoder.feed(self._frames.feed(samples)))

    def hear(self, heard: Heard) -> list[Candidate]:
        if not len(heard.rows):
            return []
        since, found = self._append(heard), []
        active, numbers = self._track[:, ACTIVE] > 0, self._track[:, NUMBER]
        spans = propose(since, active, numbers, self._matches, self._limit, self._pause, self._longest)
        for (due, last), group in itertools.groupby(spans, lambda span: span[:2]):
            t = float((2 * heard.decided[due - since] + 1) * STANDARD.hop + STANDARD.window) / RATE
            found += self._read(
                self._with_remainder([span[2] for span in group], last, active[: due + 1]), last, due, t
            )
        return found

    def _read(self, firsts: list[int], last: int, due: int, t: float) -> list[Candidate]:
        """The candidates that end at `last`, judging by no step after `due`."""
        track, found, early = self._track[: due + 1], [], due - last < WAIT
        reader = Reader(self._words, self._vocabulary, self._steps, track, self._pause * STEP_S)
        later = float(self._vocabulary.scale(self._matches[last + GAP : due + 1, 0].min()))
        for first in firsts:
            span = track[first : last + 1]
            if last - first > self._reach or span[:, ACTIVE].sum() < FEWEST or span[:, BOX].mean() > OUR_OWN:
                continue
            candidates, distances = reader.read(first, last, t, later, VERIFIED)
            found += [replace(candidate, early=early) for candidate in candidates if candidate.score > HOPELESS]
            if distances.min() < SURE and not early:
                self._sure.append((distances.min(), int(track[last, NUMBER])))
        return found

    def _with_remainder(self, firsts: list[int], last: int, active: np.ndarray) -> list[int]:
        """At the end of a sound, also try what follows the surest word inside it: the spotter may not part the two."""
        if active[last + 1 :].any():
            return firsts
        steps = np.flatnonzero(active[: last + 1])[-self._longest :]
        numbers = self._track[steps, NUMBER]
        begun = max(np.flatnonzero(numbers[1:] - numbers[:-1] > WAIT) + 1, default=0)
        inside = [match for match in self._sure if numbers[begun] <= match[1] <= numbers[-1] - FEWEST]
        if not inside:
            return firsts
        first = int(steps[np.searchsorted(numbers, min(inside)[1], "right")])
        return firsts if any(abs(first - other) <= 1 for other in firsts) else [*firsts, first]

    def _append(self, heard: Heard) -> int:
        """Add the steps to the history, and say where they start in it."""
        rows, numbers = heard.rows, heard.numbers
        projected = product(with_previous(rows, self._previous), self._projection)[:, :DIMENSIONS] + self._offset
        frames, self._previous = lift_to_sphere(projected, ALPHA), rows[-1:]
        active, box = sounding(rows, heard.detected, self._unusual), self._box.cover(numbers * STEP_S)
        track = track_of(rows, numbers, active, box, self._unusual, self._track[-1, TALK])
        matches = np.full((len(rows), *self._matches.shape[1:]), np.pi, np.float32)
        if active.any():
            times = np.concatenate([[self._last_active], numbers[active]])
            matches[active] = self._spotter.feed(frames[active], times[1:] - times[:-1] > self._pause + 1)
            self._last_active = times[-1]
        kept = slice(-(self._reach + BEFORE[-1] + 2 * WAIT), None)
        self._steps = np.concatenate([self._steps[kept], np.concatenate([frames, rows[:, VOICE]], axis=1)])
        self._track = np.concatenate([self._track[kept], track])
        self._matches = np.concatenate([self._matches[kept], matches])
        return len(self._track) - len(rows)
