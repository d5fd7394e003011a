"""Reads the configuration and the profile, at first and whenever either changes, without holding up listening."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from specs_daemon import config as configuration
from specs_daemon.audio.cues import Player
from specs_daemon.bus import addresses, systemd
from specs_daemon.config import Config, CueSettings
from specs_daemon.daemon.report import REMIND_S
from specs_daemon.dialogue.phrasebook import recorded_part
from specs_daemon.engine.recogniser import Recogniser
from specs_daemon.errors import SpecsError
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE

RETRY_S = 15.0  # while no model loads, because mending a profile or its permissions need not change `model.npz`

T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass
class Outcome:
    """The configuration to use, a model that suits it if there is one, and what was refused, by part."""

    config: Config
    model: Recogniser | None = None
    refused: dict[str, str] = field(default_factory=dict)


def wait_aloud(attempt: Callable[[], T], stopped: Callable[[], bool]) -> T | None:
    """Sound the fault cue now and then until `attempt` raises no SpecsError. None if `stopped` first."""
    problem, remind_at = "", 0.0
    while not stopped():
        try:
            return attempt()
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
        self._loaded, self._retry_at = False, math.inf
        self._outcomes: SimpleQueue[Outcome] = SimpleQueue()
        self._seen = self._tried = self._revision()
        self._start(self._load_first)

    def watch(self, recording: bool) -> None:
        """Call this every second. A file must stay the same for two calls, so that none is read half saved."""
        before, self._seen = self._seen, self._revision()
        retry = time.monotonic() >= self._retry_at and not recording  # training would hold up the saving of takes
        if before == self._seen and (retry or self._seen != self._tried) and not self._thread.is_alive():
            self._tried, self._retry_at = self._seen, math.inf
            self._start(self._load_again)

    def outcome(self) -> Outcome | None:
        if self._outcomes.empty():
            return None
        outcome = self._outcomes.get()
        self._retry_at = time.monotonic() + RETRY_S if outcome.model is None else math.inf
        return outcome

    def _revision(self) -> object:
        profiles = [Profile(path).revision() for path in dict.fromkeys([self._config.profile, self._proposed.profile])]
        return configuration.revision(self._config.file), profiles

    def _start(self, load: Callable[[], Outcome]) -> None:
        self._thread = threading.Thread(target=lambda: self._outcomes.put(load()), daemon=True)
        self._thread.start()

    def _load_first(self) -> Outcome:
        """With no old pair to keep, a word that is not yet recorded must not silence the commands that are."""
        outcome = self._prepare(self._proposed)
        if "configuration" in outcome.refused:
            with suppress(SpecsError):
                part = recorded_part(self._proposed, Profile(self._proposed.profile).manifest().words)
                if part.commands and (model := self._prepare(part).model):
                    outcome = Outcome(part, model, outcome.refused)
        self._config = outcome.config
        return outcome

    def _load_again(self) -> Outcome:
        """A bad configuration does not hold back a good change to the profile."""
        try:
            self._proposed = configuration.load(self._config.file)
            if _sockets(self._proposed) != _sockets(self._config):
                raise SpecsError(f'{self._config.file} has a new "publish", "sockets" or "keys". Restart SPECS.')
            if not self._loaded:
                return self._load_first()
            outcome = self._prepare(self._proposed)
        except SpecsError as error:
            outcome = Outcome(self._config, refused={"configuration": str(error)})
        if outcome.model is None:
            model = self._prepare(self._config).model if self._loaded else None
            return Outcome(self._config, model, outcome.refused)
        self._config = outcome.config
        return outcome

    def _prepare(self, config: Config) -> Outcome:
        part = "profile"
        try:
            model = Profile(config.profile).model()
            part = "configuration"
            Pipeline(model, config).feed(_rehearsal())
            model.recognize(_rehearsal())  # the stream drops it before the last kernels
        except SpecsError as error:
            return Outcome(config, refused={part: str(error)})
        except Exception as error:  # the old pair must go on listening, whatever is wrong with the new
            log.exception("Loading failed")
            return Outcome(config, refused={part: f"The {part} cannot be used ({error}). Run: specs doctor"})
        self._loaded = True
        return Outcome(config, model)


def _sockets(config: Config) -> object:
    return addresses.folder(config), addresses.published(config), config.keys


def _rehearsal() -> np.ndarray:
    """A vowel-like sound in a quiet room. It gets the kernels loaded, so that the first word is as quick as any."""
    seconds = np.arange(RATE // 2) / RATE
    pitch = 2 * np.pi * (130 * seconds - 30 * seconds**2)
    vowel = sum(np.sin(harmonic * pitch) / harmonic for harmonic in range(1, 25)) * np.hanning(len(seconds))
    audio = np.pad(0.1 * vowel, (RATE, 2 * RATE))
    return (audio + 1e-3 * np.random.default_rng(0).standard_normal(len(audio))).astype(np.float32)
