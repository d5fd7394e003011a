"""Texts that may hold `{command}`, `{fault}` and secrets: `{file: PATH}`, `{env: NAME}` or `{credential: NAME}`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from specs_daemon.config.reader import Setting
from specs_daemon.errors import SpecsError

PLACEHOLDER = re.compile(r"\{(?:command|fault|(file|env|credential): *([^{}]+?)) *\}")
SERVICE_CREDENTIALS = "/run/credentials/specs-bridge.service"  # where `specs doctor` finds the running service's


class Secrets:
    """Reads secrets, and remembers them so that they can be kept out of every message."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: set[str] = set()

    def read(self, source: str, name: str) -> str:
        if source == "env":
            secret = os.environ.get(name, "").strip()
            if not secret:
                raise SpecsError(f"the environment variable {name} is not set. Set it, or use {{file: PATH}}.")
        else:
            credentials = Path(os.environ.get("CREDENTIALS_DIRECTORY", SERVICE_CREDENTIALS))
            path = (self._folder if source == "file" else credentials) / name
            fix = "Save the secret there" if source == "file" else f"Add LoadCredential={name}:FILE to the service"
            try:
                secret = path.read_text("utf-8-sig").strip()
            except (OSError, UnicodeError) as error:
                reason = error.strerror if isinstance(error, OSError) else "not UTF-8 text"
                raise SpecsError(f"cannot read the secret in {path}: {reason}. {fix}.") from None
            if not secret or not secret.isprintable():
                raise SpecsError(f"{path} should hold one secret on one line, and nothing else.")
        return self.remember(secret)

    def remember(self, secret: str) -> str:
        self._known |= {secret, in_url(secret), in_json(secret)} - {""}
        return secret

    def hide(self, message: str) -> str:
        for secret in sorted(self._known, key=len, reverse=True):
            message = message.replace(secret, "***")
        return message


class Template:
    """A text with its secrets read. What is filled in is never scanned again, so it stays text."""

    def __init__(self, setting: Setting, secrets: Secrets, body: bool = False) -> None:
        """A `body` may be written as a mapping or a list, and becomes JSON."""
        self.text = _unquoted(setting) or (
            json.dumps(_data(setting), ensure_ascii=False) if body and setting.shape != "scalar" else setting.read(str)
        )
        if "\0" in self.text or re.search("[\ud800-\udfff]", self.text):
            raise setting.error(f"{setting.name} holds a character that cannot be sent. Type it again as plain text.")
        try:
            self.secrets = {
                each[0]: secrets.read(each[1], each[2]) for each in PLACEHOLDER.finditer(self.text) if each[1]
            }
        except SpecsError as error:
            raise setting.error(str(error)) from None

    def fill(self, command: str = "", escape: Callable[[str], str] = str) -> str:
        if self.text in self.secrets:  # a whole address or body that is secret
            return self.secrets[self.text]
        return PLACEHOLDER.sub(lambda found: escape(self.secrets.get(found[0], command)), self.text)

    @property
    def is_json(self) -> bool:
        try:
            return isinstance(json.loads(self.text), dict | list)
        except ValueError:
            return False

    def fill_body(self, command: str) -> str:
        """As `fill`, for a payload that may be JSON."""
        return self.fill(command, in_json if self.is_json else str)


def secret(setting: Setting, secrets: Secrets) -> str:
    """A password or a token, which is kept out of messages even when it is written in the file."""
    return secrets.remember(Template(setting, secrets).fill())


def public(setting: Setting, secrets: Secrets) -> Template:
    """A text that others can see, such as a topic or a program's argument."""
    template = Template(setting, secrets)
    if template.secrets:
        raise setting.error("others could read a secret here. Write the text out, or keep the secret elsewhere.")
    return template


def _unquoted(setting: Setting) -> str | None:
    """The placeholder that YAML took for a mapping, because it stood without quotes."""
    if setting.shape == "mapping" and len(entries := setting.entries()) == 1 and entries[0][1].shape == "scalar":
        name, value = entries[0]
        text = f"{{{name.read(str)}}}" if value.empty else f"{{{name.read(str)}: {value.read(str)}}}"
        return text if PLACEHOLDER.fullmatch(text) else None
    return None


def _data(setting: Setting) -> Any:
    if setting.shape == "mapping":
        return _unquoted(setting) or {name.read(str): _data(value) for name, value in setting.entries()}
    return [_data(item) for item in setting.read(list[Setting])] if setting.shape == "sequence" else setting.plain()


def in_url(text: str) -> str:
    return quote(text, safe="")


def in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def in_topic(text: str) -> str:
    """`text` as part of one level of an MQTT topic."""
    return re.sub(r"[/+#$%]", lambda found: in_url(found[0]), text)
