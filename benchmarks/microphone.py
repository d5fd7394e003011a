"""A virtual microphone on a private PulseAudio server, which knows when each sample was spoken."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from specs_daemon.audio.capture import BLOCK_S
from specs_daemon.units import RATE

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from sound_server import SoundServer  # noqa: E402

PERIOD = round(BLOCK_S * RATE)


class Room:
    """Like a sound card, it delivers each period of audio once the period is over."""

    def __init__(self, server: Any, background: np.ndarray) -> None:
        self.server, self.background, self.over = server, background, False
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
def virtual_room(background: np.ndarray) -> Iterator[Room]:
    with SoundServer(room_tone=False) as server:
        pipe, alsa = server.folder / "card", Path(server.env["ALSA_CONFIG_PATH"])
        source = ["module-pipe-source", "source_name=card", f"file={pipe}", f"rate={RATE}", "channels=1"]
        subprocess.run(["pactl", "load-module", *source], env=os.environ | server.env, check=True, capture_output=True)
        alsa.write_text(alsa.read_text().replace("mic.monitor", "card"))
        room = Room(server, background)
        (player := threading.Thread(target=room.sound, args=[pipe])).start()
        try:
            yield room
        finally:
            room.over = True
            player.join()
