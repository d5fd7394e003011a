import pytest

from specs_daemon import events
from specs_daemon.coach.lessons import MOST_WAITING, REST_S, Lesson, Lessons, is_confident
from specs_daemon.events import Command, PhraseHeard


def phrase(text, t, score=5.0, rival=None):
    return PhraseHeard(tuple(text.split()), (), score, rival, t=t)


def said(text, t):
    return [phrase(text, t), Command(text, t=t)]


def taught(lessons, t):
    return [" ".join(lesson.phrase.words) for lesson in lessons.due(t)]


def after(*happened, lessons=None):
    lessons = lessons or Lessons()
    for event in happened:
        if isinstance(event, PhraseHeard):
            lessons.offer(Lesson(event, []))
        lessons.note(event)
    return lessons


def test_a_command_is_learned_once_and_only_when_it_can_no_longer_be_undone():
    lessons = after(*said("lamp on", 10))
    assert [taught(lessons, t) for t in (69, 71, 9999)] == [[], ["lamp on"], []]


@pytest.mark.parametrize(
    "regret",
    [
        events.Cancelled(t=60),
        Command("radio off", "undo", t=60),
        events.Dropped("undo", "it has no opposite", t=60),
        Command("lamp off", t=15),
        Command("lamp off", t=35),
        Command("radio on", "say", t=15),
    ],
)
def test_a_command_that_is_taken_back_or_put_right_teaches_nothing(regret):
    assert taught(after(*said("lamp on", 10), regret), 999) == []


@pytest.mark.parametrize("sequel", [Command("lamp off", t=45), Command("volume up", t=12), events.Cancelled(t=75)])
def test_an_unrelated_sequel_does_not_take_a_command_back(sequel):
    assert taught(after(*said("lamp on", 10), sequel), 999) == ["lamp on"]


def test_a_phrase_that_led_to_no_command_teaches_nothing():
    dropped = after(phrase("lamp on", 1), events.Dropped("lamp on", "asleep", t=1), Command("tv on", "say", t=2))
    stale = after(phrase("wake", 1), events.Woke(t=1), Command("tv on", "say", t=50))
    assert taught(dropped, 999) == taught(stale, 999) == []


def test_an_overheard_yes_that_answered_nothing_is_not_learned_with_the_next_command():
    assert taught(after(phrase("yes", 1), *said("lamp on", 5)), 99) == ["lamp on"]
    assert taught(after(phrase("no", 1), Command("lamp on", "say", t=5)), 99) == []


def test_the_wake_word_and_a_yes_are_learned_with_their_command():
    asked = [phrase("wake", 1), events.Woke(t=1), phrase("door", 3), events.Asked("door", t=3), phrase("yes", 5)]
    assert taught(after(*asked, Command("door", t=5)), 99) == ["wake", "door", "yes"]


def test_an_urgent_call_is_learned_unless_it_is_cancelled():
    call = [phrase("alarm", 1), events.CallStarted("id", "alarm", t=1)]
    assert taught(after(*call, Command("alarm", urgent=True, t=6)), 99) == ["alarm"]
    assert taught(after(*call, events.Cancelled(t=3)), 99) == []


def test_updates_are_spaced_out_and_what_waits_is_bounded():
    lessons = after(*said("lamp on", 0))
    assert taught(lessons, 100)
    after(*(event for t in range(101, 400) for event in said("volume up", t)), lessons=lessons)
    assert taught(lessons, 99 + REST_S) == []
    assert len(taught(lessons, 101 + REST_S)) == MOST_WAITING


def test_a_lesson_that_taught_nothing_does_not_delay_the_next():
    lessons = after(*said("lamp on", 0), *said("volume up", 20))
    assert taught(lessons, 61) == ["lamp on"]
    lessons.skip_rest()
    assert taught(lessons, 81) == ["volume up"]


def test_a_doubtful_or_close_call_is_not_confident_however_keen_the_setting():
    assert is_confident(phrase("on", 0, 4), 0)
    assert not is_confident(phrase("on", 0, 1), 0)
    assert not is_confident(phrase("on", 0, 4), 3)
    assert not is_confident(phrase("on", 0, 9, ("off",)), 0)
