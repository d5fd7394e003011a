"""A small network that judges whole commands from evidence that names no word, speaker or language.

Each word of a command gets the odds that it is right, given its own evidence, the other words', and what lies between
it and its neighbours. The command is right if every word is. `models/rebuild/scorer.py` fits it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

import specs_models
from specs_daemon.engine.recogniser import Candidate, Reason

# A candidate's evidence in order, each with whether more of it is better (1), worse (-1) or either.
MATCH = {
    "distance": -1,  # to the word's nearest template, on the speaker's scale
    "from means": -1,
    "from takes": -1,
    "margin": 1,  # to the next word
    "wide margin": 1,  # to the next three
    "svm": 1,  # its least decision value
    "angle": -1,  # the distance in radians
    "over any order": -1,  # less that to the speaker's nearest frames in any order, which noise raises just as much
    "over usual": -1,  # less that between this word's takes
    "contrast": 0,  # between the speaker's same-word and other-word distances
    "few words": 0,
    "stretch": 0,  # the log of its length over the takes'
    "odd length": -1,
    "word length": 1,
    "speechlike": 1,  # this and the next count only as far as they fall short of the takes'
    "voice": 1,
    "bad start": -1,
    "bad end": -1,
    "bad part": -1,
    "warp": -1,
}
BEFORE = {"talk just before": -1, "talk before": -1, "talk in the last second": -1, "talk earlier": -1}
AFTER = {"talk just after": -1, "talk after": -1, "fall": 0, "no better match later": 1}
WITHIN = {"rise": 0, "kept": 0, "pause": -1}
LINK = {"linked": 0, "gap": 0, "talk between": -1, "level change": -1, "same voice": 1}
EVIDENCE = MATCH | BEFORE | AFTER | WITHIN
SHARED = ["distance", "margin", "over any order", "word length", "voice", *BEFORE, "talk after"]  # with its other words
SIGNS = [*EVIDENCE.values(), *(EVIDENCE[name] for name in SHARED), *LINK.values(), *LINK.values(), 0]
OWN, INPUTS = len(EVIDENCE), len(SIGNS)
# After it come the word's level, all the voice heard by its start and by its end, and its own voice.
LEVEL, TALK_AT_START, TALK_AT_END, VOICE = OWN, OWN + 1, OWN + 2, slice(OWN + 3, None)

VETO = -4.0  # the score of a sound that was recorded to be ignored

_SHARED = [list(EVIDENCE).index(name) for name in SHARED]
_BEFORE = slice(len(MATCH), len(MATCH) + len(BEFORE))
_AFTER = slice(_BEFORE.stop, _BEFORE.stop + len(AFTER))
_LINKS = OWN + len(SHARED)


@cache
def _layers() -> dict[str, np.ndarray]:
    with np.load(specs_models.FOLDER / "scorer.npz") as stored:
        return dict(stored)


def _link(first: Candidate, second: Candidate) -> list[float]:
    """Only a gap too short to be a pause is shown, so that no one's pace is preferred."""
    a, b = first.evidence, second.evidence
    between = max(0.0, b[TALK_AT_START] - a[TALK_AT_END]) / np.sqrt(a[LEVEL] * b[LEVEL])
    gap, levels = min(second.start - first.end, 0.3), abs(np.log(a[LEVEL] / b[LEVEL]))
    return [1.0, gap, np.log1p(between), min(levels, 3.0), a[VOICE] @ b[VOICE]]


def inputs(chain: Sequence[Candidate], whole: bool = True) -> np.ndarray:
    """One row for each word. Without `whole`, the question is only whether this one word was said."""
    rows = np.zeros((len(chain), INPUTS), np.float32)
    rows[:, :OWN], rows[:, -1] = [candidate.evidence[:OWN] for candidate in chain], whole
    if len(chain) > 1:
        rows[1:, _BEFORE] = rows[:-1, _AFTER] = 0  # there, the link says what the neighbour does not explain
        rows[:, OWN:_LINKS] = (rows[:, _SHARED].sum(axis=0) - rows[:, _SHARED]) / (len(chain) - 1)
        links = [_link(*pair) for pair in zip(chain, chain[1:], strict=False)]
        rows[1:, _LINKS : _LINKS + len(LINK)] = rows[:-1, _LINKS + len(LINK) : -1] = links
    return rows


def log_odds(rows: np.ndarray) -> np.ndarray:
    """Each row's, beyond the threshold."""
    first, last = _layers()["first"], _layers()["last"]
    return np.concatenate([np.tanh(rows @ first[:-1] + first[-1]), rows], axis=-1) @ last[:-1] + last[-1]


def lone_word(evidence: np.ndarray) -> float:
    """The log odds that this word was said, whatever comes of it."""
    return float(log_odds(np.concatenate([evidence[:OWN], np.zeros(INPUTS - OWN)])))


def judge(chain: Sequence[Candidate]) -> tuple[float, str]:
    if any(candidate.reason == Reason.IGNORED for candidate in chain):
        return VETO, Reason.IGNORED
    odds = log_odds(inputs(chain))
    return -float(np.logaddexp.reduce(-odds)), chain[int(odds.argmin())].reason


def weakest_point(evidence: np.ndarray) -> Reason:
    """The measure that lies furthest towards its usual limit."""
    measure = dict(zip(EVIDENCE, evidence.tolist(), strict=False))
    doubts = {
        Reason.UNLIKE: measure["distance"] / 0.45,
        Reason.AMBIGUOUS: 1.3 - measure["margin"] / 0.15 - max(measure["distance"], 0),
        Reason.SHORT: -measure["stretch"] / 0.5,
        Reason.LONG: measure["stretch"] / 0.6,
        Reason.VOICE: -measure["voice"] / 0.5,
        Reason.IN_TALK: max(measure["talk before"], measure["talk after"]) / 0.6,
    }
    return max(doubts, key=doubts.__getitem__)
