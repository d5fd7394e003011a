"""A profile's folder. All writing goes through `Profile.edit`, under one lock; readers take no lock.

    profile.json         the manifest, swapped atomically
    profile.spare.json   a copy of it, should the disk damage the first
    takes/ID.wav         the recordings, which never change
    model.npz            a cache made from the two

For example:

    with Profile(path).edit() as draft:
        draft.add("lamp", audio, "practice")
"""

from __future__ import annotations

import logging
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from specs_daemon import config, methods
from specs_daemon.errors import SpecsError
from specs_daemon.profile import disk
from specs_daemon.profile.draft import Draft, check_limits, take_id
from specs_daemon.profile.manifest import Manifest, Take, decode, encode

if TYPE_CHECKING:
    from specs_daemon.engine.recogniser import Recogniser
    from specs_daemon.frontend.frames import Audio

MANIFEST, SPARE, TAKES, MODEL = "profile.json", "profile.spare.json", "takes", "model.npz"

log = logging.getLogger(__name__)


class Profile:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.quoted = shlex.quote(str(path))  # for the commands that messages suggest

    def exists(self) -> bool:
        return not {MANIFEST, SPARE}.isdisjoint(self._names())

    def manifest(self) -> Manifest:
        if not self.exists():
            raise SpecsError(f"There is no profile at {self.path}. Record one with: specs enroll {self.quoted}")
        file = self.path / MANIFEST
        with disk.explained(file):
            text = file.read_bytes() if file.exists() else b""
        remedy = f"Put its spare copy back with: cp -p {shlex.join([str(self.path / SPARE), str(file)])}"
        return decode(text, str(file), remedy)

    def manifest_or_empty(self) -> Manifest:
        """For a profile that is about to be written, and may be new."""
        if self.exists():
            return self.manifest()
        if any(name not in (TAKES, MODEL, MANIFEST, SPARE) and not name.startswith(".") for name in self._names()):
            raise SpecsError(f"{self.path} holds other files, and is not a profile. Name a new folder for the profile.")
        return Manifest()

    def revision(self) -> object:
        """Differs once there is another model to load."""
        return config.revision(self.path / MODEL)

    def model(self, save: bool = True) -> Recogniser:
        """The model of the present takes. A stale or damaged one is rebuilt by another process, and kept if `save`."""
        from specs_daemon.profile import cache

        for _ in range(3):  # the takes may change while it trains
            manifest = self.manifest()
            cached = cache.unpack(self.path / MODEL, manifest)
            if not (cached and cached.current):
                cached = cache.unpack(self._rebuild_elsewhere(save), manifest)
            if cached and cached.current:
                return cached.model
        raise SpecsError(f"{self.path} keeps changing while it is trained. Try again in a moment.")

    def file_of(self, take: Take) -> Path:
        return self.path / TAKES / f"{take.id}.wav"

    def audio(self, take: Take) -> Audio:
        from specs_daemon.audio.files import read_exactly

        with suppress(SpecsError):
            if take_id(audio := read_exactly(self.file_of(take))) == take.id:
                return audio
        again = shlex.join(["--word", take.word]) if take.word else "--ignore"
        raise SpecsError(
            f"{self.file_of(take)} is missing or damaged. Record another with: specs enroll {self.quoted} {again}"
        )

    def is_whole(self, take: Take) -> bool:
        with suppress(SpecsError):
            return self.audio(take) is not None
        return False

    def takes(self) -> dict[str, list[Audio]]:
        """The recordings in use, by word, as a method trains on them."""
        return self._recordings(self.manifest(), {})

    @contextmanager
    def edit(self, train: bool = True) -> Iterator[Draft]:
        """Make one change, creating the profile if need be. If the block or the training raises, nothing changes.

        Without `train`, the takes are saved at once and listeners keep the old model until a later edit trains.
        """
        self.manifest_or_empty()
        with disk.explained(self.path):
            disk.make_private(self.path)
            with disk.locked(self.path):
                saved = self.manifest_or_empty()
                draft = Draft(saved)
                yield draft
                check_limits({word: len(takes) for word, takes in draft.manifest.kept.items()})
                self._save(saved, draft, self._packed_model(draft) if train else None)

    def trained(self, draft: Draft) -> Recogniser:
        """The model that saving `draft` would give, so that a change can be tried before it is kept."""
        from specs_daemon.profile import cache

        manifest = draft.manifest
        cached = cache.unpack(self.path / MODEL, manifest)
        if cached and cached.current and not draft.recordings:  # which may mend a damaged take
            return cached.model
        takes = self._recordings(manifest, draft.recordings)
        if not any(takes):
            raise SpecsError(f"{self.path} would have no words. Record some with: specs enroll {self.quoted}")
        return (cached and cached.model.updated(takes)) or methods.train(manifest.method, takes, **manifest.options)

    def rebuild(self, save: bool = True) -> bytes:
        """Train, and return the packed model. A full or read-only disk only keeps it from being saved."""
        if not save:
            return self._packed_model(Draft(self.manifest()))
        with disk.explained(self.path), disk.locked(self.path):
            packed = self._packed_model(Draft(self.manifest()))
            with suppress(OSError):
                disk.write_together({self.path / MODEL: packed})
        return packed

    def _names(self) -> list[str]:
        with disk.explained(self.path), suppress(FileNotFoundError):
            return [entry.name for entry in self.path.iterdir()]
        return []

    def _rebuild_elsewhere(self, save: bool) -> bytes:
        """Training imports libraries and holds the interpreter for longer than a listening process can afford."""
        log.info("Training the model of %s", self.path)
        command = [sys.executable, "-P", "-m", "specs_daemon.profile.rebuild", str(self.path), str(save)]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        complaint = child.stderr.decode(errors="replace").strip()
        if child.returncode:
            raise SpecsError(complaint or f"Training {self.path} was stopped. Check that the box has free memory.")
        if complaint:
            log.warning("%s", complaint)
        return child.stdout

    def _packed_model(self, draft: Draft) -> bytes:
        from specs_daemon.profile import cache

        return cache.pack(self.trained(draft), draft.manifest)

    def _recordings(self, manifest: Manifest, unsaved: Mapping[str, Audio]) -> dict[str, list[Audio]]:
        """One damaged file must not cost the person all their words, so it is reported and left out."""
        recordings: dict[str, list[Audio]] = {}
        for word, takes in manifest.kept.items():
            for take in takes:
                try:
                    audio = unsaved[take.id] if take.id in unsaved else self.audio(take)
                except SpecsError as error:
                    log.warning("%s", error)
                else:
                    recordings.setdefault(word, []).append(audio)
        return recordings

    def _save(self, saved: Manifest, draft: Draft, model: bytes | None) -> None:
        """Recordings, then the manifest that names them, then the model whose change tells listeners."""
        from specs_daemon.audio.files import wav_bytes

        manifest = saved if replace(draft.manifest, change=saved.change) == saved else draft.manifest
        new = [take for take in manifest.takes if take.id in draft.recordings]
        files = {self.file_of(take): wav_bytes(draft.recordings[take.id]) for take in new}
        files |= dict.fromkeys([self.path / MANIFEST, self.path / SPARE], encode(manifest))
        if model is not None:
            files[self.path / MODEL] = model
        disk.make_private(self.path / TAKES)
        for leftover in self.path.rglob(f"{disk.UNFINISHED}*"):
            leftover.unlink()
        disk.write_together(files)
        remaining = {take.id for take in manifest.takes}
        for take in saved.takes:
            if take.id not in remaining:
                self.file_of(take).unlink(missing_ok=True)
