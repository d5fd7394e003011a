"""CURVE keys, for subscribers on other machines.

The keys folder holds `server.key_secret`, and `allowed/NAME.key` for each subscriber that is let in.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import zmq
from zmq.auth import create_certificates, load_certificate, load_certificates
from zmq.auth.thread import ThreadAuthenticator

from specs_daemon.bus import addresses
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError

SERVER = "server.key_secret"


def folder(config: Config) -> Path:
    return config.keys or config.file.resolve().with_suffix(".keys")


def made(config: Config) -> bool:
    """Whether the box has its own key, which `make` writes along with the first subscriber's."""
    return os.access(folder(config) / SERVER, os.F_OK)


def make(config: Config, name: str) -> Path:
    """Let a new subscriber in. The file returned is all that it needs: its own keys, and the server's public one."""
    keys = folder(config)
    if not re.fullmatch(r"\w[\w-]{0,63}", name) or name == "server":
        raise SpecsError(f'"{name}" cannot name a key. Use letters, digits and dashes, such as: kitchen-tablet')
    if (allowed := keys / "allowed" / f"{name}.key").exists():
        raise SpecsError(f"{name} already has a key. To replace it, first delete {allowed}")
    umask = os.umask(0o077)
    try:
        allowed.parent.mkdir(parents=True, exist_ok=True)
        if not made(config):
            create_certificates(keys, "server")
        public, secret = create_certificates(keys, name, {"server": _load(keys / SERVER)[0].decode()})
        Path(public).rename(allowed)
        if os.geteuid() == 0 and (sockets := addresses.folder(config)).exists():  # or the service could not read them
            for path in (keys, allowed.parent, allowed, keys / "server.key", keys / SERVER):
                os.chown(path, sockets.stat().st_uid, sockets.stat().st_gid, follow_symlinks=False)
    except OSError as error:
        raise SpecsError(f"{keys} cannot be written: {error.strerror}. Run this as the service's user.") from None
    finally:
        os.umask(umask)
    return Path(secret)


def subscriber_options(file: Path) -> dict[int, bytes]:
    """The socket options in a file from `make`."""
    public, secret = _load(file)
    server = re.search(rb"server = (\S{40})", file.read_bytes())
    if not server:
        raise SpecsError(f"{file} is not a subscriber's key. Make one on the box with: specs keys NAME")
    return {zmq.CURVE_PUBLICKEY: public, zmq.CURVE_SECRETKEY: secret, zmq.CURVE_SERVERKEY: server[1]}


@contextmanager
def guard(config: Config, socket: zmq.Socket) -> Iterator[None]:
    """Encrypt what `socket` binds from now on, and admit only allowed keys."""
    if not made(config):
        problem = "other machines could reach this address, so it needs keys. Make them with: specs keys NAME"
        raise (config.publish or config.where).error(problem)
    socket.curve_publickey, socket.curve_secretkey = _load(folder(config) / SERVER)
    socket.curve_server = True
    authenticator = ThreadAuthenticator(socket.context)
    authenticator.configure_curve_callback("*", _AllowList(folder(config) / "allowed"))
    authenticator.start()
    try:
        yield
    finally:
        socket.close()  # first, because without an authenticator it would admit anyone
        authenticator.stop()


class _AllowList:
    """Read at each connection, so that adding or deleting a key needs no restart."""

    def __init__(self, allowed: Path) -> None:
        self._allowed = allowed

    def callback(self, domain: str, key: bytes) -> bool:
        with suppress(OSError, ValueError):
            return key in load_certificates(self._allowed)
        return False


def _load(file: Path) -> tuple[bytes, bytes]:
    with suppress(OSError, ValueError):
        public, secret = load_certificate(file)
        if secret and len(public) == len(secret) == 40:
            return public, secret
    raise SpecsError(f"{file} cannot be read as a secret key. Check its owner, or make a new one: specs keys NAME")
