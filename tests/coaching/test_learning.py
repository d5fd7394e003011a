import os
import signal
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from live_daemon import LiveDaemon
from sound_server import SoundServer, wait_until

from specs_daemon.coach import learning
from specs_daemon.coach.learner import Learner
from specs_daemon.coach.learning import MOST_LEARNED, Worse, learn
from specs_daemon.coach.lessons import Lesson
from specs_daemon.dialogue.conversation import MEMORY_S
from specs_daemon.events import PhraseHeard


def lesson(word, clip):
    return Lesson(PhraseHeard((word,), ((0, 1),), 9.0, t=1), [clip])


def learned(profile):
    return [take for take in profile.manifest().takes if take.origin == "learned" and take.removed is None]


@pytest.fixture
def willing(alice):
    with alice.edit() as draft:
        draft.allow_learning(True)
    return alice


def test_nothing_is_learned_without_consent(alice, demo_takes, altered, contents):
    before = contents(alice.path)
    assert learn(alice, [lesson("lamp", altered(demo_takes["lamp"][3], 0.6))]) == []
    assert contents(alice.path) == before


def test_only_a_clear_and_new_example_that_nobody_corrected_is_learned(willing, demo_takes, altered):
    drifted, overruled = (altered(demo_takes[word][3], 0.6) for word in ("lamp", "alarm"))
    with willing.edit() as draft:
        draft.remove(draft.add("", overruled, "corrected").id)
    lessons = [
        lesson("lamp", drifted),
        lesson("alarm", overruled),
        lesson("on", demo_takes["on"][0] * np.float32(0.9)),
        lesson("sleep", demo_takes["radio"][3]),
        lesson("radio", np.clip(30 * demo_takes["radio"][3], -1, 1)),
        lesson("gone", demo_takes["tv"][3]),
    ]
    assert learn(willing, lessons) == ["lamp"]
    assert [willing.audio(take).tobytes() for take in learned(willing)] == [drifted.tobytes()]


def test_a_drifting_voice_is_followed_within_bounds_and_can_be_rolled_back(willing, demo_takes, altered, monkeypatch):
    monkeypatch.setattr(learning, "FAMILIAR", -np.inf)  # so that every step teaches
    originals, frozen, steps = willing.manifest().takes, willing.model(), 2 * MOST_LEARNED + 1
    for step in range(1, steps + 1):
        earlier = learned(willing)
        assert learn(willing, [lesson("radio", altered(demo_takes["radio"][3 + step % 2], step / steps))]) == ["radio"]
    manifest, unheard = willing.manifest(), altered(demo_takes["radio"][5], 1)
    assert willing.model().recognize(unheard).distances["radio"] < frozen.recognize(unheard).distances["radio"] - 0.2
    assert manifest.takes[: len(originals)] == originals
    assert len(learned(willing)) == MOST_LEARNED
    assert len(list((willing.path / "takes").iterdir())) == len(originals) + 2 * MOST_LEARNED
    with willing.edit() as draft:
        draft.roll_back(manifest.change)
    assert learned(willing) == earlier


def test_an_update_that_does_worse_on_the_kept_takes_is_refused(willing, demo_takes, contents, monkeypatch):
    monkeypatch.setattr(learning, "_examples", lambda *_: {"on": demo_takes["sleep"][3]})  # past the earlier guards
    before = contents(willing.path)
    with pytest.raises(Worse, match="sleep"):
        learn(willing, [])
    assert contents(willing.path) == before


def test_a_learner_that_keeps_crashing_is_restarted_ever_less_often_while_consent_stands(
    willing, settings, monkeypatch
):
    def spawn(*arguments, **options):
        started.append(now)
        (child := popen(*arguments, **options)).wait()
        return child

    now, started, popen = 0, [], subprocess.Popen
    with closing(Learner()) as learner:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "executable", "/bin/false")
            patch.setattr(subprocess, "Popen", spawn)
            learner.use(settings)
            for now in range(1, 2400):
                learner.watch(now)
        assert list(np.diff(started) - 1) == [2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]
        with willing.edit(train=False) as draft:
            draft.allow_learning(False)
        monkeypatch.setattr(subprocess, "Popen", None)  # so that starting it is an error
        learner.watch(now + 600)


def test_the_daemon_learns_in_another_process_that_returns_from_a_crash_while_consent_stands(
    alice, settings, specs, scene, altered
):
    def learners():
        return [pid for pid, line in daemon.children().items() if "learner" in line]

    with SoundServer() as server, LiveDaemon(server, settings.file) as daemon:
        daemon.wait_for("ready")
        assert learners() == []
        specs("takes", alice.path, "--learn", "on")
        wait_until(lambda: "Learning from confident commands" in daemon.log())
        os.kill(*learners(), signal.SIGKILL)
        wait_until(lambda: daemon.log().count("Learning from confident commands") == 2)
        for share in (0, 0.3, 0.4):
            server.play(altered(scene("lamp on").audio, share))
        given = daemon.wait_for("command", command="lamp on")
        wait_until(lambda: "Learned a take" in daemon.log(), MEMORY_S + 120)
        assert learned(alice)[0].time > given["time"] + MEMORY_S - 1
        assert {take.word for take in learned(alice)} <= {"lamp", "on"}
        wait_until(lambda: len(daemon.of("loaded")) == 3)
        assert "libsvm" not in daemon.mapped()
        specs("takes", alice.path, "--learn", "off")
        wait_until(lambda: not learners())
