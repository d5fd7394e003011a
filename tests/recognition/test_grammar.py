import numpy as np
import pytest

from specs_daemon.dialogue.grammar import Phrase, PhraseFinder
from specs_daemon.engine.recogniser import Candidate, Reason
from specs_daemon.events import PhraseHeard, Rejected
from specs_daemon.units import RATE


class Scripted:
    """Offers given words, each half a second long: (word, start), then optionally a score, a wait and earliness."""

    def __init__(self, script):
        def candidate(word, start, score=4, wait=0, early=False):
            return Candidate(
                word, start, start + 0.5, start + (0.6 if early else 0.7), score, Reason.UNLIKE, wait=wait, early=early
            )

        self.due = [candidate(*entry) for entry in script]
        self.now = 0

    def word_finder(self, pause_s):
        return self

    def feed(self, samples):
        self.now += len(samples) / RATE
        found = [candidate for candidate in self.due if candidate.t <= self.now]
        self.due = self.due[len(found) :]
        return found

    def judge(self, chain):
        return min(candidate.score for candidate in chain), Reason.UNLIKE


def events(phrases, *script, sensitivity=0):
    grammar = [Phrase(tuple(phrase.split()), sensitivity) for phrase in phrases]
    stepwise = PhraseFinder(Scripted(script), grammar)
    found = [event for _ in range(240) for event in stepwise.feed(np.zeros(RATE // 8))]
    assert found == PhraseFinder(Scripted(script), grammar).feed(np.zeros(30 * RATE))
    assert [event.t for event in found] == sorted(event.t for event in found)
    return found


def heard(*arguments, **options):
    return [" ".join(event.words) for event in events(*arguments, **options) if isinstance(event, PhraseHeard)]


def reasons(*arguments):
    return [(event.best, event.reason) for event in events(*arguments) if isinstance(event, Rejected)]


HOME = ["lamp on", "lamp off", "radio on", "alarm"]


@pytest.mark.parametrize(("gap", "expected"), [(0, ["lamp on"]), (4.9, ["lamp on"]), (5.2, [])])
def test_up_to_five_seconds_may_pass_between_words(gap, expected):
    assert heard(HOME, ("lamp", 1), ("on", 1.5 + gap)) == expected


def test_a_false_start_is_forgotten():
    assert heard(HOME, ("lamp", 1), ("radio", 2), ("on", 3)) == ["radio on"]
    assert heard(HOME, ("lamp", 1), ("radio", 2), ("off", 3)) == []


def test_a_stray_sound_between_the_words_costs_nothing():
    assert heard(HOME, ("lamp", 1), ("radio", 2, -3), ("on", 3)) == ["lamp on"]


def test_two_readings_of_one_sound_give_one_command_and_a_repeat_gives_another():
    assert heard(HOME, ("alarm", 1), ("alarm", 1.1), ("alarm", 3)) == ["alarm", "alarm"]
    assert heard(HOME, ("lamp", 1), ("on", 2), ("off", 3)) == ["lamp on"]


def test_a_command_that_begins_a_longer_one_waits_for_it():
    phrases = ["lamp", "lamp on", "radio on"]
    assert heard(phrases, ("lamp", 1), ("on", 6)) == ["lamp on"]
    assert heard(phrases, ("lamp", 1), ("radio", 3), ("on", 4)) == ["radio on"]
    (alone,) = [event for event in events(phrases, ("lamp", 1)) if isinstance(event, PhraseHeard)]
    assert alone.words == ("lamp",) and 6.5 <= alone.t < 8


def test_a_word_heard_while_the_voice_goes_on_gives_way_to_a_better_reading_of_the_whole_sound():
    assert heard(HOME, ("lamp", 1), ("off", 2, 2, 0.6), ("on", 2.2, 6)) == ["lamp on"]
    assert heard(HOME, ("lamp", 1), ("off", 2, 2, 0.6), ("up", 2.2, 6)) == []
    assert heard(HOME, ("lamp", 1), ("off", 2, 2, 0.6), ("on", 2.2, 0.5)) == ["lamp off"]
    assert heard(HOME, ("lamp", 1), ("off", 2, 2, 0.6), ("alarm", 2.5)) == ["lamp off", "alarm"]


@pytest.mark.parametrize(
    ("phrases", "early", "expected"),
    [
        (HOME, [("on", 2, 5, 0, True)], 2.6),
        (HOME, [("on", 2, 2, 0, True)], 2.7),
        (HOME, [("on", 2, 5, 0.3, True)], 2.7),
        (HOME, [("on", 2, 4, 0, True), ("off", 2, 3.5, 0, True)], 2.7),
        ([*HOME, "lamp on full"], [("on", 2, 5, 0, True)], 8.45),
    ],
    ids=["plain", "doubtful", "may begin a word", "close call", "may begin a phrase"],
)
def test_an_early_reading_is_acted_on_only_beyond_doubt(phrases, early, expected):
    (once,) = [event for event in events(phrases, ("lamp", 1), *early, ("on", 2)) if isinstance(event, PhraseHeard)]
    assert (once.words, once.t) == (("lamp", "on"), pytest.approx(expected))


def test_a_longer_phrase_that_was_meant_stops_its_beginning_from_being_obeyed():
    assert heard(["lamp", "lamp off"], ("lamp", 1), ("off", 2, -0.3)) == []
    assert heard(["lamp", "lamp off"], ("lamp", 1), ("off", 2, -0.3), sensitivity=2) == ["lamp off"]


def test_the_longest_phrase_wins_over_its_own_ending():
    assert heard(["on", "turn lamp on", "lamp on"], ("turn", 1), ("lamp", 2), ("on", 3)) == ["turn lamp on"]


@pytest.mark.parametrize(
    "script", [[("lamp", 1), ("on", 2, 1), ("off", 2, 0.6)], [("lamp", 1, 1), ("radio", 1, 0.6), ("on", 2)]]
)
def test_a_close_call_names_its_rival(script):
    (call,) = [event for event in events(HOME, *script) if isinstance(event, PhraseHeard)]
    assert call.words == ("lamp", "on") and call.rival in [("lamp", "off"), ("radio", "on")]


def test_sensitivity_moves_the_threshold_both_ways():
    assert heard(HOME, ("alarm", 1, -1), sensitivity=2) == ["alarm"]
    assert heard(HOME, ("alarm", 1, 1), sensitivity=-2) == []


def test_each_rejection_says_why_once():
    assert reasons(HOME, ("lamp", 1)) == [("lamp", Reason.UNFINISHED)]
    assert reasons(HOME, ("on", 1)) == [("on", Reason.NO_COMMAND)]
    assert reasons(HOME, ("lamp", 1), ("on", 2, -2)) == [("lamp on", Reason.UNLIKE)]
    assert reasons(HOME, ("alarm", 1, -2), ("alarm", 1.1)) == []
