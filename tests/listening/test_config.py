"""The configuration, as people really type it."""

from pathlib import Path
from typing import Any

import msgspec
import pytest

from specs_daemon import config
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.errors import SpecsError

WORDS = ("Lamp", "on", "off", "no", "1", "null", "café", "night light", "night", "light")
CLEAN = "profile: alice\ncommands:\n  - lamp on\n  - café off\n"


def book(text):
    content = text if isinstance(text, bytes) else text.encode()
    return Phrasebook(config.parse(Path("/home/specs.yaml"), content), WORDS)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "  \r\n\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", "\u00a0").replace("\n", "\t\n"),
        CLEAN.upper().replace("ALICE", "alice"),
        CLEAN.replace("é", "e\u0301").replace("lamp on", "lamp \u00a0 on"),
        "---\n# hers\ncommands:\n- 'lamp on'  # by the bed\n- café off:\nprofile: alice\ndialogue:\ncues:\nmicrophone:",
    ],
)
def test_saving_and_spelling_make_no_difference(content):
    read = book(content)
    assert list(read.meanings) == [("Lamp", "on"), ("café", "off")]
    assert read.config.profile == Path("/home/alice")


def test_words_that_yaml_would_convert_stay_text():
    read = book("profile: 007\ncommands: [on, off, 1, null]\ndialogue: {no: no}")
    assert list(read.meanings) == [("on",), ("off",), ("1",), ("null",), ("no",)]
    assert read.config.profile.name == "007"


def test_a_command_is_one_enrolled_word_or_several_or_has_other_ways_to_say_it():
    read = book("profile: a\ncommands:\n  - night light on\n  - Rest:\n      say: [lamp off, off]")
    assert {words: command.name for words, command in read.meanings.items()} == {
        ("night light", "on"): "night light on",
        ("night", "light", "on"): "night light on",
        ("Lamp", "off"): "Rest",
        ("off",): "Rest",
    }


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("  - lamp dim", 'line 5: "lamp dim" uses the word "dim".*specs enroll /home/alice --word dim'),
        ("  - LAMP  on", "line 5: .* already on line 3"),
        ("  -", "line 5: .* is empty"),
        ("\t- lamp off", "line 5: there is a tab"),
        ("  - 'lamp off\n  - on", "line 5: this is not valid YAML"),
        ("  - lamp off:\n    confirm: yes", "line 5: .*indent its settings further"),
        ("  - lamp off: {confirm: maybe}", 'line 5: "confirm" is "maybe". Choose from: yes'),
        ("  - lamp off: {confrim: yes}", 'line 5: .*Did you mean "confirm"'),
        ("  - lamp off: {confirm: yes, urgent: yes}", "line 5: .*Remove one"),
        ("  - lamp off: {opposite: lamp onn}", 'line 5: .*Did you mean "lamp on"'),
        ("  - light: {say: lamp on}", "line 5: .*already has a meaning, on line 3"),
        ("  - " + "on " * 11, "line 5: .*has 11 words"),
        ("micropone: usb", 'line 5: there is no setting "micropone". Did you mean "microphone"'),
        ("wake: lamp", 'line 5: "wake" belongs under "dialogue:"'),
        ("dialogue:\n  sleep: night", "line 6: .*never wake"),
        ("Profile: bob", "line 5: .*already on line 1"),
        ("gap: 2,5", "line 5: .*Write a plain number"),
        ("gap: nan", "line 5: .*Write a plain number"),
        ("sensitivity: 9", "line 5: .*Make it 3 or less"),
        ("channel: 0", "line 5: .*Make it 1 or more"),
        ("channel: " + "9" * 400, "line 5: .*Write a whole number"),
        ('sockets: "a\\0b"', "line 5: .*backslash code"),
        ('  - "\\ud800"', "line 5: .*backslash code"),
        ("cues: off", 'line 5: "cues" should be'),
        ("mqtt: &a [*a]", 'line 5: .*begins with "\\*"'),
        ("mqtt: " + "[" * 2000, "nested too deeply"),
        ("#" * 200_000, "over 100 kB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_its_line_and_fix(more, message):
    with pytest.raises(SpecsError, match=f"^/home/specs.yaml .*{message}"):
        book(CLEAN + more)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("commands: [on]", 'no "profile"'),
        ("profile: a\ncommands:", "line 2: there are no commands"),
        ("profile:alice", "put a space after each colon"),
        (CLEAN.encode("latin-1"), "line 4: .*Save the file as UTF-8"),
    ],
)
def test_a_file_that_is_no_configuration_is_explained(content, message):
    with pytest.raises(SpecsError, match=message):
        book(content)


def test_another_program_reads_its_own_section_with_the_same_errors():
    class Broker(msgspec.Struct):
        payload: str
        port: int = 1883
        data: Any = None

    settings = book(CLEAN + "mqtt: {payload: ON, data: {state: ON, level: 7, pin: '7', code: 007}}").config
    assert settings.section("mqtt", Broker) == Broker("ON", data={"state": "ON", "level": 7, "pin": "7", "code": "007"})
    assert settings.section("actions") is None
    with pytest.raises(SpecsError, match='line 7: "port" is "x"'):
        book(CLEAN + "mqtt:\n  payload: 1\n  port: x").config.section("mqtt", Broker)


def test_a_missing_file_says_how_to_make_one(tmp_path, specs):
    assert "specs init" in specs("run", "--config", tmp_path / "none.yaml", status=1).stderr


def test_an_urgent_command_never_waits_for_a_longer_one():
    def meanings(commands):
        return list(
            Phrasebook(config.parse(Path("specs.yaml"), b"profile: a\ncommands:\n" + commands), ["help", "me"]).meanings
        )

    assert meanings(b"- help: {urgent: yes, say: [help, help me]}") == [("help",)]
    with pytest.raises(SpecsError, match='line 4: "help me" begins with the urgent "help"'):
        meanings(b"- help: {urgent: yes}\n- help me")
