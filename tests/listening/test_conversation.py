"""Sleep, confirmation, cancel, undo and again, given phrases that are already recognised."""

from pathlib import Path

import pytest

from specs_daemon import config, events
from specs_daemon.dialogue.conversation import Conversation
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.errors import SpecsError

WORDS = ("lamp", "on", "off", "door", "help", "louder", "hello", "night", "yes", "no", "undo", "again")
CONFIG = """
profile: alice
commands:
  - lamp on: {opposite: lamp off}
  - lamp off
  - louder
  - open the door: {say: door, confirm: yes}
  - help: {urgent: yes}
dialogue:
  wake: hello
  sleep: night
  yes: yes
  no: no
  cancel: no
  undo: undo
  again: again
"""


def conversation(more=""):
    return Conversation(Phrasebook(config.parse(Path("specs.yaml"), (CONFIG + more).encode()), WORDS))


def play(talk, *script):
    """Phrases come a second apart, a number is a wait, and "a/b" is a close call. Events come back as short texts."""
    t, happened = 0.0, []
    for item in script:
        t += 1 if isinstance(item, str) else item
        happened += talk.advance(t)
        if isinstance(item, str):
            words, _, rival = item.partition("/")
            phrase = events.PhraseHeard(tuple(words.split()), ((t - 0.5, t),), 3.0, tuple(rival.split()) or None, t=t)
            happened += talk.hear(phrase)
    return [f"{events.kind(event)} {getattr(event, 'command', '')}".strip() for event in happened]


def sent(*script, more=""):
    return [text.removeprefix("command ") for text in play(conversation(more), *script) if text.startswith("command")]


def test_asleep_only_the_wake_word_and_urgent_commands_work():
    assert sent("night", "lamp on", "door", "yes", "again", "help", "louder", "hello", "lamp off") == [
        "help",
        "lamp off",
    ]


def test_the_wake_word_while_awake_is_harmless():
    assert sent("louder", "hello", "hello", "again", "door", "hello", "yes") == ["louder", "louder", "open the door"]


def test_it_falls_asleep_that_long_after_the_last_command():
    script = (25, "louder", 25, "louder", 31, "louder", "hello", "lamp on")
    assert sent(*script, more="  sleep_after: 30") == ["louder", "louder", "lamp on"]


def test_it_stays_awake_for_an_answer():
    assert sent("door", 10, "yes", more="  sleep_after: 5") == ["open the door"]


def test_a_confirmed_command_is_sent_once():
    assert play(conversation(), "door", "yes", "yes") == ["asked open the door", "command open the door"]


@pytest.mark.parametrize("instead", ["no", "night", 16])
def test_a_question_ends_with_a_no_with_sleep_or_with_time(instead):
    assert "dropped open the door" in play(conversation(), "door", instead)
    assert sent("door", instead, "yes") == []


def test_neither_repeating_nor_again_confirms():
    assert sent("door", "door", "again") == []
    assert sent("door", "yes", "again") == ["open the door"]


def test_another_command_replaces_a_question():
    assert sent("door", "lamp on", "yes") == ["lamp on"]


def test_a_close_call_is_dropped_and_never_guessed():
    assert play(conversation(), "lamp on/lamp off", "yes") == ["dropped lamp on"]
    assert sent("door", "yes/no") == []


def test_a_close_call_can_be_asked_about():
    assert sent("lamp on/lamp off", more="  close_calls: ask") == []
    assert sent("lamp on/lamp off", "yes", more="  close_calls: ask") == ["lamp on"]


def test_again_repeats_a_recent_command_only():
    assert sent("again", "louder", "again", 50, "again", 70, "again") == ["louder"] * 3


def test_undo_sends_the_opposite_from_either_side():
    assert sent("lamp on", "undo", 99, "lamp off", "undo") == ["lamp on", "lamp off", "lamp off", "lamp on"]
    assert play(conversation(), "louder", "undo") == ["command louder", "dropped undo"]


def test_an_urgent_call_can_be_cancelled_asleep_but_only_at_once():
    assert play(conversation(), "night", "help", "no") == ["asleep", "command help", "cancelled"]
    assert play(conversation(), "night", "help", 10, "no") == ["asleep", "command help"]


def test_while_recording_only_an_urgent_command_that_was_not_asked_for_works():
    talk = conversation()
    talk.prompt = "lamp"
    assert play(talk, "lamp on", "night", "help") == ["dropped lamp on", "command help"]
    talk.prompt = "Help"
    assert play(talk, "help") == ["dropped help"]


def test_a_switch_works_asleep_but_must_still_confirm():
    talk = conversation()
    talk.say("night", 0)
    assert talk.say("LAMP  on", 1) == [events.Command("lamp on", "say", t=1)]
    assert talk.say("open the door", 2) == [events.Asked("open the door", t=2)]
    assert talk.answer(True, 3) == [events.Command("open the door", "say", t=3)]
    with pytest.raises(SpecsError, match="The commands are: lamp on, lamp off"):
        talk.say("lamp dim", 4)


def test_removing_the_wake_word_wakes_it():
    talk = conversation()
    play(talk, "night")
    talk.use(Phrasebook(config.parse(Path("specs.yaml"), b"profile: a\ncommands: [louder]"), WORDS), 0)
    assert play(talk, "louder") == ["command louder"]
