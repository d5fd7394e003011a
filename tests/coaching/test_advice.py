import json

import numpy as np
import pytest

from specs_daemon import config
from specs_daemon.coach.advice import advise, alike_pairs
from specs_daemon.coach.survey import Survey
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.methods.specs import Specs
from specs_daemon.profile.store import Profile

WORDS = ["on", "off", "lamp", "alarm"]


def surveyed(apart):
    """Three takes of each word, which lie exactly this far apart."""
    return Survey(np.repeat(np.arange(len(apart)), 3), np.repeat(np.array(apart, float), 3, axis=0))


def close(first, second):
    apart = 1 - np.eye(len(WORDS))
    apart[WORDS.index(first), WORDS.index(second)] = apart[WORDS.index(second), WORDS.index(first)] = 0.05
    return surveyed(apart)


def test_enrolment_ends_by_naming_two_words_that_sound_alike(specs, tmp_path, demo_takes, write_wav):
    for word, takes in {"on": demo_takes["on"][:3], "off": demo_takes["on"][3:], "radio": demo_takes["radio"]}.items():
        for number, take in enumerate(takes[:3]):
            write_wav(tmp_path / "takes" / word / f"{number}.wav", take)
    said = specs("enroll", "bob", "--from", "takes", cwd=tmp_path, env={"HOME": str(tmp_path)})
    assert not said.stdout
    (line,) = [line for line in said.stderr.splitlines() if line.startswith("Important")]
    assert '"off" and "on" sound almost the same' in line
    assert "Next: Say something quite different" in said.stderr

    advice = json.loads(specs("check", "bob", "--json", cwd=tmp_path, env={"HOME": str(tmp_path)}).stdout)
    assert {word["word"]: word["grade"] for word in advice["words"]} == {"on": "weak", "off": "weak", "radio": "good"}
    assert [pair["words"] for pair in advice["pairs"]] == [["off", "on"]]


@pytest.mark.parametrize(
    ("pair", "rest", "mistake"),
    [
        (("on", "off"), "commands: [lamp on, lamp off]", '"lamp on" could be taken for "lamp off"'),
        (("on", "off"), "commands: [lamp on, alarm off]", None),
        (("on", "off"), "commands: [light: {say: [lamp on, lamp off]}]", None),
        (("on", "lamp"), "commands: [lamp on, lamp off]", None),
        (("lamp", "alarm"), "commands: [lamp on, alarm]", '"lamp on" could be taken for "alarm"'),
        (("on", "off"), "commands: [lamp]\ndialogue: {yes: on, no: off}", '"on" could be taken for "off"'),
    ],
)
def test_a_pair_is_urgent_only_if_the_commands_can_confuse_it(tmp_path, pair, rest, mistake):
    book = Phrasebook(config.parse(tmp_path / "specs.yaml", f"profile: a\n{rest}".encode()), WORDS)
    (named,) = alike_pairs(close(*pair), WORDS, book)
    assert (named.words, named.urgent) == (pair, bool(mistake))
    assert (mistake or "no wrong command") in named.sentence


def test_words_that_sound_alike_lie_closest_in_the_picture():
    points = close("on", "lamp").positions()
    shown = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(4)
    assert np.unravel_index(shown.argmin(), shown.shape) == (0, 2)
    assert np.sort(shown, axis=None)[2] > 3 * shown.min()
    assert 0 <= points.min() <= points.max() <= 1


def test_a_sound_profile_needs_nothing(specs, settings):
    lines = specs("check", "--config", settings.file).stdout.splitlines()
    assert sorted(line.split()[3] for line in lines[:5]) == ["alarm", "lamp", "on", "radio", "sleep"]
    assert lines[-1].startswith("Nothing needs doing")


def test_one_bad_take_among_twenty_is_pointed_out_and_does_no_harm(alice, settings, demo_takes, altered, scene, hear):
    with alice.edit() as draft:
        for number in range(16):
            draft.add("lamp", altered(demo_takes["lamp"][number % 3], 0.01 * (number + 1)))
        bad = draft.add("lamp", altered(demo_takes["radio"][0], 0.05), source="20.wav")
    advice = advise(alice, settings)
    assert [take.sentence for take in advice.takes] == [
        'Take 20 of "lamp" (20.wav) is unlike the others, and sounds like "radio". It is not used.'
    ]
    assert (advice.next.action, advice.next.take) == ("remove", bad.id)
    said = ["radio on", "lamp sleep", "radio sleep", "lamp on"]
    assert hear(scene(*said).audio)[0] == said

    with alice.edit() as draft:
        draft.remove(bad.id)
    assert advise(alice, settings).next.action == "nothing"


def test_a_take_added_later_is_judged_without_training_again(alice, demo_takes, monkeypatch):
    with alice.edit() as draft:
        draft.add("radio", demo_takes["radio"][3])
        odd = draft.add("lamp", demo_takes["volume"][3])
    monkeypatch.delattr(Specs, "train")
    assert [take.id for take in advise(alice).takes] == [odd.id]


def test_clipped_noisy_and_damaged_takes_are_pointed_out(alice, demo_takes):
    take = demo_takes["radio"][3]
    with alice.edit() as draft:
        clipped = draft.add("lamp", np.clip(30 * demo_takes["lamp"][3], -1, 1))
        noisy = draft.add("radio", take + np.random.default_rng(0).normal(0, 0.8 * take.std(), len(take)).astype("f4"))
    damaged = alice.manifest().kept["on"][1]
    alice.file_of(damaged).write_bytes(b"")
    found = {take.id: take.sentence for take in advise(alice).takes}
    assert found.keys() == {clipped.id, noisy.id, damaged.id}
    assert "clipped" in found[clipped.id]
    assert "hardly louder than the room" in found[noisy.id]
    assert found[damaged.id] == 'Take 2 of "on" is missing or damaged.'


def test_one_take_of_one_word_is_too_little_to_judge(tmp_path, demo_takes):
    profile = Profile(tmp_path / "bob")
    with profile.edit() as draft:
        draft.add("help me", demo_takes["alarm"][0])
    advice = advise(profile)
    assert [(word.grade, word.nearest, word.x) for word in advice.words] == [("unknown", None, 0.5)]
    assert advice.next.command.endswith("--word 'help me'")


def test_a_word_that_the_commands_lack_comes_first(alice, tmp_path):
    advice = advise(alice, config.parse(tmp_path / "specs.yaml", b"profile: alice\ncommands: [lamp dim]"))
    assert advice.next.action == "configure"
    assert "--word dim" in advice.next.sentence


def test_a_profile_of_another_method_is_advised_too(alice, demo_takes):
    with alice.edit() as draft:
        draft.choose_method("dtw-svm", {})
        for take in demo_takes["alarm"][3:]:
            draft.add("all arm", take)
    assert advise(alice).pairs[0].words == ("alarm", "all arm")


@pytest.mark.parametrize("command", ["check", "practice", "takes"])
def test_a_missing_profile_is_named_with_the_fix(specs, tmp_path, command):
    assert "specs enroll nobody" in specs(command, "nobody", status=1, cwd=tmp_path).stderr
    assert not (tmp_path / "nobody").exists()
