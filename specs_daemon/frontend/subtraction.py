"""The front end of the comparison of templates with HMMs: spectral subtraction, then nine cepstra."""

from __future__ import annotations

import numpy as np

from specs_daemon.frontend.dynamics import floored
from specs_daemon.frontend.frames import POWER_FLOOR, STANDARD, Frames, Framing
from specs_daemon.frontend.mfcc import cepstra, standardised
from specs_daemon.frontend.utterance import Utterance

OVERLAPPING = Framing(window=320, hop=112, pre_emphasis=15 / 16)  # 20 ms, of which 13 are shared
ABUTTING = Framing(window=320, hop=320, pre_emphasis=15 / 16)
RESIDUE = 0.1  # of the noise, left in so that no band falls to nothing


def subtract_noise(power: Frames, snr_db: float) -> Frames:
    """(frames, bands) power less the spectrum of its quietest frames, at no more than the background's level.

    Without that limit, a word cut tightly in a quiet room would lose its own softest sound.
    """
    totals = power.sum(axis=1)
    noise = power[totals <= np.percentile(totals, 10)].mean(axis=0)
    background = np.percentile(totals, 75) * 10 ** (-snr_db / 10)
    noise *= min(1, background / (noise.sum() + POWER_FLOOR))
    return np.maximum(power - noise, RESIDUE * noise)


def cleaned_cepstra(utterance: Utterance, framing: Framing) -> Frames:
    """Coefficients 1 to 9, without the pauses inside the word, standardised over it."""
    power = subtract_noise(framing.mel_power(utterance.audio), utterance.snr_db)
    centres = (np.arange(len(power)) * framing.hop + framing.window // 2) // STANDARD.hop
    log_mels = np.log(power[without_pauses(utterance)[centres]] + np.float32(POWER_FLOOR))
    return standardised(cepstra(floored(log_mels), 10)[:, 1:])


def without_pauses(utterance: Utterance) -> np.ndarray:
    """Flags for the frames of speech, and for the silent margins before and after them."""
    speech = utterance.speech
    return speech | (np.cumsum(speech) == 0) | (np.cumsum(speech[::-1])[::-1] == 0)
