"""The running daemon, from a real PortAudio input to real subscribers."""

import json
import select
import socket
import stat
import subprocess
import sys
import time

import numpy as np
import pytest
import zmq
from live_daemon import LiveDaemon, write_config
from sound_server import SoundServer, wait_until

from specs_daemon import recorder
from specs_daemon.bus import addresses, client, requests
from specs_daemon.errors import SpecsError
from specs_daemon.units import RATE

CONFIG = """
dialogue: {yes: yes, no: no, cancel: cancel, wake: wake, cancel_within: 4}
commands:
  - lamp on
  - lamp off
  - radio on: {confirm: yes}
  - alarm: {urgent: yes}
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory, demo_profile):
    """It hears its own cues throughout."""
    file = write_config(tmp_path_factory.mktemp("live"), demo_profile, CONFIG)
    with SoundServer(echo=True) as server, LiveDaemon(server, file) as daemon:
        daemon.wait_for("ready")
        server.wait_for_cue("ready")
        settle(daemon)
        yield daemon


@pytest.fixture
def daemon(shared):
    shared.forget()
    yield shared
    shared.unsubscribe()
    wait_until(lambda: not shared.status().subscribed and shared.status().state == "listening")
    settle(shared)


def settle(daemon):
    """Events and cues both come in order, so once one that no test causes has come, none is still on its way."""
    daemon.ask(requests.Say("wake"))
    daemon.wait_for("awake")
    daemon.server.wait_for_cue("ready")
    wait_until(lambda: np.abs(daemon.server.speaker()[-RATE // 3 :]).max() < 0.02)


def test_speech_reaches_a_plain_subscriber_within_700_ms_of_its_end(daemon, scene):
    subscriber, delays = daemon.subscribe(), []
    while len(delays) < 3 and min(delays, default=1) > 0.7:  # a busy machine gets another go
        spoken = scene("lamp on", margin_s=0.6)
        began = time.monotonic()
        playing = daemon.server.play(spoken.audio, wait=False)
        text, body = subscriber.recv_multipart()
        delays.append(time.monotonic() - began - spoken.spoken[-1].end)
        playing.wait()
        message = json.loads(body)
        assert text == b"lamp on"
        assert (message["version"], message["command"], len(message["id"])) == (1, "lamp on", 32)
        assert time.time() - 5 < message["time"] < time.time() < message["expires"]
    assert min(delays) < 0.7
    daemon.wait_for("result", outcome="sent")
    assert not subscriber.poll(0)


def test_the_user_hears_when_nothing_is_listening(daemon, specs):
    assert "nothing is listening" in specs("say", "--config", daemon.file, "Lamp", "ON", status=1).stderr
    daemon.server.wait_for_cue("failed")
    report = specs("status", "--config", daemon.file).stdout
    assert "SPECS is listening" in report and 'Failed: "lamp on"' in report


@pytest.mark.parametrize(("ok", "outcome"), [(True, "done"), (False, "failed"), (None, "failed")])
def test_an_acknowledgement_becomes_a_cue_that_the_box_does_not_take_for_a_word(daemon, ok, outcome):
    with client.Subscriber.commands(daemon.config, acknowledges=True) as bridge:
        wait_until(lambda: bridge.socket.poll(0) or daemon.status().subscribed)
        sent = daemon.ask(requests.Say("lamp off")).id
        assert bridge.receive(30).id == sent
        daemon.ask(requests.Acknowledge(sent, ok))
        daemon.wait_for("result", id=sent, outcome=outcome)
        daemon.server.wait_for_cue(outcome)
    daemon.wait_a_beat()
    assert not daemon.of("word") and not daemon.of("rejected")


def test_a_late_cue_waits_for_the_end_of_the_word_being_said(daemon, scene):
    with client.Subscriber.commands(daemon.config, acknowledges=True) as bridge:
        wait_until(lambda: bridge.socket.poll(0) or daemon.status().subscribed)
        slow = daemon.ask(requests.Say("lamp off")).id
        daemon.server.wait_for_cue("heard")
        with client.Subscriber.events(daemon.config, "level") as levels:  # unlike polling, this misses none
            wait_until(lambda: levels.receive(30).rms_db < -45)
            playing = daemon.server.play(scene("lamp on", margin_s=0.8).audio, wait=False)
            wait_until(lambda: levels.receive(30).rms_db > -35)
        daemon.ask(requests.Acknowledge(slow, True))
        daemon.wait_for("command", command="lamp on")
        daemon.server.wait_for_cue("done")
        daemon.ask(requests.Acknowledge(daemon.of("command")[-1]["id"], True))
        playing.wait()


def test_specs_listen_prints_the_commands_that_begin_with_a_prefix(daemon, specs):
    command = [sys.executable, "-m", "specs_daemon", "listen", "--config", daemon.file, "LAMP of"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listener:
        wait_until(lambda: daemon.status().subscribed)
        specs("say", "--config", daemon.file, "lamp on")
        specs("say", "--config", daemon.file, "lamp off")
        line = listener.stdout.readline()
        listener.terminate()
    assert line == "lamp off\n"


def test_a_switch_confirms_a_command(daemon, specs):
    subscriber = daemon.subscribe()
    assert "Waiting for a yes" in specs("say", "--config", daemon.file, "radio on").stderr
    daemon.server.wait_for_cue("asked")
    assert daemon.status().asking == "radio on" and not subscriber.poll(0)
    specs("say", "--config", daemon.file, "--yes")
    assert subscriber.recv_multipart()[0] == b"radio on"
    assert "Nothing is waiting" in specs("say", "--config", daemon.file, "--yes", status=1).stderr


def test_an_urgent_call_can_be_cancelled_by_voice_before_it_is_sent(daemon, scene):
    daemon.server.play(scene("alarm", 1.5, "cancel", margin_s=0.5).audio)
    assert daemon.wait_for("call_started")["id"] == daemon.wait_for("call_ended")["id"]
    assert daemon.commands() == [] and daemon.status().calls == ()


def test_calling_again_skips_the_window_and_is_a_new_call_once_the_first_was_sent(daemon):
    first = daemon.ask(requests.Say("alarm")).id
    daemon.wait_for("command", id=first, repeat=0)
    daemon.server.wait_for_cue("failed")  # nothing subscribes; and a cue behind too long a queue would be dropped
    second = daemon.ask(requests.Say("alarm")).id
    (call,) = daemon.status().calls
    assert call.id == second != first and call.sent
    daemon.wait_for("call_ended", id=first)
    daemon.wait_for("command", id=second, repeat=0)
    daemon.server.wait_for_cue("failed")
    daemon.ask(requests.EndCall())
    daemon.server.wait_for_cue("cancelled")


def test_what_the_box_itself_says_is_no_command(daemon, scene):
    daemon.ask(requests.Speaking(60))
    daemon.server.play(scene("lamp off", gap_s=0.3, margin_s=0.1).audio)
    daemon.ask(requests.Speaking(0))
    daemon.server.play(scene("lamp on", margin_s=0.5).audio)
    assert daemon.wait_for("command")["command"] == "lamp on"


def test_recording_through_the_daemon_gets_the_audio_and_pauses_ordinary_commands(daemon, scene):
    spoken = scene("lamp on", "alarm", margin_s=0.5)
    with recorder.record(daemon.config) as leased:
        leased.prompt = "alarm"
        blocks = [leased.read()]
        with pytest.raises(SpecsError, match="Another program is recording"):
            daemon.ask(requests.Record("someone else"))
        playing = daemon.server.play(spoken.audio, wait=False)
        while playing.poll() is None or len(daemon.of("dropped")) < 2:
            blocks.append(leased.read())
            assert sum(map(len, blocks)) < 30 * RATE
        assert daemon.status().state == "recording" and leased.name == "default"
    assert np.sum(np.concatenate(blocks) ** 2) == pytest.approx(np.sum(spoken.audio**2), rel=0.05)
    assert not daemon.of("command") and not daemon.of("call_started")
    assert daemon.status().state == "listening"


def test_a_lease_lapses_when_its_holder_dies(daemon):
    daemon.ask(requests.Record("about to crash"))
    assert daemon.status().state == "recording"
    wait_until(lambda: daemon.status().state == "listening")


def test_the_last_sounds_can_be_recalled_but_are_not_on_disk(daemon, scene, demo_model):
    earlier = max((sound.number for sound in daemon.ask(requests.Recall()).sounds), default=0)
    daemon.server.play(scene("lamp off", margin_s=0.5).audio)
    sent = daemon.wait_for("command")
    (sound,) = [sound for sound in daemon.ask(requests.Recall(earlier)).sounds if sound.command == sent["id"]]
    assert [demo_model.recognize(np.frombuffer(clip, np.float32)).best for clip in sound.clips] == ["lamp", "off"]
    assert sum(path.stat().st_size for path in daemon.file.parent.rglob("*") if path.is_file()) < 10_000


def test_a_new_subscriber_gets_the_status_and_then_levels(daemon):
    with client.Subscriber.events(daemon.config, "status") as news:
        assert news.receive(30).commands == ("lamp on", "lamp off", "radio on", "alarm")
    with client.Subscriber.events(daemon.config, "level") as news:
        assert wait_until(lambda: -60 < news.receive(30).rms_db < -50)


def test_the_sockets_are_closed_to_other_users(daemon):
    folder = addresses.folder(daemon.config)
    assert {path.name for path in folder.iterdir() if path.is_socket()} == {"commands", "events", "control"}
    assert not any(path.stat().st_mode & stat.S_IRWXO for path in [folder, *folder.iterdir()])


def test_a_second_daemon_does_not_steal_the_sockets(daemon, specs):
    assert "already running" in specs("run", "--config", daemon.file, env=daemon.server.env, status=1).stderr
    assert daemon.status().state == "listening"


def test_malformed_and_oversized_requests_are_refused_and_harm_nothing(daemon):
    mistakes = [b"", b"\xff\xfe", b"[]", b"[" * 8000, b'{"type": "reboot"}', b'{"type": "say", "command": 5}']
    mistakes += [b'{"type": "speaking", "seconds": 1e9}', b'{"type": "say", "command": "\xff"}']
    mistakes += [b'{"type": "say", "command": "lamp dim"}', b'{"type": "acknowledge", "id": "0", "ok": true}']
    with zmq.Context.instance().socket(zmq.DEALER) as control:
        control.linger, control.rcvtimeo = 0, 30_000
        control.connect(addresses.local(daemon.config, "control"))
        for mistake in mistakes:
            control.send(mistake)
            assert json.loads(control.recv())["type"] == "refused"
        control.send(b'{"type": "say", "command": "lamp on"}' + b" " * 1_000_000)
        daemon.wait_a_beat()
    assert daemon.status().state == "listening" and daemon.commands() == []


def test_systemd_hears_ready_and_the_watchdog_only_while_audio_is_processed(tmp_path, demo_profile):
    def notices():
        return [manager.recv(4096).decode() for _ in iter(lambda: select.select([manager], [], [], 0)[0], [])]

    address = f"specs-test-{time.time_ns()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, SoundServer() as server:
        manager.bind(f"\0{address}")
        server.stop()
        with LiveDaemon(server, write_config(tmp_path, demo_profile), {"NOTIFY_SOCKET": f"@{address}"}) as daemon:
            heard = []
            wait_until(lambda: heard.extend(notices()) or daemon.of("loaded") and daemon.of("fault"), 180)
            wait_until(lambda: heard.extend(notices()) or "STATUS=Deaf. No microphone was found" in str(heard))
            assert "READY" not in str(heard) and "WATCHDOG" not in str(heard)
            server.start(muted=True)  # a microphone that appears after the service has started
            wait_until(lambda: heard.extend(notices()) or "STATUS=Deaf. The microphone is muted" in str(heard))
            assert "READY" not in str(heard)
            server.mute(False)
            wait_until(lambda: any("READY=1" in notice for notice in notices()))
            wait_until(lambda: "WATCHDOG=1" in notices())
            daemon.forget()
            server.freeze()
            assert "frozen" in daemon.wait_for("fault", part="microphone")["message"]
            notices(), daemon.forget()
            time.sleep(1.5)
            assert "WATCHDOG" not in str(notices()) and not daemon.of("heartbeat")
            assert daemon.status().state == "deaf"
            server.thaw()
            daemon.wait_for("recovered", part="microphone")
            wait_until(lambda: "WATCHDOG=1" in notices())
        assert "STOPPING=1" in notices() and daemon.process.returncode == 0
