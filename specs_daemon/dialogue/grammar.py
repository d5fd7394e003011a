"""Strings a recogniser's candidate words into the phrases that the configuration allows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from specs_daemon.dialogue.readings import OVERLAP_S, Chain, Reading, best_of, follows, past, words_of
from specs_daemon.engine.recogniser import Candidate, Reason, Recogniser
from specs_daemon.events import PhraseHeard, Rejected, WordHeard
from specs_daemon.frontend.frames import Audio
from specs_daemon.units import LONGEST_WORD_S, RATE

WORTH_REPORTING = -6.0  # a fainter likeness to a word is just sound
SETTLE_S = 0.3  # how long a rejection waits, in case a better reading of the same sound follows
PLAIN = 3.0  # log odds, before any sensitivity, of a phrase that is acted on before its end is certain
MOST_CHAINS = 48

Finding = WordHeard | PhraseHeard | Rejected


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]
    sensitivity: float = 0  # log odds added to its score: from -3, strict, to 3, keen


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
        self._clear_words: list[Candidate] = []  # no chain may skip over one
        self._waiting: tuple[float, Reading] | None = None  # a phrase that may begin a longer phrase or word
        self._doubt: tuple[float, Reading] | None = None  # a rejection, and when to report it

    @property
    def quiet_s(self) -> float:
        return self._finder.quiet_s

    @property
    def waiting(self) -> bool:
        """Whether a phrase will be accepted unless more follows."""
        return self._waiting is not None

    def clear(self) -> None:
        """Forget a half-said command."""
        self._spend(self._samples / RATE - OVERLAP_S)

    def ignore(self, start: float, end: float, speech: bool) -> None:
        """As `WordFinder.ignore`. These times have not been fed yet."""
        self._finder.ignore(start - self._start_s, end - self._start_s, speech)

    def feed(self, samples: Audio) -> list[Finding]:
        self._samples += len(samples)
        found: list[Finding] = []
        for (t, early), group in itertools.groupby(self._finder.feed(samples), lambda word: (word.t, word.early)):
            candidates = list(group)
            found += self._lapse(t)
            if not early:
                found += self._settle(t, max(candidates, key=lambda candidate: candidate.score))
            if unspent := [candidate for candidate in candidates if candidate.start > self._spent]:
                found += self._hasten(t, unspent) if early else self._consider(t, unspent)
        return found + self._lapse(self._samples / RATE)

    def _spend(self, until: float) -> None:
        self._spent, self._chains, self._clear_words, self._waiting, self._doubt = until, [], [], None, None

    def _deadline(self, chain: Chain) -> float:
        """When the next word, if it started in time and was not much longer than the last, would have been found."""
        return chain[-1].t + self._gap_s + 1.5 * (chain[-1].end - chain[-1].start)

    def _span(self, first: Candidate, last: Candidate) -> tuple[float, float]:
        return first.start + self._start_s, last.end + self._start_s

    def _lapse(self, now: float) -> list[Finding]:
        """What was waiting for a time before `now`."""
        found: list[Finding] = []
        due = self._waiting[0] if self._waiting else now
        if self._doubt and self._doubt[0] < min(now, due):
            (t, (chain, score, reason, _)), self._doubt = self._doubt, None
            best = " ".join(words_of(chain))
            found.append(Rejected(best, str(reason), *self._span(chain[0], chain[-1]), score, t=t + self._start_s))
        if self._waiting and due < now:
            found += self._accept(due, self._waiting[1])
        return found

    def _settle(self, t: float, word: Candidate) -> list[Finding]:
        """Decide the waiting phrase, if this word is a better reading of its last or clearly comes after it."""
        if not self._waiting:
            return []
        reading = self._waiting[1]
        last = reading.chain[-1]
        if word.start <= past(last):
            if word.word != last.word and word.score > last.score:
                self._waiting = None
        elif reading.words not in self._beginnings:
            if word.score + max(0, *self._sensitivity.values()) >= 0:
                return self._accept(t, reading)
        elif word.score >= 0:
            self._waiting = None
        return []

    def _accept(self, t: float, reading: Reading) -> list[Finding]:
        words = [self._word(t, word) for word in reading.chain if word.start > self._announced]
        self._spend(past(reading.chain[-1]))
        spans = tuple(self._span(word, word) for word in reading.chain)
        return [*words, PhraseHeard(reading.words, spans, reading.score, reading.rival, t=t + self._start_s)]

    def _word(self, t: float, word: Candidate) -> WordHeard:
        self._announced = past(word)
        return WordHeard(word.word, *self._span(word, word), t=t + self._start_s)

    def _continues(self, chain: Chain, candidate: Candidate) -> bool:
        skips = any(past(chain[-1]) < word.start and past(word) < candidate.start for word in self._clear_words)
        return follows(chain[-1], candidate, self._gap_s) and not skips

    def _grow(self, candidates: list[Candidate]) -> list[Chain]:
        longer = [(*chain, word) for word in candidates for chain in self._chains if self._continues(chain, word)]
        return [*((candidate,) for candidate in candidates), *longer]

    def _read(self, chains: list[Chain]) -> list[Reading]:
        """Those that are whole phrases."""
        judged = ((chain, *self._model.judge(chain)) for chain in chains if words_of(chain) in self._sensitivity)
        return [Reading(chain, score + self._sensitivity[words_of(chain)], reason) for chain, score, reason in judged]

    def _due(self, t: float, chain: Chain) -> float:
        """When nothing that follows could make this phrase part of something longer."""
        return self._deadline(chain) if words_of(chain) in self._beginnings else t + chain[-1].wait

    def _hasten(self, t: float, candidates: list[Candidate]) -> list[Finding]:
        """Early candidates count only if they end a phrase beyond doubt."""
        best = best_of(self._read(self._grow(candidates)))
        if best is None or best.rival or self._due(t, best.chain) > t:
            return []
        if self._waiting and not best.rereads(self._waiting[1]):
            return []
        return self._accept(t, best) if best.score - self._sensitivity[best.words] >= PLAIN else []

    def _consider(self, t: float, candidates: list[Candidate]) -> list[Finding]:
        grown = self._grow(candidates)
        readings = self._read(grown)
        if self._waiting and any(reading.extends(self._waiting[1]) for reading in readings):
            self._waiting = None  # the longer phrase was meant, even if it is not accepted
        found = self._announce(t, max(candidates, key=lambda candidate: candidate.score), grown)
        if best := best_of(readings):
            if not self._waiting or best.displaces(self._waiting[1]):
                if (due := self._due(t, best.chain)) == t:
                    return found + self._accept(t, best)
                self._waiting, self._doubt = (due, best), None
        elif readings and not self._waiting:
            nearest = max(readings, key=lambda reading: reading.score)
            if nearest.score > WORTH_REPORTING:
                self._doubt = t + SETTLE_S, nearest
        self._keep(grown, t - self._gap_s - LONGEST_WORD_S)
        return found

    def _keep(self, grown: list[Chain], oldest: float) -> None:
        """Whatever a later word may still continue."""
        chains = self._chains + [chain for chain in grown if words_of(chain) in self._beginnings]
        self._chains = [chain for chain in chains if chain[-1].end > oldest][-MOST_CHAINS:]
        self._clear_words = [word for word in self._clear_words if word.end > oldest]

    def _announce(self, t: float, best: Candidate, grown: list[Chain]) -> list[Finding]:
        """Act on the likeliest word of this moment."""
        fresh = best.start > self._announced
        if best.score < 0:
            if fresh and best.score > WORTH_REPORTING and not (self._doubt and self._doubt[1].score > best.score):
                self._doubt = t + SETTLE_S, Reading((best,), best.score, best.reason)
            return []
        self._clear_words.append(best)
        if not fresh:
            return []
        mine = [chain for chain in grown if chain[-1] is best]
        if unfinished := [chain for chain in mine if words_of(chain) in self._beginnings]:
            self._doubt = self._deadline(unfinished[-1]), Reading(unfinished[-1], best.score, Reason.UNFINISHED)
        elif not any(words_of(chain) in self._sensitivity for chain in mine):
            self._doubt = t + SETTLE_S, Reading((best,), best.score, Reason.NO_COMMAND)
            return []
        return [] if best.wait else [self._word(t, best)]
