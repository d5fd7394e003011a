"""Fixtures that every test shares: the synthetic demo speaker, and the `specs` command."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[pool] = "1"  # as the command does, before numpy loads
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C, and so would its children

from specs_daemon.audio.files import wav_bytes  # noqa: E402
from specs_daemon.profile.store import Profile  # noqa: E402
from specs_daemon.setup import demo_speaker  # noqa: E402
from specs_models import demo  # noqa: E402


@pytest.fixture(scope="session")
def demo_takes():
    """Six takes of each word, with their silence. `demo_profile` has heard the first three. Do not alter them."""
    return {word: demo_speaker.takes_of(word) for word in demo.WORDS}


@pytest.fixture(scope="session")
def demo_profile(tmp_path_factory):
    """The path of a profile with every demo word. It is shared: to change it, use `own_profile`."""
    path = tmp_path_factory.mktemp("profiles") / "demo"
    demo_speaker.enrol(Profile(path), demo.WORDS)
    return path


@pytest.fixture(scope="session")
def demo_model(demo_profile):
    return Profile(demo_profile).model()


@pytest.fixture
def own_profile(demo_profile, tmp_path):
    """The path of this test's own copy of `demo_profile`, at `tmp_path / "alice"`."""
    return shutil.copytree(demo_profile, tmp_path / "alice")


@pytest.fixture(scope="session")
def scene():
    """`scene("lamp on", 6.0, "alarm")` has `.audio` and `.spoken`: unheard takes over room tone, with pauses."""
    return demo_speaker.scene


@pytest.fixture(scope="session")
def write_wav():
    """`write_wav(path, audio)` makes the folders too, and returns the path."""

    def write(path, audio):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(wav_bytes(audio))
        return path

    return write


@pytest.fixture(scope="session")
def specs():
    """`specs("enroll", path, ...)` runs the command, and checks its exit `status` and that it shows no traceback.

    `status=None` accepts any. `env` adds to the environment, and other keywords go to `subprocess.run`.
    """

    def run(*arguments, status=0, env=None, **keywords):
        command = [sys.executable, "-m", "specs_daemon", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), **keywords)
        assert "Traceback" not in result.stderr, result.stderr
        assert status in (None, result.returncode), result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def contents():
    """Every file under a folder, with its bytes."""
    return lambda folder: {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
