"""What a carer should know about a profile, in plain words: `advise(profile, config)`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
from msgspec import Struct

from specs_daemon.coach.survey import Survey, survey
from specs_daemon.coach.takes import SHORT_ID
from specs_daemon.config import Config
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.errors import SpecsError
from specs_daemon.profile.intake import Flaw, inspect
from specs_daemon.profile.manifest import USUAL_TAKES, Take
from specs_daemon.profile.store import Profile

# Margins between two words, on the speaker's scale:
ALIKE = 0.3  # under this, the pair is named
HOPELESS = 0.15  # under this, more takes will not part them
UNSTEADY = 0.3  # a word's own takes are this much further apart than is usual

DAMAGED = Flaw("is missing or damaged", "Record it again.", usable=False)

Grade = Literal["good", "fair", "weak", "unknown"]


class WordReport(Struct, frozen=True):
    word: str
    takes: int
    grade: Grade  # unknown with only one take
    remark: str  # follows the word
    strength: float  # from 0, as near to another word as to itself, to 1
    nearest: str | None
    x: float  # from 0 to 1, in a picture where words that sound alike lie close
    y: float


class Pair(Struct, frozen=True):
    words: tuple[str, str]
    margin: float  # 0: no further apart than takes of one word. 1: as far as most words.
    urgent: bool  # whether mixing them up could give a wrong command
    sentence: str


class DoubtfulTake(Struct, frozen=True):
    id: str
    word: str
    number: int  # among the word's takes, from 1
    sentence: str


class NextStep(Struct, frozen=True):
    """The one thing most worth doing. `word` and `take` say what the action applies to."""

    action: Literal["nothing", "record", "remove", "replace", "practise", "configure"]
    sentence: str
    command: str = ""  # for a terminal
    word: str | None = None
    take: str | None = None


class Advice(Struct, frozen=True):
    words: tuple[WordReport, ...]  # weakest first
    pairs: tuple[Pair, ...]  # urgent first, then closest first
    takes: tuple[DoubtfulTake, ...]  # worst first
    next: NextStep


def advise(profile: Profile, config: Config | None = None) -> Advice:
    """Without `config`, each word counts as a command. It may train, which takes seconds."""
    model, manifest = profile.model(), profile.manifest()
    whole = {word: [take for take in manifest.kept.get(word, []) if profile.is_whole(take)] for word in model.words}
    if not all(whole.values()):
        raise SpecsError(f"A word's takes have changed or are damaged. Run: specs enroll {profile.quoted}")
    audio = {word: [profile.audio(take) for take in takes] for word, takes in whole.items()}
    measured = survey(model, audio)
    surveyed = [take for word in model.words for take in whole[word]]
    problems = dict(_odd_takes(measured, model.words, surveyed))
    for word in model.words:
        flaws = dict(zip(whole[word], map(inspect, audio[word]), strict=True))
        for take in manifest.kept[word]:
            if flaw := flaws.get(take, DAMAGED):
                problems[take] = flaw.problem  # which explains it, if it is also odd
    for index in measured.unused:
        problems[surveyed[index]] += ". It is not used"
    doubtful = [_doubtful(take, manifest.kept[take.word].index(take) + 1, why) for take, why in problems.items()]
    try:
        book, unfit = Phrasebook(config, model.words) if config else None, None
    except SpecsError as error:
        book, unfit = None, NextStep("configure", str(error))
    words, pairs = word_reports(measured, model.words), alike_pairs(measured, model.words, book)
    return Advice(tuple(words), tuple(pairs), tuple(doubtful), unfit or _next_step(profile, words, pairs, doubtful))


def alike_pairs(measured: Survey, words: Sequence[str], book: Phrasebook | None = None) -> list[Pair]:
    margins, pairs = measured.margins(), []
    for (i, first), (j, second) in combinations(enumerate(words), 2):
        if margins[i, j] < ALIKE:
            mistake = book and (_mistake(book, first, second) or _mistake(book, second, first))
            sentence = f'"{first}" and "{second}" sound {"almost the same" if margins[i, j] < HOPELESS else "alike"}'
            if book:
                sentence += f", so {mistake}" if mistake else ", but mixing them up gives no wrong command"
            pairs.append(
                Pair((first, second), round(float(margins[i, j]), 2), bool(mistake or not book), f"{sentence}.")
            )
    return sorted(pairs, key=lambda pair: (not pair.urgent, pair.margin))


def _mistake(book: Phrasebook, said: str, heard: str) -> str | None:
    """A wrong phrase that hearing one word for the other would complete, if there is one."""
    for phrase, meaning in book.meanings.items():
        for place in (place for place, word in enumerate(phrase) if word == said):
            misheard = (*phrase[:place], heard, *phrase[place + 1 :])
            for part in (misheard[start:stop] for start in range(place + 1) for stop in range(len(phrase), place, -1)):
                if book.meanings.get(part, meaning) is not meaning:
                    return f'"{" ".join(phrase)}" could be taken for "{" ".join(part)}"'
    return None


def _odd_takes(measured: Survey, words: Sequence[str], takes: Sequence[Take]) -> Iterator[tuple[Take, str]]:
    for index in sorted(np.flatnonzero(measured.odd()).tolist(), key=lambda index: -measured.own[index]):
        distances = measured.distances[index]
        like = f', and sounds like "{words[distances.argmin()]}"' if distances.min() < ALIKE else ""
        yield takes[index], f"is unlike the others{like}"


def _doubtful(take: Take, number: int, problem: str) -> DoubtfulTake:
    source = f" ({take.source})" if take.source else ""
    return DoubtfulTake(take.id, take.word, number, f'Take {number} of "{take.word}"{source} {problem}.')


def word_reports(measured: Survey, words: Sequence[str]) -> list[WordReport]:
    margins, spreads, reports = measured.margins(), measured.by_word(measured.own), []
    for label, (word, (x, y)) in enumerate(zip(words, measured.positions().round(3).tolist(), strict=True)):
        count, margin = int((measured.labels == label).sum()), float(margins[label].min())
        nearest = words[margins[label].argmin()] if len(words) > 1 else None
        grade: Grade
        if count == 1:
            grade, remark = "unknown", "has only one take, which is too few to judge"
        elif margin < HOPELESS:
            grade, remark = "weak", f'is easily taken for "{nearest}"'
        elif spreads[label] > UNSTEADY:
            grade, remark = "weak" if margin < ALIKE else "fair", "is said differently from take to take"
        elif margin < ALIKE:
            grade, remark = "fair", f'may sometimes be taken for "{nearest}"'
        else:
            grade, remark = "good", "is steady, and unlike the other words"
        strength = round(float(np.clip(min(margin, 1 - spreads[label]), 0, 1)), 2)
        reports.append(WordReport(word, count, grade, remark, strength, nearest, x, y))
    return sorted(
        reports, key=lambda report: (["unknown", "weak", "fair", "good"].index(report.grade), report.strength)
    )


def _next_step(
    profile: Profile, words: Sequence[WordReport], pairs: Sequence[Pair], doubtful: Sequence[DoubtfulTake]
) -> NextStep:
    def record(word: str, sentence: str) -> NextStep:
        return NextStep("record", sentence, f"specs enroll {profile.quoted} --word {shlex.quote(word)}", word)

    counts, urgent = {report.word: report.takes for report in words}, [pair for pair in pairs if pair.urgent]
    if counts[fewest := min(counts, key=counts.__getitem__)] < USUAL_TAKES:
        return record(fewest, f'Record more takes of "{fewest}". Each word needs at least {USUAL_TAKES}.')
    weaker = next((report.word for report in words if urgent and report.word in urgent[0].words), "")
    if urgent and urgent[0].margin < HOPELESS and not any(take.word in urgent[0].words for take in doubtful):
        sentence = f'Say something quite different for "{weaker}": record the new word, and use it in the commands.'
        return NextStep("replace", sentence, f"specs enroll {profile.quoted} --word NEW", weaker)
    if doubtful:
        take = doubtful[0]
        if counts[take.word] <= USUAL_TAKES:
            return record(take.word, f'Record more takes of "{take.word}", so that take {take.number} can go.')
        sentence = f'Listen to take {take.number} of "{take.word}", and remove it if it is wrong.'
        return NextStep(
            "remove", sentence, f"specs takes {profile.quoted} --play {take.id[:SHORT_ID]}", take.word, take.id
        )
    unsteady = (
        report.word
        for report in words
        if report.grade != "good" and not any(report.word in pair.words for pair in pairs)
    )
    if word := weaker or next(unsteady, ""):
        sentence = f'Practise "{word}", and keep the good attempts as takes.'
        return NextStep(
            "practise", sentence, f"specs practice {profile.quoted} --keep --word {shlex.quote(word)}", word
        )
    if len(words) == 1:
        sentence = "There is only one word, so other talk is more easily taken for it. Record a second word."
        return NextStep("replace", sentence, f"specs enroll {profile.quoted} --word NEW")
    return NextStep("nothing", "Nothing needs doing: these words are ready to use.")
