"""Sockets for the servers that tests start."""

import atexit
import socket


def free_port():
    """A port on loopback that refuses connections until a server listens there.

    It stays bound until the tests end, so the system gives it to nobody else, even while that server restarts.
    The server must set SO_REUSEADDR, as they all do.
    """
    holder = socket.socket()
    atexit.register(holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def accepts(family, address):
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0
