"""The web server: the page's files, `/api/NAME` for requests, and the WebSocket `/live` for the board."""

from __future__ import annotations

import asyncio
import os
import secrets
import signal
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from specs_daemon.bus import systemd
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError
from specs_daemon.panel import access
from specs_daemon.panel.api import QUICK, SLOW, Api, arguments
from specs_daemon.panel.board import Board
from specs_daemon.panel.library import Library
from specs_daemon.panel.monitor import Monitor

STATIC = Path(__file__).with_name("static")
LARGEST_REQUEST = 16_384  # bytes
TICK_S = 1.0
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


async def serve(config: Config, on_ready: Callable[[], None]) -> None:
    """Until SIGTERM or SIGINT."""
    running = asyncio.create_task(Panel(config).run(on_ready))
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, running.cancel)
    with suppress(asyncio.CancelledError):
        await running


class Panel:
    def __init__(self, config: Config) -> None:
        self._config, self._board = config, Board()  # its sockets and its key stay where they were at the start
        self._library, self._monitor = Library(config, self._board), Monitor(config, self._board)
        self._api = Api(self._library, self._board)
        self._turn, self._reading = asyncio.Lock(), asyncio.Lock()
        self._settings = self._library.settings
        app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_REQUEST)
        app.add_routes([web.get("/", _page), web.static("/static", STATIC)])
        app.add_routes([web.get("/live", self._live), web.post("/api/{name}", self._call)])
        app.on_response_prepare.append(_add_headers)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)

    async def run(self, on_ready: Callable[[], None]) -> None:
        access.key(self._config)
        await self._runner.setup()
        try:
            await self._open(self._settings)
            on_ready()
            systemd.notify("READY=1")
            await asyncio.gather(self._monitor.run(), self._keep_time(), self._keep_up())
        finally:
            await self._runner.cleanup()

    async def _open(self, settings: access.Settings) -> None:
        for site in self._runner.sites:
            await site.stop()
        try:
            await web.TCPSite(self._runner, "0.0.0.0" if settings.tablet else access.LOOPBACK, settings.port).start()
        except OSError as error:
            raise SpecsError(
                f"Port {settings.port} cannot be opened: {os.strerror(error.errno or 0)}. If the panel is already "
                f'running, get its link with: specs panel --link\nOr set "port" under "panel:" in {self._config.file}.'
            ) from None
        self._settings = settings

    async def _keep_time(self) -> None:
        while True:
            systemd.notify("WATCHDOG=1")
            self._board.post("now", round(time.time()))  # by which a page knows that it is still connected
            if not self._board.watched:
                self._api.sounds.clear()
            await asyncio.sleep(TICK_S)

    async def _keep_up(self) -> None:
        while True:
            await self._refresh()
            if self._library.settings != self._settings:
                await self._open(self._library.settings)
            await asyncio.sleep(TICK_S)

    async def _refresh(self) -> None:
        async with self._reading:
            await asyncio.to_thread(self._library.refresh, self._api.recording)

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._admit(request)
            return await handler(request)
        except SpecsError as error:
            raise web.HTTPBadRequest(text=str(error)) from None

    def _admit(self, request: web.Request) -> None:
        reached_at = request.get_extra_info("sockname", [""])[0]
        host = request.headers.get("Host", "").lower()
        if not access.is_our_name(host.partition(":")[0], reached_at, self._settings):
            raise web.HTTPForbidden(text="That is not this panel's address. Get its link with: specs panel --link")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="Other web pages may not use this panel.")
        if request.path != "/" and not request.path.startswith("/static/"):
            # A browser lets a page set no header on a WebSocket but this one.
            given = request.headers.get("Sec-WebSocket-Protocol") or request.headers.get("Authorization", "")
            if not secrets.compare_digest(ascii(given.removeprefix("Bearer ")), ascii(access.key(self._config))):
                raise web.HTTPUnauthorized(text="This link is not valid. Get a new one with: specs panel --link")

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            protocols=[access.key(self._config)], heartbeat=10, compress=False, max_msg_size=LARGEST_REQUEST
        )
        await socket.prepare(request)
        sending = asyncio.create_task(self._send_news(request, socket))
        try:
            async for message in socket:
                self._board.note_prompts(socket, message.data == "prompts")
        finally:
            self._board.note_prompts(socket, False)
            sending.cancel()
        return socket

    async def _send_news(self, request: web.Request, socket: web.WebSocketResponse) -> None:
        self._monitor.hurry()
        with suppress(web.HTTPException, ConnectionError, SpecsError):
            async with aclosing(self._board.follow()) as messages:
                async for message in messages:
                    self._admit(request)  # a new key shuts out the pages that are already open
                    await socket.send_str(message)
        await socket.close()

    async def _call(self, request: web.Request) -> web.Response:
        if (name := request.match_info["name"]) not in QUICK | SLOW:
            raise web.HTTPNotFound(text="There is no such request. Reload the page.")
        method = getattr(self._api, name)
        given = arguments(method, await request.read())
        if name in QUICK:
            reply = await asyncio.to_thread(method, **given)
        else:
            async with self._turn:
                await self._refresh()
                reply = await asyncio.to_thread(method, **given)
                await self._refresh()
        if isinstance(reply, bytes):
            return web.Response(body=reply, content_type="audio/wav")
        return web.Response(body=msgspec.json.encode(reply, enc_hook=float), content_type="application/json")


async def _page(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
