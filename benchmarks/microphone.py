"""Virtual microphones, with and without a sound server, which know when each sample was spoken."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from specs_daemon.audio.capture import BLOCK_S
from specs_daemon.units import RATE

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from sound_server import SoundServer  # noqa: E402

PERIOD = round(BLOCK_S * RATE)


class Room:
    """Like a sound card, it delivers each period of audio once the period is over. A process with `env` hears it."""

    def __init__(self, env: dict[str, str], background: np.ndarray) -> None:
        self.env, self.background, self.over = env, background, False
        self._began, self._speech = time.monotonic(), (0, np.zeros(0))

    def say(self, speech: np.ndarray, wait_s: float) -> float:
        """When it will end, by the monotonic clock."""
        start = round((time.monotonic() - self._began + wait_s) * RATE)
        self._speech = start, speech
        return self._began + (start + len(speech)) / RATE

    def sound(self, pipe: Path) -> None:
        with pipe.open("wb", buffering=0) as card:
            position = 0
            while not self.over:
                samples, (start, speech) = position + np.arange(PERIOD), self._speech
                audio = self.background.take(samples % len(self.background))
                spoken = (samples >= start) & (samples < start + len(speech))
                audio[spoken] += speech[samples[spoken] - start]
                position += PERIOD
                time.sleep(max(0, self._began + position / RATE - time.monotonic()))
                card.write((audio.clip(-1, 1) * 32_767).astype("<i2").tobytes())


@contextmanager
def _sounding(room: Room, pipe: Path) -> Iterator[Room]:
    (player := threading.Thread(target=room.sound, args=[pipe])).start()
    try:
        yield room
    finally:
        room.over = True
        player.join()


@contextmanager
def bare_room(background: np.ndarray) -> Iterator[Room]:
    """ALSA alone, as on a box with no desktop. A pipe stands in for the sound card, so one process can listen."""
    with tempfile.TemporaryDirectory() as name:
        pipe, alsa = Path(name, "card"), Path(name, "alsa.conf")
        os.mkfifo(pipe)
        capture = f'type file file "/dev/null" infile "{pipe}" slave.pcm {{ type null }}'
        alsa.write_text(f"pcm.default {{ type asym capture.pcm {{ {capture} }} playback.pcm {{ type null }} }}")
        env = {"ALSA_CONFIG_PATH": str(alsa), "PULSE_SERVER": f"unix:{name}/none"}
        with pipe.open("r+b", buffering=0), _sounding(Room(env, background), pipe) as room:  # so that it never breaks
            yield room


@contextmanager
def virtual_room(background: np.ndarray) -> Iterator[Room]:
    """On a private PulseAudio server."""
    with SoundServer(room_tone=False) as server:
        pipe, alsa = server.folder / "card", Path(server.env["ALSA_CONFIG_PATH"])
        source = ["module-pipe-source", "source_name=card", f"file={pipe}", f"rate={RATE}", "channels=1"]
        subprocess.run(["pactl", "load-module", *source], env=os.environ | server.env, check=True, capture_output=True)
        alsa.write_text(alsa.read_text().replace("mic.monitor", "card"))
        with _sounding(Room(server.env, background), pipe) as room:
            yield room
