"""The real daemon and the real bridge, with a virtual microphone and speaker."""

import numpy as np
import pytest
from live_daemon import LiveDaemon
from sound_server import SoundServer, wait_until

from specs_daemon.actuators.doctor import check_targets
from specs_daemon.bus.requests import Say
from specs_daemon.units import RATE


@pytest.fixture
def live(box, demo_profile, monkeypatch):
    """`live(sections)` starts the daemon, and no bridge yet."""

    def start(*sections, echo=False):
        server = box.enter_context(SoundServer(echo=echo))
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        box.commands = (
            f"profile: {demo_profile}\nexpiry: 30\ndialogue: {{cancel_within: 0, repeat_every: 0.5}}\n"
            "commands: [lamp on, lamp off, volume up, radio on: {confirm: yes}, alarm: {urgent: yes}]\n"
        )
        daemon = box.enter_context(LiveDaemon(server, box.write(*sections)))
        daemon.wait_for("ready")
        return daemon

    return start


def test_speech_becomes_exactly_one_on_at_the_broker_and_then_the_done_cue(box, live, broker, scene):
    lamp = broker.device("cmnd/#")
    daemon = live(broker.section, "actions:\n  lamp on:\n    - mqtt: {topic: cmnd/lamp/POWER, payload: ON}")
    daemon.ask(Say("lamp on"))
    assert "nothing is listening" in daemon.wait_for("result", outcome="failed")["detail"]
    daemon.server.wait_for_cue("failed")

    box.spawn_bridge()
    wait_until(lambda: daemon.status().subscribed)
    daemon.server.play(scene("lamp on").audio)
    daemon.wait_for("result", command="lamp on", outcome="done")
    daemon.server.wait_for_cue("done")
    assert lamp.payloads() == ["ON"]

    broker.stop()
    daemon.ask(Say("lamp on"))
    assert "cannot reach the broker" in daemon.wait_for("result", outcome="failed")["detail"]
    daemon.server.wait_for_cue("failed")


def test_the_box_speaks_without_hearing_itself(box, live, scene, write_wav, tmp_path):
    write_wav(tmp_path / "own.wav", scene("lamp off").audio)
    write_wav(tmp_path / "long.wav", np.zeros(13 * RATE, np.float32))
    actions = "actions: {lamp on: [play: own.wav], volume up: [say: A drink], lamp off: [play: long.wav]}"
    daemon = live(actions, "cues: {volume: 0}", echo=True)
    box.start_bridge()
    wait_until(lambda: daemon.status().subscribed)
    for command in "volume up", "lamp on":
        start = len(daemon.server.speaker())
        daemon.ask(Say(command))
        daemon.wait_for("result", command=command, outcome="done")
        assert np.sum(np.abs(daemon.server.speaker()[start:]) > 0.03) > RATE / 20
    daemon.wait_a_beat()
    assert [command["command"] for command in daemon.of("command")] == ["volume up", "lamp on"]

    daemon.server.play(scene("lamp off").audio)  # the same sound, when it is not ours
    assert "under 12 s" in daemon.wait_for("result", command="lamp off")["detail"]
    assert "under 12 s" in dict(check_targets(box.file))["the speaker"]


def test_switches_confirm_a_command_and_make_and_end_a_call_that_goes_out_each_time_it_is_made(box, live, web, pins):
    daemon = live(f"""
switches: [{{pin: 5, press: yes}}, {{pin: 6, press: alarm}}, {{pin: 7, press: end call}}]
actions: {{other commands: [http: {{url: "{web.url}/{{command}}"}}]}}
""")
    box.start_bridge()
    wait_until(lambda: daemon.status().subscribed)
    daemon.ask(Say("radio on"))
    daemon.wait_for("asked")
    pins.pin(5).drive_low()
    daemon.wait_for("result", command="radio on", outcome="done")
    pins.pin(6).drive_low()
    daemon.wait_for("command", command="alarm", repeat=2)
    daemon.wait_for("result", command="alarm", outcome="done")
    again = daemon.ask(Say("alarm")).id
    daemon.wait_for("result", id=again, outcome="done")
    pins.pin(7).drive_low()
    daemon.wait_for("call_ended", id=again)
    assert web.paths == ["/radio%20on", "/alarm", "/alarm"]
    assert len(daemon.of("result")) == 3


def test_a_carer_is_told_of_an_unplugged_microphone_and_of_its_return(box, live, web):
    notices = (
        f'{change}: [http: {{url: "{web.url}/{change}", body: "{{fault}}"}}]' for change in ("deaf", "recovered")
    )
    daemon = live(f"health: {{after: 3, {', '.join(notices)}}}")
    box.start_bridge()
    daemon.server.stop()
    wait_until(lambda: web.requests)
    assert web.requests[0].body in [fault["message"] for fault in daemon.of("fault")]
    daemon.server.start()
    wait_until(lambda: web.paths[:2] == ["/deaf", "/recovered"])
