"""A stretch of speech, and where it lies in a recording."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specs_daemon.frontend.frames import STANDARD, Audio, Frames
from specs_daemon.frontend.silence import NOTHING_DB, SilenceDetector, band_levels
from specs_daemon.units import RATE

FRAME_S = STANDARD.hop / RATE
CENTRE = (STANDARD.window - STANDARD.hop) // 2  # samples before the hop that a frame stands for
LAG = 2  # frames that the detector's smoothing takes to notice a start or an end
BURST = 7  # a lone sound of fewer frames is a click
NEAR = 20  # frames: sounds this close belong together
RANGE_DB = 35  # a frame this far under the word's loudest is breath or echo
LONGEST_PAUSE_S = 1.5  # inside a word in a take


@dataclass(frozen=True)
class Utterance:
    start: float  # seconds
    end: float
    audio: Audio  # one hop for each frame
    log_mels: Frames
    speech: np.ndarray  # (frames,) False in pauses and margins
    snr_db: float  # of its louder frames, over the background

    @property
    def longest_pause_s(self) -> float:
        return float(np.diff(np.flatnonzero(self.speech), prepend=np.argmax(self.speech) - 1).max() - 1) * FRAME_S


def joined(pieces: Sequence[Utterance]) -> Utterance:
    """Successive utterances as one, without the silence between them."""
    audio, log_mels, speech = (
        np.concatenate([getattr(p, name) for p in pieces]) for name in ("audio", "log_mels", "speech")
    )
    return Utterance(pieces[0].start, pieces[-1].end, audio, log_mels, speech, max(piece.snr_db for piece in pieces))


def runs(flags: np.ndarray, bridge: int = 0) -> np.ndarray:
    """(runs, 2) starts and stops of the true flags, running on over gaps of up to `bridge`."""
    where = np.flatnonzero(flags)
    if not len(where):
        return np.zeros((0, 2), int)
    breaks = np.flatnonzero(np.diff(where) > bridge + 1)
    return np.column_stack([where[np.r_[0, breaks + 1]], where[np.r_[breaks, -1]] + 1])


def loudness(log_mels: Frames) -> np.ndarray:
    """Each frame's decibels."""
    return 10 * np.log10(np.exp(log_mels).sum(axis=1))


def main_sound(flags: np.ndarray, decibels: np.ndarray, near: int, far: int) -> np.ndarray:
    """`flags` for the weightiest sound alone, and any part within `far` frames that is too weighty to be a stray."""
    groups = runs(flags, near)
    heft = np.where(flags, np.clip(decibels - np.percentile(decibels[flags], 90) + 25, 0.1, 25), 0)
    weights = np.array([heft[start:stop].sum() for start, stop in groups])
    parts = np.zeros_like(flags)
    for start, stop in groups[weights >= 0.2 * weights.max()]:
        parts[start:stop] = True
    start, stop = max(runs(parts, far), key=lambda span: heft[span[0] : span[1]].sum())
    parts[:start] = parts[stop:] = False
    return flags & parts


def cut(audio: Audio, log_mels: Frames, detected: np.ndarray, room_db: float, first: int = 0) -> Utterance | None:
    """The speech among these frames, which start at number `first` of their stream. None if there are only bursts."""
    if detected.sum() < BURST:
        return None
    speech, decibels = detected.copy(), loudness(log_mels)
    speech[:-LAG] |= detected[LAG:]
    speech &= decibels > np.sort(decibels[speech])[-BURST] - RANGE_DB
    for start, stop in runs(speech, NEAR // 2):
        speech[start:stop] &= speech[start:stop].sum() >= BURST
    if not speech.any():
        return None
    speech = main_sound(speech, decibels, NEAR, round(LONGEST_PAUSE_S / FRAME_S))
    start, stop = runs(speech, len(speech))[0]
    kept = slice(max(0, start - LAG), min(stop + LAG, len(speech)))
    samples = audio[CENTRE + kept.start * STANDARD.hop : CENTRE + kept.stop * STANDARD.hop]
    begins, ends = (float(first + frame) * FRAME_S + CENTRE / RATE for frame in (start, stop))
    return Utterance(
        begins, ends, samples, log_mels[kept], speech[kept], float(np.percentile(decibels[speech], 75) - room_db)
    )


def total_db(levels: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.sum(10 ** (levels / 10), axis=-1))


def room_of(levels: Frames) -> Frames:
    """The band levels of a recording's background. One cut too tightly to have any gets a faint one."""
    decibels, real = total_db(levels), levels.max(axis=1) >= NOTHING_DB
    if real.sum() < BURST:
        return levels.max(axis=0, keepdims=True)
    steady = np.convolve(np.pad(np.where(real, decibels, 200), 2, "edge"), np.ones(5) / 5, "valid")
    quiet = real & (steady <= np.percentile(steady[real], 5) + 2.5)
    gated = real.mean() < 0.9 and np.median(decibels[quiet]) > decibels.max() - 20  # zeros in place of a room
    if not gated and real.sum() * FRAME_S > 1.5:
        return levels[quiet | (real & (steady <= np.percentile(steady[real], 25)))]
    if not gated and quiet.sum() >= NEAR:
        return levels[quiet]
    return np.minimum(np.percentile(levels[real], 5, axis=0), decibels.max() - RANGE_DB - 6)[None]


def detect(log_mels: Frames) -> tuple[np.ndarray, float]:
    """Which frames of a whole recording are speech, and its background's decibels."""
    levels = band_levels(log_mels)
    room = room_of(levels)
    return SilenceDetector(room).feed(levels), float(total_db(room).mean())


def find_utterance(audio: Audio) -> Utterance | None:
    """The word in a recording, or None if it is silent."""
    log_mels = STANDARD.log_mels(audio)
    return cut(audio, log_mels, *detect(log_mels)) if len(log_mels) >= BURST else None


def whole(audio: Audio) -> Utterance:
    """All of a recording as one utterance, for a classifier that must answer even to silence."""
    padded = np.pad(audio, (0, max(0, STANDARD.window + BURST * STANDARD.hop - len(audio))))
    log_mels = STANDARD.log_mels(padded)
    samples = padded[CENTRE:][: len(log_mels) * STANDARD.hop]
    return Utterance(0, len(audio) / RATE, samples, log_mels, np.ones(len(log_mels), bool), 0)
