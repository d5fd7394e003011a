"""Where a configuration's sockets are."""

from __future__ import annotations

import os
import re
import zlib
from pathlib import Path

from specs_daemon.config import Config
from specs_daemon.errors import SpecsError

LONGEST_PATH = 107  # bytes in the path of a Unix socket
ACKNOWLEDGES = b"\0acknowledges"  # subscribing to this on the command socket promises a Result for every command


def folder(config: Config) -> Path:
    """The folder of the sockets, and of the little state that outlives a restart.

    It is `sockets`, or else `NAME.sockets` beside `NAME.yaml`. Where that is too deep for a socket, it is in /tmp.
    """
    chosen = config.sockets or config.file.resolve().with_suffix(".sockets")
    if len(os.fsencode(chosen / "commands")) <= LONGEST_PATH:
        return chosen
    short = Path(f"/tmp/specs-{zlib.crc32(os.fsencode(chosen.resolve())):08x}")
    if os.path.lexists(short) and short.lstat().st_uid not in (os.getuid(), config.file.stat().st_uid):
        raise SpecsError(f'{short} belongs to another user. In {config.file}, set "sockets" to a short path.')
    return short


def local(config: Config, name: str) -> str:
    """The endpoint of "commands", "events" or "control" on this box. Commands are here even if `publish` is set."""
    return f"ipc://{folder(config) / name}"


def published(config: Config) -> str | None:
    """The endpoint that `publish` asks for."""
    if config.publish is None:
        return None
    text = config.publish.read(str).strip()
    if re.fullmatch(r"ipc://[^@*\0][^\0]*", text):
        path = config.file.absolute().parent / text.removeprefix("ipc://")
        if len(os.fsencode(path)) > LONGEST_PATH:
            raise config.publish.error(f"{path} is too long for a socket. Use at most {LONGEST_PATH} characters.")
        return f"ipc://{path}"
    if (match := re.fullmatch(r"tcp://[^\s/\0]+:([0-9]{1,5})", text)) and 0 < int(match[1]) < 65_536:
        return text.replace("//localhost:", "//127.0.0.1:")
    raise config.publish.error(f'"{text}" is not an endpoint. Write ipc://PATH, or tcp://127.0.0.1:5555.')


def leaves_the_box(endpoint: str) -> bool:
    return not re.fullmatch(r"ipc://.*|tcp://(127(\.\d+){3}|\[::1\]):\d+", endpoint)
