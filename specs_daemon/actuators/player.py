"""Plays one file: `python -m specs_daemon.actuators.player FILE [SPEAKER]`.

A process of its own, because PortAudio can hang for good and the bridge must stay small. It prints the sound's
length in seconds, and plays only once it has read a line.
"""

from __future__ import annotations

import sys
import time

import soundfile
import soxr

LONGEST_S = 12.0  # the box is deaf meanwhile, and the daemon waits only so long to hear that it is done
BUSY_S = 1.5  # on bare ALSA, the daemon's cue may still have the speaker


def main(file: str, speaker: str | None = None) -> None:
    import sounddevice

    with soundfile.SoundFile(file) as sound:
        if sound.frames > LONGEST_S * sound.samplerate:
            sys.exit(f"The box cannot listen while it speaks. Keep the sound under {LONGEST_S:g} s.")
        samples, rate = sound.read(dtype="float32", always_2d=True).mean(axis=1), sound.samplerate
    give_up = time.monotonic() + BUSY_S
    while True:
        try:
            stream = sounddevice.OutputStream(device=speaker, channels=1, dtype="float32")
            break
        except (sounddevice.PortAudioError, ValueError) as error:
            if time.monotonic() > give_up:
                sys.exit(f'{error}. Check that a speaker is plugged in, and "speaker" under "cues".')
            time.sleep(0.1)
            sounddevice._terminate()  # a device that was busy is not even listed
            sounddevice._initialize()
    samples = soxr.resample(samples, rate, stream.samplerate)
    print(len(samples) / stream.samplerate, flush=True)
    if sys.stdin.readline():
        with stream:
            stream.write(samples)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except soundfile.LibsndfileError as error:
        sys.exit(f"{error.error_string} Use a WAV, FLAC, OGG or MP3 file.")
    except OSError as error:
        sys.exit(f"{error}. Install it with: sudo apt install libportaudio2")
