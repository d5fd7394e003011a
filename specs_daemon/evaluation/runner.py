"""Trains and tests each method on each fold, on every core."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from specs_daemon import methods
from specs_daemon.audio.effects import gain, rms
from specs_daemon.engine.classifier import Classifier, Matcher
from specs_daemon.engine.dtw import Templates, pairwise
from specs_daemon.errors import SpecsError
from specs_daemon.evaluation.corpus import Take
from specs_daemon.evaluation.plan import Plan, split_method
from specs_daemon.evaluation.protocols import Fold, generator
from specs_daemon.frontend.frames import Audio, Frames
from specs_daemon.frontend.utterance import Utterance, find_utterance, whole

Answers = dict[float | None, list[str]]  # at each SNR, the word heard for each of a fold's test takes
Noise = tuple[float, int] | None  # SNR and seed
Job = tuple[str, list[int]]  # a method, and the numbers of some folds

_folds: Sequence[Fold] = ()  # workers inherit the recordings by fork, and so share their memory


@contextmanager
def running(folds: Sequence[Fold], plan: Plan) -> Iterator[Iterator[tuple[str, Fold, Answers]]]:
    """Starts the workers, and gives each method's answers to each fold as they come. Leaving stops the work."""
    global _folds
    _folds, jobs = folds, _jobs(folds, plan.methods)
    workers, others = min(len(os.sched_getaffinity(0)), len(jobs)), set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _follow_parent) as pool:
        try:
            futures = {pool.submit(_work, job, plan.seed): job for job in jobs}
            yield (
                (futures[future][0], folds[number], answers)
                for future in as_completed(futures)
                for number, answers in zip(futures[future][1], future.result(), strict=True)
            )
        except BrokenProcessPool:
            raise SpecsError("A worker was stopped, perhaps for lack of memory. Try fewer recordings.") from None
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _jobs(folds: Sequence[Fold], names: Sequence[str]) -> list[Job]:
    """Folds that draw on the same takes are one job for a method that can share their distances."""
    groups: dict[str | None, list[int]] = {}
    for number, fold in enumerate(folds):
        groups.setdefault(None if fold.protocol == "speakers" else fold.speaker, []).append(number)
    shares = {name: isinstance(methods.classifier(*split_method(name)), Matcher) for name in names}
    return [
        (name, numbers)
        for group in groups.values()
        for name in names
        for numbers in ([group] if shares[name] else [[number] for number in group])
    ]


def _work(job: Job, seed: int) -> list[Answers]:
    return answer(job[0], [_folds[number] for number in job[1]], seed)


def answer(method: str, folds: Sequence[Fold], seed: int) -> list[Answers]:
    """What `specs enroll` and `specs recognize` would answer, fold by fold."""
    name, options = split_method(method)
    classifier = methods.classifier(name, options)
    shared = SharedDistances(classifier, folds) if isinstance(classifier, Matcher) else None
    answers = []
    for fold in folds:
        if classifier is None:
            hear = _recogniser(name, fold.train)
        else:
            hear = shared.matcher(fold.train) if shared else _classifier(classifier, fold.train)
        noises = {snr: None if snr is None else (snr, seed) for snr in fold.snrs}
        answers.append({snr: [hear(take, noise) for take in fold.test] for snr, noise in noises.items()})
    return answers


def _recogniser(name: str, train: Sequence[Take]) -> Callable[[Take, Noise], str]:
    takes: dict[str, list[Audio]] = {}
    for take in train:
        takes.setdefault(take.word, []).append(take.audio)
    model = methods.train(name, takes)
    return lambda take, noise: model.recognize(noisy(take, noise)).best


def _classifier(classifier: Classifier, train: Sequence[Take]) -> Callable[[Take, Noise], str]:
    words, labels = _labelled(train)
    name = classifier.namer(classifier.fit([_features(classifier, take, None) for take in train], labels))
    return lambda take, noise: words[name(_features(classifier, take, noise))[0]]


class SharedDistances:
    """Each DTW distance that some folds need, computed once. A distance depends on its two takes alone."""

    def __init__(self, matcher: Matcher, folds: Sequence[Fold]) -> None:
        trained = dict.fromkeys(take for fold in folds for take in fold.train)
        sequences = [_features(matcher, take, None) for take in trained]
        self._matcher, self._templates = matcher, Templates(sequences, matcher.cost())
        self._columns = {take: column for column, take in enumerate(trained)}
        self._rows: dict[tuple[Take, Noise], np.ndarray] = {
            (take, None): row for take, row in zip(trained, pairwise(sequences, matcher.cost()), strict=True)
        }

    def matcher(self, train: Sequence[Take]) -> Callable[[Take, Noise], str]:
        (words, labels), columns = _labelled(train), np.array([self._columns[take] for take in train])
        learnt = self._matcher.learn(np.array([self._row(take, None)[columns] for take in train]), labels)
        return lambda take, noise: words[self._matcher.choose(learnt, self._row(take, noise)[columns])]

    def _row(self, take: Take, noise: Noise) -> np.ndarray:
        if (take, noise) not in self._rows:
            self._rows[take, noise] = self._templates.distances(_features(self._matcher, take, noise))
        return self._rows[take, noise]


def _labelled(train: Sequence[Take]) -> tuple[list[str], np.ndarray]:
    words = list(dict.fromkeys(take.word for take in train))
    return words, np.array([words.index(take.word) for take in train])


def noisy(take: Take, noise: Noise) -> Audio:
    """The recording in white noise, whose level is set against the word's and not against its silence."""
    if noise is None:
        return take.audio
    snr, seed = noise
    hiss = generator(seed, f"noise {take.id}").standard_normal(len(take.audio), np.float32)
    return take.audio + hiss * np.float32(rms(_utterance(take, None).audio)) * gain(-snr)


@lru_cache(4096)
def _utterance(take: Take, noise: Noise) -> Utterance:
    audio = noisy(take, noise)
    return find_utterance(audio) or whole(audio)


@lru_cache(4096)
def _features(classifier: Classifier, take: Take, noise: Noise) -> Frames:
    return classifier.describe(_utterance(take, noise))
