"""Programs, infrared, relays and switches."""

import os
import time
from pathlib import Path

import pytest
from sound_server import wait_until

from specs_daemon.bus.requests import Answer, EndCall, Refused, Say

from .conftest import ODD


def test_a_program_gets_each_argument_whole_and_runs_in_the_configurations_folder(box, tmp_path):
    (script := tmp_path / "note").write_text('#!/bin/sh\nprintf "%s\\n" "$@" > noted\n')
    script.chmod(0o700)
    daemon = box.start("actions: {other commands: [program: [./note, '{command}', $HOME *, 007]]}")
    assert daemon.do(ODD).ok
    assert (tmp_path / "noted").read_text().splitlines() == [ODD, "$HOME *", "007"]
    assert "take it for an option" in daemon.do("--all").detail


def test_a_program_that_fails_says_why(box):
    outcome = box.start("actions: {drink: [program: [sh, -c, 'echo No adapter >&2; exit 3']]}").do("drink")
    assert (outcome.ok, outcome.detail) == (False, "sh: sh failed with status 3. No adapter")


def test_a_hung_program_is_stopped_with_its_children(box, tmp_path):
    hang = "[sh, -c, 'sleep 600 & echo $! > child; wait']"
    outcome = box.start(f"actions: {{drink: [program: {{arguments: {hang}, timeout: 1}}]}}").do("drink")
    assert "did not finish in time" in outcome.detail
    child = Path("/proc", (tmp_path / "child").read_text().strip(), "cwd")
    wait_until(lambda: not os.access(child, os.F_OK))


def test_infrared_keys_reach_lircd_in_order(box, lircd):
    daemon = box.start(f"""
actions:
  radio on:
    - infrared: {{remote: television, key: [KEY_POWER, KEY_1], socket: {lircd.socket}}}
    - infrared: {{remote: television, key: KEY_VOLUMEUP, times: 2, socket: {lircd.socket}}}
  drink:
    - infrared: {{remote: television, key: KEY_TEA, socket: {lircd.socket}}}
""")
    assert daemon.do("radio on").ok
    assert 'unknown command: "KEY_TEA"' in daemon.do("drink").detail
    assert lircd.keys() == ["KEY_POWER", "KEY_1", "KEY_VOLUMEUP", "KEY_VOLUMEUP"]


RELAYS = """
relays:
  lamp: {pin: 17}
  door: {pin: 27, active_low: yes}
  fridge: {pin: 22, start: on}
actions:
  lamp on: [relay: {name: lamp, set: on}]
  lamp off: [relay: {name: Lamp, set: off}]
  drink: [relay: {name: door, pulse: 0.1}]
"""


def test_relays_start_as_stated_and_then_switch_and_pulse(box, pins):
    daemon = box.start(RELAYS)
    lamp, door, fridge = map(pins.pin, (17, 27, 22))
    assert (lamp.state, door.state, fridge.state) == (False, True, True)
    assert daemon.do("lamp on").ok and lamp.state
    assert daemon.do("lamp off").ok and not lamp.state
    door.clear_states()
    assert daemon.do("drink").ok
    assert [change.state for change in door.states] == [True, False, True]
    assert door.states[2].timestamp >= 0.1


def test_saving_the_configuration_leaves_a_relay_as_it_is(box, pins):
    daemon = box.start(RELAYS)
    assert daemon.do("lamp on").ok
    pins.pin(17).clear_states()
    box.write(RELAYS, "  radio on: [program: [true]]")
    wait_until(lambda: daemon.do("radio on").ok)
    assert [change.state for change in pins.pin(17).states] == [True]


def press(pin):
    pin.drive_low()
    pin.drive_high()


@pytest.mark.parametrize(
    ("gesture", "asked"), [("yes", Answer(True)), ("no", Answer(False)), ("end call", EndCall()), ("Help", Say("help"))]
)
def test_a_trembling_press_is_one_request(box, pins, monkeypatch, gesture, asked):
    monkeypatch.setattr("specs_daemon.actuators.gpio.TREMOR_S", 30)
    daemon = box.start(f"switches: [{{pin: 5, press: {gesture}}}, {{pin: 6, press: drink}}]")
    for _ in range(3):
        press(pins.pin(5))
    wait_until(lambda: daemon.requests)
    press(pins.pin(6))
    wait_until(lambda: Say("drink") in daemon.requests)
    assert daemon.requests == [asked, Say("drink")]


def test_one_switch_confirms_with_a_press_and_calls_with_a_hold(box, pins):
    daemon = box.start("switches: [{pin: 5, press: yes, hold: help}]")
    pins.pin(5).drive_low()
    wait_until(lambda: daemon.requests)
    pins.pin(5).drive_high()
    time.sleep(1.1)  # past the tremor
    assert daemon.requests == [Say("help")]
    press(pins.pin(5))
    wait_until(lambda: daemon.requests == [Say("help"), Answer(True)])


def test_a_switch_calls_for_help_when_the_daemon_refuses_to(box, pins, web):
    daemon = box.start("switches: [{pin: 5, press: help}]", f"actions: {{help: [http: {{url: '{web.url}/help'}}]}}")
    daemon.reply = Refused("The profile is damaged.")
    press(pins.pin(5))
    assert wait_until(lambda: web.paths) == ["/help"]


def test_without_the_daemon_a_switch_calls_for_help_and_does_nothing_else(box, pins, web, caplog):
    daemon = box.start(f"""
switches: [{{pin: 5, press: help}}, {{pin: 6, press: lamp on}}]
actions: {{other commands: [http: {{url: "{web.url}/{{command}}"}}]}}
""")
    daemon.stop()
    press(pins.pin(6))
    wait_until(lambda: "not running" in caplog.text)
    press(pins.pin(5))
    assert wait_until(lambda: web.paths) == ["/help"]
