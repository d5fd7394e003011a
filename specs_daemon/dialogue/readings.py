"""Chains of candidate words, and how the readings of one stretch of sound compare."""

from __future__ import annotations

from typing import NamedTuple

from specs_daemon.engine.recogniser import Candidate

OVERLAP_S = 0.12  # two words run together may share this much
CLOSE_CALL = 1.0  # log odds between two phrases
NEAR_MISS = -4.0  # log odds of a longer phrase that stop its beginning from being obeyed

Chain = tuple[Candidate, ...]


def words_of(chain: Chain) -> tuple[str, ...]:
    return tuple(candidate.word for candidate in chain)


def past(word: Candidate) -> float:
    """Whatever starts after this time is another sound, and not another reading of this one."""
    return word.end - min(OVERLAP_S, (word.end - word.start) / 2)


def follows(first: Candidate, second: Candidate, gap_s: float) -> bool:
    return past(first) < second.start <= first.end + gap_s and first.t < second.t


class Reading(NamedTuple):
    """A chain as it was judged. It is accepted from a score of 0."""

    chain: Chain
    score: float
    reason: str
    rival: tuple[str, ...] | None = None

    @property
    def words(self) -> tuple[str, ...]:
        return words_of(self.chain)

    def rank(self) -> tuple[int, float]:
        return len(self.chain), self.score

    def extends(self, shorter: Reading) -> bool:
        return self.score > NEAR_MISS and self.words[:-1] == shorter.words

    def displaces(self, earlier: Reading) -> bool:
        return self.rank() > earlier.rank() or self.words == earlier.words

    def rereads(self, earlier: Reading) -> bool:
        return self.words == earlier.words and self.chain[-1].start <= past(earlier.chain[-1])


def best_of(readings: list[Reading]) -> Reading | None:
    """The longest that is accepted, with its rival if it is a close call."""
    best = max((reading for reading in readings if reading.score >= 0), key=Reading.rank, default=None)
    if best is None:
        return None
    close = {r.words for r in readings if r.score > best.score - CLOSE_CALL and len(r.chain) == len(best.chain)}
    return best._replace(rival=min(close - {best.words}, default=None))
