"""`specs panel` as a real process, and headless Chromium to look at it.

with LivePanel(config_file) as panel, chromium() as browser:
    browser.new_page().goto(panel.link)
"""

import http.client
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright
from ports import free_port

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def panel_section():
    return f"panel:\n  port: {free_port()}\n"


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "chromium is not on the PATH: scripts/test installs it"
    with sync_playwright() as playwright:
        arguments = [*OFFLINE, "--disable-gpu", "--no-first-run", "--mute-audio"]
        with closing(playwright.chromium.launch(executable_path=program, args=arguments)) as browser:
            yield browser


@contextmanager
def bridge(file, env):
    command = [sys.executable, "-m", "specs_daemon", "bridge", "--config", file]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


class LivePanel:
    """The configuration should have a `panel_section()`. It can be stopped and started again."""

    def __init__(self, file):
        self.file, self._log = file, file.with_name("panel.log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [sys.executable, "-m", "specs_daemon", "panel", "--config", self.file]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        self.link = self.process.stdout.readline().strip()
        assert self.link, self._log.read_text()
        self.port, self.key = urlsplit(self.link).port, urlsplit(self.link).fragment

    def stop(self):
        self.process.terminate()
        self.process.communicate()
        assert "Traceback" not in self._log.read_text(), self._log.read_text()

    def request(self, method, path, body=None, headers=None):
        """The status, headers and body of the reply."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=180)) as connection:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()

    def ask(self, request, status=200, **arguments):
        """As the page does. A refusal gives its sentence."""
        headers = {"Authorization": f"Bearer {self.key}"}
        got, _, body = self.request("POST", f"/api/{request}", json.dumps(arguments), headers)
        assert got == status, body
        return json.loads(body) if status == 200 else body.decode()
