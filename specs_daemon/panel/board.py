"""The state that pages show, in named parts. A page gets each part when it changes, and a slow one only the newest."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncGenerator

import msgspec


class Board:
    """Make it in the event loop. `post` is safe in any thread."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._parts: dict[str, bytes] = {}
        self._viewers: set[asyncio.Event] = set()
        self._prompters: set[object] = set()
        self.prompting = threading.Event()  # set while some page has a recording's prompts on its screen

    @property
    def watched(self) -> bool:
        """Whether any page is open."""
        return bool(self._viewers)

    def note_prompts(self, page: object, shown: bool) -> None:
        (self._prompters.add if shown else self._prompters.discard)(page)
        (self.prompting.set if self._prompters else self.prompting.clear)()

    def post(self, part: str, value: object) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._set, part, msgspec.json.encode(value))

    async def follow(self) -> AsyncGenerator[str, None]:
        """JSON objects: first every part, then those that have changed."""
        sent: dict[str, bytes] = {}
        self._viewers.add(changed := asyncio.Event())
        try:
            while True:
                changed.clear()
                news = {part: msgspec.Raw(value) for part, value in self._parts.items() if sent.get(part) != value}
                sent = dict(self._parts)
                yield msgspec.json.encode(news).decode()
                await changed.wait()
        finally:
            self._viewers.remove(changed)

    def _set(self, part: str, value: bytes) -> None:
        if value != self._parts.get(part):
            self._parts[part] = value
            for changed in self._viewers:
                changed.set()
