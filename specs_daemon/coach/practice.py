"""A short session of prompted words, with feedback on each. Drive it like guided enrolment:

session = Practice(profile, plan(profile))
while not session.over:
    for step in session.feed(recorder.read()):   # a Prompt, an Attempt or a Retry
        show(step)
summary = session.conclude(keep=True)
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from specs_daemon.coach.advice import Advice, advise
from specs_daemon.engine.recogniser import Verdict
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.frames import Audio
from specs_daemon.profile import disk
from specs_daemon.profile.guided import Prompter, Retry
from specs_daemon.profile.intake import inspect
from specs_daemon.profile.store import Profile
from specs_daemon.units import MOST_TAKES

ATTEMPTS = 10  # in a session, because speaking is tiring
KEPT_OF_WORD = 2  # attempts from one session, so that one day's voice does not crowd out the rest
CLEAR = 15  # points of closeness over the rival
HISTORY = "practice.json"
MOST_SITTINGS = 1000


class Attempt(Struct, frozen=True):
    word: str
    closeness: int  # to the person's usual way of saying it: 100 is as near as their takes, 0 is as far as other words
    rival: str | None  # the nearest other word
    rival_closeness: int
    understood: bool
    sentence: str


class Sitting(Struct, frozen=True):
    """One session, as the history holds it."""

    time: float  # Unix seconds
    attempts: int
    understood: int
    closeness: int  # the mean
    missed: tuple[str, ...] = ()


class Summary(Struct, frozen=True):
    sentence: str
    kept: int  # attempts that became takes
    history: tuple[Sitting, ...]  # oldest first, ending with this one


def history(profile: Profile) -> list[Sitting]:
    """Earlier sessions, oldest first."""
    file = profile.path / HISTORY
    with disk.explained(file):
        text = file.read_bytes() if file.exists() else b"[]"
    try:
        return msgspec.json.decode(text, type=list[Sitting])
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise SpecsError(f"{file} is damaged. It holds only past practice scores: delete it to start afresh.") from None


def plan(profile: Profile, words: Sequence[str] = (), advice: Advice | None = None) -> list[str]:
    """The prompts, from `words` or from all. The weakest, and those missed last time, come most often."""
    manifest, past = profile.manifest(), history(profile)
    wanted = [manifest.known(word) for word in words]
    missed = past[-1].missed if past else ()
    need = {
        report.word: (1.2 - report.strength + 0.4 * (report.word in missed)) ** 2
        for report in (advice or advise(profile)).words
        if report.word in wanted or not wanted
    }
    prompts: list[str] = []
    for _ in range(min(ATTEMPTS, 5 * len(need))):
        choices = [word for word in need if [word] != prompts[-1:]] or list(need)
        prompts.append(max(choices, key=lambda word: need[word] / (1 + prompts.count(word))))
    return prompts


def closeness(distance: float) -> int:
    return round(100 * min(max(1 - distance, 0), 1))


def judge(word: str, verdict: Verdict) -> Attempt:
    others = {other: distance for other, distance in verdict.distances.items() if other != word}
    rival = min(others, key=others.__getitem__, default=None)
    own, theirs = closeness(verdict.distances[word]), closeness(others[rival]) if rival else 0
    if verdict.word == word:
        sentence = "Understood." if own - theirs >= CLEAR else f'Understood, though it was near to "{rival}".'
    elif verdict.best != word and (verdict.word or theirs > 50):
        sentence = f'That sounded more like "{verdict.best}".'
    else:
        sentence = f"Not quite: {verdict.reason}."
    return Attempt(word, own, rival, theirs, verdict.word == word, sentence)


class Practice(Prompter[Attempt]):
    """It switches nothing on, and changes nothing until `conclude`."""

    def __init__(self, profile: Profile, prompts: Sequence[str]) -> None:
        super().__init__(profile, prompts)
        self.attempts: list[Attempt] = []
        self._model = profile.model()
        self._good: list[tuple[str, Audio]] = []
        self._model.recognize(profile.audio(next(filter(profile.is_whole, profile.manifest().takes))))  # to warm up

    def conclude(self, keep: bool = False) -> Summary:
        """Add the session to the history, however far it got. With `keep`, good attempts become takes, which trains."""
        past = history(self.profile)
        if not (count := len(self.attempts)):
            return Summary("Nothing was practised.", 0, tuple(past))
        missed = tuple(attempt.word for attempt in self.attempts if not attempt.understood)
        mean = round(sum(attempt.closeness for attempt in self.attempts) / count)
        sittings = [*past, Sitting(time.time(), count, count - len(missed), mean, missed)][-MOST_SITTINGS:]
        with disk.explained(self.profile.path), disk.locked(self.profile.path):
            disk.write_together({self.profile.path / HISTORY: msgspec.json.encode(sittings)})
        sentence = f"{count - len(missed)} of {count} understood, with a closeness of {mean}"
        sentence += f" (last time: {past[-1].closeness})." if past else "."
        return Summary(sentence, self._keep() if keep and self._good else 0, tuple(sittings))

    def _keep(self) -> int:
        kept: Counter[str] = Counter()
        with self.profile.edit() as draft:
            for word, audio in self._good:
                if kept[word] < KEPT_OF_WORD and 0 < len(draft.manifest.takes_of(word)) < MOST_TAKES:
                    draft.add(word, audio, "practice")
                    kept[word] += 1
        return kept.total()

    def _consider(self, audio: Audio) -> Attempt | Retry:
        flaw = inspect(audio)
        if flaw and not flaw.usable:
            return Retry(flaw)
        attempt = judge(self.prompts[self.kept], self._model.recognize(audio))
        self.attempts.append(attempt)
        if attempt.understood and attempt.closeness - attempt.rival_closeness >= CLEAR and not flaw:
            self._good.append((attempt.word, audio))
        return attempt
