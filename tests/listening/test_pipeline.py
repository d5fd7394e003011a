"""Samples to commands, with no microphone: the pipeline, and `specs run --input`."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
import zmq
from live_daemon import write_config

from specs_daemon import config, events, methods
from specs_daemon.audio import cues
from specs_daemon.audio.effects import gain, reverberate, synthetic_room
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE

CONFIG = """
commands: [lamp on, lamp off, radio on, volume up, alarm: {urgent: yes}]
dialogue: {wake: wake, sleep: sleep, again: again}
"""


def settings(text=CONFIG):
    return config.parse(Path("specs.yaml"), f"profile: demo\n{text}".encode())


@pytest.fixture
def pipeline(demo_model):
    return Pipeline(demo_model, settings())


def commands(happened):
    return [event.command for event in happened if isinstance(event, events.Command)]


@pytest.mark.parametrize("seed", range(3))
def test_any_chunking_gives_the_same_events(demo_model, scene, seed):
    audio = scene("lamp on", "again", 5.0, "radio on", "wake", "lamp", 9.0, seed=seed).audio
    whole, pieces = (Pipeline(demo_model, settings(CONFIG.replace("}\n", ", sleep_after: 4}\n"))) for _ in range(2))
    cuts = np.cumsum(np.random.default_rng(seed).choice([0, 1, 159, 640, 5000], 300))
    expected = whole.feed(audio)
    assert [event for piece in np.split(audio, cuts) for event in pieces.feed(piece)] == expected
    assert {"command", "asleep", "awake", "dropped"} <= set(map(events.kind, expected))


def test_one_utterance_is_one_command_and_a_deliberate_repeat_is_a_second(pipeline, scene):
    assert commands(pipeline.feed(scene("volume up", 8.0).audio)) == ["volume up"]
    assert commands(pipeline.feed(scene("volume up", "volume up").audio)) == ["volume up"] * 2


def test_a_false_start_is_forgotten(pipeline, scene):
    assert commands(pipeline.feed(scene("lamp", 1.5, "radio on").audio)) == ["radio on"]


def test_asleep_only_the_wake_word_and_urgent_commands_are_heard(pipeline, scene):
    spoken = scene("wake", "lamp on", "sleep", "radio on", "alarm", "wake", "lamp off", gap_s=1.2)
    assert commands(pipeline.feed(spoken.audio)) == ["lamp on", "alarm", "lamp off"]


def test_the_gap_between_words_can_be_set(demo_model, scene):
    audio = scene("lamp", 7.0, "on").audio
    assert commands(Pipeline(demo_model, settings()).feed(audio)) == []
    assert commands(Pipeline(demo_model, settings(CONFIG + "gap: 8")).feed(audio)) == ["lamp on"]


def test_sensitivity_applies_to_everything_or_to_one_command(demo_model, scene):
    def scores(text):
        happened = Pipeline(demo_model, settings(text)).feed(scene("lamp on", "radio on").audio)
        return np.array([event.score for event in happened if isinstance(event, events.Command)])

    keener = scores("sensitivity: 1\ncommands: [lamp on, radio on: {sensitivity: 2.5}]")
    assert keener - scores("commands: [lamp on, radio on]") == pytest.approx([1, 2.5])


def test_after_eight_silent_hours_the_first_command_works(pipeline, scene):
    night = np.random.default_rng(0).standard_normal(60 * RATE, np.float32) * gain(-60)
    assert [event for _ in range(8 * 60) for block in np.split(night, 30) for event in pipeline.feed(block)] == []
    morning = scene("lamp on")
    (command,) = [event for event in pipeline.feed(morning.audio) if isinstance(event, events.Command)]
    assert command.command == "lamp on"
    assert 0 < command.t - 8 * 3600 - morning.spoken[-1].end < 0.7


def length(cue):
    return sum(seconds for _, seconds in cues.CUES[cue])


def feed_under(cue, pipeline, audio):
    """The cue sounds at 1.5 s, in a live room, and is louder than the voice."""
    sound = np.array(cues.samples(cue, 50, RATE, 1), np.float32) / 32_768
    echo = reverberate(np.pad(sound, (0, RATE // 2)), synthetic_room(np.random.default_rng(0), 0.4, 6))
    audio[int(1.5 * RATE) :][: len(echo)] += echo
    pipeline.ignore(1.5 - cues.LEAD_S, 1.5 + length(cue) + cues.TRAIL_S)
    return pipeline.feed(audio)


@pytest.mark.parametrize("cue", cues.CUES)
def test_our_own_cue_is_no_command_and_the_word_straight_after_it_is_intact(pipeline, scene, cue):
    happened = feed_under(cue, pipeline, scene(1.5 + length(cue) + 0.08, "lamp on").audio)
    assert commands(happened) == ["lamp on"]
    assert [event.word for event in happened if isinstance(event, events.WordHeard)] == ["lamp", "on"]


@pytest.mark.parametrize("cue", cues.CUES)
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_word_begun_on_top_of_a_cue_is_heard(pipeline, scene, cue, share):
    assert commands(feed_under(cue, pipeline, scene(1.5 + share * length(cue), "volume up").audio)) == ["volume up"]


@pytest.mark.parametrize("heard", [False, True], ids=["a cue that the microphone misses", "a cue that it hears"])
def test_a_short_word_wholly_inside_a_cue_is_heard(pipeline, scene, heard):
    audio = scene("volume", 0.8, "up").audio
    pipeline.ignore(2.0, 4.5)
    if heard:
        sound = np.array(cues.samples("fault", 30, RATE, 1), np.float32) / 32_768
        audio[2 * RATE : 4 * RATE] += np.resize(sound, 2 * RATE)
    assert commands(pipeline.feed(audio)) == ["volume up"]


def test_a_cue_is_no_command_for_someone_who_whistles_the_same_tune(demo_takes):
    def whistle(tempo):
        tune = np.array(cues.samples("failed", 30, round(RATE * tempo), 1), np.float32) / 32_768
        return np.pad(tune, RATE) + rng.standard_normal(len(tune) + 2 * RATE, np.float32) * gain(-60)

    rng = np.random.default_rng(0)
    model = methods.train("specs", {"lamp": demo_takes["lamp"][:3], "alarm": [whistle(t) for t in (0.98, 1.01, 1.02)]})
    whistled, cued = (Pipeline(model, settings("commands: [alarm]")) for _ in range(2))
    cued.ignore(1 - cues.LEAD_S, 1 + length("failed") + cues.TRAIL_S)
    assert commands(whistled.feed(whistle(1))) == ["alarm"]
    assert commands(cued.feed(whistle(1))) == []


def test_a_take_that_was_just_recorded_begins_no_command(pipeline, scene):
    pipeline.pause("lamp")
    pipeline.feed(scene("lamp", 0.8).audio)
    pipeline.pause(None)
    assert commands(pipeline.feed(scene(0.8, "on").audio)) == []


def test_lost_audio_clears_a_half_said_command(pipeline, scene):
    happened = pipeline.feed(scene("lamp", 0.8).audio) + pipeline.skip(0.5) + pipeline.feed(scene(0.8, "on").audio)
    assert commands(happened) == []


@pytest.mark.parametrize("moment", [1.8, 2.5, 3.3, 3.7, 4.2])
def test_a_swap_at_any_moment_of_a_command_neither_loses_nor_repeats_it(pipeline, demo_model, scene, moment):
    before, after = np.split(scene("lamp on").audio, [int(moment * RATE)])
    assert commands(pipeline.feed(before) + pipeline.swap(demo_model, settings()) + pipeline.feed(after)) == ["lamp on"]


def test_a_command_that_only_the_new_model_has_decided_by_the_swap_is_given_unless_it_is_old(demo_model, scene):
    for wait_s, expected in [(0.4, ["lamp on"]), (2.0, [])]:
        pipeline = Pipeline(demo_model, settings("commands: [lamp on, lamp on again]"))
        assert commands(pipeline.feed(scene("lamp on", wait_s).audio)) == []
        assert commands(pipeline.swap(demo_model, settings()) + pipeline.feed(scene(8.0).audio)) == expected


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_file_gives_json_events_and_changes_nothing(tmp_path, own_profile, scene, specs):
    spoken = scene("lamp on", 2.0, "radio on", 0.02)  # it ends before the last word can be decided
    stereo = np.column_stack([np.zeros(len(spoken.audio)), spoken.audio])
    soundfile.write(tmp_path / "scene.flac", soxr.resample(stereo, RATE, 44_100), 44_100)
    file = write_config(tmp_path, "alice")
    untouched = snapshot(tmp_path)
    lines = specs("run", "--config", file, "--input", tmp_path / "scene.flac", "--json").stdout.splitlines()
    heard = [event for event in map(json.loads, lines) if event["type"] == "command"]
    assert [event["command"] for event in heard] == ["lamp on", "radio on"]
    assert 0 < heard[0]["t"] - spoken.spoken[1].end < 0.7
    assert heard[1]["t"] == pytest.approx(len(spoken.audio) / RATE, abs=0.01)
    assert snapshot(tmp_path) == untouched


def test_a_file_leaves_even_a_stale_model_as_it_is(tmp_path, demo_takes, scene, specs, write_wav):
    with Profile(tmp_path / "bob").edit(train=False) as draft:
        draft.choose_method("dtw-svm", {})
        for word in ("lamp", "on"):
            for audio in demo_takes[word][:3]:
                draft.add(word, audio)
    (tmp_path / "bob/model.npz").write_text("stale")
    file = write_config(tmp_path, "bob", "commands: [lamp on]")
    recording = write_wav(tmp_path / "a.wav", scene("lamp on").audio)
    untouched = snapshot(tmp_path)
    assert "lamp on" in specs("run", "--config", file, "--input", recording).stdout
    assert snapshot(tmp_path) == untouched


def test_a_file_can_be_published(tmp_path, demo_profile, scene, specs, write_wav):
    file = write_config(tmp_path, demo_profile, "publish: ipc://out\ncommands: [lamp on]")
    with zmq.Context.instance().socket(zmq.SUB) as subscriber:
        subscriber.linger, subscriber.rcvtimeo = 0, 30_000
        subscriber.subscribe("lamp")
        subscriber.connect(f"ipc://{tmp_path}/out")
        specs("run", "--config", file, "--input", write_wav(tmp_path / "a.wav", scene("lamp on").audio), "--publish")
        assert subscriber.recv_multipart()[0] == b"lamp on"
