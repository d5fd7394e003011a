"""Messages, socket paths, delivery and keys, on real sockets."""

import shutil
import stat
import time
import typing

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from live_daemon import write_config
from ports import free_port
from sound_server import wait_until

from specs_daemon import config, events
from specs_daemon.bus import addresses, client, keys, requests
from specs_daemon.bus.server import Server
from specs_daemon.daemon.delivery import Delivery, stamped
from specs_daemon.errors import SpecsError

MESSAGES = [
    (union, kind)
    for union in (events.AnyEvent, requests.AnyRequest, requests.AnyReply)
    for kind in typing.get_args(union)
]


def configured(folder, more=""):
    return config.load(write_config(folder, "alice", f"commands: [lamp on]\n{more}"))


def command(age_s=0):
    return stamped(events.Command("lamp on", t=0), time.time() - age_s, 5)


def joined(server, count=1):
    wait_until(lambda: server.commands.refresh() or server.commands.audience("lamp on") == count)


def examples(kind):
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return st.builds(kind, **{field.name: examples(field.type) for field in msgspec.structs.fields(kind)})
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is tuple:
        return st.tuples(*(examples(argument) for argument in arguments if argument is not ...))
    if origin is typing.Annotated or kind is float:
        return st.floats(0, 60)
    if arguments and origin not in (dict, typing.Literal):
        return st.one_of(*map(examples, arguments))
    return st.integers(0, 99) if kind is int else st.from_type(kind)


@pytest.mark.parametrize(("union", "kind"), MESSAGES, ids=[kind.__name__ for _, kind in MESSAGES])
@settings(max_examples=3, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_every_message_survives_the_wire(union, kind, data):
    message = data.draw(examples(kind))
    assert msgspec.json.decode(events.encode(message), type=union) == message


def test_two_configurations_share_a_box_even_in_a_deep_folder(tmp_path):
    deep = tmp_path / ("very deep " * 12)
    deep.mkdir()
    first, second = configured(tmp_path), configured(deep)
    with Server(first), Server(second):
        assert client.running(first) and client.running(second)
    assert not client.running(first)
    shutil.rmtree(addresses.folder(second))


def test_publishing_never_replaces_an_ordinary_file(tmp_path):
    with pytest.raises(SpecsError, match="not a socket"), Server(configured(tmp_path, "publish: ipc://specs.yaml")):
        pass
    assert "lamp on" in (tmp_path / "specs.yaml").read_text()


@pytest.mark.parametrize("endpoint", ["5555", "tcp://127.0.0.1", "tcp://127.0.0.1:99999", "ipc://@open", "udp://a:1"])
def test_a_bad_endpoint_is_named_with_its_line(tmp_path, endpoint):
    with pytest.raises(SpecsError, match="line 3: .* is not an endpoint"):
        addresses.published(configured(tmp_path, f"publish: {endpoint}"))


def test_no_command_is_kept_for_a_late_subscriber_and_an_expired_one_is_skipped(tmp_path):
    with Server(settings := configured(tmp_path)) as server:
        delivery = Delivery(server.commands)
        assert delivery.publish(command())[-1].outcome == "failed"
        with client.Subscriber.commands(settings) as subscriber:
            joined(server)
            delivery.publish(command(age_s=6))
            delivery.publish(fresh := command())
            assert subscriber.receive(30) == fresh
        joined(server, 0)
        assert delivery.publish(command())[-1].outcome == "failed"


def test_a_frozen_bridge_is_a_failure_and_a_script_beside_a_bridge_is_not(tmp_path):
    with Server(settings := configured(tmp_path)) as server, client.Subscriber.commands(settings, acknowledges=True):
        delivery = Delivery(server.commands)
        wait_until(lambda: server.commands.refresh() or len(server.commands.topics) == 2)
        assert delivery.publish(first := command()) == [first]
        assert delivery.overdue(time.monotonic(), 0) == []
        assert [result.outcome for result in delivery.overdue(time.monotonic() + 16, 0)] == ["failed"]
        with client.Subscriber.commands(settings):
            joined(server, 2)
            delivery.publish(second := command())
            assert delivery.acknowledge(requests.Acknowledge(second.id, None), 0)[0].outcome == "sent"


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "192.0.2.7", "[::]", "eth0", "127.0.0.1.example"])
def test_any_address_but_loopback_counts_as_the_network(host):
    assert addresses.leaves_the_box(f"tcp://{host}:5555")
    assert not addresses.leaves_the_box("tcp://127.0.0.1:5555")


def test_the_network_needs_keys_and_admits_only_allowed_ones(tmp_path, specs):
    port = free_port()
    settings = configured(tmp_path, f"publish: tcp://lo:{port}")  # any interface by name counts as the network
    with pytest.raises(SpecsError, match="line 3: .*specs keys NAME"), Server(settings):
        pass
    kitchen, visitor = (
        specs("keys", name, "--config", settings.file).stdout.strip() for name in ("kitchen", "visitor")
    )
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in keys.folder(settings).rglob("*"))
    assert "cannot name a key" in specs("keys", "../up", "--config", settings.file, status=1).stderr
    (keys.folder(settings) / "allowed/visitor.key").unlink()

    def remote(file):
        return client.Subscriber(f"tcp://127.0.0.1:{port}", [b""], file and keys.subscriber_options(tmp_path / file))

    with Server(settings) as server, remote(None) as keyless, remote(visitor) as revoked:
        with remote(kitchen) as allowed, client.Subscriber.commands(settings) as local:
            joined(server, 2)
            assert keyless.receive(0.3) is None
            Delivery(server.commands).publish(sent := command())
            assert allowed.receive(30) == local.receive(30) == sent
        assert keyless.receive(0.2) is None and revoked.receive(0.2) is None


def test_without_a_daemon_status_says_how_to_start_one(tmp_path, specs):
    assert "is not running" in specs("status", "--config", configured(tmp_path).file, status=1).stderr
