"""A profile as one zip file: its manifest and its takes. The model is trained afresh where it arrives."""

from __future__ import annotations

import io
import logging
import re
import secrets
import shutil
import zipfile
import zlib
from pathlib import Path

from msgspec.structs import replace

from specs_daemon.errors import SpecsError
from specs_daemon.profile import disk
from specs_daemon.profile.draft import check_limits, checked_name
from specs_daemon.profile.manifest import Manifest, decode, encode
from specs_daemon.profile.store import MANIFEST, TAKES, Profile

MOST_FILES = 10_000
LARGEST_FILE = 4_000_000  # bytes, unpacked
LARGEST_TOTAL = 2_000_000_000
MEMBER = re.compile(rf"{re.escape(MANIFEST)}|{TAKES}/([0-9a-f]{{16}}\.wav)?")
AGAIN = "Export the profile again."

log = logging.getLogger(__name__)


def export_profile(profile: Profile, file: Path) -> Manifest:
    """Write a private `file`, which must be new. Removed takes go too, so that they can still be restored."""
    profile.manifest()
    with disk.explained(file):
        if file.exists():
            raise SpecsError(f"{file} already exists. Choose another name, or delete it first.")
    buffer, whole = io.BytesIO(), []
    with (
        disk.explained(profile.path),
        disk.locked(profile.path),
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as out,
    ):
        manifest = profile.manifest()
        for take in manifest.takes:
            if profile.is_whole(take):
                out.writestr(f"{TAKES}/{take.id}.wav", profile.file_of(take).read_bytes())
                whole.append(take)
            else:
                log.warning('Left out: a take of "%s" is missing or damaged. Record another.', take.word)
        manifest = replace(manifest, takes=tuple(whole))
        out.writestr(MANIFEST, encode(manifest))
        _check_members(out, profile.path)
    with disk.explained(file):
        disk.write_together({file: buffer.getvalue()})
    return manifest


def import_profile(file: Path, profile: Profile) -> Manifest:
    """Unpack and train beside `profile`, which must be new, and only then give the result its name."""
    if profile.exists():
        raise SpecsError(f"There is already a profile at {profile.path}. Move it away, or import to a new folder.")
    profile.manifest_or_empty()
    destination = profile.path.resolve()
    arrival = Profile(destination.with_name(disk.UNFINISHED + secrets.token_hex(4)))
    try:
        manifest = _unpack(file, arrival)
        with arrival.edit():
            pass  # which trains it
        with disk.explained(profile.path):
            arrival.path.rename(destination)
            disk.sync(destination.parent)
    finally:
        shutil.rmtree(arrival.path, ignore_errors=True)
    return manifest


def _unpack(file: Path, arrival: Profile) -> Manifest:
    try:
        with disk.explained(file), zipfile.ZipFile(file) as archive:
            _check_members(archive, file)
            manifest = decode(archive.read(MANIFEST), str(file), AGAIN)
            check_limits({word and checked_name(word): len(takes) for word, takes in manifest.kept.items()})
            with disk.explained(arrival.path.parent):
                disk.make_private(arrival.path)
                disk.make_private(arrival.path / TAKES)
                for take in {take.id: take for take in manifest.takes}.values():
                    disk.write_together({arrival.file_of(take): archive.read(f"{TAKES}/{take.id}.wav")})
                    if not arrival.is_whole(take):
                        raise zipfile.BadZipFile
                disk.write_together({arrival.path / MANIFEST: encode(manifest)})
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError):
        raise SpecsError(f"{file} is damaged, or was not made by specs export. {AGAIN}") from None
    return manifest


def _check_members(archive: zipfile.ZipFile, name: Path) -> None:
    """No name in the archive is ever used as a path, but one that could escape shows that it is not ours."""
    members = archive.infolist()
    sizes = [member.file_size for member in members]
    if len(members) > MOST_FILES or max(sizes, default=0) > LARGEST_FILE or sum(sizes) > LARGEST_TOTAL:
        raise SpecsError(
            f"{name} is too large: an export holds at most {MOST_FILES:,} files of {LARGEST_FILE // 10**6} MB "
            f"each, and {LARGEST_TOTAL // 10**9} GB in all. Check that it is the right one."
        )
    for member in members:
        if not MEMBER.fullmatch(member.filename):
            raise SpecsError(f"{name} holds {member.filename[:80]!r}, which is no part of a profile. {AGAIN}")
