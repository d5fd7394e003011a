"""Turns what a running daemon last heard into takes: `meant(config, "lamp on")`, and `nothing(config)`."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from specs_daemon.bus import client
from specs_daemon.bus.requests import Recall, Sound
from specs_daemon.coach.sounds import Reading, clips, pieces, readings, words_of
from specs_daemon.config import Config
from specs_daemon.dialogue.conversation import MEMORY_S
from specs_daemon.dialogue.phrasebook import Phrasebook, Words
from specs_daemon.engine.recogniser import IGNORED, Recogniser
from specs_daemon.errors import SpecsError
from specs_daemon.events import PhraseHeard, Rejected
from specs_daemon.frontend.frames import Audio
from specs_daemon.frontend.utterance import FRAME_S, NEAR, detect, runs, whole
from specs_daemon.profile.draft import take_id
from specs_daemon.profile.intake import inspect
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE
from specs_daemon.words import key

# On the speaker's scale:
PLAUSIBLE = 0.7  # a sound further than this from a word is taken for it only when it is named by number
PLAINLY = 0.3  # and so is one this much nearer to another word
GENUINE = 0.1  # a sound this near to a word cannot be ignored without ignoring the person too


class Recent(Struct, frozen=True):
    """A sound that can be corrected."""

    number: int
    time: float  # Unix seconds
    sentence: str
    accepted: bool  # whether it was taken for a whole phrase


class Correction(Struct, frozen=True):
    sentence: str
    change: int  # to roll back


def recall(config: Config) -> tuple[Sound, ...]:
    return client.ask(config, Recall()).sounds


def recent(config: Config, sounds: Sequence[Sound] | None = None) -> list[Recent]:
    """The phrases and misses of the last few minutes, newest first."""
    listed = []
    for sound in reversed(_chosen(config, sounds, None)):
        if isinstance(event := sound.event, PhraseHeard):
            listed.append(Recent(sound.number, sound.time, f'Heard "{" ".join(event.words)}".', True))
        elif isinstance(event, Rejected):
            listed.append(Recent(sound.number, sound.time, f'Not taken for "{event.best}": {event.reason}.', False))
    return listed


def meant(config: Config, text: str, number: int | None = None, sounds: Sequence[Sound] | None = None) -> Correction:
    """Keep the likeliest of the last misses of `text`, a word or a command, as a take. Or keep sound `number`."""
    profile = Profile(config.profile)
    sounds, model = _chosen(config, sounds, number), profile.model()
    ways, heard = _ways_to_say(config, model, text), pieces(sounds, model.words)
    found = [reading for words in ways for reading in readings(heard, words, config.gap)]
    found.sort(key=lambda reading: reading[0][0].start)
    if number is None:
        corrected = {take.id for take in profile.manifest().takes if take.origin == "corrected" and not take.removed}
        found = [reading for reading in found if _missed(reading)]
        done = [reading for reading in found if any(take_id(piece.audio) in corrected for piece, _ in reading)]
        since = max((reading[-1][0].start for reading in done), default=-np.inf)
        found = [reading for reading in found if reading[0][0].start > since and _doubt(model, reading) < 1] or done
        found = [reading for reading in found if reading[0][0].start > found[-1][0][0].start - MEMORY_S]
    else:
        found = [reading for reading in found if any(piece.number == number for piece, _ in reading)]
    if not found:
        record = shlex.join(["specs", "enroll", str(profile.path), *(f"--word={word}" for word in ways[0])])
        raise SpecsError(f'No recent miss sounded like "{text}". Say it again and correct that, or record it: {record}')
    reading = min(found, key=lambda reading: _doubt(model, reading))
    takes = [(word, piece.audio) for piece, word in _missed(reading) or reading]
    names = " and ".join(f'"{word}"' for word, _ in takes)
    return Correction(f"Kept that as a take of {names}.", _keep(profile, takes))


def nothing(config: Config, number: int | None = None, sounds: Sequence[Sound] | None = None) -> Correction:
    """Keep what caused the last false command, or sound `number`, as a sound to ignore."""
    profile = Profile(config.profile)
    sounds = _chosen(config, sounds, number)
    sound = _suspect(sounds) if number is None else next(sound for sound in sounds if sound.number == number)
    _unlearn(profile, sound)
    model = profile.model()
    name = " ".join(words_of(sound, model.words))
    foreign = [clip for clip in clips(sound) if min(model.recognize(clip).distances.values()) > GENUINE]
    if not foreign:
        raise SpecsError(
            f'That sounded just like the recorded "{name}", so ignoring it would ignore the real thing too. '
            "Use a longer command, a wake word or a confirmation."
        )
    change = _keep(profile, [(IGNORED, clip) for clip in foreign])
    return Correction(f'The sound that was taken for "{name}" will be ignored.', change)


def ignore(profile: Profile, recordings: Sequence[Audio]) -> None:
    """Keep recordings of coughs or machines as sounds to ignore. Each may hold many sounds."""
    model = profile.model()
    with profile.edit() as draft:
        for audio in recordings:
            spans = runs(detect(whole(audio).log_mels)[0], NEAR) * FRAME_S
            if not len(spans):
                raise SpecsError("No sound stood out from the room. Make it while recording; a steady hum needs none.")
            for start, end in spans:
                verdict = model.recognize(audio[max(0, int((start - 0.2) * RATE)) : int((end + 0.2) * RATE)])
                if verdict.distances[verdict.best] <= GENUINE:
                    raise SpecsError(
                        f'The sound at {start:.0f} s is just like "{verdict.best}", which would then be ignored too. '
                        "Record again, with nobody speaking."
                    )
            draft.add(IGNORED, audio)


def _missed(reading: Reading) -> Reading:
    return [(piece, word) for piece, word in reading if piece.heard != word]


def _doubt(model: Recogniser, reading: Reading) -> float:
    """From 1 up, some piece is too far from its word, or is plainly another word."""
    measured = [(model.recognize(piece.audio).distances, word) for piece, word in reading]
    return max(max(to[word] / PLAUSIBLE, (to[word] - min(to.values())) / PLAINLY) for to, word in measured)


def _suspect(sounds: Sequence[Sound]) -> Sound:
    """The least sure of the last commands, because a false one is often followed by a true one that puts it right."""
    phrases = [(sound, sound.event) for sound in sounds if isinstance(sound.event, PhraseHeard)]
    if not phrases:
        raise SpecsError("No command was heard in the last few minutes, so there is nothing to correct.")
    given = [(sound, phrase) for sound, phrase in phrases if sound.command] or phrases
    last = [(sound, phrase) for sound, phrase in given if phrase.t >= given[-1][1].t - MEMORY_S]
    return min(last, key=lambda pair: pair[1].score)[0]


def _unlearn(profile: Profile, sound: Sound) -> None:
    """A false command becomes a removed take, if it is or could yet be a learned one. Then it is never learned."""
    manifest = profile.manifest()
    known = [manifest.find(take_id(clip)) for clip in clips(sound)]
    wrong = [take for take in known if take and take.word != IGNORED]
    if wrong or (manifest.may_learn and not any(known)):
        with profile.edit() as draft:
            for take in wrong or [draft.add(IGNORED, clips(sound)[0], "corrected")]:
                draft.remove(take.id)


def _chosen(config: Config, sounds: Sequence[Sound] | None, number: int | None) -> Sequence[Sound]:
    sounds = recall(config) if sounds is None else sounds
    if number is not None and all(sound.number != number for sound in sounds):
        raise SpecsError(f"Sound {number} is no longer held. See those that are with: specs correct --list")
    return sounds


def _keep(profile: Profile, takes: Sequence[tuple[str, Audio]]) -> int:
    with profile.edit() as draft:
        for word, audio in takes:
            if (flaw := inspect(audio)) and not flaw.usable:
                raise SpecsError(f"That sound {flaw.problem}, so it cannot be kept. Try again after the next one.")
            if (known := draft.manifest.find(take_id(audio))) and known.removed is None:
                if known.word == word and known.origin == "corrected":
                    raise SpecsError("That sound has been corrected already. Nothing more is needed.")
                draft.erase(known.id)  # it was learned or corrected as something else
            draft.add(word, audio, "corrected")
    return draft.manifest.change


def _ways_to_say(config: Config, model: Recogniser, text: str) -> list[Words]:
    book = Phrasebook(config, model.words)
    meaning = book.look_up(text)
    ways: list[Words] = [(word,) for word in model.words if key(word) == key(text)]
    ways = ways or [words for words, other in book.meanings.items() if other is meaning]
    if not ways:
        raise SpecsError(f'"{text}" is neither a word nor a command. The words are: {", ".join(model.words)}')
    return ways
