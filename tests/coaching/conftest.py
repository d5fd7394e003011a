import shutil

import numpy as np
import pytest

from specs_daemon import config
from specs_daemon.audio import effects
from specs_daemon.daemon.memory import Memory
from specs_daemon.events import Command
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.store import Profile
from specs_daemon.setup import demo_speaker
from specs_daemon.units import RATE

COMMANDS = "commands: [lamp on, lamp sleep, radio on, radio sleep, alarm]\n"


@pytest.fixture(scope="session")
def five_words(tmp_path_factory):
    profile = Profile(tmp_path_factory.mktemp("coach") / "alice")
    demo_speaker.enrol(profile, ["lamp", "radio", "on", "sleep", "alarm"])
    return profile


@pytest.fixture
def alice(five_words, tmp_path):
    """This test's own copy."""
    return Profile(shutil.copytree(five_words.path, tmp_path / "alice"))


@pytest.fixture
def settings(alice, tmp_path):
    (tmp_path / "specs.yaml").write_text(f"profile: alice\n{COMMANDS}")
    return config.load(tmp_path / "specs.yaml")


@pytest.fixture
def hear(alice, settings):
    """`hear(audio)` gives the commands, and the sounds that a daemon with alice's present model would then hold."""

    def run(audio):
        pipeline, memory = Pipeline(alice.model(), settings), Memory()
        happened = pipeline.feed(np.concatenate([audio, np.resize(audio[: RATE // 2], 8 * RATE)]))
        for event in happened:
            memory.note(event, pipeline)
        return [event.command for event in happened if isinstance(event, Command)], memory.after(0)

    return run


@pytest.fixture(scope="session")
def altered():
    """`altered(audio, share)` is slower, lower and duller, as the same voice may be on a bad day."""

    def alter(audio, share):
        lower = effects.transpose(audio, 1 - 0.2 * share)
        window = np.hanning(3 + round(14 * share))
        dull = np.convolve(lower, window / window.sum(), "same")
        return (dull + np.random.default_rng(0).standard_normal(len(dull)) * effects.gain(-60)).astype(np.float32)

    return alter
