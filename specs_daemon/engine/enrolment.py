"""Trains the default method's projection and vocabulary from one speaker's takes."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specs_daemon.engine import projection
from specs_daemon.engine.calibration import Scale, nearest_by_word
from specs_daemon.engine.copies import STEP, Kind, alter
from specs_daemon.engine.dtw import Templates, pairwise
from specs_daemon.engine.projection import FOLDS, Example, project
from specs_daemon.engine.steps import ACTIVE_ODDS, FEWEST, NEAR, Recording, feature_map, sounding, with_previous
from specs_daemon.engine.svm import Dag, polynomial_kernel
from specs_daemon.engine.vocabulary import Role, Traits, Vocabulary
from specs_daemon.frontend.encoder import SPEAKING, VOICE, encode
from specs_daemon.frontend.frames import Audio, Frames
from specs_daemon.frontend.utterance import runs
from specs_daemon.units import LONGEST_WORD_S, RATE

COPIES = (6, 15, 360)  # the fewest and most altered copies of a word, and the number to aim at for all words together
KEPT = (1, 2, 3, 6)  # which of them become templates; the rest only shape the projection and the means
PENALTY = 100.0
MEAN_WEIGHT = 1.9  # added to every machine for each mean template, which the margin alone would ignore
STEADIEST = 0.35  # radians between takes: a few made in one sitting may agree better than the voice ever will again
UNRELATED = 1.25  # radians between different words, as assumed of a vocabulary too small to show it
MOST_IGNORED = 160  # separate sounds; past that, the oldest go
UNDERSTOOD = 0.6  # the least share of a word that the network must take for a voice


def checksum(audio: Audio) -> int:
    return zlib.crc32(np.ascontiguousarray(audio).data)


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.sqrt(np.square(vector).sum(axis=-1, keepdims=True)) + 1e-9)


@dataclass(frozen=True)
class Template:
    """A take or a copy on the sphere, with what the vocabulary needs to know of it."""

    frames: Frames
    label: int
    source: int  # the checksum of its take
    copy: int
    notes: np.ndarray  # its longest pause in steps, its mean log odds of speech, then its voice


def features(rows: Frames, steps: np.ndarray) -> Frames:
    return with_previous(rows)[steps] @ feature_map()


def notes(rows: Frames, steps: np.ndarray) -> np.ndarray:
    pause = np.diff(steps, prepend=steps[0]).max()
    return np.r_[pause, np.minimum(rows[steps, SPEAKING], 4).mean(), unit(rows[steps, VOICE].sum(axis=0))]


def word_steps(recording: Recording, unusual: bool) -> np.ndarray:
    steps = recording.word(unusual)
    return steps if len(steps) >= FEWEST else recording.likeliest()


def is_unusual(recordings: Sequence[Sequence[Recording]]) -> bool:
    """Whether the network fails to hear some word as a voice, so that the silence detector must stand in for it."""
    return any(np.median([recording.understood() for recording in takes]) < UNDERSTOOD for takes in recordings)


def _copy(word: Audio, others: Sequence[Audio], number: int, unusual: bool) -> tuple[Frames, np.ndarray]:
    log_mels, span, loud = alter(
        word, others, Kind(number % len(Kind)), np.random.default_rng([checksum(word), number])
    )
    rows = encode(log_mels)
    steps = np.arange(len(rows))[span]
    active = steps[sounding(rows[span], loud, unusual)]
    return rows, active if len(active) >= max(FEWEST, loud.sum() // 2) else steps[loud]


def enrol(takes: Sequence[Sequence[Audio]]) -> tuple[np.ndarray, bool, list[Template], np.ndarray]:
    """The projection, whether the voice is unusual, the templates, and each take's held-out distance to each word."""
    recordings = [[Recording.of(take) for take in word] for word in takes]
    unusual = is_unusual(recordings)
    examples, details, trimmed = [], [], {}
    for label, word in enumerate(takes):
        for number, (audio, recording) in enumerate(zip(word, recordings[label], strict=True)):
            steps = word_steps(recording, unusual)
            examples.append(Example(features(recording.rows, steps), label, number, 0))
            details.append((checksum(audio), notes(recording.rows, steps)))
            cut = audio[max(0, steps[0] - 1) * STEP : (steps[-1] + 3) * STEP]
            trimmed[label, number] = np.pad(cut, (0, max(0, FEWEST * STEP - len(cut))))
    originals, everything = len(examples), list(trimmed.values())
    for label, word in enumerate(takes):
        for number in range(int(np.clip(COPIES[2] // len(takes), *COPIES[:2]))):
            take = (len(word) - 1 - number * max(1, len(word) // COPIES[0])) % len(word)
            rows, steps = _copy(trimmed[label, take], everything, number, unusual)
            examples.append(Example(features(rows, steps), label, take, 1 + number))
            details.append((checksum(word[take]), notes(rows, steps)))
    matrix, folds = projection.fit(examples)
    templates = [
        Template(project(example.features, matrix), example.label, source, example.copy, noted)
        for example, (source, noted) in zip(examples, details, strict=True)
    ]
    return matrix, unusual, templates, _held_out(examples[:originals], folds)


def _held_out(takes: Sequence[Example], folds: Sequence[np.ndarray]) -> np.ndarray:
    distances = np.zeros((len(takes), len(takes)))
    for fold, matrix in enumerate(folds):
        sequences = [project(take.features, matrix) for take in takes]
        templates = Templates(sequences)
        for index, take in enumerate(takes):
            if take.take % FOLDS == fold:
                distances[index] = templates.distances(sequences[index])
    np.fill_diagonal(distances, np.inf)
    return nearest_by_word(distances, np.array([take.label for take in takes]))


def calibrate(held_out: np.ndarray, labels: np.ndarray) -> tuple[Scale, np.ndarray]:
    """The speaker's scale, and each word's usual distance between takes."""
    words, own = held_out.shape[1], held_out[np.arange(len(labels)), labels]
    known = np.isfinite(own)
    fitted = Scale.fit(held_out, labels) if known.any() else Scale(0.6 * UNRELATED, UNRELATED)
    other = ((words - 1) * fitted.other + UNRELATED) / words
    same = [np.median(np.r_[own[known & (labels == label)], fitted.same]) for label in range(words)]
    usual = max(fitted.same, STEADIEST)
    return Scale(usual, max(other, usual + 0.15)), np.maximum(same, STEADIEST - 0.05)


def strays(scaled: np.ndarray, takes: Sequence[Template], unusual: bool) -> list[Template]:
    """The takes that are plainly another word or no voice, where two others remain. `scaled` is held-out distances.

    Being far from the rest is not enough, since so is the first take of a changed voice. Such takes may even be
    nearest to each other, so none is taken for a word that has a far take itself.
    """
    labels = np.array([take.label for take in takes])
    far = scaled[np.arange(len(labels)), labels] > 0.6
    another = (scaled.min(axis=1) < 0.25) & ~np.isin(scaled.argmin(axis=1), labels[far])
    voiceless = np.array([take.notes[1] < ACTIVE_ODDS and not unusual for take in takes])
    stray = far & (another | voiceless)
    return list(itertools.compress(takes, stray & (np.bincount(labels, ~stray)[labels] >= 2)))


def new_template(recording: Recording, label: int, source: int, matrix: np.ndarray, unusual: bool) -> Template:
    steps = word_steps(recording, unusual)
    return Template(project(features(recording.rows, steps), matrix), label, source, 0, notes(recording.rows, steps))


def sounds_to_ignore(recordings: Sequence[Audio], matrix: np.ndarray, unusual: bool) -> list[Frames]:
    """Each separate sound in them that could be proposed as a word."""
    sounds = []
    for recording in map(Recording.of, recordings):
        active = sounding(*recording, unusual)
        for start, stop in runs(active, NEAR):
            steps = start + np.flatnonzero(active[start:stop])[: int(LONGEST_WORD_S * RATE / STEP)]
            if len(steps) >= FEWEST:
                sounds.append(project(features(recording.rows, steps), matrix))
    return sounds[-MOST_IGNORED:]


def mean_of(sequences: Sequence[Frames], start: Frames) -> Frames:
    """DTW barycentre averaging on the sphere (Petitjean et al.), at the length of `start`."""
    templates = Templates(sequences)
    for _ in range(2):
        total = np.zeros_like(start)
        for sequence, path in zip(sequences, templates.paths(start), strict=True):
            total += unit(np.add.reduceat(sequence[path[:, 1]], np.searchsorted(path[:, 0], np.arange(len(start)))))
        start = unit(total)
    return start


def vocabulary(templates: Sequence[Template], scale: Scale, same: np.ndarray, ignored: list[Frames]) -> Vocabulary:
    entries = [(t.frames, t.label, Role.COPY if t.copy else Role.TAKE) for t in templates if t.copy in (0, *KEPT)]
    for label in range(len(same)):
        everything = [t.frames for t in templates if t.label == label]
        spoken = sorted((t.frames for t in templates if t.label == label and not t.copy), key=len)
        entries += [(mean_of(group, spoken[len(spoken) // 2]), label, Role.MEAN) for group in (spoken, everything)]
    sequences, (classes, roles) = [entry[0] for entry in entries], np.array([entry[1:] for entry in entries]).T
    dag = Dag.train(polynomial_kernel(pairwise(sequences)), classes, PENALTY)
    dag.weights[roles == Role.MEAN] += MEAN_WEIGHT
    return Vocabulary(sequences, roles, dag, scale, _traits(templates, same), ignored)


def _traits(templates: Sequence[Template], same: np.ndarray) -> Traits:
    labels, copies, lengths = np.array([(t.label, t.copy, np.log(len(t.frames))) for t in templates]).T
    noted = np.array([template.notes for template in templates])
    speaker, rows = unit(noted[:, 2:].sum(axis=0)), []
    for label in range(len(same)):
        mine, takes = labels == label, (labels == label) & (copies == 0)
        voice = unit(speaker + unit(noted[mine, 2:].sum(axis=0)))
        steps, odds = lengths[takes], np.median(noted[takes, 1])
        rows.append((np.median(steps), steps.std(), same[label], odds, np.median(noted[mine, 2:] @ voice), voice))
    return Traits(*map(np.array, zip(*rows, strict=True)))
