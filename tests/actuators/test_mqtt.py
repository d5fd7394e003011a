import json
import signal
import subprocess
import threading
import time

import pytest
from paho.mqtt.client import Client
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from sound_server import wait_until

from specs_daemon import config, events
from specs_daemon.actuators.gpio import Pins
from specs_daemon.actuators.plan import Plan

from .conftest import ODD
from .targets import Mosquitto, certificate

LAMP = """
actions:
  lamp on: [mqtt: {topic: cmnd/lamp/POWER, payload: ON, timeout: 20}]
  lamp off: [mqtt: {topic: cmnd/lamp/POWER, payload: OFF, timeout: 20}]
"""


def lamp_on(settings):
    return f"actions: {{lamp on: [mqtt: {{topic: lamp, {settings}}}]}}"


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("ON", "ON"),
        ("007", "007"),
        ("true", "true"),
        ('""', ""),
        ("{state: ON, brightness: 40, fade: false}", '{"state": "ON", "brightness": 40, "fade": false}'),
        ("""'{"state":"ON"}'""", '{"state":"ON"}'),
        ("{command}", "lamp on"),
        ("{said: {command}}", '{"said": "lamp on"}'),
    ],
)
def test_a_payload_arrives_once_as_written_and_is_not_retained(box, broker, written, sent):
    lamp = broker.device("lamp")
    assert box.start(broker.section, lamp_on(f"payload: {written}")).do("lamp on").ok
    assert lamp.payloads() == [sent]
    assert not lamp.messages[0].retain
    assert broker.device("lamp").payloads() == []


def test_a_command_stays_text_in_a_topic_and_in_json(box, broker):
    one_level = broker.device("said/+")
    actions = 'actions: {other commands: [mqtt: {topic: "said/{command}", payload: {text: "{command}"}}]}'
    assert box.start(broker.section, actions).do(ODD).ok
    assert [json.loads(payload) for payload in one_level.payloads()] == [{"text": ODD}]
    assert one_level.messages[0].topic.startswith("said/a%2Fb %2B%23%24(x)")


def test_a_topic_that_nothing_listens_to_is_a_failure(box, broker):
    outcome = box.start(broker.section, LAMP).do("lamp on")
    assert outcome.ok is False
    assert "nothing listens on cmnd/lamp/POWER" in outcome.detail


@pytest.mark.parametrize(
    ("settings", "state", "confirmed"),
    [
        ("payload: ON", "ON", True),
        ("payload: {state: ON}", '{"state": "ON", "linkquality": 80}', True),
        ("payload: 1, state: {POWER: ON}", '{"POWER": "ON"}', True),
        ("payload: TOGGLE", "OFF", True),
        ("payload: ON, timeout: 1", "OFF", False),
        ("payload: {state: ON}, timeout: 1", '{"state": "OFF"}', False),
    ],
)
def test_a_state_topic_decides_whether_it_worked(box, broker, settings, state, confirmed):
    broker.device("lamp", lambda payload: ("state", state))
    assert box.start(broker.section, lamp_on(f"state_topic: state, {settings}")).do("lamp on").ok is confirmed


def test_an_old_retained_state_confirms_nothing(box, broker):
    broker.device("lamp").client.publish("state", "ON", qos=1, retain=True).wait_for_publish()
    outcome = box.start(broker.section, lamp_on("payload: ON, state_topic: state, timeout: 1")).do("lamp on")
    assert "did not confirm on state" in outcome.detail


def test_a_command_given_while_the_broker_is_down_is_not_sent_when_it_returns(box, broker):
    daemon = box.start(broker.section, LAMP)
    broker.stop()
    assert "cannot reach the broker" in daemon.do("lamp on").detail
    lamp = broker.start().device("cmnd/#")
    health = broker.device("specs/box/health")
    wait_until(lambda: health.messages)  # the bridge has reconnected
    assert daemon.do("lamp off").ok
    assert lamp.payloads() == ["OFF"]


def test_a_broker_that_freezes_past_the_expiry_delivers_nothing_when_it_thaws(box, broker, let_commands_expire):
    lamp = broker.device("cmnd/#")
    daemon = box.start(broker.section, LAMP)
    broker.process.send_signal(signal.SIGSTOP)
    late = daemon.send("lamp on")
    assert daemon.do("drink").ok is None  # so the bridge has had the first in good time
    let_commands_expire()
    broker.process.send_signal(signal.SIGCONT)
    assert "expired" in daemon.outcome(late).detail
    assert daemon.do("lamp off").ok
    assert lamp.payloads() == ["OFF"]


def test_the_broker_does_not_keep_a_command_for_a_device_that_is_away(box, broker):
    session = Properties(PacketTypes.CONNECT)
    session.SessionExpiryInterval = 600
    lasting = {"name": "lamp", "clean_start": False, "properties": session}
    broker.device("cmnd/#", **lasting).close()
    daemon = box.start(broker.section, LAMP)
    daemon.send("lamp on", life_s=1.9)
    daemon.do("lamp off")
    time.sleep(2.1)  # the broker counts whole seconds
    assert broker.device("cmnd/#", **lasting).payloads() == ["OFF"]


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ("username: alice, password: {file: password}, ca: server.crt", None),
        ("username: alice, password: wrong-secret, ca: server.crt", 'Check "username" and "password"'),
        ("username: reader, password: {file: password}, ca: server.crt", "refused the message: Not authorized"),
        ("username: alice, password: {file: password}, tls: yes", "certificate is not trusted"),
    ],
)
def test_a_broker_with_passwords_and_tls(box, tmp_path, caplog, settings, problem):
    (tmp_path / "password").write_text("right-secret\n")
    (tmp_path / "users").write_text("alice:right-secret\nreader:right-secret\n")
    (tmp_path / "rights").write_text("user alice\ntopic #\nuser reader\ntopic read #\n")
    subprocess.run(["mosquitto_passwd", "-U", tmp_path / "users"], check=True)
    public, private = certificate(tmp_path)
    files = {
        "certfile": public,
        "keyfile": private,
        "password_file": tmp_path / "users",
        "acl_file": tmp_path / "rights",
    }
    with Mosquitto(tmp_path).start(*(f"{name} {path}" for name, path in files.items())) as broker:
        lamp = broker.device("cmnd/#")
        outcome = box.start(f"mqtt: {{host: 127.0.0.1, port: {broker.guarded_port}, {settings}}}", LAMP).do("lamp on")
        assert lamp.payloads() == ([] if problem else ["ON"])
    assert problem in outcome.detail if problem else outcome.ok
    assert "-secret" not in caplog.text + outcome.detail


def test_the_box_describes_itself_and_again_when_home_assistant_restarts(box, broker):
    assistant = broker.device("homeassistant/event/+/config")
    box.start(broker.section)
    described = json.loads(wait_until(assistant.payloads)[0])
    assert described["device"]["name"] == "Box"
    assert described["state_topic"] == "specs/box/event"
    assert {"lamp on", "help"} < set(described["event_types"])
    assistant.client.publish("homeassistant/status", "online")
    wait_until(lambda: len(assistant.messages) == 2)


def test_each_command_is_one_event_but_is_done_only_if_that_is_its_action(box, broker):
    assistant = broker.device("specs/box/event")
    daemon = box.start(broker.section, "actions: {radio on: [home_assistant: event]}")
    assert daemon.do("drink").ok is None
    assert daemon.do("radio on").ok
    assert assistant.payloads() == ['{"event_type": "drink"}', '{"event_type": "radio on"}']
    assert not any(message.retain for message in assistant.messages)


def test_the_box_goes_unavailable_when_deaf_or_dead(box, broker):
    def shows(listening, words):
        wait_until(lambda: (last := health.payloads()[-1:]) and words in last[0])
        return json.loads(health.payloads()[-1])["listening"] is listening

    health = broker.device("specs/box/health")
    daemon = box.start_daemon(broker.section)
    bridge = box.spawn_bridge()
    assert shows(True, '"Listening"')
    daemon.beating = False
    daemon.publish(events.Status("deaf", "", -90, {"microphone": "It is unplugged."}, None, (), True, (), (), (), t=0))
    assert shows(False, "It is unplugged.")
    daemon.beating = True
    assert shows(True, '"Listening"')
    bridge.kill()
    assert shows(False, "The bridge is not running.")


def test_health_that_changes_just_as_the_box_connects_ends_up_right(box, broker, monkeypatch):
    def dawdle(client, topic, payload, **options):
        if "Starting" in payload:
            connected.set()
            time.sleep(0.2)
        return publish(client, topic, payload, **options)

    health, connected, publish = broker.device("specs/box/health"), threading.Event(), Client.publish
    monkeypatch.setattr(Client, "publish", dawdle)
    discovery = Plan(config.load(box.write(broker.section)), Pins()).discovery
    discovery.start()
    box.callback(discovery.stop)
    wait_until(connected.is_set)
    discovery.show(None)
    wait_until(lambda: len(health.messages) == 2)
    assert json.loads(health.payloads()[-1])["listening"]


def test_without_discovery_the_broker_gets_only_the_actions(box, broker):
    everything = broker.device("#")
    assert box.start(broker.section.replace("}", ", discovery: no}"), LAMP).do("lamp on").ok
    assert everything.payloads() == ["ON"]
