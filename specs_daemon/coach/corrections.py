"""Turns what a running daemon last heard into takes: `meant(config, "lamp on")`, and `nothing(config)`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from specs_daemon.bus import client
from specs_daemon.bus.requests import Recall, Sound
from specs_daemon.config import Config
from specs_daemon.dialogue.grammar import OVERLAP_S
from specs_daemon.dialogue.phrasebook import Phrasebook, Words
from specs_daemon.engine.recogniser import IGNORED, Recogniser
from specs_daemon.errors import SpecsError
from specs_daemon.events import PhraseHeard, Rejected, WordHeard
from specs_daemon.frontend.frames import Audio
from specs_daemon.frontend.utterance import FRAME_S, NEAR, detect, runs, whole
from specs_daemon.profile.draft import take_id
from specs_daemon.profile.intake import inspect
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE
from specs_daemon.words import key

# On the speaker's scale:
PLAUSIBLE = 0.85  # a sound further than this from a word is taken for it only when it is named by number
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


@dataclass(frozen=True)
class Piece:
    """One word's worth of a sound."""

    number: int  # of the sound
    start: float
    end: float
    audio: Audio
    heard: str | None  # the word that it was accepted as


def recall(config: Config) -> tuple[Sound, ...]:
    return client.ask(config, Recall()).sounds


def clips(sound: Sound) -> list[Audio]:
    return [np.frombuffer(clip, np.float32).copy() for clip in sound.clips]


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
    """Keep the last miss that could have been `text`, a word or a command, as a take. Or keep sound `number`."""
    profile = Profile(config.profile)
    sounds, model = _chosen(config, sounds, number), profile.model()
    ways, pieces = _ways_to_say(config, model, text), _pieces(sounds, model.words)
    for last in reversed([piece.number for piece in pieces] if number is None else [number]):
        readings = [reading for words in ways for reading in _readings(pieces, last, words, config.gap)]
        scored = [(max(model.recognize(p.audio).distances[word] for p, word in r), r) for r in readings]
        distance, reading = min(scored, key=lambda entry: entry[0], default=(0, []))
        missed = [(piece, word) for piece, word in reading if piece.heard != word]
        if reading and (number is not None or (missed and distance < PLAUSIBLE)):
            change = _keep(profile, [(word, piece.audio) for piece, word in missed or reading])
            names = " and ".join(f'"{word}"' for _, word in missed or reading)
            return Correction(f"Kept that as a take of {names}.", change)
    record = shlex.join(["specs", "enroll", str(profile.path), *(f"--word={word}" for word in ways[0])])
    raise SpecsError(f'No recent miss sounded like "{text}". Say it again and correct that, or record it: {record}')


def nothing(config: Config, number: int | None = None, sounds: Sequence[Sound] | None = None) -> Correction:
    """Keep what caused the last phrase, or sound `number`, as a sound to ignore."""
    profile = Profile(config.profile)
    sounds = _chosen(config, sounds, number)
    phrases = [sound for sound in sounds if isinstance(sound.event, PhraseHeard)]
    if number is None and not phrases:
        raise SpecsError("No command was heard in the last few minutes, so there is nothing to correct.")
    sound = next(sound for sound in sounds if sound.number == (number or phrases[-1].number))
    _unlearn(profile, sound)
    model = profile.model()
    name = " ".join(_words(sound, model.words))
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


def _unlearn(profile: Profile, sound: Sound) -> None:
    """Whatever was learned from a false command must go, and must not be the measure of it."""
    ids = {take_id(clip) for clip in clips(sound)}
    if wrong := [take for take in profile.manifest().takes if take.id in ids and take.word != IGNORED]:
        with profile.edit() as draft:
            for take in wrong:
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


def _words(sound: Sound, known: Sequence[str]) -> Words:
    match sound.event:
        case PhraseHeard(words=words):
            return words
        case WordHeard(word=word):
            return (word,)
        case Rejected(best=best):
            return (best,) if best in known else tuple(best.split())


def _pieces(sounds: Sequence[Sound], known: Sequence[str]) -> list[Piece]:
    """Each word in `sounds` once, in order. Of two accounts of the same moment, the later stands."""
    pieces: list[Piece] = []
    for sound in sounds:
        for new in _split(sound, _words(sound, known)):
            pieces = [old for old in pieces if min(old.end, new.end) - max(old.start, new.start) <= OVERLAP_S] + [new]
    return sorted(pieces, key=lambda piece: piece.start)


def _split(sound: Sound, words: Words) -> Iterator[Piece]:
    event, audio = sound.event, clips(sound)
    if isinstance(event, PhraseHeard):
        for word, span, clip in zip(words, event.spans, audio, strict=True):
            yield Piece(sound.number, *span, clip, None if event.rival and word not in event.rival else word)
    elif len(words) == 1:
        yield Piece(sound.number, event.start, event.end, audio[0], getattr(event, "word", None))
    else:  # a rejected phrase has one clip, which is cut at its longest silences
        spoken = runs(detect(whole(audio[0]).log_mels)[0]) * FRAME_S
        if len(spoken) >= len(words):
            gaps = np.sort(np.argsort(spoken[:-1, 1] - spoken[1:, 0])[: len(words) - 1])
            cuts = (spoken[gaps, 1] + spoken[gaps + 1, 0]) / 2
            times = [event.start, *(cuts - spoken[0, 0] + event.start), event.end]
            for index, clip in enumerate(np.split(audio[0], (cuts * RATE).astype(int))):
                yield Piece(sound.number, times[index], times[index + 1], clip, None)


def _readings(pieces: Sequence[Piece], number: int, words: Words, gap_s: float) -> Iterator[list[tuple[Piece, str]]]:
    """Each run of successive pieces, one for each of `words`, that includes part of sound `number`."""
    for first in range(len(pieces) - len(words) + 1):
        run = pieces[first : first + len(words)]
        close = all(later.start - earlier.end <= gap_s for earlier, later in zip(run, run[1:], strict=False))
        if close and any(piece.number == number for piece in run):
            yield list(zip(run, words, strict=True))
