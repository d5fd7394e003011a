"""HTTP requests, with one deadline for the whole exchange. No proxy is used, and no redirect leaves the server."""

from __future__ import annotations

import base64
import http.client
import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from msgspec import Struct

from specs_daemon.actuators.action import TIMEOUT_S, Job, Timeout, cause, hang_up_abruptly, is_toggle
from specs_daemon.actuators.template import Secrets, Template, in_url
from specs_daemon.config.reader import Setting
from specs_daemon.errors import SpecsError

TOKEN = r"[A-Za-z0-9_.-]+"  # a method, or a header's name
MOST_REDIRECTS = 3
LONGEST_REPLY = 1 << 20  # bytes; the rest is not read
ADVICE = {401: "Check the password or token.", 403: "Check the password or token.", 404: "Check the address."}


def address(setting: Setting, secrets: Secrets) -> Template:
    """A URL whose server does not depend on the command."""
    url = Template(setting, secrets)
    with suppress(ValueError):
        one, other = (urlsplit(url.fill(command, in_url)) for command in "ab")
        named = re.fullmatch(r"[\w.:%-]+", one.hostname or "") and (one.hostname or "").encode("idna")
        if one.scheme in ("http", "https") and named and one.port != 0 and one.netloc == other.netloc:
            secrets.remember(unquote(one.password or ""))
            return url
    raise setting.error(
        "write the whole address, such as http://192.168.1.5/path, with any {command} after the server."
    )


def server(url: str) -> str:
    """The only part of a URL that may be shown."""
    return urlsplit(url).netloc.rpartition("@")[2]


@contextmanager
def connect(url: SplitResult, deadline: float) -> Iterator[http.client.HTTPConnection]:
    kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    connection = kind(url.hostname or "", url.port or kind.default_port, timeout=max(deadline - time.monotonic(), 0.01))
    try:
        connection.connect()
        hang_up_abruptly(connection.sock)
        alarm = threading.Timer(deadline - time.monotonic(), _interrupt, [connection.sock])  # against a slow trickle
        alarm.daemon = True
        alarm.start()
        try:
            yield connection
        finally:
            alarm.cancel()
    except (OSError, http.client.HTTPException) as error:
        reason = "no answer" if time.monotonic() >= deadline else cause(error)
        raise SpecsError(f"cannot reach it: {reason}. Check the address, and that it is on the network.") from None
    finally:
        connection.close()


def fetch(
    method: str, url: str, headers: dict[str, str], body: str | None, deadline: float, job: Job | None = None
) -> tuple[int, bytes]:
    """The final status and reply. Nothing is sent once `job` has expired."""
    target = urlsplit(url)
    if target.username is not None:
        login = base64.b64encode(unquote(f"{target.username}:{target.password or ''}").encode()).decode()
        headers = {"Authorization": f"Basic {login}", **headers}
    for _ in range(MOST_REDIRECTS + 1):
        path = quote((target.path or "/") + (target.query and f"?{target.query}"), safe="%/?:@!$&'()*+,;=[]")
        with connect(target, deadline) as connection:
            if job:
                job.time_left()
            encoded = {name: value.encode() for name, value in headers.items()}
            connection.request(method, path, None if body is None else body.encode(), encoded)
            with connection.getresponse() as response:
                status, location = response.status, response.getheader("Location")
                reply = response.read(LONGEST_REPLY)
            if time.monotonic() >= deadline:
                raise TimeoutError
        if status not in (301, 302, 303, 307, 308) or not location:
            return status, reply
        origin, target = target, _redirect(target, location)
        if status == 303 or (status == 302 and target.scheme == origin.scheme):  # it has acted: this is the result
            method, body = "GET", None
    raise SpecsError("it redirects again and again. Check the address.")


def require_success(status: int) -> None:
    if not 200 <= status < 300:
        advice = ADVICE.get(status, "Check the action against the device's manual.")
        raise SpecsError(f"it answered {status} {http.client.responses.get(status, '')}. {advice}")


class RequestSettings(Struct, frozen=True, kw_only=True):
    url: Setting
    method: str | None = None
    headers: Setting | None = None
    body: Setting | None = None
    expect: str = ""
    timeout: Timeout = TIMEOUT_S

    def __post_init__(self) -> None:
        if self.method is not None and not re.fullmatch(TOKEN, self.method):
            raise ValueError('"method" should be one word, such as GET or POST.')


class Request:
    def __init__(self, setting: Setting, secrets: Secrets) -> None:
        given = setting.read(RequestSettings)
        self._url, self._expect, self._timeout_s = address(given.url, secrets), given.expect, given.timeout
        self._body = given.body and Template(given.body, secrets, body=True)
        self._method = (given.method or ("POST" if self._body else "GET")).upper()
        self._headers = {}
        for name, value in given.headers.entries() if given.headers else []:
            header = Template(value, secrets)
            if not re.fullmatch(TOKEN, name.read(str)) or not header.text.isprintable():
                raise name.error('write each header on one line, with no space in its name, such as "Title: Help".')
            self._headers[name.read(str).title()] = header
        self.device = server(self._url.fill("", in_url))
        self.toggles = is_toggle(self._url.fill(), self._body.text if self._body else "")

    def run(self, job: Job) -> None:
        headers, body = {}, None
        if self._body:
            headers["Content-Type"] = "application/json" if self._body.is_json else "text/plain; charset=utf-8"
            body = self._body.fill_body(job.command)
            if "Content-Type" in self._headers and "urlencoded" in self._headers["Content-Type"].text:
                body = self._body.fill(job.command, in_url)
        headers |= {name: value.fill(job.command) for name, value in self._headers.items()}
        url, deadline = self._url.fill(job.command, in_url), time.monotonic() + self._timeout_s
        status, reply = fetch(self._method, url, headers, body, deadline, job)
        require_success(status)
        if self._expect.encode() not in reply:
            raise SpecsError('its reply lacks the "expect" text. Check the action against the device\'s manual.')

    def check(self) -> None:
        with connect(urlsplit(self._url.fill("", in_url)), time.monotonic() + self._timeout_s):
            pass  # even a GET may switch something


def _redirect(origin: SplitResult, location: str) -> SplitResult:
    with suppress(ValueError):
        target = urlsplit(urljoin(origin.geturl(), location))
        secured = (origin.scheme, origin.port, target.scheme, target.port) == ("http", None, "https", None)
        if target.hostname == origin.hostname and (
            secured or (target.scheme, target.port) == (origin.scheme, origin.port)
        ):
            return target
    raise SpecsError("it redirects to another server, which was not followed. Write the final address in the action.")


def _interrupt(connection: socket.socket) -> None:
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RD)
