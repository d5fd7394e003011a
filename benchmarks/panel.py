"""The panel beside a listening daemon: start-up, its cost in a quiet room, and how soon the page shows an event."""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.timing import processor_s, resident_mb
from specs_daemon.bus.requests import Say
from specs_daemon.panel.server import STATIC
from specs_daemon.profile.store import Profile
from specs_daemon.setup import demo_speaker

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from live_daemon import LiveDaemon, write_config  # noqa: E402
from live_panel import LivePanel, chromium  # noqa: E402
from ports import free_port  # noqa: E402
from sound_server import SoundServer  # noqa: E402

WORDS = ("alarm", "lamp", "radio", "tv", "channel", "volume", "up", "down", "on", "off")
QUIET_S = 10
ROUNDS = 9
WHEN_SHOWN = """([selector, text]) => void (window.shown = new Promise((resolve) => {
    const look = () => document.querySelector(selector)?.textContent.includes(text) && resolve(Date.now());
    new MutationObserver(look).observe(document, { subtree: true, childList: true, characterData: true });
    look();
}))"""


def share_of_a_core(pid: int) -> float:
    before = processor_s([pid])
    time.sleep(QUIET_S)
    return 100 * (processor_s([pid]) - before) / QUIET_S


def ms_until_shown(page: Any, selector: str, text: str, began: float) -> float:
    page.evaluate(WHEN_SHOWN, [selector, text])
    return page.evaluate("shown") - 1e3 * began


def load_ms(browser: Any, link: str) -> float:
    """With nothing cached."""
    with browser.new_context() as context:
        page, began = context.new_page(), time.time()
        page.goto(link, wait_until="commit")
        return ms_until_shown(page, "#state", "Listening", began)


def command_ms(page: Any, daemon: Any, command: str) -> float:
    page.evaluate(WHEN_SHOWN, [".latest", command])
    began = time.time()
    daemon.ask(Say(command))
    return page.evaluate("shown") - 1e3 * began


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name, SoundServer() as server, chromium() as browser:
        demo_speaker.enrol(Profile(Path(name) / "demo"), WORDS)
        file = write_config(Path(name), "demo", f"commands: [lamp on, lamp off]\npanel: {{port: {free_port()}}}\n")
        with LiveDaemon(server, file) as daemon:
            daemon.wait_for("ready")
            began = time.time()
            with LivePanel(file) as panel:
                figures, pid = {"start to serving: s": time.time() - began}, panel.process.pid
                figures["no page open: % of a core"] = share_of_a_core(pid)
                figures["page size: kB"] = sum(each.stat().st_size for each in STATIC.rglob("*.*")) / 1e3
                loads = [load_ms(browser, panel.link) for _ in range(ROUNDS)]
                figures["opening the link to live state: median ms"] = statistics.median(loads)
                page = browser.new_page()
                page.goto(panel.link)
                ms_until_shown(page, "#state", "Listening", began)
                delays = [command_ms(page, daemon, ("lamp on", "lamp off")[turn % 2]) for turn in range(ROUNDS)]
                figures["command to page: median ms"] = statistics.median(delays)
                figures["one page open: % of a core"] = share_of_a_core(pid)
                figures["watching: resident MB"] = resident_mb([pid])
                began = time.time()
                panel.ask("advice")
                figures["first advice, ten words: s"] = time.time() - began
                return figures | {"after the coach: resident MB": resident_mb([pid])}
