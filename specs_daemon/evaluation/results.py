"""Errors, their confidence intervals and their confusions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from specs_daemon import words
from specs_daemon.evaluation.corpus import Take
from specs_daemon.evaluation.plan import PROTOCOLS, Plan
from specs_daemon.evaluation.protocols import Fold
from specs_daemon.evaluation.runner import Answers
from specs_daemon.wording import counted

Z = 1.96  # 95% of a normal distribution lies within this many deviations


class Condition(NamedTuple):
    protocol: str
    takes: int
    snr_db: float | None

    def __str__(self) -> str:
        noise = "" if self.snr_db is None else f", {self.snr_db:g} dB SNR"
        return counted(self.takes, "take") + noise


@dataclass
class Score:
    """How often each take was heard as each word."""

    heard: Counter[tuple[Take, str]] = field(default_factory=Counter)

    @property
    def tests(self) -> int:
        return self.heard.total()

    @property
    def errors(self) -> int:
        return sum(count for (take, word), count in self.heard.items() if word != take.word)

    @property
    def recordings(self) -> int:
        return len({take for take, _ in self.heard})

    @property
    def percent(self) -> float:
        return 100 * self.errors / self.tests

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, in per cent. A take tested in many folds is still only one piece of evidence."""
        share, weight = self.percent / 100, Z**2 / self.recordings
        reach = (weight * share * (1 - share) + weight**2 / 4) ** 0.5
        low, high = (100 * (share + weight / 2 + side * reach) / (1 + weight) for side in (-1, 1))
        return min(max(low, 0.0), self.percent), max(min(high, 100.0), self.percent)

    def by(self, kind: str) -> dict[str, Score]:
        """Split by "speaker" or by "word"."""
        parts: dict[str, Score] = defaultdict(Score)
        for (take, word), count in self.heard.items():
            parts[getattr(take, kind)].heard[take, word] = count
        return {name: parts[name] for name in sorted(parts, key=words.key)}

    def confusion(self) -> dict[str, Counter[str]]:
        """For each word said, how often each word was heard. Every word that occurs has a row."""
        occurring = {name for take, word in self.heard for name in (take.word, word)}
        matrix: dict[str, Counter[str]] = {word: Counter() for word in sorted(occurring, key=words.key)}
        for (take, word), count in self.heard.items():
            matrix[take.word][word] += count
        return matrix

    def mistakes(self) -> list[tuple[str, str, int]]:
        """The word said, the word heard and how often, commonest first."""
        pairs = [
            (said, heard, n) for said, row in self.confusion().items() for heard, n in row.items() if heard != said
        ]
        return sorted(pairs, key=lambda pair: (-pair[2], pair))


@dataclass(frozen=True)
class Results:
    source: str
    plan: Plan
    notes: list[str]  # what was left out, and why
    scores: dict[Condition, dict[str, Score]]  # of each method

    def conditions(self) -> dict[str, list[Condition]]:
        """Each protocol's, starting with the fewest takes and no added noise."""
        protocols = dict.fromkeys(condition.protocol for condition in self.scores)
        return {name: [condition for condition in self.scores if condition.protocol == name] for name in protocols}

    def overall(self, conditions: Iterable[Condition]) -> dict[str, list[Score]]:
        """A row of every method's score for each condition."""
        return {str(condition): list(self.scores[condition].values()) for condition in conditions}

    def by_speaker(self, condition: Condition) -> dict[str, list[Score]]:
        """A row of every method's score for each speaker."""
        columns = [score.by("speaker") for score in self.scores[condition].values()]
        return {speaker: [column[speaker] for column in columns] for speaker in columns[0]}

    def best(self, condition: Condition) -> str:
        return min(self.plan.methods, key=lambda method: self.scores[condition][method].errors)

    def advice(self, conditions: list[Condition]) -> list[str]:
        """A verdict on a protocol's first condition, where methods often tie, and on its loudest noise."""
        noisy = [condition for condition in conditions if condition.snr_db is not None]
        return [self._verdict(condition) for condition in (conditions[0], *noisy[-1:])]

    def _verdict(self, condition: Condition) -> str:
        """The methods with the fewest errors, and those whose intervals overlap theirs."""
        scores, best = self.scores[condition], self.best(condition)
        equal = [name for name in scores if scores[name].errors == scores[best].errors]
        close = [name for name in scores if name not in equal and scores[name].interval[0] <= scores[best].interval[1]]
        doubt = f" The interval overlaps that of {', '.join(close)}." if close else ""
        return f"With {condition}, {' and '.join(equal)} made the fewest errors: {scores[best].percent:.1f}%.{doubt}"


def tally(answered: Iterable[tuple[str, Fold, Answers]], plan: Plan) -> dict[Condition, dict[str, Score]]:
    scores: dict[Condition, dict[str, Score]] = defaultdict(lambda: {method: Score() for method in plan.methods})
    for method, fold, answers in answered:
        for snr, heard in answers.items():
            scores[Condition(fold.protocol, fold.takes, snr)][method].heard.update(zip(fold.test, heard, strict=True))

    def order(condition: Condition) -> tuple[float, ...]:
        protocol, takes, snr = condition
        return list(PROTOCOLS).index(protocol), snr is not None, takes, -(snr or 0)

    return {condition: scores[condition] for condition in sorted(scores, key=order)}
