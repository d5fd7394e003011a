import re
from pathlib import Path

import pytest

from specs_daemon import config
from specs_daemon.actuators.gpio import Pins
from specs_daemon.actuators.plan import Plan
from specs_daemon.cli import main
from specs_daemon.dialogue.phrasebook import Phrasebook, words_needed
from specs_daemon.profile.store import Profile
from specs_daemon.setup.starter import TEMPLATE


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_starter_works_as_it_is(specs, demo_profile, scene, write_wav, tmp_path):
    assert "specs enroll\n" in specs("init", "--profile", demo_profile).stderr
    assert "lamp on" in specs("run", "--input", write_wav(tmp_path / "a.wav", scene("lamp on").audio)).stdout
    assert Plan(config.load(), Pins()).actions_for("lamp on")


def test_every_commented_setting_works_once_it_is_uncommented():
    text = re.sub(r"(?m)^( *)# (?=- | *[a-z_]+:( |$))", r"\1", TEMPLATE.read_text())
    settings = config.parse(Path("specs.yaml"), text.encode())
    assert (len(settings.commands), settings.microphone, bool(settings.dialogue.undo)) == (6, "USB", True)
    assert Phrasebook(settings, words_needed(settings, [])).look_up("wake up") == "wake"


def test_it_never_overwrites_a_file(capsys):
    Path("specs.yaml").write_text("mine")
    assert main(["init"]) == 1
    assert "already exists" in capsys.readouterr().err
    assert Path("specs.yaml").read_text() == "mine"


@pytest.mark.parametrize("name", ["alice", "no", "Zoë: #1", "a 'b' \"c\""])
def test_the_profile_is_found_from_the_files_own_folder_whatever_its_name(name):
    assert main(["init", "--config", "new/box.yaml", "--profile", name]) == 0
    assert config.load(Path("new/box.yaml")).profile.resolve() == Path(name).resolve()


def test_by_default_the_profile_is_beside_the_file(tmp_path):
    assert main(["init", "--config", str(tmp_path / "new/box.yaml")]) == 0
    assert "\nprofile: profile\n" in (tmp_path / "new/box.yaml").read_text()


def test_an_enrolled_profiles_words_become_the_commands(demo_takes):
    words = ["off", "1", "tv: #2", "-", "灯"]
    with Profile("bob").edit(train=False) as draft:
        for word, audio in zip(words, demo_takes["up"], strict=False):
            draft.add(word, audio)
    assert main(["init", "--profile", "bob"]) == 0
    assert [command.name for command in config.load().commands] == words
