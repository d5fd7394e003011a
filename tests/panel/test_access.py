"""Who is let in, and what a bad request gets. No daemon runs here."""

import os
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from live_daemon import COMMANDS, write_config
from live_panel import LivePanel, panel_section
from playwright.sync_api import expect
from sound_server import wait_until

from specs_daemon.panel.access import Settings, is_our_name

from .conftest import card, press

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def new_config(folder):
    return write_config(folder, "alice", COMMANDS + panel_section())


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    with LivePanel(new_config(tmp_path_factory.mktemp("panel"))) as started:
        yield started


def bound(port):
    listed = subprocess.run(["ss", "-Hltn", f"sport = {port}"], capture_output=True, text=True, check=True).stdout
    return [line.split()[3].rpartition(":")[0] for line in listed.splitlines()]


def statuses(panel, key, **headers):
    """Of a request, and of the live socket."""
    asked = panel.request("POST", "/api/hello", "{}", {"Authorization": f"Bearer {key}"} | headers)
    followed = panel.request("GET", "/live", None, UPGRADE | {"Sec-WebSocket-Protocol": key} | headers)
    return asked[0], followed[0]


def test_it_listens_on_loopback_only_and_its_key_is_private(panel):
    assert bound(panel.port) == ["127.0.0.1"]
    assert stat.S_IMODE((panel.file.with_suffix(".sockets") / "panel.key").stat().st_mode) == 0o600


def test_even_on_this_box_nothing_is_given_without_the_key(panel):
    assert statuses(panel, panel.key) == (200, 101)
    for wrong in ("", "0" * 32, panel.key[:-1], "é"):
        assert statuses(panel, wrong) == (401, 401)
    status, headers, body = panel.request("GET", "/")
    assert status == 200 and panel.key.encode() not in body and "Set-Cookie" not in headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert panel.request("GET", "/static/../access.py")[0] in (401, 403, 404)


def test_another_sites_name_or_page_is_refused_even_with_the_key(panel):
    assert statuses(panel, panel.key, Origin=f"http://127.0.0.1:{panel.port}") == (200, 101)
    assert statuses(panel, panel.key, Host="localhost:9", Origin="http://localhost:9") == (200, 101)  # by a tunnel
    for origin in ("http://site.example", "null", "http://127.0.0.1:1"):
        assert statuses(panel, panel.key, Origin=origin) == (403, 403)
    for host in (f"site.example:{panel.port}", "localhost.site.example", ""):
        assert statuses(panel, panel.key, Host=host, Origin=f"http://{host}") == (403, 403)


def test_a_tablet_may_use_only_the_boxs_own_address_or_name():
    address, name = "192.0.2.7", socket.gethostname().lower()
    assert all(is_our_name(host, address, Settings(tablet=True)) for host in (address, name, f"{name}.local"))
    assert not any(is_our_name(host, address, Settings(tablet=True)) for host in ("192.0.2.8", f"{name}.example"))
    assert not any(is_our_name(host, address, Settings()) for host in (address, "localhost"))


def test_a_bad_request_gets_a_sentence(panel):
    assert "no such request" in panel.ask("_editing", 404)
    assert "cannot be used" in panel.ask("answer", 400, yes="perhaps")
    assert "cannot be used" in panel.ask("say", 400)
    assert "cannot be used" in panel.ask("hello", 400, more=1)
    assert "cannot be used" in panel.ask("say", 400, command="x" * 201)
    assert "exceeded" in panel.ask("say", 413, command="x" * 20_000)
    assert "not running" in panel.ask("say", 400, command="lamp on")
    assert "no profile" in panel.ask("audio", 400, take="../../specs.yaml")
    assert panel.request("POST", "/api/hello", b"\xff{", {"Authorization": f"Bearer {panel.key}"})[0] == 400


def test_a_second_panel_names_the_fix(panel, specs):
    assert "specs panel --link" in specs("panel", "--config", panel.file, status=1).stderr
    assert specs("panel", "--config", panel.file, "--link").stdout == f"{panel.link}\n"


def test_a_new_link_shuts_out_a_page_that_is_open(page, audit, specs, tmp_path):
    with LivePanel(new_config(tmp_path)) as panel:
        page.goto(panel.link)
        expect(card(page, "Microphone")).to_contain_text("SPECS is not running.")
        assert "numpy" not in Path(f"/proc/{panel.process.pid}/maps").read_text()
        link = specs("panel", "--config", panel.file, "--new-link").stdout.strip()
        expect(page.get_by_role("heading", level=1)).to_have_text("This page needs its link")
        assert "lamp" not in page.content()
        audit("locked")
        page.goto(link)
        expect(page.get_by_role("heading", level=1)).to_have_text("Now")
        panel.stop()
        expect(page.locator("#state")).to_have_text("Not connected")
        panel.start()
        expect(page.locator("#state")).to_have_text("Not running")


def test_allowing_a_tablet_opens_the_network_and_shows_a_code_until_it_is_forbidden(page, audit, specs, tmp_path):
    with LivePanel(new_config(tmp_path)) as panel:
        before = panel.file.read_text()
        panel.file.write_text(f"{before}  tablet: yes\n")
        wait_until(lambda: bound(panel.port) == ["0.0.0.0"])
        assert statuses(panel, "") == (401, 401)
        listed = subprocess.run(["ip", "-4", "-o", "address"], capture_output=True, text=True, check=True).stdout
        addresses = {line.split()[1]: line.split()[3].split("/")[0] for line in reversed(listed.splitlines())}
        links = {panel.link.replace("127.0.0.1", address) for address in addresses.values()}
        shown = specs("panel", "--config", panel.file, "--link")
        assert set(shown.stdout.split()) == links and ("▀" in shown.stderr) == (len(links) > 1)
        page.goto(panel.link)
        press(page, "Settings")
        press(page, "Show the link")
        expect(page.get_by_role("img", name="A QR code of the link")).to_have_count(len(links) - 1)
        audit("code")
        panel.file.write_text(before)
        wait_until(lambda: bound(panel.port) == ["127.0.0.1"])


def test_as_a_service_it_feeds_the_watchdog_and_keeps_its_link_out_of_the_log(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "n"))
        manager.settimeout(60)
        command = [sys.executable, "-m", "specs_daemon", "panel", "--config", new_config(tmp_path)]
        env = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "n")}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            try:
                assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            finally:
                process.terminate()
            assert process.stdout.read() == "The panel is running. Get its link with: specs panel --link\n"
        assert process.returncode == 0
