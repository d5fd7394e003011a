"""Calling a service through Home Assistant's REST API."""

from __future__ import annotations

import json
import re
import time
from contextlib import suppress

from msgspec import Struct

from specs_daemon.actuators import web
from specs_daemon.actuators.action import TIMEOUT_S, Job, Timeout
from specs_daemon.actuators.template import Secrets, Template, in_url, secret
from specs_daemon.config.reader import Setting
from specs_daemon.errors import SpecsError

DOTTED = r"[a-z0-9_]+\.[a-z0-9_]+"
OWN_SERVICES = ("turn_on", "turn_off", "toggle")  # these skip an entity of another domain, and answer 200


class ServerSettings(Struct, frozen=True, kw_only=True):
    url: Setting
    token: Setting


class HomeAssistant:
    def __init__(self, setting: Setting, secrets: Secrets) -> None:
        given = setting.read(ServerSettings)
        self._url = web.address(given.url, secrets).fill("", in_url).rstrip("/").removesuffix("/api")
        token = secret(given.token, secrets)
        if not token.isprintable():
            raise given.token.error("the token has a line break in it. Paste it as one line.")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def ask(self, path: str, deadline: float, body: str | None = None, job: Job | None = None) -> tuple[int, bytes]:
        method = "GET" if body is None else "POST"
        status, reply = web.fetch(method, f"{self._url}/api/{path}", self._headers, body, deadline, job)
        if status == 401:
            raise SpecsError("Home Assistant refused the token. Make a long-lived one in your profile, under Security.")
        return status, reply


class CallSettings(Struct, frozen=True, kw_only=True):
    service: str
    entity_id: str | None = None
    data: Setting | None = None
    timeout: Timeout = TIMEOUT_S

    def __post_init__(self) -> None:
        if not re.fullmatch(DOTTED, self.service):
            raise ValueError(f'"{self.service}" is not a service. Write one such as light.turn_on.')
        if self.entity_id is None:
            return
        if not re.fullmatch(DOTTED, self.entity_id):
            raise ValueError(f'"{self.entity_id}" is not an entity\'s ID. Write one such as light.bedside.')
        (domain, verb), kind = self.service.split("."), self.entity_id.split(".")[0]
        if verb in OWN_SERVICES and domain not in (kind, "homeassistant"):
            raise ValueError(f"{self.service} does nothing to {self.entity_id}. Use {kind}.{verb}.")


class CallService:
    def __init__(self, setting: Setting, server: HomeAssistant, secrets: Secrets) -> None:
        self._server, self._given = server, setting.read(CallSettings)
        data = self._given.data
        self._data = data and Template(data, secrets, body=True)
        if data and self._data:
            if not (self._data.is_json and self._data.text.startswith("{")):
                raise data.error('"data" should be "name: value" lines, such as "brightness_pct: 40".')
            if "entity_id" in json.loads(self._data.text):
                raise data.error('move "entity_id" out of "data", to stand beside "service", so that it is checked.')
        self.device = self._given.entity_id or self._given.service
        self.toggles = self._given.service.endswith(("toggle", "play_pause"))

    def run(self, job: Job) -> None:
        deadline = time.monotonic() + self._given.timeout
        data = json.loads(self._data.fill_body(job.command)) if self._data else {}
        if self._given.entity_id:
            self._find_entity(deadline)  # a call answers 200 [] for a missing entity, as for a lamp that is already on
            data["entity_id"] = self._given.entity_id
        path = f"services/{self._given.service.replace('.', '/')}"
        status, _ = self._server.ask(path, deadline, json.dumps(data), job)
        if status == 400:
            raise SpecsError(f'Home Assistant refused {self._given.service}. Check its spelling, and "data".')
        web.require_success(status)

    def check(self) -> None:
        deadline = time.monotonic() + self._given.timeout
        web.require_success(self._server.ask("", deadline)[0])
        if self._given.entity_id:
            self._find_entity(deadline)

    def _find_entity(self, deadline: float) -> None:
        status, reply = self._server.ask(f"states/{self._given.entity_id}", deadline)
        if status == 404:
            raise SpecsError(
                "Home Assistant has no such entity. Copy its ID from Settings, Devices & services, Entities."
            )
        web.require_success(status)
        with suppress(ValueError, TypeError, KeyError):
            if json.loads(reply)["state"] == "unavailable":
                raise SpecsError("Home Assistant says that it is unavailable. Check that it has power.")
            return
        raise SpecsError('the reply is not Home Assistant\'s. Check "url" under "home_assistant".')
