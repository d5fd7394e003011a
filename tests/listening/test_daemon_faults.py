"""The running daemon when its microphone, its files or its processor let it down."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest
from live_daemon import COMMANDS, LiveDaemon, write_config
from sound_server import SoundServer, wait_until

from specs_daemon import config, events, recorder
from specs_daemon.bus import client, requests
from specs_daemon.daemon.loop import serve
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE

URGENT = "dialogue: {repeat_every: 1}\n" + COMMANDS + "  - alarm: {urgent: yes}\n"
NOBODY_LOGGED_IN = dict.fromkeys(["HOME", "USER", "LOGNAME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY"])


@pytest.fixture
def daemon(tmp_path, own_profile):
    """It runs as a service does, without a login session."""
    with (
        SoundServer() as server,
        LiveDaemon(server, write_config(tmp_path, own_profile, URGENT), NOBODY_LOGGED_IN) as live,
    ):
        live.wait_for("ready")
        server.wait_for_cue("ready")
        yield live


@pytest.mark.parametrize("rest", ["again", "on again"], ids=["the half word is forgotten", "so is the word before it"])
def test_unplugging_mid_word_gives_no_command_and_listening_resumes_within_5_s(daemon, scene, own_profile, rest):
    # Half a word can pass for a short one. The longer commands make it wait, even if the plug comes out a little late.
    daemon.forget()
    write_config(daemon.file.parent, own_profile, COMMANDS + "  - lamp on again\n  - lamp off again\n")
    daemon.wait_for("loaded")
    spoken = scene("lamp on", margin_s=0.5)
    daemon.server.play(spoken.audio[: int((spoken.spoken[1].start + 0.15) * RATE)])
    daemon.wait_for("word", word="lamp")
    daemon.server.stop()
    daemon.wait_for("fault", part="microphone")
    assert daemon.status().state == "deaf"
    daemon.server.start()
    plugged = time.monotonic()
    daemon.wait_for("ready")
    assert time.monotonic() - plugged < 5
    daemon.server.wait_for_cue("ready")
    daemon.server.play(scene(rest, "radio on", margin_s=0.5).audio)
    daemon.wait_for("command")
    assert daemon.commands() == ["radio on"]


def test_a_muted_microphone_is_announced_and_stops_the_heartbeat(daemon, specs):
    daemon.server.mute()
    daemon.wait_for("fault", part="microphone")
    daemon.forget()
    report = specs("status", "--config", daemon.file, status=1).stdout
    assert "CANNOT HEAR" in report and "muted" in report
    wait_until(lambda: "fault" in daemon.server.cues())
    time.sleep(1.2)
    assert not daemon.of("heartbeat")
    daemon.server.mute(False)
    daemon.wait_for("heartbeat")
    daemon.server.wait_for_cue("ready")
    assert daemon.status().faults == {}


def test_under_overload_old_audio_is_dropped_and_no_late_command_fires(daemon, scene):
    daemon.process.send_signal(signal.SIGSTOP)
    daemon.server.play(scene("lamp on", 2.5, margin_s=0.3).audio)
    daemon.process.send_signal(signal.SIGCONT)
    assert daemon.wait_for("lost")["seconds"] > 1.5
    assert "processor" in daemon.status().faults
    daemon.server.wait_for_cue("fault")
    daemon.server.play(scene("lamp off", margin_s=0.8).audio)
    daemon.wait_for("command")
    assert daemon.commands() == ["lamp off"]


def test_a_spoken_command_that_is_past_its_expiry_is_dropped_and_the_user_hears_so(
    tmp_path, demo_profile, scene, monkeypatch
):
    def stall_after_a_phrase(event):
        """As a full pipe to the log would, between hearing a command and sending it."""
        happened.append(event)
        if isinstance(event, events.PhraseHeard):
            time.sleep(settings.expiry)

    def first(kind):
        return next((event for event in list(happened) if isinstance(event, kind)), None)

    settings = config.load(write_config(tmp_path, demo_profile, f"expiry: 1\n{COMMANDS}"))
    happened, stop = [], threading.Event()
    loop = threading.Thread(target=serve, args=(settings.file, False, stall_after_a_phrase, stop.is_set))
    with SoundServer() as server, client.Subscriber.commands(settings) as commands:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        loop.start()
        try:
            wait_until(lambda: first(events.Ready), 180)
            wait_until(lambda: commands.socket.poll(0) or client.ask(settings, requests.GetStatus(), 30).subscribed)
            server.play(scene("lamp on").audio)
            outcome = wait_until(lambda: first(events.Dropped | events.Command))
            assert outcome == events.Dropped("lamp on", "the box was too busy to send it in time", t=outcome.t)
            server.wait_for_cue("failed")
            assert not commands.socket.poll(0) and "heard" not in server.cues()
        finally:
            stop.set()
            loop.join()


def test_a_request_that_gave_up_on_a_frozen_daemon_never_acts(daemon):
    daemon.ask(requests.Say("alarm"))
    daemon.process.send_signal(signal.SIGSTOP)
    for request in (requests.Say("lamp on"), requests.EndCall()):
        with pytest.raises(client.NoDaemon, match="does not answer"):
            client.ask(daemon.config, request, timeout_s=0.5)
    daemon.process.send_signal(signal.SIGCONT)
    daemon.wait_a_beat()
    assert "lamp on" not in daemon.commands() and daemon.status().calls


def test_a_call_that_repeats_quickly_leaves_time_to_listen_between_its_sirens(daemon):
    daemon.ask(requests.Say("alarm"))
    daemon.wait_for("command", repeat=3)
    daemon.server.wait_for_cue("calling")
    assert daemon.server.cues().count("calling") <= 2


def test_old_audio_that_the_sound_server_delivers_late_is_no_command(daemon, scene):
    capture = [pid for pid, line in daemon.children().items() if "capture" in line]
    for pid in (daemon.process.pid, *capture):
        os.kill(pid, signal.SIGSTOP)
    daemon.server.play(scene("lamp on", 2.5, margin_s=0.3).audio)
    for pid in (*capture, daemon.process.pid):
        os.kill(pid, signal.SIGCONT)
    daemon.wait_for("fault")
    daemon.wait_a_beat()
    assert daemon.commands() == []


def test_an_urgent_call_keeps_one_id_through_a_kill_until_a_person_ends_it(daemon, specs):
    subscriber = daemon.subscribe()
    daemon.ask(requests.Say("lamp on"))
    call = daemon.ask(requests.Say("alarm")).id
    before = [json.loads(subscriber.recv_multipart()[1]) for _ in range(3)]
    daemon.server.wait_for_cue("calling")
    daemon.stop(kill=True)
    daemon.server.stop()  # a call goes on without a microphone too
    while subscriber.poll(100):
        subscriber.recv_multipart()
    daemon.start()
    after = [json.loads(subscriber.recv_multipart()[1]) for _ in range(2)]
    assert [message["command"] for message in before + after] == ["lamp on", *["alarm"] * 4]  # and no replay
    assert {message["id"] for message in before[1:] + after} == {call}
    assert {message["source"] for message in before + after} == {"say"}
    assert after[-1]["urgent"] and after[-1]["repeat"] > 1 and after[-1]["expires"] > time.time()
    assert 'URGENT CALL: "alarm"' in specs("status", "--config", daemon.file, status=None).stdout
    specs("say", "--config", daemon.file, "--end-call")
    daemon.wait_for("call_ended", id=call)
    daemon.stop(kill=True)
    daemon.start()
    daemon.wait_for("fault")
    assert daemon.status().calls == ()


def test_changes_are_picked_up_without_a_gap_and_bad_ones_are_refused(daemon, scene, own_profile):
    write_config(daemon.file.parent, own_profile, COMMANDS + "  - lamp dim\n")
    assert 'line 6: "lamp dim" uses the word "dim"' in daemon.wait_for("fault", part="configuration")["message"]
    assert "alarm" in daemon.status().commands
    daemon.server.wait_for_cue("fault")
    daemon.server.play(scene("lamp", 0.3, margin_s=0.5).audio)
    with Profile(own_profile).edit() as draft:  # which puts the configuration right, in the middle of a command
        draft.rename("down", "dim")
    daemon.wait_for("recovered", part="configuration")
    daemon.server.play(scene("lamp down", margin_s=0.5).audio)
    daemon.wait_for("command", command="lamp dim")

    (own_profile / "profile.json").write_text("{")
    (own_profile / "model.npz").write_text("")
    assert "damaged" in daemon.wait_for("fault", part="profile")["message"]
    daemon.server.play(scene("radio on", margin_s=1.0).audio)
    daemon.wait_for("command", command="radio on")
    assert len(daemon.of("ready")) == 1 and not daemon.of("lost")


def test_a_damaged_model_is_retrained_outside_the_listening_process(daemon, own_profile):
    daemon.forget()
    (own_profile / "model.npz").write_bytes(b"PK cut short")
    daemon.wait_for("loaded")
    assert (own_profile / "model.npz").stat().st_size > 10_000
    assert "libsvm" not in daemon.mapped() and not daemon.of("fault")


def test_a_missing_profile_is_an_error_that_names_the_fix(tmp_path, specs):
    with SoundServer() as server:
        result = specs("run", "--config", write_config(tmp_path, "bob"), env=server.env, status=1)
        server.wait_for_cue("fault")
    assert "specs enroll" in result.stderr


def test_a_service_waits_aloud_until_it_has_a_configuration_sockets_and_a_profile(tmp_path, demo_profile):
    file = write_config(tmp_path, "bob")
    with SoundServer() as server:
        daemon = LiveDaemon(server, file, {"NOTIFY_SOCKET": str(tmp_path / "nobody")})
        file.write_text("profile: [")
        with daemon:
            server.wait_for_cue("fault")
            write_config(tmp_path, "bob", COMMANDS + "publish: ipc://nowhere/out")
            wait_until(lambda: "cannot be opened" in daemon.log())
            (tmp_path / "nowhere").mkdir()
            assert "specs enroll" in daemon.wait_for("fault", part="profile")["message"]
            assert daemon.status().state == "deaf"
            with recorder.record(daemon.config) as leased:
                assert leased.read().any()
            (shutil.copytree(demo_profile, tmp_path / "new") / "profile.json").write_text("{")
            (tmp_path / "new").rename(tmp_path / "bob")
            assert "profile.spare.json" in daemon.wait_for("fault", part="profile")["message"]
            shutil.copy(tmp_path / "bob/profile.spare.json", tmp_path / "bob/profile.json")  # as that message says
            daemon.wait_for("ready")
            assert daemon.status().faults == {}


def test_a_service_that_starts_with_a_word_unrecorded_still_hears_a_call(tmp_path, demo_profile, scene, specs):
    text = "commands: [lamp dim, alarm: {urgent: yes}]\ndialogue: {wake: morning, sleep_after: 0.1}"
    file = write_config(tmp_path, demo_profile, text)
    with SoundServer() as server, LiveDaemon(server, file, {"NOTIFY_SOCKET": str(tmp_path / "nobody")}) as daemon:
        daemon.wait_for("ready")
        server.play(scene("alarm").audio)
        daemon.wait_for("command", command="alarm", source="voice")
        report = specs("status", "--config", file).stdout
    assert "SPECS is listening" in report and "--word dim" in report and "these commands: alarm\n" in report


def test_enrolling_and_listening_need_no_network(tmp_path, demo_takes, scene, write_wav):
    offline = ["unshare", "--user", "--map-current-user", "--net"]
    if subprocess.run([*offline, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no network namespaces")
    for word in ("lamp", "radio", "on", "off"):
        for number in range(3):
            write_wav(tmp_path / "takes" / word / f"{number}.wav", demo_takes[word][number])
    enrol = [sys.executable, "-m", "specs_daemon", "enroll", tmp_path / "bob", "--from", tmp_path / "takes"]
    subprocess.run([*offline, *enrol], check=True, capture_output=True)
    with SoundServer() as server, LiveDaemon(server, write_config(tmp_path, "bob"), launcher=offline) as daemon:
        daemon.wait_for("ready")
        subscriber = daemon.subscribe()
        server.play(scene("lamp on", margin_s=0.8).audio)
        assert subscriber.recv_multipart()[0] == b"lamp on"


def test_a_damaged_numba_cache_rebuilds_itself(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "import numba, specs_daemon.pipeline\n"
        "double = numba.njit(cache=True)(lambda x: 2 * x)\n"
        "print(double(21), sum(double.stats.cache_hits.values()))\n"
    )

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "doubling.py"], env=environment, text=True).split()

    run()
    (index,) = tmp_path.rglob("doubling*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert [run(), run()] == [["42", "0"], ["42", "1"]]
