"""Whether one recording can be a take, whichever way it arrives."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from specs_daemon.audio.effects import gain, rms
from specs_daemon.frontend.frames import Audio
from specs_daemon.frontend.utterance import find_utterance
from specs_daemon.units import LONGEST_WORD_S, RATE

FAINT_DB = 10  # of the word over the room
ROOM_S = 0.2  # with less silence than this, the room cannot be judged
CLIPPED_LEVEL = 0.97
CLIPPED_SHARE = 0.005  # of the word's samples. A recording that was only normalised has a few at full scale.


@dataclass(frozen=True)
class Flaw:
    problem: str  # follows "it", or a file's name
    fix: str
    usable: bool


SILENT = Flaw("is silent, or only a click", "Record it again, nearer to the microphone.", usable=False)
TOO_LONG = Flaw(
    f"has more than {LONGEST_WORD_S:g} seconds of sound", "Record just the one word, in a quiet room.", usable=False
)
CLIPPED = Flaw("is too loud, and clipped", "Move the microphone back or turn it down.", usable=True)
FAINT = Flaw("is hardly louder than the room", "Move the microphone closer, or quieten the room.", usable=True)


def inspect(audio: Audio) -> Flaw | None:
    utterance = find_utterance(audio) if len(audio) else None
    if utterance is None:
        return SILENT
    if utterance.end - utterance.start > LONGEST_WORD_S:
        return TOO_LONG
    if np.mean(np.abs(utterance.audio) >= CLIPPED_LEVEL) > CLIPPED_SHARE:
        return CLIPPED
    room = np.concatenate([audio[: int(utterance.start * RATE)], audio[int(utterance.end * RATE) :]])
    if len(room) < ROOM_S * RATE:
        return None
    # Hiss lowers the detector's ratio, which stresses high notes, and hum lowers the plain one. So ask both.
    faint = utterance.snr_db < FAINT_DB and rms(utterance.audio) < rms(room) * gain(FAINT_DB)
    return FAINT if faint else None
