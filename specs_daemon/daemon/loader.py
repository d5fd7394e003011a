"""Reads the configuration and the profile, at first and whenever either changes, without holding up listening."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from specs_daemon import config as configuration
from specs_daemon.audio.cues import Player
from specs_daemon.bus import addresses, systemd
from specs_daemon.config import Config, CueSettings
from specs_daemon.daemon.report import REMIND_S
from specs_daemon.engine.recogniser import Recogniser
from specs_daemon.errors import SpecsError
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE

log = logging.getLogger(__name__)


@dataclass
class Outcome:
    """The configuration to use, a model that suits it if there is one, and what was refused, by part."""

    config: Config
    model: Recogniser | None = None
    refused: dict[str, str] = field(default_factory=dict)


def wait_for_config(file: Path | None, stopped: Callable[[], bool]) -> Config | None:
    """Sound the fault cue now and then until the file can be read. None if `stopped` first."""
    problem, remind_at = "", 0.0
    while not stopped():
        try:
            return configuration.load(file)
        except SpecsError as error:
            if str(error) != problem:
                log.error("Fault: %s", problem := str(error))
        systemd.notify(systemd.STILL_STARTING, f"STATUS=Deaf. {problem}")
        if time.monotonic() >= remind_at:
            remind_at, player = time.monotonic() + REMIND_S, Player(None, CueSettings().volume)
            player.play("fault")
            player.close(patience_s=3)
        time.sleep(1)
    return None


class Loader:
    def __init__(self, config: Config) -> None:
        self._config = self._proposed = config  # the one in use, and the last one that could be read
        self._loaded = False
        self._outcomes: SimpleQueue[Outcome] = SimpleQueue()
        self._seen = self._tried = self._revision()
        self._start(self._first)

    def watch(self) -> None:
        """Call this every second. A file must stay the same for two calls, so that none is read half saved."""
        before, self._seen = self._seen, self._revision()
        if before == self._seen != self._tried and not self._thread.is_alive():
            self._tried = self._seen
            self._start(self._again)

    def outcome(self) -> Outcome | None:
        return None if self._outcomes.empty() else self._outcomes.get()

    def _revision(self) -> object:
        profiles = [Profile(path).revision() for path in dict.fromkeys([self._config.profile, self._proposed.profile])]
        return _file_revision(self._config.file), profiles

    def _start(self, load: Callable[[], Outcome]) -> None:
        self._thread = threading.Thread(target=lambda: self._outcomes.put(load()), daemon=True)
        self._thread.start()

    def _first(self) -> Outcome:
        return self._prepare(self._config)

    def _again(self) -> Outcome:
        """A bad configuration does not hold back a good change to the profile."""
        try:
            self._proposed = configuration.load(self._config.file)
            if _sockets(self._proposed) != _sockets(self._config):
                raise SpecsError(f'{self._config.file} has a new "publish", "sockets" or "keys". Restart SPECS.')
            outcome = self._prepare(self._proposed)
        except SpecsError as error:
            outcome = Outcome(self._config, refused={"configuration": str(error)})
        if outcome.model is None:
            model = self._prepare(self._config).model if self._loaded else None
            return Outcome(self._config if self._loaded else outcome.config, model, outcome.refused)
        self._config = outcome.config
        return outcome

    def _prepare(self, config: Config) -> Outcome:
        part = "profile"
        try:
            model = Profile(config.profile).model()
            part = "configuration"
            Pipeline(model, config).feed(_rehearsal())
        except SpecsError as error:
            return Outcome(config, refused={part: str(error)})
        except Exception as error:  # the old pair must go on listening, whatever is wrong with the new
            log.exception("Loading failed")
            return Outcome(config, refused={part: f"The {part} cannot be used ({error}). Run: specs doctor"})
        self._loaded = True
        return Outcome(config, model)


def _file_revision(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size


def _sockets(config: Config) -> object:
    return addresses.folder(config), addresses.published(config), config.keys


def _rehearsal() -> np.ndarray:
    """A vowel-like sound in a quiet room. It gets the kernels loaded, so that the first word is as quick as any."""
    seconds = np.arange(RATE // 2) / RATE
    pitch = 2 * np.pi * (130 * seconds - 30 * seconds**2)
    vowel = sum(np.sin(harmonic * pitch) / harmonic for harmonic in range(1, 25)) * np.hanning(len(seconds))
    audio = np.pad(0.1 * vowel, (RATE, 2 * RATE))
    return (audio + 1e-3 * np.random.default_rng(0).standard_normal(len(audio))).astype(np.float32)
