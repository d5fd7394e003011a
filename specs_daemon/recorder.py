"""Live audio for enrolment, practice and checks, whether or not a daemon holds the microphone.

with record(config) as recorder:
    recorder.prompt = "lamp"
    utterances = segmenter.feed(recorder.read())
"""

from __future__ import annotations

import select
import time
import uuid
from abc import ABC, abstractmethod
from contextlib import closing, suppress

import numpy as np

from specs_daemon.audio.microphone import Microphone
from specs_daemon.bus import client
from specs_daemon.bus.requests import Record, Release
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError
from specs_daemon.units import RATE

POLL_S = 0.05


class Recorder(ABC):
    name = ""  # the device's, once `read` has returned
    prompt = ""  # the word being asked for, so that saying it sets off no urgent call

    @abstractmethod
    def read(self) -> np.ndarray:
        """Wait for the next samples, at RATE. Any left unread for seconds are gone. Faults raise SpecsError."""

    def read_for(self, seconds: float) -> np.ndarray:
        """At least this much audio."""
        blocks = [self.read()]
        while sum(map(len, blocks)) < seconds * RATE:
            blocks.append(self.read())
        return np.concatenate(blocks)

    @abstractmethod
    def close(self) -> None: ...


def record(config: Config | None = None, microphone: str | None = None) -> closing[Recorder]:
    """Through the daemon of `config` if it runs. Otherwise from `microphone`, the configured one, or the default."""
    if config is None:
        return closing(_Direct(Microphone(microphone)))
    if client.running(config):
        return closing(_Leased(config))
    return closing(_Direct(Microphone(microphone or config.microphone, config.channel)))


class _Direct(Recorder):
    def __init__(self, microphone: Microphone) -> None:
        self._microphone = microphone

    def read(self) -> np.ndarray:
        while (captured := self._microphone.read()) is None:
            select.select([self._microphone], [], [], POLL_S)
        self.name = self._microphone.name
        return captured.audio

    def close(self) -> None:
        self._microphone.close()


class _Leased(Recorder):
    def __init__(self, config: Config) -> None:
        self._config, self._holder = config, uuid.uuid4().hex

    def read(self) -> np.ndarray:
        while True:
            recorded = client.ask(self._config, Record(self._holder, self.prompt))
            if recorded.audio:
                self.name = recorded.microphone
                return np.frombuffer(recorded.audio, np.float32).copy()
            time.sleep(POLL_S)

    def close(self) -> None:
        with suppress(SpecsError):  # the lease lapses by itself
            client.ask(self._config, Release(self._holder))
