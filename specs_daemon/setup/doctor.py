"""Checks a box from the configuration to the lamp. It switches nothing, and changes nothing but a stale model."""

from __future__ import annotations

import os
import shlex
import shutil
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from specs_daemon import config
from specs_daemon.actuators.doctor import check_targets
from specs_daemon.audio import portaudio
from specs_daemon.audio.effects import rms
from specs_daemon.bus import addresses, client
from specs_daemon.bus.requests import GetStatus
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.utterance import find_utterance
from specs_daemon.profile import disk
from specs_daemon.profile.intake import CLIPPED_LEVEL, CLIPPED_SHARE, FAINT_DB
from specs_daemon.profile.manifest import USUAL_TAKES
from specs_daemon.profile.store import Profile
from specs_daemon.recorder import record
from specs_daemon.units import RATE
from specs_daemon.wording import counted

LISTEN_S = 2
LOUD_ROOM_DB = -35  # under full scale, when there are no takes to compare with
LEAST_FREE = 100_000_000  # bytes

Verdict = Literal["ok", "warning", "failed"]
Outcomes = Iterator[tuple[Verdict, str]]


@dataclass(frozen=True)
class Finding:
    part: str
    verdict: Verdict
    text: str  # unless it is ok, the cause and the fix


def examine(file: Path | None) -> Iterator[Finding]:
    """Findings as they are made. A check that depends on a failed one is left out."""
    doctor = _Doctor(file)
    checks: dict[str, Callable[[], Outcomes]] = {
        "Configuration": doctor.configuration,
        "Profile": doctor.takes,
        "Model": doctor.model,
        "Commands": doctor.commands,
        "Permissions": doctor.permissions,
        "Disk": doctor.space,
        "PortAudio": doctor.sound_system,
        "Microphone": doctor.microphone,
        "Level": doctor.level,
        "Sockets": doctor.sockets,
        "Daemon": doctor.daemon,
        "Targets": doctor.targets,
    }
    for part, check in checks.items():
        try:
            yield from (Finding(part, *outcome) for outcome in check())
        except SpecsError as error:
            yield Finding(part, "failed", str(error))
        except Exception as error:  # such as a shipped file that the disk has damaged. The other checks must go on.
            yield Finding(part, "failed", f"The check itself failed ({error!r}). Install SPECS again.")


class _Doctor:
    """Each attribute is set once its check has passed."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._config: config.Config | None = None
        self._profile: Profile | None = None
        self._has_portaudio = self._has_sockets = False
        self._samples: dict[str, np.ndarray] = {}  # a take of each word
        self._room: np.ndarray | None = None

    def configuration(self) -> Outcomes:
        self._config = config.load(self._file)
        yield "ok", f"{self._config.file} has {counted(len(self._config.commands), 'command')}."

    def takes(self) -> Outcomes:
        if not self._config:
            return
        profile = Profile(self._config.profile)
        manifest = profile.manifest()
        self._profile = profile
        yield "ok", f"{profile.path} has {manifest.summary}"
        for word in manifest.words:
            takes = manifest.kept[word]
            whole = [take for take in takes if profile.is_whole(take)]
            if whole:
                self._samples[word] = profile.audio(whole[-1])
            record_it = f"specs enroll {profile.quoted} --word {shlex.quote(word)}"
            if lost := len(takes) - len(whole):
                fix = f"Remove what is lost with specs takes, then record more with: {record_it}"
                yield "failed", f'{lost} of the recordings of "{word}" cannot be read. {fix}'
            elif len(takes) < USUAL_TAKES:
                yield "warning", f'"{word}" has only {len(takes)} of {USUAL_TAKES} takes. Record more with: {record_it}'

    def model(self) -> Outcomes:
        if not (self._profile and self._samples):
            return
        before = self._profile.revision()
        model = self._profile.model()
        word, audio = next(iter(self._samples.items()))
        if model.recognize(audio).best != word:
            yield "warning", f'It mistakes a take of "{word}". See which words are alike with: specs check'
        elif self._profile.revision() != before:
            yield "ok", "It was damaged or out of date, and has been rebuilt from the takes."
        else:
            yield "ok", f'It loads, and recognises a take of "{word}".'

    def commands(self) -> Outcomes:
        if self._config and self._profile:
            Phrasebook(self._config, self._profile.manifest().words)
            yield "ok", "All their words are recorded."

    def permissions(self) -> Outcomes:
        if not (self._config and self._profile):
            return
        folder, quoted, sockets = self._profile.path, self._profile.quoted, addresses.folder(self._config)
        with disk.explained(folder):
            owner = (sockets if sockets.exists() else folder).stat().st_uid  # the daemon's user made the sockets
            strangers = owner != 0 and any(path.stat().st_uid != owner for path in [folder, *folder.rglob("*")])
            if strangers:
                yield (
                    "failed",
                    f"The daemon's user does not own all of the profile. Run: sudo chown -R {owner} {quoted}",
                )
            elif folder.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                yield "failed", f"Other users may be able to hear the recordings. Run: chmod -R go-rwx {quoted}"
            else:
                yield "ok", "The profile is private."

    def space(self) -> Outcomes:
        if self._profile:
            free = shutil.disk_usage(self._profile.path).free
            if free < LEAST_FREE:
                yield "warning", f"Only {free // 10**6} MB is free, so new takes may not fit. Delete some files."
            else:
                yield "ok", f"{free / 1e9:.1f} GB is free."

    def sound_system(self) -> Outcomes:
        # On bare ALSA, a microphone that the daemon holds is not listed.
        if not (self._config and client.running(self._config)):
            portaudio.survey("input")
        self._has_portaudio = True
        yield "ok", "It is installed."

    def microphone(self) -> Outcomes:
        if not self._has_portaudio:
            return
        with record(self._config) as recorder:
            self._room = recorder.read_for(LISTEN_S)
        yield "ok", f'"{recorder.name}" gives sound.'

    def level(self) -> Outcomes:
        if self._room is None:
            return
        if not np.ptp(self._room):
            raise SpecsError("The microphone is muted. Check its own switch, then raise its level in: alsamixer")
        tenths = self._room[: LISTEN_S * RATE].reshape(-1, RATE // 10)
        room_db = _decibels(float(np.median(tenths.std(axis=1))))
        voice_db = self._voice_db()
        heard = f"The room is at {room_db:.0f} dB" + (f", and the takes are at {voice_db:.0f} dB." if voice_db else ".")
        if np.mean(np.abs(self._room) >= CLIPPED_LEVEL) > CLIPPED_SHARE:
            yield "warning", "The sound is clipped. Turn the microphone down in: alsamixer"
        elif room_db > (voice_db - FAINT_DB if voice_db else LOUD_ROOM_DB):
            yield "warning", f"{heard} That is noisy. Move the microphone nearer the person, and away from the noise."
        else:
            yield "ok", heard

    def sockets(self) -> Outcomes:
        if not self._config:
            return
        folder, endpoint = addresses.folder(self._config), addresses.published(self._config)
        nearest = next(path for path in [folder, *folder.absolute().parents] if os.access(path, os.F_OK))
        if not client.running(self._config) and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise SpecsError(f'{folder} cannot be written. In {self._config.file}, set "sockets" to another folder.')
        if endpoint and addresses.leaves_the_box(endpoint):
            from specs_daemon.bus import keys

            if not keys.made(self._config):
                raise SpecsError(f"Other machines could reach {endpoint}, so it needs keys. Run: specs keys NAME")
        self._has_sockets = True
        yield "ok", f"Commands are published on {endpoint or addresses.local(self._config, 'commands')}"

    def daemon(self) -> Outcomes:
        if not (self._config and self._has_sockets):
            return
        which = f"--config {shlex.quote(str(self._config.file))}"
        if not client.running(self._config):
            raise SpecsError(f"It is not running, so nobody is heard. Start the service, or run: specs run {which}")
        status = client.ask(self._config, GetStatus())
        for message in status.faults.values():
            yield "failed", message
        if not status.faults:
            yield (
                ("warning", "It is still starting. Wait a minute.")
                if status.state == "starting"
                else ("ok", "It is running.")
            )
        if not status.subscribed:
            yield (
                "warning",
                f"Nothing carries its commands out. Start the bridge's service, or run: specs bridge {which}",
            )

    def targets(self) -> Outcomes:
        for reach in check_targets(self._config.file) if self._config else []:
            yield (
                ("failed", f"{reach.target}: {reach.problem}") if reach.problem else ("ok", f"Reached {reach.target}.")
            )

    def _voice_db(self) -> float | None:
        levels = [rms(utterance.audio) for utterance in filter(None, map(find_utterance, self._samples.values()))]
        return _decibels(float(np.median(levels))) if levels else None


def _decibels(level: float) -> float:
    return 20 * float(np.log10(max(level, 1e-5)))
