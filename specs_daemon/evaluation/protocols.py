"""Which takes train and which are tested. No take does both in one fold."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from specs_daemon import words
from specs_daemon.errors import SpecsError
from specs_daemon.evaluation.corpus import Take
from specs_daemon.evaluation.plan import PROTOCOLS, Plan
from specs_daemon.profile.folder import Report

Split = tuple[list[Take], list[Take]]  # to train on, and to test
NEEDS = {
    "takes": "two words with more takes each than it trains on. Record more, or lower --takes",
    "sessions": "a manifest with a session column, and two words said in two sessions, one of them --takes times",
    "speakers": "two speakers who say the same two words, --takes times each",
}


@dataclass(frozen=True)
class Fold:
    protocol: str
    takes: int  # of each word, from each training speaker
    speaker: str  # who is tested
    train: list[Take]
    test: list[Take]
    snrs: tuple[float | None, ...]  # None is the recording as it is


def make_folds(corpus: Sequence[Take], plan: Plan, report: Report) -> list[Fold]:
    """Every fold that the recordings allow. A word short of the fewest takes is left out of every size of fold."""
    shuffled = sorted(corpus, key=lambda take: generator(plan.seed, take.id).random())
    speakers = {name: [t for t in shuffled if t.speaker == name] for name in dict.fromkeys(t.speaker for t in corpus)}
    first = _reference(plan.reference_speaker, speakers)
    if "sessions" in plan.protocols and 0 < (unplaced := sum(not take.session for take in corpus)) < len(corpus):
        report(f"{PROTOCOLS['sessions']}: {unplaced} recordings have no session, and are left out.")
    folds, fewest = [], min(plan.takes)
    for protocol in filter(possible_protocols(corpus).__contains__, plan.protocols):
        for speaker, own in speakers.items():
            others = [speakers[name] for name in sorted(speakers, key=lambda name: name != first) if name != speaker]
            made = []
            for size in sorted(plan.takes):
                if protocol == "takes":
                    splits = _n_fold(own, size, fewest)
                elif protocol == "sessions":
                    splits = _across_sessions(own, size, fewest)
                else:
                    splits = _unseen(own, others, size, fewest)
                snrs = (None, *plan.snrs) if size == fewest else (None,)
                usable = (split for split in splits if len({take.word for take in split[0]}) > 1 and split[1])
                made += [Fold(protocol, size, speaker, *split, snrs) for split in islice(usable, plan.folds)]
            _explain(f"{PROTOCOLS[protocol]}, {speaker}", own, made, plan.takes, report)
            folds += made
    return folds


def possible_protocols(corpus: Sequence[Take]) -> list[str]:
    sessions = Counter(speaker for speaker, _ in {(take.speaker, take.session) for take in corpus if take.session})
    possible = {
        "takes": True,
        "sessions": max(sessions.values(), default=0) > 1,
        "speakers": len({take.speaker for take in corpus}) > 1,
    }
    return [protocol for protocol in PROTOCOLS if possible[protocol]]


def generator(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def _n_fold(own: list[Take], size: int, fewest: int) -> Iterator[Split]:
    """Disjoint training sets until every take has trained. The last is made up to size from the first."""
    piles = _piles(own, size + 1, fewest + 1)
    for start in range(0, max(map(len, piles), default=0), size):
        train = [pile[(start + step) % len(pile)] for pile in piles for step in range(size)]
        trained = set(train)
        yield train, [take for pile in piles for take in pile if take not in trained]


def _across_sessions(own: list[Take], size: int, fewest: int) -> Iterator[Split]:
    """Each session enrols in turn, and all the others are tested."""
    for session in sorted({take.session for take in own} - {""}):
        piles = _piles((take for take in own if take.session == session), size, fewest)
        known = {pile[0].word for pile in piles}
        test = [take for take in own if take.session not in (session, "") and take.word in known]
        yield [take for pile in piles for take in pile[:size]], test


def _unseen(own: list[Take], others: list[list[Take]], size: int, fewest: int) -> Iterator[Split]:
    """All the other speakers train, each with the words that they have said often enough."""
    said = {take.word for take in own}
    piles = [pile for other in others for pile in _piles((t for t in other if t.word in said), size, fewest)]
    known = {pile[0].word for pile in piles}
    yield [take for pile in piles for take in pile[:size]], [take for take in own if take.word in known]


def _piles(takes: Iterable[Take], needed: int, least: int) -> list[list[Take]]:
    """The takes of each word that has `least`. None unless each has `needed`: the vocabulary must not shrink."""
    piles: dict[str, list[Take]] = {}
    for take in takes:
        piles.setdefault(take.word, []).append(take)
    kept = [piles[word] for word in sorted(piles, key=words.key) if len(piles[word]) >= least]
    return kept if all(len(pile) >= needed for pile in kept) else []


def _reference(wanted: str | None, speakers: Iterable[str]) -> str | None:
    names = {words.key(name): name for name in speakers}
    if wanted is not None and words.key(wanted) not in names:
        raise SpecsError(f'There is no speaker "{wanted}". Choose from: {", ".join(names.values())}')
    return wanted and names[words.key(wanted)]


def _explain(subject: str, own: list[Take], made: list[Fold], sizes: Iterable[int], report: Report) -> None:
    if skipped := sorted(set(sizes) - {fold.takes for fold in made}):
        report(f"{subject}: too few recordings to train on {', '.join(map(str, skipped))} takes a word.")
    if made and (unused := {take.word for take in own} - {take.word for fold in made for take in fold.test}):
        report(f"{subject}: too few recordings to test {', '.join(sorted(unused))}.")
