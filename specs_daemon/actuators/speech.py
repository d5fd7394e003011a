"""Saying a sentence or playing a file. The daemon is told first, so that it does not take it for the user."""

from __future__ import annotations

import os
import select
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from specs_daemon.actuators.action import Job
from specs_daemon.actuators.programs import child, execute, find
from specs_daemon.actuators.template import Secrets, public
from specs_daemon.bus.client import NoDaemon, ask
from specs_daemon.bus.requests import Speaking
from specs_daemon.config import Config
from specs_daemon.config.reader import Setting
from specs_daemon.errors import SpecsError

PREPARE_S = 10.0  # to make the sound and open the speaker
SLACK_S = 3.0  # beyond the sound's own length


class Play:
    device = "the speaker"
    toggles = False

    def __init__(self, setting: Setting, config: Config) -> None:
        self._file, self._config = setting.read(Path), config
        if not os.access(self._file, os.R_OK):
            raise setting.error(f"{self._file} cannot be read. Check its name and its permissions.")

    def run(self, job: Job) -> None:
        _play(self._file, self._config, job)

    def check(self) -> None:
        _play(self._file, self._config, None)


class SentenceSettings(Struct, frozen=True, kw_only=True):
    text: Setting
    voice: str = "en"


class Sentence:
    device = Play.device
    toggles = False

    def __init__(self, setting: Setting, config: Config, secrets: Secrets) -> None:
        given = setting.read(SentenceSettings) if setting.shape == "mapping" else SentenceSettings(text=setting)
        self._text, self._config = public(given.text, secrets), config
        self._espeak = [find("espeak-ng", setting), "-v", given.voice, "-s", "150"]

    def run(self, job: Job | None) -> None:
        with tempfile.NamedTemporaryFile(suffix=".wav") as sound:
            execute([*self._espeak, "-w", sound.name, "--", self._text.fill(job.command if job else "test")], PREPARE_S)
            _play(Path(sound.name), self._config, job)

    def check(self) -> None:
        self.run(None)


def _play(file: Path, config: Config, job: Job | None) -> None:
    """Without a `job`, get as far as opening the speaker, and stay silent."""
    player = [sys.executable, "-P", "-m", f"{__package__}.player", str(file), *filter(None, [config.cues.speaker])]
    with child(player, "playing", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        if not select.select([process.stdout], [], [], PREPARE_S)[0]:
            raise SpecsError("it does not answer. Check that it is plugged in.")
        length = process.stdout.readline()
        if not (length and job):
            process.communicate(timeout=SLACK_S)
            return
        try:
            _warn_daemon(config, float(length) + SLACK_S)
            job.time_left()
            process.communicate(b"play\n", float(length) + SLACK_S)
        finally:
            _warn_daemon(config, 0)


def _warn_daemon(config: Config, seconds: float) -> None:
    with suppress(NoDaemon):  # then nothing can overhear, and we may be saying just that
        ask(config, Speaking(seconds), timeout_s=1.0)
