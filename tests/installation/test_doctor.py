import os
import re
import socket

import numpy as np
import pytest
from live_daemon import LiveDaemon, write_config
from sound_server import SoundServer

from specs_daemon.profile.store import MODEL, Profile
from specs_daemon.units import RATE


@pytest.fixture
def doctor(specs):
    """Its lines, as {part: "verdict text"}."""

    def run(file, server, status=1):
        report = specs("doctor", "--config", file, env=server.env, status=status).stdout
        found = {}
        for verdict, part, text in re.findall(r"(?m)^(ok|WARNING|FAILED) +(\w+): (.*)", report):
            found[part] = f"{found.get(part, '')} {verdict} {text}".strip()
        return found

    return run


def test_a_working_box_passes_every_check_through_the_running_daemon(doctor, demo_profile, tmp_path):
    with SoundServer() as server, LiveDaemon(server, write_config(tmp_path, demo_profile)) as daemon:
        daemon.wait_for("ready")
        daemon.subscribe()
        found = doctor(daemon.file, server, status=0)
    assert all(re.fullmatch("ok (?!.*(WARNING|FAILED)).*", found[part]) for part in set(found) - {"Disk"}), found
    assert {"PortAudio", "Microphone", "Level", "Permissions", "Profile", "Model", "Sockets", "Daemon"} < set(found)


def test_each_failure_is_named_with_its_fix(doctor, own_profile, tmp_path):
    profile = Profile(own_profile)
    profile.file_of(profile.manifest().takes_of("tv")[0]).write_bytes(b"")
    (own_profile / MODEL).write_bytes(b"damaged")
    own_profile.chmod(0o755)
    with socket.socket() as closed, SoundServer(room_tone=False) as server:
        closed.bind(("127.0.0.1", 0))
        text = (
            f"commands:\n  - lamp dim\nmqtt: {{host: 127.0.0.1, port: {closed.getsockname()[1]}}}\n"
            "publish: tcp://0.0.0.0:5555\n"
        )
        found = doctor(write_config(tmp_path, own_profile, text), server)
    assert re.search('FAILED 1 of the recordings of "tv" .* --word tv', found["Profile"])
    assert "has been rebuilt" in found["Model"]
    assert re.match("FAILED .*specs.yaml line 3: .* --word dim", found["Commands"])
    assert re.match("FAILED .*chmod -R go-rwx", found["Permissions"])
    assert re.match("FAILED The microphone is muted.*alsamixer", found["Level"])
    assert re.match("FAILED .*specs keys", found["Sockets"])
    assert found["Targets"].startswith("FAILED the MQTT broker")


def test_a_noisy_room_and_a_stopped_daemon_are_reported(doctor, demo_profile, tmp_path):
    with SoundServer() as server:
        server.play(np.random.default_rng(0).normal(0, 0.05, 120 * RATE), wait=False)
        found = doctor(write_config(tmp_path, demo_profile), server)
    assert re.match(r"WARNING The room is at -2\d dB, and the takes are at -2\d dB. That is noisy", found["Level"])
    assert found["Daemon"].startswith("FAILED It is not running")


def test_with_nothing_set_up_it_says_where_to_begin(doctor, tmp_path):
    with SoundServer() as server:
        server.stop()
        found = doctor(tmp_path / "specs.yaml", server)
    assert re.match("FAILED .*specs init", found["Configuration"])
    assert re.match("FAILED No microphone was found. Plug one in", found["PortAudio"])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_profile_that_the_daemons_user_cannot_read_is_reported(doctor, own_profile, tmp_path):
    (tmp_path / "specs.sockets").mkdir()
    os.chown(tmp_path / "specs.sockets", 4321, 4321)
    with SoundServer() as server:
        server.stop()
        found = doctor(write_config(tmp_path, own_profile, "commands: [alarm]\nsockets: specs.sockets"), server)
    assert re.match("FAILED .*chown -R 4321", found["Permissions"])
