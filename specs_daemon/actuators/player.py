"""Plays one file: `python -m specs_daemon.actuators.player FILE [SPEAKER]`.

A process of its own, because PortAudio can hang for good and the bridge must stay small. It prints the sound's
length in seconds, and plays only once it has read a line.
"""

from __future__ import annotations

import sys
import time
from typing import Any

import soundfile
import soxr

from specs_daemon.audio import portaudio
from specs_daemon.errors import SpecsError

LONGEST_S = 12.0  # the box is deaf meanwhile, and the daemon waits only so long to hear that it is done
BUSY_S = 1.5  # on bare ALSA, the daemon's cue may still have the speaker


def main(file: str, speaker: str | None = None) -> None:
    with soundfile.SoundFile(file) as sound:
        if sound.frames > LONGEST_S * sound.samplerate:
            raise SpecsError(f"The box cannot listen while it speaks. Keep the sound under {LONGEST_S:g} s.")
        samples, rate = sound.read(dtype="float32", always_2d=True).mean(axis=1), sound.samplerate
    stream = _open(speaker)
    samples = soxr.resample(samples, rate, stream.samplerate)
    print(len(samples) / stream.samplerate, flush=True)
    if sys.stdin.readline():
        with stream:
            stream.write((samples.clip(-1, 1) * 32_767).astype("int16").repeat(stream.channels))


def _open(speaker: str | None) -> Any:
    give_up = time.monotonic() + BUSY_S
    while True:
        try:
            device = portaudio.choose(portaudio.devices("output"), speaker, "output")
            return portaudio.open_stream(device, "output", [1, 2], 0)
        except SpecsError:
            if time.monotonic() > give_up:
                raise
        time.sleep(0.1)
        portaudio.library()._terminate()  # a device that was busy is not even listed
        portaudio.library()._initialize()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except soundfile.LibsndfileError as error:
        sys.exit(f"{error.error_string} Use a WAV, FLAC, OGG or MP3 file.")
    except SpecsError as error:
        sys.exit(str(error))
