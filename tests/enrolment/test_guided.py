import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from sound_server import SoundServer, wait_until

from specs_daemon import config
from specs_daemon.bus import client
from specs_daemon.bus.requests import GetStatus
from specs_daemon.dialogue.phrasebook import words_needed
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.utterance import find_utterance
from specs_daemon.profile import intake
from specs_daemon.profile.guided import PATIENCE_S, RETRIES, UNHEARD, Kept, Prompt, Retry, Session, plan
from specs_daemon.profile.store import Profile
from specs_daemon.setup.ignoring import IgnoringSession
from specs_daemon.units import RATE


def hear(session, audio, block=800):
    return [step for start in range(0, len(audio), block) for step in session.feed(audio[start : start + block])]


def kinds(steps):
    return [type(step) for step in steps]


def test_words_are_asked_for_in_rounds_and_only_as_far_as_needed(small):
    manifest = small.manifest()
    assert plan(manifest, ["LAMP", "on", "off", "On"], takes=2) == ["on", "off", "on", "off"]
    assert plan(manifest, ["LAMP", "on"], takes=4) == ["on", "on", "on", "lamp", "on"]
    assert plan(manifest, ["LAMP"]) == []
    assert plan(manifest, ["LAMP"], more=True) == ["lamp"] * 3


def test_a_plan_past_the_limits_is_refused_before_anyone_speaks(small):
    with pytest.raises(SpecsError, match="at most 100"):
        plan(small.manifest(), map(str, range(99)))


def test_the_configuration_gives_the_words(tmp_path):
    text = "profile: a\ncommands:\n- Lamp on\n- good night tv\n- call: {say: [help me]}\ndialogue: {yes: aye}"
    settings = config.parse(tmp_path / "specs.yaml", text.encode())
    assert words_needed(settings, ["Good Night"]) == ["Lamp", "on", "good night", "tv", "help", "me", "aye"]


@pytest.mark.parametrize("block", [317, RATE // 2])
def test_each_prompt_is_answered_with_no_key_and_the_words_then_work(tmp_path, scene, demo_takes, block):
    profile = Profile(tmp_path / "bob")
    session = Session(profile, plan(profile.manifest_or_empty(), ["up", "radio"], takes=2))
    steps = hear(session, scene("up radio up radio", gap_s=2.5, margin_s=2.5).audio, block)
    assert kinds(steps) == [Prompt, Kept] * 4
    assert steps[2] == Prompt("radio", 2, 4)
    assert session.finish("dtw-svm").summary == "4 takes of 2 words: up, radio"
    assert [profile.model().recognize(demo_takes[word][0]).best for word in ("up", "radio")] == ["up", "radio"]


def test_a_word_with_a_pause_inside_is_one_take(small, scene):
    said = scene("volume", 1.0, "down", 2.5)
    steps = hear(Session(small, ["slow", "slow"]), said.audio)
    assert kinds(steps) == [Prompt, Kept, Prompt]
    kept = find_utterance(small.audio(steps[1].take))
    assert kept.end - kept.start == pytest.approx(said.spoken[1].end - said.spoken[0].start, abs=0.2)


def test_speech_from_before_the_prompt_is_not_taken_for_the_word(small, scene):
    assert kinds(hear(Session(small, ["up"]), scene(0.6, "radio", 3.0).audio)) == [Prompt]


def test_silence_is_asked_again_and_a_forgotten_session_ends(small, scene):
    session = Session(small, ["up"])
    steps = hear(session, scene(PATIENCE_S + 1).audio, RATE)
    assert steps[:3] == [Prompt("up", 1, 1), Retry(UNHEARD), Prompt("up", 1, 1)]
    assert (session.over, session.complete, session.prompt) == (True, False, None)


def test_a_clipped_take_is_asked_again_but_not_for_ever(small, scene):
    loud = np.clip(25 * scene(*["up"] * (RETRIES + 1), gap_s=2.5, margin_s=2.5).audio, -1, 1)
    steps = hear(Session(small, ["up"]), loud)
    assert kinds(steps) == [Prompt, *[Retry, Prompt] * RETRIES, Kept]
    assert steps[1].flaw == steps[-1].flaw == intake.CLIPPED


def test_talk_that_goes_on_is_not_kept(small, scene):
    steps = hear(Session(small, ["up"]), scene(*["radio channel"] * 8, gap_s=0.3, margin_s=2.5).audio)
    assert Retry(intake.TOO_LONG) in steps
    assert Kept not in kinds(steps)


def test_a_word_is_not_kept_as_a_sound_to_ignore_but_another_sound_is(own_profile, scene):
    profile, audio = Profile(own_profile), scene("alarm", 6.0, margin_s=2.5).audio
    audio[-3 * RATE :][: RATE // 2] += 0.1 * np.sin(2 * np.pi * 2000 * np.arange(RATE // 2) / RATE)
    steps = hear(IgnoringSession(profile, [""]), audio)
    assert kinds(steps) == [Prompt, Retry, Prompt, Kept]
    assert 'just like "alarm"' in steps[1].flaw.problem
    assert profile.manifest().kept[""] == [steps[3].take]


def test_without_words_it_says_how_to_name_them(specs, tmp_path):
    said = specs("enroll", "bob", status=1, cwd=tmp_path, env={"HOME": str(tmp_path)})
    assert "specs enroll bob --word lamp" in said.stderr


@contextmanager
def running(server, folder, *arguments):
    command = [sys.executable, "-m", "specs_daemon", *arguments]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | server.env, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    said = ""
    while text not in said:
        assert (line := process.stderr.readline()), said
        said += line
    return said


def test_at_a_real_microphone_it_resumes_where_it_was_stopped(tmp_path, demo_takes):
    (tmp_path / "specs.yaml").write_text("profile: bob\ncommands: [lamp on]")
    arguments = ["enroll", "--takes", "1", "--method", "dtw-svm"]
    with SoundServer(rate=48_000) as server:
        with running(server, tmp_path, *arguments) as process:
            read_until(process, "1 of 2.  Say:   lamp")
            server.play(demo_takes["lamp"][0])
            read_until(process, "2 of 2.  Say:   on")
            process.send_signal(signal.SIGINT)
            assert "Saved 1 of 2. Run the same command" in process.stderr.read()
        with running(server, tmp_path, *arguments) as process:
            read_until(process, "1 of 1.  Say:   on")
            server.play(demo_takes["on"][0])
            read_until(process, "is ready, with 2 takes of 2 words")
            assert process.wait() == 0
    assert Profile(tmp_path / "bob").model().recognize(demo_takes["on"][4]).best == "on"


def test_while_the_daemon_runs_it_records_through_it_and_sets_nothing_off(small, tmp_path, demo_takes):
    (tmp_path / "specs.yaml").write_text("profile: alice\ncommands: [lamp, radio]")
    settings = config.load(tmp_path / "specs.yaml")
    with (
        SoundServer() as server,
        running(server, tmp_path, "run"),
        client.Subscriber.commands(settings) as commands,
        SoundServer(room_tone=False) as elsewhere,
    ):
        wait_until(lambda: client.running(settings) and client.ask(settings, GetStatus(), 60).state == "listening")
        wait_until(lambda: client.ask(settings, GetStatus(), 60).subscribed)
        with running(elsewhere, tmp_path, "enroll", "--word", "light", "--takes", "1") as process:
            read_until(process, "Say:   light")
            server.play(demo_takes["lamp"][4])
            read_until(process, "is ready, with 7 takes of 3 words")
        wait_until(lambda: "light" in client.ask(settings, GetStatus()).words)
        assert not commands.socket.poll(0)  # `receive` would skip one that has expired by now
