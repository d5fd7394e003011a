"""Enrols the corpora's speakers many times over, and keeps every candidate word that each profile then hears."""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import soundfile

from rebuild import scenes
from rebuild.corpora import RATE
from rebuild.scenes import Homes, Said
from specs_daemon.engine import scorer
from specs_daemon.engine.reader import PLAUSIBLE
from specs_daemon.engine.recogniser import Candidate
from specs_daemon.frontend.gate import Heard
from specs_daemon.methods.specs import Specs

SCENES, PROFILES, STRANGERS = 8, 3, 14  # in a round: scenes made, profiles that hear them, minutes of others for each


class Listened(NamedTuple):
    speaker: str  # CORPUS/SPEAKER
    words: tuple[str, ...]
    said: list[Said]  # empty for a minute of strangers
    candidates: list[Candidate]


def gather(folder: Path, homes: Homes, strangers: dict[bool, list[Heard]], rounds: int, seed: int) -> list[Listened]:
    speaker = f"{folder.parent.name}/{folder.name}"
    rng, recorded = np.random.default_rng([seed, zlib.crc32(speaker.encode())]), scenes.read_speaker(folder)
    narrow, found = soundfile.info(next(folder.glob("*/*"))).samplerate < RATE, []
    for _ in range(rounds):
        speak, names = scenes.manner(rng), rng.permutation(list(recorded)).tolist()[: rng.choice([12, 13, 14, 24])]
        takes = {name: [speak(recorded[name][i]) for i in rng.permutation(len(recorded[name]))[:10]] for name in names}
        made = [homes.scene({name: takes[name][5:] for name in names}, narrow, rng) for _ in range(SCENES)]
        for _ in range(PROFILES):
            size = rng.choice([1, 2, 3, 5]) if rng.random() < 0.15 else len(names) - rng.integers(1, 5)
            count, tone = rng.choice([2, 3, 3, 3, 3, 3, 5]), rng.uniform(-45, -27)
            enrolled = {
                name: [
                    scenes.over_room_tone(np.pad(takes[name][i], RATE // 2), rng, tone)
                    for i in rng.permutation(5)[:count]
                ]
                for name in rng.permutation(names).tolist()[:size]
            }
            model, others = Specs.train(enrolled), rng.permutation(len(strangers[narrow]))[:STRANGERS]
            with mock.patch.object(scorer, "log_odds", lambda rows: PLAUSIBLE):  # no earlier scorer may thin them out
                for audio, said in made + [(strangers[narrow][index], []) for index in others]:
                    candidates = [candidate for candidate in model.word_finder().hear(audio) if not candidate.early]
                    found.append(Listened(speaker, model.words, said, candidates))
    return found


def gather_all(corpora: Path, folders: list[Path], rounds: int, seed: int) -> list[Listened]:
    homes, rng = Homes(corpora), np.random.default_rng(seed)
    minutes = {False: 20 * rounds, True: 15 * rounds}
    strangers = {narrow: [homes.strangers(narrow, rng) for _ in range(count)] for narrow, count in minutes.items()}
    return [listened for folder in folders for listened in gather(folder, homes, strangers, rounds, seed)]
