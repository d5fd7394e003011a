"""What the benchmarks listen to: one speaker's vocabulary at three sizes, and a room in three states."""

from __future__ import annotations

import io
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from benchmarks.timing import specs
from rebuild.demo_speaker import synthesise
from specs_daemon.audio.effects import fade, gain, rms, transpose
from specs_daemon.audio.files import read_audio, read_blocks, wav_bytes
from specs_daemon.frontend.frames import Audio
from specs_daemon.profile.folder import list_folder
from specs_daemon.units import RATE

WORDS = """lamp open radio close kettle louder window softer heater faster door slower fan brighter curtain darker
bed raise chair lower phone answer music pause film rewind book next garden water kitchen start shower stop toilet
flush oven warmer fridge colder blanket remove pillow turn table clear mirror tilt camera zoom message send letter
read picture show weather check timer reset doctor call nurse come coffee pour dinner serve medicine fetch glasses
find jacket bring cushion move ramp extend lift descend gate unlock porch light garage shut printer print tablet
charge speaker mute channel change football record puzzle begin diary write""".split()  # noqa: SIM905
SYNTHESISED = 3  # takes of a word; further ones are these at other speeds
REAL_WORDS = "words/arabic/s01"  # WORD/*, for 40 words of 10 takes, from Arabic Speech Commands
REAL_TALK = "talk/read-01.ogg"  # from LibriSpeech
TALK_S = 60
QUIET_DB, NOISE_DB, TALK_DB = -60, -40, -26
ROOMS = ("quiet", "noise", "talk")


class Size(NamedTuple):
    words: int
    takes: int

    def __str__(self) -> str:
        return f"{self.words}x{self.takes}"


SIZES = SMALL, MEDIUM, LARGE = Size(10, 3), Size(40, 10), Size(100, 20)


class Speaker:
    """Its folder holds `takes/WORD/*`, a configuration that pairs the words into commands, and then a profile."""

    def __init__(self, folder: Path, size: Size, recordings: dict[str, list[Audio]]) -> None:
        """The last recording of each word is kept unheard."""
        self.size, self.takes, self.profile = size, folder / "takes", folder / "profile"
        self.config, words = folder / "specs.yaml", list(recordings)
        self.commands = [f"{first} {second}" for first, second in zip(words[::2], words[1::2], strict=True)]
        self._recordings, self._rng = recordings, np.random.default_rng(size)
        for word, (*heard, _) in recordings.items():
            (self.takes / word).mkdir(parents=True)
            for number in range(size.takes):
                take = heard[number] if number < len(heard) else self._varied(heard[number % len(heard)])
                (self.takes / word / f"{number}.wav").write_bytes(wav_bytes(take))
        self.config.write_text(f"profile: profile\ncommands: {self.commands}\n")

    def references(self) -> Path:
        """The same takes for local-wake, trimmed and padded as its own recorder would leave them."""
        (folder := self.takes.with_name("references")).mkdir(exist_ok=True)
        for number, path in enumerate(self.takes.glob("*/*")):
            word = trimmed(read_audio(path))
            (folder / f"{number}.wav").write_bytes(wav_bytes(np.pad(word, max(0, 12_401 - len(word)) // 2)))
        return folder

    def unheard(self, word: str) -> Audio:
        return self._varied(self._recordings[word][-1])

    def say(self, command: str) -> Audio:
        """From the first word's first sound to the last word's last."""
        first, second = (trimmed(self.unheard(word)) for word in command.split())
        return np.concatenate([first, np.zeros(RATE // 3, np.float32), second])

    def _varied(self, take: Audio) -> Audio:
        audio = transpose(take, self._rng.uniform(0.96, 1.04))
        return audio + self._rng.standard_normal(len(audio), np.float32) * gain(-70)


class Home:
    """With `corpora`, the talk is real and so are the two smaller vocabularies. All else is synthetic."""

    def __init__(self, folder: Path, corpora: Path | None) -> None:
        self._folder, self._corpora = folder, corpora
        self._speakers: dict[Size, Speaker] = {}

    def speaker(self, size: Size) -> Speaker:
        if size not in self._speakers:
            self._speakers[size] = Speaker(self._folder / str(size), size, self._recordings(size))
        return self._speakers[size]

    def enrolled(self) -> Iterator[Speaker]:
        for speaker in map(self.speaker, SIZES):
            if not speaker.profile.exists():
                specs("enroll", speaker.profile, "--from", speaker.takes)
            yield speaker

    def room(self, state: str, seconds: float) -> Audio:
        hiss = np.random.default_rng(0).standard_normal(round(seconds * RATE), np.float32)
        if state != "talk":
            return hiss * gain(QUIET_DB if state == "quiet" else NOISE_DB)
        talk = next(read_blocks(self._corpora / REAL_TALK, TALK_S)) if self._corpora else _synthetic_talk()
        return hiss * gain(QUIET_DB) + np.resize(talk * gain(TALK_DB) / np.float32(rms(talk)), len(hiss))

    def _recordings(self, size: Size) -> dict[str, list[Audio]]:
        if not self._corpora or size == LARGE:
            return {word: _synthetic_takes(word) for word in WORDS[: size.words]}
        files = list(list_folder(self._corpora / REAL_WORDS).values())[: size.words]
        return {word: list(map(read_audio, paths)) for word, paths in zip(WORDS, files, strict=False)}


def trimmed(take: Audio) -> Audio:
    """Without the ends that are 30 dB under its loudest 10 ms."""
    power = np.square(take[: len(take) // 160 * 160]).reshape(-1, 160).sum(axis=1)
    loud = np.flatnonzero(power > power.max() / 1000)
    return fade(take[160 * loud[0] : 160 * (loud[-1] + 1)], 40)


@cache
def _synthetic_takes(word: str) -> list[Audio]:
    rng = np.random.default_rng(WORDS.index(word))
    return [synthesise(word, rng).astype(np.float32) for _ in range(SYNTHESISED + 1)]


@cache
def _synthetic_talk() -> Audio:
    """Another voice reads the licence aloud."""
    command = ["espeak-ng", "-v", "en-us+f3", "--stdout", (Path(__file__).parents[1] / "LICENSE").read_text().lower()]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    return soxr.resample(*soundfile.read(io.BytesIO(wav), dtype="float32"), RATE)[: TALK_S * RATE]
