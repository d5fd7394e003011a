"""A browser that fails a test on any script error or outside request, and boxes for it to look at."""

import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from live_daemon import LiveDaemon, write_config
from live_panel import LivePanel, bridge, chromium, panel_section
from playwright.sync_api import expect
from sound_server import SoundServer, wait_until

from specs_daemon.profile.store import Profile
from specs_daemon.setup import demo_speaker

AXE = Path(sys.prefix) / "share/axe-core/axe.min.js"
STANDARDS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
PATIENCE_MS = 120_000  # numba may have to compile
PHONE, TABLET = {"width": 320, "height": 640}, {"width": 1024, "height": 768}
COMMANDS = """\
expiry: 30
commands:
  - lamp on   # by the bed
  - lamp off
  - radio on: {confirm: yes}
  - radio off
  - alarm: {urgent: yes}
dialogue: {answer_within: 600}
actions:
  radio off:
    - program: [/bin/false]
  other commands:
    - program: [/bin/true]
"""
SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, input")]
    .map((control) => control.closest("label") ?? control)
    .filter((target) => target.offsetParent && Math.min(target.offsetWidth, target.offsetHeight) < 56)
    .map((target) => target.outerHTML)"""

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport=TABLET)
    context.set_default_timeout(PATIENCE_MS)
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
    own = ("http://127.0.0.1:", "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
    yield page
    context.close()
    assert not problems


@pytest.fixture
def audit(page):
    """Check what is on the page with axe-core, on a light tablet and a dark phone. Also its targets and its width.

    With SPECS_SCREENSHOTS set to a folder, it leaves a picture of each there.
    """
    assert AXE.exists(), "axe-core is missing: run scripts/fetch-axe"

    def check(name):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        for device, size, scheme in (("phone", PHONE, "dark"), ("tablet", TABLET, "light")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            if folder := os.environ.get("SPECS_SCREENSHOTS"):
                page.screenshot(path=f"{folder}/{device}-{name}.png", full_page=True)
            options = {"runOnly": STANDARDS, "rules": {"color-contrast-enhanced": {"enabled": True}}}
            found = page.evaluate("async (options) => (await axe.run(options)).violations", options)
            assert not [(rule["id"], node["html"], node["failureSummary"]) for rule in found for node in rule["nodes"]]
            assert page.evaluate(SMALL_TARGETS) == []
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]

    return check


@pytest.fixture(scope="session")
def small_profile(tmp_path_factory):
    path = tmp_path_factory.mktemp("profiles") / "small"
    demo_speaker.enrol(Profile(path), ["lamp", "radio", "on", "off", "alarm", "up"])
    return path


def start_box(stack, folder, commands):
    """The daemon, the bridge and the panel, on a virtual microphone. The profile is `folder / "alice"`."""
    file = write_config(folder, "alice", panel_section() + commands)
    server = stack.enter_context(SoundServer())
    as_a_service = {"NOTIFY_SOCKET": str(folder / "no-manager")}  # so that it waits for a profile
    daemon = stack.enter_context(LiveDaemon(server, file, as_a_service))
    stack.enter_context(bridge(file, server.env))
    panel = stack.enter_context(LivePanel(file))
    return SimpleNamespace(file=file, server=server, daemon=daemon, panel=panel, profile=Profile(folder / "alice"))


@pytest.fixture(scope="package")
def box(tmp_path_factory, small_profile):
    """A listening box. It is shared, so a test leaves its words and commands as it found them."""
    folder = tmp_path_factory.mktemp("box")
    shutil.copytree(small_profile, folder / "alice")
    with ExitStack() as stack:
        started = start_box(stack, folder, COMMANDS)
        started.daemon.wait_for("ready")
        wait_until(lambda: started.daemon.status().subscribed)
        yield started


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).click()


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def answer_prompt(page, server, number, audio_of):
    """Wait for prompt `number`, say its word, and return the word."""
    expect(page.locator(".prompt.listening")).to_contain_text(f"{number} of ")
    word = page.locator(".huge").inner_text()
    server.play(audio_of(word))
    return word
