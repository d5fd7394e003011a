"""The installer compiles by running the demo. That must leave nothing to compile, for a minute on a Pi, later on."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from numba.core.dispatcher import Dispatcher

from specs_daemon import config
from specs_daemon.audio.files import wav_bytes
from specs_daemon.cli import main
from specs_daemon.coach.practice import Practice
from specs_daemon.engine.recogniser import IGNORED
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.guided import Session
from specs_daemon.profile.store import Profile
from specs_daemon.setup.demo_speaker import enrol, scene, takes_of


def test_enrolling_and_one_recording_need_every_kernel_that_a_box_ever_does(tmp_path):
    alone = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # in a process with none loaded yet
    result = subprocess.run([sys.executable, __file__], cwd=tmp_path, env=alone, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def loaded():
    kernels = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
    return {f"{kernel.__name__}{signature}" for kernel in kernels for signature in kernel.signatures}


def use_a_box():
    profile, audio = Profile("bob"), scene(2.0, "lamp on", 2.0).audio
    Path("specs.yaml").write_text("profile: bob\ncommands: [lamp on, lamp off]")
    Path("a.wav").write_bytes(wav_bytes(audio))
    enrol(profile, ["lamp", "on", "off"])
    assert main(["run", "--input", "a.wav"]) == 0
    by_the_demo = loaded()

    for word, take in [("on", takes_of("on")[4]), (IGNORED, takes_of("tv")[4])]:
        with profile.edit() as draft:
            draft.add(word, take)
    assert main(["recognize", "bob", "a.wav"]) == main(["check"]) == 0
    pipeline = Pipeline(profile.model(), config.load())
    for listener in (pipeline, Practice(profile, ["lamp"]), Session(profile, ["lamp"])):
        for block in np.split(audio, np.cumsum([1, 159, 640, 0, 320] * 100)):
            listener.feed(block)
    assert by_the_demo and not loaded() - by_the_demo, loaded() - by_the_demo


if __name__ == "__main__":
    use_a_box()
