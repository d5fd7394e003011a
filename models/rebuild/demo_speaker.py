"""Rebuild the synthetic demo speaker with eSpeak NG: `python -m rebuild.demo_speaker`, from `models/`."""

from __future__ import annotations

import io
import subprocess

import numpy as np
import soundfile
import soxr

from specs_daemon.audio import effects
from specs_daemon.units import RATE
from specs_models.demo import FOLDER, TAKES_PER_WORD, WORDS

SEED = 0
SPOKEN_AS = {"tv": "teevee"}
MARGIN_S = 0.3


def synthesise(word: str, rng: np.random.Generator) -> np.ndarray:
    """One take. Pace, pitch, intonation, vocal tract length and loudness all vary."""
    text = SPOKEN_AS.get(word, word) + rng.choice([".", ".", "!", ","])
    voice = ["-v", "en-gb", "-s", str(rng.integers(115, 146)), "-p", str(rng.integers(42, 59))]
    wav = subprocess.run(["espeak-ng", *voice, "--stdout", text], capture_output=True, check=True).stdout
    audio, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    audio = soxr.resample(np.trim_zeros(audio), rate * rng.uniform(0.98, 1.02), RATE)
    audio = effects.retime(audio, effects.pace(len(audio), rng.uniform(0.9, 1.2, 4)))
    audio *= effects.gain(rng.uniform(-27, -22)) / effects.rms(audio)
    audio = np.pad(audio, int(MARGIN_S * RATE))
    return audio + rng.normal(0, effects.gain(-62), len(audio))


def main() -> None:
    rng = np.random.default_rng(SEED)
    for word in WORDS:
        (FOLDER / word).mkdir(exist_ok=True)
        for number in range(1, TAKES_PER_WORD + 1):
            path = FOLDER / word / f"{number}.ogg"
            with soundfile.SoundFile(path, "w", RATE, 1, "OPUS", compression_level=0.94) as file:
                file.comment = "Synthetic speech"
                file.write(synthesise(word, rng))


if __name__ == "__main__":
    main()
