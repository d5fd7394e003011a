import os
import subprocess
import sys
from collections import Counter

import pytest
from live_daemon import LiveDaemon
from msgspec.structs import replace
from sound_server import SoundServer

from specs_daemon.coach import practice
from specs_daemon.coach.advice import advise
from specs_daemon.coach.practice import Attempt, Practice, history, plan
from specs_daemon.errors import SpecsError


@pytest.fixture
def practised(alice, scene):
    def run(prompts, said):
        session, audio = Practice(alice, prompts.split()), scene(said, gap_s=2.5, margin_s=2.5).audio
        steps = [step for start in range(0, len(audio), 1600) for step in session.feed(audio[start : start + 1600])]
        assert [step for step in steps if isinstance(step, Attempt)] == session.attempts
        return session

    return run


def test_the_weakest_word_comes_most_often_in_a_short_session(alice):
    advice = advise(alice)
    words = tuple(replace(word, strength=0.1 if word.word == "radio" else 0.7) for word in advice.words)
    prompts = plan(alice, advice=replace(advice, words=words))
    assert len(prompts) == practice.ATTEMPTS
    assert Counter(prompts).most_common(1) == [("radio", 5)]
    assert all(word != following for word, following in zip(prompts, prompts[1:], strict=False))
    assert plan(alice, ["LAMP"], advice) == ["lamp"] * 5
    with pytest.raises(SpecsError, match='no word "dim"'):
        plan(alice, ["dim"])


def test_each_attempt_is_placed_between_its_word_and_the_nearest_rival(practised):
    right, wrong = practised("lamp on", "lamp radio").attempts
    assert right.understood
    assert right.closeness > 70 > right.rival_closeness
    assert (wrong.understood, wrong.rival, wrong.sentence) == (False, "radio", 'That sounded more like "radio".')
    assert wrong.rival_closeness > 70 > wrong.closeness


def test_progress_is_remembered_and_the_takes_are_left_alone(alice, practised, specs):
    before = alice.manifest()
    first = practised("lamp on", "lamp radio").conclude()
    second = practised("lamp on alarm", "lamp").conclude()
    assert alice.manifest() == before
    assert [(s.attempts, s.understood, s.missed) for s in history(alice)] == [(2, 1, ("on",)), (1, 1, ())]
    assert f"(last time: {first.history[-1].closeness})" in second.sentence
    shown = specs("practice", alice.path, "--progress").stdout.splitlines()
    assert ["1 of  2" in shown[0], "1 of  1" in shown[1]] == [True, True]


def test_only_a_few_good_attempts_are_kept(alice, practised):
    assert practised("lamp lamp lamp on", "lamp lamp lamp radio").conclude(keep=True).kept == 2
    assert [take.word for take in alice.manifest().takes if take.origin == "practice"] == ["lamp", "lamp"]


def test_a_damaged_history_is_named_before_anyone_speaks(alice):
    (alice.path / practice.HISTORY).write_text("[{")
    with pytest.raises(SpecsError, match="delete it"):
        plan(alice)


def test_practising_an_urgent_word_beside_the_daemon_switches_nothing_on(alice, tmp_path, scene):
    (file := tmp_path / "specs.yaml").write_text("profile: alice\ncommands: [lamp on, alarm: {urgent: yes}]")
    command = [sys.executable, "-m", "specs_daemon", "practice", "--config", file, "--word", "alarm", "--keep"]
    with SoundServer() as server, LiveDaemon(server, file) as daemon:
        daemon.wait_for("ready")
        with subprocess.Popen(command, env=os.environ | server.env, stderr=subprocess.PIPE, text=True) as process:
            try:
                lines = []
                for line in process.stderr:
                    lines.append(line)
                    if "Say:" in line:
                        server.play(scene("alarm", margin_s=0.7, seed=len(lines)).audio)
            except BaseException:
                process.kill()
                raise
        daemon.wait_a_beat()
        assert process.returncode == 0, lines
        assert "5 of 5 understood" in "".join(lines)
        assert daemon.of("phrase")
        assert daemon.of("command") + daemon.of("call_started") == []
    assert len(alice.manifest().kept["alarm"]) == 5
