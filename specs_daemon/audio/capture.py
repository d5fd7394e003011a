"""The process that holds the microphone for `microphone.Microphone`. It imports no numpy, and can be killed at will.

It writes one line of JSON, with the stream's format or an error, and then blocks: a HEADER and 16-bit samples.
The pipe is the bounded queue, so no thread but PortAudio's own ever wakes.
"""

from __future__ import annotations

import fcntl
import json
import os
import signal
import struct
import sys
import termios
import time
from typing import Any

from specs_daemon.audio import portaudio
from specs_daemon.errors import SpecsError

BLOCK_S = 0.08
LATENCY_S = 3 * BLOCK_S  # PortAudio adds a block and cuts that in four, so the device's period is exactly one block
PIPE_BYTES = 1 << 20
MOST_REAL_CHANNELS = 8  # a device that claims more is virtual, and mixes to whatever is asked
GIVE_UP_S = 20  # on opening the device, in case the parent is no longer there to kill us
HEADER = struct.Struct("d?")  # when the block arrived, by the monotonic clock, and whether audio was lost before it


def capture(name: str | None, channel: int) -> None:
    """Until the stream or the parent ends."""
    lost, room = False, 0

    def copy(samples: Any, frames: int, timing: Any, status: Any) -> None:
        nonlocal lost, room
        if room <= 0:
            room = PIPE_BYTES // 2 - int.from_bytes(fcntl.ioctl(1, termios.FIONREAD, bytes(4)), sys.byteorder)
        if room <= 0:
            lost = True
        else:
            room -= os.writev(1, [HEADER.pack(time.monotonic(), lost or status.input_overflow), samples])
            lost = False

    signal.alarm(GIVE_UP_S)
    device = portaudio.choose(portaudio.devices("input"), name, "input")
    most = device["max_input_channels"]
    if channel > most:
        raise SpecsError(f'"{device["name"]}" has no channel {channel}. Set "channel" to {most} or less.')
    counts = [most] if most <= MOST_REAL_CHANNELS else [max(2, channel), most] if channel else [1, 2, most]
    stream = portaudio.open_stream(
        device, "input", counts, BLOCK_S, latency=LATENCY_S, callback=copy, finished_callback=lambda: os._exit(0)
    )
    _tell(name=device["name"], rate=int(stream.samplerate), channels=stream.channels, frames=stream.blocksize)
    stream.start()
    signal.alarm(0)
    sys.stdin.read()


def _tell(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


if __name__ == "__main__":
    try:
        capture(sys.argv[1] or None, int(sys.argv[2]))
    except SpecsError as error:
        _tell(error=str(error))
    finally:
        os._exit(0)  # an orderly exit would wait for PortAudio
