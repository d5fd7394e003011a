"""Private files that survive a kill, a power cut or a full disk, and the lock that their writers share."""

from __future__ import annotations

import errno
import fcntl
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from specs_daemon.errors import SpecsError

UNFINISHED = ".unfinished-"  # begins the name of a file that is still being written


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to read or write `path` into advice."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            fix = "Free some space on the disk, then try again."
        elif isinstance(error, PermissionError):
            fix = "Run the command as its owner, or with sudo."
        else:
            fix = "Check the name, and that the disk is in order."
        raise SpecsError(f"{path}: {error.strerror}. {fix}") from None


@contextmanager
def _descriptor(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for any other writer. The kernel lets go of the lock however this process ends."""
    with _descriptor(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def make_private(folder: Path) -> None:
    try:
        folder.mkdir(0o700, parents=True)
    except FileExistsError:
        folder.chmod(0o700)
    else:
        _hand_over(folder)
        sync(folder.parent)


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write them all in full before any takes its name, in order. So a full disk changes nothing."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            descriptor, name = tempfile.mkstemp(prefix=UNFINISHED, dir=path.parent)
            staged[path] = Path(name)
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            _hand_over(staged[path])
        paths = list(staged)
        for path, following in zip(paths, [*paths[1:], None], strict=True):
            staged[path].replace(path)
            if following is None or following.parent != path.parent:
                sync(path.parent)
    finally:
        for unfinished in staged.values():
            unfinished.unlink(missing_ok=True)


def sync(folder: Path) -> None:
    with _descriptor(folder) as descriptor:
        os.fsync(descriptor)


def _hand_over(path: Path) -> None:
    """What a carer saves with sudo belongs to the folder's owner, or the service could not read it."""
    if os.geteuid() == 0 and (parent := path.parent.stat()).st_uid != 0:
        os.chown(path, parent.st_uid, parent.st_gid, follow_symlinks=False)
