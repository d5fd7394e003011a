"""Short tunes that tell the user what the box did, and the expendable process that plays them.

The process reads lines of "NAME TIME". It answers each with a line of JSON just before it sounds.
"""

from __future__ import annotations

import json
import math
import os
import signal
import subprocess
import sys
import time
from array import array
from contextlib import suppress
from typing import IO, cast

from specs_daemon.audio import portaudio
from specs_daemon.errors import SpecsError

# Each note is hertz and seconds. They differ in rhythm as well as pitch, and are brief so as to mask no word.
CUES = {
    "ready": [(784, 0.07), (988, 0.07), (1175, 0.09)],
    "heard": [(1319, 0.06)],
    "done": [(1568, 0.05), (2093, 0.08)],
    "failed": [(622, 0.12), (440, 0.22)],
    "fault": [(494, 0.1), (0, 0.05), (494, 0.1), (0, 0.05), (494, 0.1)],
    "not_understood": [(554, 0.06)],
    "asked": [(880, 0.13), (0, 0.04), (1397, 0.06)],
    "cancelled": [(1047, 0.05), (0, 0.04), (1047, 0.05)],
    "asleep": [(1175, 0.07), (988, 0.07), (784, 0.14)],
    "calling": [(1760, 0.14), (1319, 0.14)] * 2,
}
RAMP_S = 0.008
LEAD_S, TRAIL_S = 0.02, 0.07  # allowed around a cue, for the way from the speaker back to the microphone
FLUSH_S = 0.06  # of silence after a cue, because stopping a stream can discard what is still buffered
STALE_S = 4.0  # a cue that has waited this long would mislead
GIVE_UP_S = 8


def samples(cue: str, volume: float, rate: int, channels: int) -> array[int]:
    """`volume` is 0 to 100. An urgent call is always at full volume."""
    peak = 26_000 * (1 if cue == "calling" else (volume / 100) ** 2)
    sound = array("h")
    for hertz, seconds in CUES[cue]:
        for index in range(count := round(seconds * rate)):
            ramp = min(1, min(index, count - index) / (RAMP_S * rate))
            sound.extend([round(peak * ramp * math.sin(2 * math.pi * hertz * index / rate))] * channels)
    return sound


class Player:
    """Plays cues in order, and never blocks."""

    def __init__(self, speaker: str | None, volume: float) -> None:
        self._arguments = speaker or "", str(volume)
        self._child: subprocess.Popen[bytes] | None = portaudio.spawn("cues", *self._arguments)

    def play(self, cue: str) -> None:
        if self._child is None:
            self._child = portaudio.spawn("cues", *self._arguments)  # a new process sees new devices
        with suppress(BrokenPipeError):  # `sounding` reports it
            cast(IO[bytes], self._child.stdin).write(f"{cue} {time.monotonic()}\n".encode())

    def sounding(self) -> list[tuple[float, float]]:
        """The start and end, by the monotonic clock, of each cue begun since the last call. Faults raise SpecsError."""
        if self._child is None or (data := cast(IO[bytes], self._child.stdout).read()) is None:
            return []
        reports = [json.loads(line) for line in data.splitlines()] or ["The speaker has stopped. Check its cable."]
        if isinstance(reports[-1], str):
            self.close()
            raise SpecsError(reports[-1])
        return reports

    def close(self, patience_s: float = 0.0) -> None:
        if self._child:
            portaudio.dismiss(self._child, patience_s)
            self._child = None


def _serve(speaker: str | None, volume: float) -> None:
    signal.alarm(GIVE_UP_S)
    device = portaudio.choose(portaudio.devices("output"), speaker, "output")
    signal.alarm(0)
    for cue, asked in map(str.split, sys.stdin):
        if time.monotonic() - float(asked) > STALE_S or not (volume or cue == "calling"):
            continue
        signal.alarm(GIVE_UP_S)
        stream = portaudio.open_stream(device, "output", [1, 2], 0)  # for each cue: on bare ALSA others need it too
        sound = samples(cue, volume, int(stream.samplerate), stream.channels)
        with stream:
            now, seconds = time.monotonic(), sum(seconds for _, seconds in CUES[cue])
            print(json.dumps([now - LEAD_S, now + stream.latency + seconds + TRAIL_S]), flush=True)
            stream.write(sound)
            stream.write(bytes(2 * stream.channels * round(stream.samplerate * (stream.latency + FLUSH_S))))
        signal.alarm(0)


if __name__ == "__main__":
    try:
        _serve(sys.argv[1] or None, float(sys.argv[2]))
    except SpecsError as error:
        print(json.dumps(str(error)), flush=True)
    finally:
        os._exit(0)  # an orderly exit would wait for PortAudio
