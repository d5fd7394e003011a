"""Who may use the panel.

Every request for data carries a key, on this box too, because any of its users can connect to a loopback port. The
page sends it as a header and never as a cookie, which a browser would also hand to servers on other ports.
"""

from __future__ import annotations

import fcntl
import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated

from msgspec import Meta, Struct

from specs_daemon.bus import addresses
from specs_daemon.config import Config
from specs_daemon.profile import disk

LOOPBACK = "127.0.0.1"
SIOCGIFADDR = 0x8915  # Linux's request for an interface's IPv4 address


class Settings(Struct, frozen=True, kw_only=True):
    """The configuration's `panel` section."""

    port: Annotated[int, Meta(ge=1, le=65_535)] = 7732
    tablet: bool = False  # whether other devices on the network may connect

    @classmethod
    def of(cls, config: Config) -> Settings:
        return config.section("panel", cls) or cls()


def key(config: Config, renew: bool = False) -> str:
    """The secret in the link. It is made on first use, and only its owner can read it."""
    file = addresses.folder(config) / "panel.key"
    with disk.explained(file):
        if not renew and file.exists() and (kept := file.read_bytes().strip()).isalnum():
            return kept.decode()
        if not file.parent.exists():
            disk.make_private(file.parent)  # which, under sudo, leaves it the service's
            file.parent.chmod(0o750)
        disk.write_together({file: (made := secrets.token_hex(16)).encode()})
    return made


def local_link(config: Config) -> str:
    return _link(config, LOOPBACK)


def tablet_links(config: Config) -> list[str]:
    """One for each network that the box is on, if tablets are allowed."""
    return [_link(config, address) for address in _network_addresses()] if Settings.of(config).tablet else []


def is_our_name(host: str | None, reached_at: str, settings: Settings) -> bool:
    """Whether a request that arrived at our address `reached_at` may call us `host`.

    Any other name could be a web site's, pointed at this box so that its pages pass for ours.
    """
    if not settings.tablet:
        return reached_at == LOOPBACK and host in (LOOPBACK, "localhost")
    name = socket.gethostname().lower()
    return host in (reached_at, "localhost", name, f"{name}.local")


def _link(config: Config, address: str) -> str:
    return f"http://{address}:{Settings.of(config).port}/#{key(config)}"


def _network_addresses() -> list[str]:
    found = []
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        for _, name in socket.if_nameindex():
            with suppress(OSError):  # it has no address
                found.append(ip_address(fcntl.ioctl(probe, SIOCGIFADDR, name.encode().ljust(256, b"\0"))[20:24]))
    return [str(address) for address in found if not address.is_loopback]
