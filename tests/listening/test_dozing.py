"""Audio taken only as often as the daemon would take it, on the audio's own clock."""

from pathlib import Path

import numpy as np
import pytest

from specs_daemon import config, events
from specs_daemon.audio.capture import BLOCK_S
from specs_daemon.audio.effects import gain, transpose
from specs_daemon.daemon.dozing import TALK_DOZE_S, Dozing
from specs_daemon.pipeline import Pipeline
from specs_daemon.units import RATE

CONFIG = b"profile: demo\ncommands: [lamp on, radio, radio on, alarm]"


def listen(model, audio):
    """When it woke, and how long after its decision each command was seen."""
    pipeline, dozing, woke, late = Pipeline(model, config.parse(Path("specs.yaml"), CONFIG)), Dozing(), [], {}
    while (start := round(pipeline.t * RATE)) < len(audio):
        happened = pipeline.feed(audio[start : start + round(max(dozing.seconds, BLOCK_S) * RATE)])
        dozing.follow(pipeline, happened)
        woke.append(pipeline.t)
        late |= {event.command: pipeline.t - event.t for event in happened if isinstance(event, events.Command)}
    return np.array(woke), late


@pytest.fixture(scope="module")
def television(scene):
    """Another voice, backwards so that it says none of the words, for half a minute without a pause."""
    words = scene("channel volume cancel again undo sleep wake down", gap_s=0.05, margin_s=0.05).audio
    return np.resize(transpose(words[::-1].copy(), 1.4), 30 * RATE) * gain(-20)


def test_a_calm_room_wakes_it_twice_a_second(demo_model, scene):
    woke, _ = listen(demo_model, scene(30.0).audio)
    assert np.sum(woke > 10) <= 41


@pytest.mark.parametrize("phase", [0, 0.13, 0.26, 0.39])
def test_no_command_in_a_calm_room_is_later_for_it(demo_model, scene, phase):
    _, late = listen(demo_model, scene(5 + phase, "alarm", 4.0, "lamp", 3.0, "on", 4.0, "radio", 9.0).audio)
    assert set(late) == {"alarm", "lamp on", "radio"}
    assert max(late.values()) <= BLOCK_S + 1e-6


def test_in_long_talk_it_dozes_until_it_hears_one_of_the_users_words(demo_model, scene, television):
    spoken = scene(12.0, "alarm", 9.0, "lamp on")
    woke, late = listen(demo_model, spoken.audio + television[: len(spoken.audio)])
    assert np.diff(woke[(woke > 6) & (woke < 11)]) == pytest.approx(TALK_DOZE_S)
    assert late["alarm"] <= TALK_DOZE_S and late["lamp on"] <= BLOCK_S
