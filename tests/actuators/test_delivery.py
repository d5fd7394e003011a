import signal
import socket
import time

import pytest
from sound_server import wait_until

from specs_daemon import config, events
from specs_daemon.actuators.health import SILENT, Health
from specs_daemon.bus import addresses

from .targets import PATIENCE_S


def actions(**commands):
    """`actions(lamp_on=[url, ...])`"""
    lists = {name: ", ".join(f"http: {{url: '{url}', timeout: 60}}" for url in urls) for name, urls in commands.items()}
    return "actions:\n" + "".join(f"  {name.replace('_', ' ')}: [{listed}]\n" for name, listed in lists.items())


def test_actions_run_in_order_and_go_on_past_a_failure(box, web, other_web):
    order = []
    web.respond = lambda request: time.sleep(0.1) or order.append(request.path) or (500, "")
    other_web.respond = lambda request: order.append(request.path) or (200, "")
    outcome = box.start(actions(lamp_off=[f"{web.url}/1", f"{other_web.url}/2", f"{web.url}/3"])).do("lamp off")
    assert order == ["/1", "/2", "/3"]
    assert outcome.ok is False


def test_commands_to_one_device_keep_their_order(box, web):
    finished = []
    web.respond = lambda request: (
        time.sleep(0.03 * (request.path == "/on")) or finished.append(request.path) or (200, "")
    )
    daemon = box.start(actions(lamp_on=[f"{web.url}/on"], lamp_off=[f"{web.url}/off"]))
    sent = [daemon.send(command) for command in ["lamp on", "lamp off"] * 10]
    assert all(daemon.outcome(each).ok for each in sent)
    assert finished == ["/on", "/off"] * 10


def test_a_hung_device_delays_no_other_and_what_waits_for_it_expires(box, web, other_web, let_commands_expire):
    web.respond = web.hang
    daemon = box.start(actions(radio_on=[web.url], lamp_on=[other_web.url]))
    hung, waiting = daemon.send("radio on"), daemon.send("radio on")
    assert daemon.do("lamp on").ok
    wait_until(lambda: web.requests)
    assert not daemon.acknowledgements(hung)
    let_commands_expire()
    web.release.set()
    assert daemon.outcome(hung).ok
    assert "expired" in daemon.outcome(waiting).detail
    assert len(web.requests) == 1


def test_an_action_stuck_behind_a_hung_device_neither_blocks_nor_undoes_a_later_command(box, web, other_web):
    web.respond = web.hang
    daemon = box.start(actions(lamp_on=[web.url, f"{other_web.url}/on"], lamp_off=[f"{other_web.url}/off"]))
    stuck = daemon.send("lamp on")
    assert daemon.do("lamp off").ok
    web.release.set()
    assert "a later command reached it first" in daemon.outcome(stuck).detail
    assert other_web.paths == ["/off"]


def test_time_spent_waiting_for_its_own_device_does_not_let_a_command_overtake_another(box, web, other_web):
    web.respond = lambda request: time.sleep(1.2 * (request.path == "/slow")) or (200, "")
    other_web.respond = lambda request: time.sleep(0.05) or (200, "")
    daemon = box.start(
        actions(lamp_on=[f"{web.url}/slow", other_web.url, f"{web.url}/on"], lamp_off=[f"{web.url}/off"])
    )
    sent = daemon.send("lamp on"), daemon.send("lamp off")
    assert all(daemon.outcome(each).ok for each in sent)
    assert web.paths == ["/slow", "/on", "/off"]


def test_a_command_without_actions_is_left_to_other_subscribers(box):
    assert box.start().do("drink").ok is None


def test_commands_that_waited_for_a_frozen_bridge_are_not_carried_out(box, web):
    daemon = box.start_daemon(actions(lamp_on=[f"{web.url}/on"], lamp_off=[f"{web.url}/off"]))
    bridge = box.spawn_bridge()
    daemon.wait_for_bridge()
    bridge.send_signal(signal.SIGSTOP)
    daemon.send("lamp on", life_s=0.2)
    time.sleep(0.3)
    bridge.send_signal(signal.SIGCONT)
    assert daemon.do("lamp off").ok
    assert web.paths == ["/off"]


def test_no_restart_repeats_a_command_or_an_urgent_call(box, web):
    daemon = box.start_daemon(actions(lamp_on=[f"{web.url}/on"], help=[f"{web.url}/help"], drink=[f"{web.url}/end"]))
    bridge = box.spawn_bridge()
    assert daemon.do("lamp on").ok
    assert daemon.do("help", id="call").ok
    daemon.stop()
    daemon.start()
    daemon.send("help", id="call")
    assert daemon.do("drink").ok
    bridge.kill()
    daemon.wait_for_bridge(present=False)
    box.spawn_bridge()
    assert daemon.outcome(daemon.send("help", id="call"), count=2).ok
    assert daemon.do("drink").ok
    assert web.paths == ["/on", "/help", "/end", "/end"]


def test_an_urgent_call_is_retried_past_its_expiry_and_only_where_it_failed(box, web, other_web, let_commands_expire):
    web.respond = lambda request: (503, "")
    daemon = box.start(actions(help=[web.url, other_web.url]))
    call = daemon.send("help")
    assert "Still trying" in daemon.outcome(call).detail
    wait_until(lambda: other_web.requests)
    let_commands_expire()
    web.respond = lambda request: (200, "")
    assert daemon.outcome(call, count=2).ok
    assert len(web.requests) > 1
    assert len(other_web.requests) == 1


def test_a_hung_device_does_not_hold_up_the_rest_of_an_urgent_call(box, web, other_web):
    web.respond = web.hang
    daemon = box.start(actions(help=[web.url, other_web.url]))
    call = daemon.send("help")
    wait_until(lambda: other_web.requests)
    assert not daemon.acknowledgements(call)


def test_retries_stop_when_a_person_ends_the_call(box, web):
    web.respond = lambda request: (503, "")
    daemon = box.start(actions(help=[web.url]))
    call = daemon.send("help")
    wait_until(lambda: len(web.requests) > 2)
    daemon.publish(events.CallEnded(call, "help", t=0))
    assert daemon.outcome(call, count=2).ok is False
    tried = len(web.requests)
    time.sleep(0.3)
    assert len(web.requests) == tried


def test_a_toggle_is_never_retried_even_in_an_urgent_call_across_a_restart(box, web):
    web.respond = web.hang
    daemon = box.start_daemon(actions(help=[f"{web.url}/rpc/Switch.Toggle"]))
    bridge = box.spawn_bridge()
    daemon.send("help", id="call")
    wait_until(lambda: web.requests)
    bridge.kill()
    daemon.wait_for_bridge(present=False)
    box.spawn_bridge()
    assert "not tried again" in daemon.do("help", id="call").detail
    web.respond = lambda request: (500, "")
    assert "not tried again" in daemon.do("help", id="another").detail
    assert len(web.requests) == 2


def test_a_damaged_journal_does_not_stop_a_call(box, web):
    folder = addresses.folder(config.load(box.write()))
    folder.mkdir()
    (folder / "bridge.json").write_bytes(b'{"call 0": nu')
    assert box.start(actions(help=[web.url])).do("help", id="call").ok
    assert len(web.requests) == 1


def test_a_carer_is_told_when_the_daemon_dies_and_when_it_is_back(box, web):
    daemon = box.start(f"""
health:
  after: 3
  deaf: [http: {{url: "{web.url}/deaf", body: "{{fault}}"}}]
  recovered: [http: {{url: "{web.url}/recovered"}}]
""")
    web.respond = lambda request: (503 if len(web.requests) == 1 else 200, "")
    daemon.stop()
    wait_until(lambda: len(web.requests) == 2)
    daemon.start()
    wait_until(lambda: len(web.requests) == 3)
    assert web.paths == ["/deaf", "/deaf", "/recovered"]
    assert web.requests[0].body == SILENT


def test_deafness_is_announced_once_after_the_set_time_and_a_short_gap_not_at_all():
    health, changes = Health(0), {}
    for second in range(300):
        if second < 10 or 60 <= second < 100 or second >= 250:
            health.note(events.Heartbeat(t=0), second)
        if change := health.change(second, after_s=60):
            changes[second] = change
    assert changes == {159: "deaf", 250: "recovered"}


def test_a_fault_is_one_line_so_that_it_can_go_in_a_header():
    health = Health(0)
    health.note(events.Status("deaf", "", -90, {"profile": "It is\ndamaged."}, None, (), True, (), (), (), t=0), 1)
    assert health.fault(1) == "It is damaged."


def test_a_daemon_that_never_starts_counts_as_deaf():
    assert Health(0).change(60, after_s=60) == "deaf"


def test_a_saved_change_is_picked_up_and_a_bad_one_is_refused(box, web, caplog):
    daemon = box.start(actions(lamp_on=[f"{web.url}/old"]))
    box.write("actions: {lamp on: [htp: {}]}")
    wait_until(lambda: 'line 3: there is no kind of action "htp"' in caplog.text)
    assert daemon.do("lamp on").ok and web.paths == ["/old"]
    box.write(actions(lamp_on=[f"{web.url}/new"]))
    wait_until(lambda: daemon.do("lamp on") and web.paths[-1] == "/new")


def test_a_second_bridge_is_refused(box, specs):
    box.start()
    assert "already running" in specs("bridge", "--config", box.file, status=1, timeout=PATIENCE_S).stderr


@pytest.mark.parametrize("stopping", [signal.SIGTERM, signal.SIGINT])
def test_systemd_hears_ready_and_the_watchdog_while_a_target_hangs(box, web, tmp_path_factory, stopping):
    web.respond = web.hang
    address = str(tmp_path_factory.mktemp("systemd") / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address)
        manager.settimeout(PATIENCE_S)
        daemon = box.start_daemon(actions(lamp_on=[web.url]))
        bridge = box.spawn_bridge(NOTIFY_SOCKET=address)
        assert manager.recv(99) == b"READY=1"
        daemon.send("lamp on")
        wait_until(lambda: web.requests)
        assert [manager.recv(99) for _ in range(3)] == [b"WATCHDOG=1"] * 3
    bridge.send_signal(stopping)
    assert bridge.wait(PATIENCE_S) == (0 if stopping == signal.SIGTERM else 130)
    assert "Traceback" not in box.log.read_text()
