"""One guarded update of a profile from spoken commands. It only ever replaces takes that it learned itself."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from specs_daemon.coach.lessons import Lesson
from specs_daemon.engine.recogniser import IGNORED, Reason, Recogniser, Verdict
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.frames import Audio
from specs_daemon.profile.draft import Draft, take_id
from specs_daemon.profile.intake import inspect
from specs_daemon.profile.manifest import Manifest
from specs_daemon.profile.store import Profile
from specs_daemon.units import MOST_TAKES

MOST_LEARNED = 4  # takes of a word in use. As many again are held, so that their replacement can be rolled back.
CHECKED = 5  # of each word's other takes
SURE = 7.0  # a command's score
# On the speaker's scale:
FAMILIAR = 0.1  # a word this near to its takes, in a command that was sure, has nothing to teach
CLEAR = 0.15  # how much nearer to its word than to any other a sound must be
CROWDED = 0.25  # no update may bring another word this near to a take
SLACK = 0.1  # unless it was about as near already


class Worse(SpecsError):
    """The update would do worse on the takes that people chose to keep."""


def learn(profile: Profile, lessons: Sequence[Lesson]) -> list[str]:
    """Keep the most instructive example of each word, and return those words. A refused update raises Worse."""
    manifest = profile.manifest()
    if not manifest.may_learn:
        return []
    model = profile.model()
    if not (examples := _examples(model, manifest, lessons)):
        return []
    with _Guarded(profile, model).edit() as draft:
        if (draft.manifest.takes, draft.manifest.may_learn) != (manifest.takes, True):
            raise SpecsError("Someone changed the profile meanwhile, and their change comes first.")
        for word, audio in examples.items():
            draft.add(word, audio, "learned")
            _bound(draft, word)
    return list(examples)


def _examples(model: Recogniser, manifest: Manifest, lessons: Sequence[Lesson]) -> dict[str, Audio]:
    """For each word, the clear example that is least like its takes."""
    best: dict[str, tuple[float, Audio]] = {}
    for lesson in lessons:
        if any(manifest.find(take_id(clip)) for clip in lesson.clips):  # a person has corrected it
            continue
        for word, clip in zip(lesson.phrase.words, lesson.clips, strict=True):
            chosen = sum(take.origin != "learned" for take in manifest.takes_of(word))
            if word not in model.words or chosen >= MOST_TAKES or inspect(clip):
                continue
            verdict = model.recognize(clip)
            distance = verdict.distances[word]
            clear = verdict.best == word and _rival(verdict, word) - distance >= CLEAR
            new = distance > FAMILIAR or lesson.phrase.score < SURE
            if clear and new and verdict.reason != Reason.IGNORED and distance > best.get(word, (-np.inf,))[0]:
                best[word] = distance, clip
    return {word: clip for word, (_, clip) in best.items()}


def _bound(draft: Draft, word: str) -> None:
    kept = draft.manifest.takes_of(word)
    learned = [take for take in kept if take.origin == "learned"]
    for take in learned[: -min(MOST_LEARNED, MOST_TAKES - len(kept) + len(learned))]:
        draft.remove(take.id)
    held = [take for take in draft.manifest.takes if (take.word, take.origin) == (word, "learned") and take.removed]
    for take in sorted(held, key=lambda take: take.removed or 0)[:-MOST_LEARNED]:
        draft.erase(take.id)


def _rival(verdict: Verdict, word: str) -> float:
    return min((distance for other, distance in verdict.distances.items() if other != word), default=np.inf)


def is_worse(word: str, before: Verdict, after: Verdict) -> bool:
    """On a take of `word`. A model always knows its own takes, so it also counts if another word closes in on one."""
    if word == IGNORED:
        return before.word is None and after.word is not None
    return (before.word == word != after.word) or _rival(after, word) < min(CROWDED, _rival(before, word) - SLACK)


class _Guarded(Profile):
    """The same profile, which saves no model that is worse than `before`."""

    def __init__(self, profile: Profile, before: Recogniser) -> None:
        super().__init__(profile.path)
        self._before = before

    def trained(self, draft: Draft) -> Recogniser:
        model = super().trained(draft)
        for word, takes in draft.manifest.kept.items():
            chosen = [take for take in takes if take.origin != "learned"]
            for take in filter(self.is_whole, chosen[:: -(-len(chosen) // CHECKED) or 1]):
                audio = self.audio(take)
                if is_worse(word, self._before.recognize(audio), model.recognize(audio)):
                    raise Worse(f"It would do worse on {f'the takes of {word!r}' if word else 'a sound to ignore'}.")
        return model
