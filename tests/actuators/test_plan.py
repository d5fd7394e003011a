"""Mistakes in the file, `specs doctor`'s checks, and the recipes in the manual."""

import os
import re
from pathlib import Path

import pytest
import yaml
from ports import free_port

from specs_daemon import config
from specs_daemon.actuators.doctor import check_targets
from specs_daemon.actuators.gpio import Pins
from specs_daemon.actuators.plan import Plan
from specs_daemon.errors import SpecsError

from .targets import HomeAssistant

MANUAL = (Path(__file__).parents[2] / "docs" / "actions.md").read_text()
RECIPES = dict(re.findall(r"^#+ (.*)\n(?:(?!#).*\n)*?```yaml\n((?:.*\n)*?)```", MANUAL, re.MULTILINE))
SERVERS = "mqtt: {host: broker.invalid}\nhome_assistant: {url: 'http://ha.invalid', token: x}"  # read, never contacted


def plan(file):
    return Plan(config.load(file), Pins())


@pytest.mark.parametrize(
    ("action", "advice"),
    [
        ("mqqt: {topic: a, payload: b}", 'Did you mean "mqtt"?'),
        ("mqtt: {topik: a, payload: b}", 'Did you mean "topic"?'),
        ("mqtt: {topic: a}", 'has no "payload"'),
        ("mqtt: {topic: a/#, payload: b}", "no + or #"),
        ("mqtt: {topic: a, payload: b, retain: yes}", 'no setting "retain"'),
        ("mqtt: {topic: a, payload: b, state: c}", 'Add "state_topic'),
        ("mqtt: {topic: '{env: PATH}', payload: b}", "others could read a secret"),
        ("{mqtt: , topic: a}", "indent its settings"),
        ("turn it on", "begin each action"),
        ("http: {url: lamp.invalid/on}", "whole address"),
        ("http: {url: 'file:///lamp'}", "whole address"),
        ("http: {url: 'http://lamp.invalid:port/'}", "whole address"),
        ("http: {url: 'http://{command}.invalid/'}", "after the server"),
        ("http: {url: 'http://lamp.invalid', headers: {A B: c}}", "no space in its name"),
        ("http: {url: 'http://lamp.invalid', timeout: 0}", "0.1 or more"),
        ("http: {url: {file: missing}}", "Save the secret there"),
        ("http: {url: {env: SPECS_UNSET}}", "SPECS_UNSET is not set"),
        ("http: {url: {credential: missing}}", "LoadCredential=missing"),
        ("home_assistant: {service: turn on}", "such as light.turn_on"),
        ("home_assistant: {service: light.turn_on, entity_id: switch.lamp}", "Use switch.turn_on"),
        ("home_assistant: {service: light.turn_on, data: {entity_id: light.a}}", 'out of "data"'),
        ("program: echo hello", "there is no shell"),
        ("program: [no-such-program]", "there is no program"),
        ("program: []", "name the program"),
        ("infrared: {remote: tv, key: KEY POWER}", "without spaces"),
        ("relay: {name: lamp, set: on}", 'Add "relays:"'),
        ("relay: {name: lamp}", '"set: on"'),
        ("play: missing.wav", "cannot be read"),
    ],
)
def test_a_mistake_in_an_action_names_its_line_and_the_fix(box, monkeypatch, tmp_path, action, advice):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    with pytest.raises(SpecsError, match=f"specs.yaml line 7: .*{re.escape(advice)}"):
        plan(box.write(SERVERS, f"actions:\n  lamp on:\n    - {action}"))


@pytest.mark.parametrize(
    ("section", "advice"),
    [
        ("actions: {lamp onn: [say: hi]}", 'Did you mean "lamp on"?'),
        ("actions: {lamp on: }", "has no actions"),
        ("actions: {lamp on: [mqtt: {topic: a, payload: b}]}", "there is no broker"),
        ("actions: {lamp on: [home_assistant: {service: a.b}]}", 'add "home_assistant:"'),
        ("actions: {lamp on: [home_assistant: event]}", "needs discovery"),
        ("mqtt: {host: 'broker.invalid:1883'}", 'The port goes in "port"'),
        ("mqtt: {host: broker.invalid, password: x}", 'Add "username'),
        ("mqtt: {host: broker.invalid, ca: missing}", "PEM"),
        ("relays: {a: {pin: 4}, b: {pin: 4}}", "already used"),
        ("switches: [{pin: 4, press: halp}]", 'Did you mean "help"?'),
        ("switches: [{pin: 4}]", "does nothing"),
    ],
)
def test_a_mistake_in_a_section_names_its_line_and_the_fix(box, section, advice):
    with pytest.raises(SpecsError, match=f"specs.yaml line 3: .*{re.escape(advice)}"):
        plan(box.write(section))


def test_the_bridge_reports_a_mistake_at_start(box, specs):
    result = specs("bridge", "--config", box.write("relays: {lamp: {pin: 50}}"), status=1, timeout=60)
    assert "line 3: pin 50 cannot be used" in result.stderr


@pytest.mark.parametrize(
    ("action", "toggles"),
    [
        ("mqtt: {topic: cmnd/a/POWER, payload: ON}", False),
        ("mqtt: {topic: cmnd/a/POWER1, payload: 2}", True),
        ("mqtt: {topic: a/set, payload: {state: TOGGLE}}", True),
        ("home_assistant: {service: light.toggle}", True),
        ("http: {url: 'http://a.invalid/relay/0?turn=toggle'}", True),
        ("http: {url: 'http://a.invalid/cm?cmnd=Power%202'}", True),
        ("http: {url: 'http://a.invalid/cm?cmnd=Power2 On'}", False),
        ("mqtt: {topic: cmnd/a/Backlog, payload: 'Power1 2; Dimmer 20'}", True),
        ("infrared: {remote: a, key: KEY_POWER}", True),
    ],
)
def test_toggles_are_recognised(box, action, toggles):
    assert plan(box.write(SERVERS, f"actions: {{help: [{action}]}}")).actions_for("help")[0].toggles is toggles


def test_the_doctor_reaches_every_target_and_switches_nothing(box, broker, web, other_web, lircd, pins, tmp_path):
    web.respond, everything, closed = HomeAssistant(), broker.device("#"), free_port()
    file = box.write(f"""{broker.section}
home_assistant: {{url: "{web.url}", token: {HomeAssistant.TOKEN}}}
relays: {{lamp: {{pin: 17, start: on}}}}
switches: [{{pin: 5, press: yes}}]
actions:
  lamp on:
    - mqtt: {{topic: lamp, payload: ON}}
    - home_assistant: {{service: light.turn_on, entity_id: light.bedside}}
    - http: {{url: "{other_web.url}/on"}}
    - infrared: {{remote: television, key: KEY_POWER, socket: {lircd.socket}}}
    - relay: {{name: lamp, set: on}}
    - program: [touch, touched]
health:
  deaf:
    - home_assistant: {{service: light.turn_on, entity_id: light.missing}}
    - http: {{url: "http://127.0.0.1:{closed}/"}}
    - infrared: {{remote: radio, key: KEY_POWER, socket: {lircd.socket}}}
""")
    results = dict(check_targets(file))
    assert len(results) == 11
    assert {target for target, problem in results.items() if problem} == {
        "light.missing",
        f"127.0.0.1:{closed}",
        "radio",
    }
    assert everything.payloads() == other_web.requests == lircd.keys() == []
    assert {request.method for request in web.requests} == {"GET"}
    assert pins.pins == {}
    assert not (tmp_path / "touched").exists()
    broker.stop()
    assert "cannot reach the broker" in dict(check_targets(file))["lamp"]


@pytest.fixture
def copy_recipe(box, tmp_path, monkeypatch):
    """Writes a recipe's text with its commands and the files that it names. `cec-ctl` only notes its arguments."""
    (tmp_path / "cec-ctl").write_text('#!/bin/sh\necho "$@" >> cec\n')
    (tmp_path / "cec-ctl").chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def copy(text):
        for name in re.findall(r"(?:file|play): ([\w.-]+)", text):
            (tmp_path / name).write_text(HomeAssistant.TOKEN)
        commands = list(yaml.load(text, yaml.BaseLoader)["actions"])
        box.commands = f"profile: alice\ncommands: {commands}\n"
        box.write(text)
        return commands

    return copy


def test_the_manual_has_every_recipe():
    for subject in "Home Assistant", "zigbee2mqtt", "Tasmota", "Shelly", "infrared", "HDMI-CEC", "relay", "phone":
        assert any(subject in title for title in RECIPES)
    assert len(RECIPES) == MANUAL.count("```yaml")


@pytest.mark.parametrize("title", RECIPES)
def test_each_recipe_loads_as_it_is_printed(box, copy_recipe, title):
    commands = copy_recipe(RECIPES[title])
    assert commands
    assert all(map(plan(box.file).actions_for, commands))


@pytest.mark.parametrize("title", [title for title, text in RECIPES.items() if "say:" not in text])
def test_each_recipe_works_with_its_addresses_changed_to_ours(box, copy_recipe, broker, web, lircd, title):
    text = re.sub(r"https?://([^/@\n]*@)?[\w.:]+", rf"http://\g<1>127.0.0.1:{web.server_port}", RECIPES[title])
    text = re.sub(r"\{host: .*\}", f"{{host: 127.0.0.1, port: {broker.port}}}", text)
    text = re.sub(r"  host: .*", f"  host: 127.0.0.1\n  port: {broker.port}", text)
    text = text.replace("infrared: {", f"infrared: {{socket: {lircd.socket}, ")
    assert set(re.findall(r"(?:host: |//(?:.*@)?)([\w.]+)", text)) <= {"127.0.0.1"}
    assert text.count("host:") == text.count(f"port: {broker.port}")
    assert text.count("infrared:") == text.count("socket:")
    web.respond = HomeAssistant() if "token" in text else lambda request: (200, '{"POWER":"ON"}')
    broker.device("cmnd/lamp/POWER", lambda payload: ("stat/lamp/POWER", payload))
    broker.device("zigbee2mqtt/bedside/set", lambda payload: ("zigbee2mqtt/bedside", payload))
    broker.device("specs/bedroom_voice/event")
    commands = copy_recipe(text)
    daemon = box.start(text)
    assert [(outcome.ok, outcome.detail) for outcome in map(daemon.do, commands)] == [(True, "")] * len(commands)
