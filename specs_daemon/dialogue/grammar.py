"""Strings a recogniser's candidate words into the phrases that the configuration allows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from specs_daemon.engine.recogniser import Candidate, Reason, Recogniser
from specs_daemon.events import PhraseHeard, Rejected, WordHeard
from specs_daemon.frontend.frames import Audio
from specs_daemon.units import RATE

OVERLAP_S = 0.12  # two words run together may share this much
CLOSE_CALL = 1.0  # log odds between two phrases
WORTH_REPORTING = -6.0  # a fainter likeness to a word is just sound
SETTLE_S = 0.3  # how long a rejection waits, in case a better reading of the same sound follows
MOST_CHAINS = 24

Finding = WordHeard | PhraseHeard | Rejected
Chain = tuple[Candidate, ...]


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]
    sensitivity: float = 0  # log odds added to its score: from -3, strict, to 3, keen


def _words(chain: Chain) -> tuple[str, ...]:
    return tuple(candidate.word for candidate in chain)


class PhraseFinder:
    """Samples in, phrases out. Candidates may overlap, so every chain of them that could become a phrase is kept."""

    def __init__(
        self,
        model: Recogniser,
        phrases: Sequence[Phrase],
        gap_s: float = 5.0,
        pause_s: float | None = None,
        start_s: float = 0.0,
    ) -> None:
        self._model, self._finder = model, model.word_finder(pause_s)
        self._gap_s, self._start_s = gap_s, start_s
        self._sensitivity = {phrase.words: phrase.sensitivity for phrase in phrases}
        self._beginnings = {words[:count] for words in self._sensitivity for count in range(1, len(words))}
        self._samples = 0
        self._spent = self._announced = -1.0  # audio before these times is in a phrase, or in a WordHeard
        self._chains: list[Chain] = []
        self._waiting: tuple[Chain, float] | None = None  # a phrase that begins a longer one, and its score
        self._doubt: tuple[float, Chain, float, str] | None = None  # when to report a rejection, of what, score, why

    def clear(self) -> None:
        """Forget a half-said command."""
        self._spend(self._samples / RATE)

    def ignore(self, start: float, end: float) -> None:
        """The box itself sounds between these times, which have not been fed yet."""
        self._finder.ignore(start - self._start_s, end - self._start_s)

    def feed(self, samples: Audio) -> list[Finding]:
        self._samples += len(samples)
        found: list[Finding] = []
        moments: dict[float, list[Candidate]] = {}
        for candidate in self._finder.feed(samples):
            moments.setdefault(candidate.t, []).append(candidate)
        for t, candidates in moments.items():
            found += self._lapse(t) + self._consider(t, [c for c in candidates if c.start > self._spent - OVERLAP_S])
        return found + self._lapse(self._samples / RATE)

    def _spend(self, until: float) -> None:
        self._spent, self._chains, self._waiting, self._doubt = until, [], None, None

    def _deadline(self, chain: Chain) -> float:
        """When the next word, if it started in time and was as long as the last, would have been found."""
        return chain[-1].t + self._gap_s + 1.5 * (chain[-1].end - chain[-1].start)

    def _lapse(self, now: float) -> list[Finding]:
        """What was waiting for a time before `now`."""
        found: list[Finding] = []
        if (
            self._doubt
            and self._doubt[0] < now
            and not (self._waiting and self._deadline(self._waiting[0]) < self._doubt[0])
        ):
            (t, chain, score, reason), self._doubt = self._doubt, None
            start, end = chain[0].start + self._start_s, chain[-1].end + self._start_s
            best = " ".join(_words(chain))
            found.append(Rejected(best, str(reason), start, end, score, t=t + self._start_s))
        if self._waiting and self._deadline(self._waiting[0]) < now:
            found.append(self._accept(self._deadline(self._waiting[0]), *self._waiting))
        return found

    def _accept(self, t: float, chain: Chain, score: float, rival: Chain | None = None) -> PhraseHeard:
        self._spend(chain[-1].end)
        spans = tuple((word.start + self._start_s, word.end + self._start_s) for word in chain)
        return PhraseHeard(_words(chain), spans, score, rival and _words(rival), t=t + self._start_s)

    def _consider(self, t: float, candidates: list[Candidate]) -> list[Finding]:
        if not candidates:
            return []
        grown = [
            (*chain, candidate)
            for candidate in candidates
            for chain in [(), *self._chains]
            if not chain
            or (-OVERLAP_S < candidate.start - chain[-1].end <= self._gap_s and candidate.start > chain[-1].start)
        ]
        judged = []
        for chain in grown:
            if (words := _words(chain)) in self._sensitivity:
                score, reason = self._model.judge(chain)
                judged.append((score + self._sensitivity[words], reason, chain))
        judged.sort(key=lambda entry: (entry[0] >= 0, entry[0] >= 0 and len(entry[2]), entry[0]), reverse=True)
        found = self._announce(t, max(candidates, key=lambda candidate: candidate.score), grown)
        if judged and judged[0][0] >= 0:
            score, _, chain = judged[0]
            close = (other for s, _, other in judged if s > score - CLOSE_CALL and len(other) == len(chain))
            rival = next((other for other in close if _words(other) != _words(chain)), None)
            if rival or _words(chain) not in self._beginnings:
                return [*found, self._accept(t, chain, score, rival)]
            self._waiting, self._doubt = (chain, score), None
        elif judged and judged[0][0] > WORTH_REPORTING:
            score, reason, chain = judged[0]
            self._doubt = t + SETTLE_S, chain, score, reason
        self._chains += [chain for chain in grown if _words(chain) in self._beginnings]
        alive = [chain for chain in self._chains if t - chain[-1].end < self._gap_s + 8]
        self._chains = alive[-MOST_CHAINS:]
        return found

    def _announce(self, t: float, best: Candidate, grown: list[Chain]) -> list[Finding]:
        """Act on the likeliest word of this moment: a clear one ends every chain that would have to skip over it."""
        fresh = best.start > self._announced - OVERLAP_S
        if best.score < 0:
            if fresh and best.score > WORTH_REPORTING and not (self._doubt and self._doubt[2] > best.score):
                self._doubt = t + SETTLE_S, (best,), best.score, best.reason
            return []
        self._chains = [chain for chain in self._chains if chain[-1].end > best.start + OVERLAP_S]
        if self._waiting and self._waiting[0] not in self._chains:
            self._waiting = None
        if not fresh:
            return []
        self._announced = best.end
        mine = [chain for chain in grown if chain[-1] is best]
        unfinished = [chain for chain in mine if _words(chain) in self._beginnings]
        if unfinished:
            self._doubt = self._deadline(unfinished[-1]), unfinished[-1], best.score, Reason.UNFINISHED
        elif not any(_words(chain) in self._sensitivity for chain in mine):
            self._doubt = t + SETTLE_S, (best,), best.score, Reason.NO_COMMAND
            return []
        return [WordHeard(best.word, best.start + self._start_s, best.end + self._start_s, t=t + self._start_s)]
