import numpy as np
import pytest
from live_daemon import LiveDaemon
from sound_server import SoundServer

from specs_daemon import cli
from specs_daemon.coach import takes
from specs_daemon.frontend.utterance import find_utterance


@pytest.fixture
def run(settings, capsys):
    def command(*arguments, status=0):
        assert cli.main(["takes", "--config", str(settings.file), *map(str, arguments)]) == status
        return capsys.readouterr()

    return command


def test_a_take_is_listed_removed_restored_and_erased(alice, run):
    take = alice.manifest().kept["lamp"][1]
    heading, _, line, _ = run("--word", "LAMP").out.splitlines()
    name, number, *_ = line.split()
    assert (heading, number, take.id.startswith(name)) == ("lamp", "2", True)
    run("--remove", name.upper())
    assert take.id not in [kept.id for kept in alice.manifest().kept["lamp"]]
    assert f"{name}  removed" in run().out
    run("--restore", name)
    assert take in alice.manifest().kept["lamp"]
    run("--erase", name, name)
    assert name not in run().out
    assert not alice.file_of(take).exists()


def test_a_removed_word_comes_back_when_the_change_is_rolled_back(alice, settings, run):
    settings.file.write_text("profile: alice\ncommands: [lamp on]")
    assert "--roll-back 2" in run("--remove-word", "radio").err
    assert "radio" not in alice.model().words
    assert run("--changes").out.splitlines()[-1].split(None, 1) == ["2", 'removed "radio" (3 takes)']
    run("--roll-back", 2)
    assert "radio" in alice.model().words


def test_a_word_is_renamed_once_the_commands_use_its_new_name(alice, settings, run, demo_takes):
    assert 'still use "lamp"' in run("--rename", "lamp", "light", status=1).err
    settings.file.write_text("profile: alice\ncommands: [big light on]")
    run("--rename", "lamp", "big light")
    assert alice.model().recognize(demo_takes["lamp"][4]).word == "big light"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--remove-word", "alarm"], 'still use "alarm"'),
        (["--remove-word", ""], "no word"),
        (["--roll-back", "1"], "still use"),
        (["--roll-back", "0"], "Check its number"),
        (["--remove", "../profile"], "List them with"),
        (["--play", ""], "List them with"),
        (["--word", "dim"], "The words are"),
        (["--rename", "on", "SLEEP"], "already a word"),
        (["--ignore", "absent.wav"], "cannot be opened"),
    ],
)
def test_a_refused_change_names_its_cause_and_loses_nothing(alice, run, contents, arguments, cause):
    before = contents(alice.path)
    assert cause in run(*arguments, status=1).err
    assert contents(alice.path) == before


def test_consent_is_off_until_it_is_given(alice, run):
    assert "is off" in run().err
    run("--learn", "on")
    assert alice.manifest().may_learn
    run("--learn", "off")
    assert not alice.manifest().may_learn


def test_a_take_played_beside_the_daemon_is_heard_but_not_obeyed(alice, settings, specs):
    take = alice.manifest().kept["alarm"][0]
    with SoundServer(echo=True) as server, LiveDaemon(server, settings.file) as daemon:
        daemon.wait_for("ready")
        server.wait_for_cue("ready")
        daemon.wait_a_beat()
        before = len(server.speaker())
        specs("takes", "--config", settings.file, "--play", take.id[: takes.SHORT_ID], env=server.env)
        daemon.wait_a_beat()
        played = server.speaker()[before:]
        assert daemon.of("command") == []
    assert np.abs(played).max() > 0.3
    assert find_utterance(played)
    assert alice.model().recognize(played).best == "alarm"
