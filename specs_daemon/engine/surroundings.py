"""What lies around a candidate word: other talk just before or after it, and how far it stands out."""

from __future__ import annotations

import numpy as np

from specs_daemon.engine.spotting import WAIT
from specs_daemon.frontend.encoder import CLEAN, HEARD, SPEAKING
from specs_daemon.frontend.lanes import kernel

# A track has one row for each step, with these columns.
# Levels are amplitudes. BOX marks our own sounds, and TALK is the voice's level summed over the stream so far.
NUMBER, ACTIVE, ODDS, VOICE_LEVEL, HEARD_LEVEL, BOX, TALK = range(7)
BEFORE = (5, 15, 50, 150)  # steps back at which each stretch of the past ends
_CLEAN, _HEARD, _MELS = CLEAN.start, HEARD.start, CLEAN.stop - CLEAN.start


@kernel
def track_of(
    rows: np.ndarray, numbers: np.ndarray, active: np.ndarray, box: np.ndarray, unusual: bool, talk: float
) -> np.ndarray:
    track = np.empty((len(rows), TALK + 1))
    for step in range(len(rows)):
        clean = heard = np.float32(0)
        for band in range(_MELS):
            weight = np.float32(4 / (band + 4)) ** 2  # takes out about half of the pre-emphasis
            clean += weight * np.exp(rows[step, _CLEAN + band])
            heard += weight * np.exp(rows[step, _HEARD + band])
        track[step, NUMBER], track[step, ACTIVE], track[step, BOX] = numbers[step], active[step], box[step]
        track[step, ODDS] = min(rows[step, SPEAKING], 4)
        track[step, VOICE_LEVEL], track[step, HEARD_LEVEL] = np.sqrt(heard if unusual else clean), np.sqrt(heard)
        talk += track[step, VOICE_LEVEL] if active[step] and not box[step] else 0
        track[step, TALK] = talk
    return track


@kernel
def _talk(track: np.ndarray, steps: range, level: float, length: int) -> float:
    """The voice in these steps, from 0 for none to about 1 for as loud as `level` for all of `length` steps."""
    total = 0.0
    for step in steps:
        if track[step, ACTIVE] and not track[step, BOX]:
            total += min(track[step, VOICE_LEVEL] / level, 2.0)
    return np.sqrt(total / length)


@kernel
def surroundings(track: np.ndarray, first: int, last: int, lead: float) -> np.ndarray:
    """The scorer's evidence after MATCH, up to the voice. `lead` is how much worse any later match is."""
    level, heard, count, pause, previous = 1e-12, 1e-12, 0, 0.0, first
    for step in range(first, last + 1):
        if track[step, ACTIVE]:
            level, heard = level + track[step, VOICE_LEVEL] ** 2, heard + track[step, HEARD_LEVEL] ** 2
            count, pause, previous = count + 1, max(pause, track[step, NUMBER] - track[previous, NUMBER]), step
    level, heard = np.sqrt(level / count), np.sqrt(heard / count)
    evidence, stop = np.zeros(len(BEFORE) + 10), first
    for index, reach in enumerate(BEFORE):
        start = stop
        while start > 0 and track[first, NUMBER] - track[start - 1, NUMBER] <= reach:
            start -= 1
        evidence[index] = _talk(track, range(start, stop), level, reach - (BEFORE[index - 1] if index else 0))
        stop = start
    end = min(last + 1 + WAIT, len(track))
    middle = min(last + 1 + WAIT // 2, end)
    evidence[len(BEFORE) :] = (
        _talk(track, range(last + 1, middle), level, WAIT // 2),
        _talk(track, range(middle, end), level, WAIT - WAIT // 2),
        min(np.log10(heard / track[max(0, end - 2) : end, HEARD_LEVEL].mean()), 1.5),
        min(lead, 0.5),
        min(np.log10(heard / (track[max(0, first - 40) : end, HEARD_LEVEL].min() + 1e-12)), 1.5),
        np.log10(level / heard),
        min(pause, 12.0) / 12,
        level,
        track[first, TALK] - track[first, VOICE_LEVEL],
        track[last, TALK],
    )
    return evidence
