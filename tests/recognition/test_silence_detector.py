import numpy as np
import pytest

from specs_daemon.audio.effects import gain
from specs_daemon.frontend.detector import Segmenter
from specs_daemon.frontend.utterance import find_utterance
from specs_daemon.units import LONGEST_WORD_S, RATE


def spans(audio, pause_s=0.3):
    return [(utterance.start, utterance.end) for utterance in Segmenter(pause_s).feed(audio)]


def near(*expected):
    return [pytest.approx(span, abs=0.05) for span in expected]


def test_steady_noise_and_digital_silence_hold_no_speech(room):
    for audio in (room(20, -30), room(20, -80), np.zeros(RATE, np.float32)):
        assert spans(audio) == []
        assert find_utterance(audio[: 2 * RATE]) is None
    assert find_utterance(room(0.01, -20)) is None


def test_clicks_are_dropped_even_beside_a_word(room, vowel):
    click = room(0.01, -12)
    audio = room(6, -60, (1, click), (2.5, click), (3, vowel(0.5)), (4.2, click))
    assert spans(audio) == near((3, 3.5))
    assert [(find_utterance(audio).start, find_utterance(audio).end)] == near((3, 3.5))


@pytest.mark.parametrize("change_db", [-20, 20])
def test_it_settles_within_seconds_when_a_fan_starts_or_stops(room, vowel, change_db):
    audio = np.r_[room(5, -55 - change_db / 2), room(14, -55 + change_db / 2, (7, vowel(0.5)), (10, vowel(0.3)))]
    assert [span for span in spans(audio) if span[1] > 11] == near((12, 12.5), (15, 15.3))


def test_noise_that_never_stops_leaves_no_segment_open_and_no_audio_held(room):
    segmenter = Segmenter(0.3)
    for _ in range(60):
        surging = room(1, -25) * np.float32(np.sin(np.linspace(0, 5 * np.pi, RATE)) ** 4) + room(1, -60)
        assert all(found.end - found.start <= LONGEST_WORD_S for found in segmenter.feed(surging))
        assert sum(getattr(part, "nbytes", 0) for part in vars(segmenter).values()) < 6 * RATE * (LONGEST_WORD_S + 2)
    segmenter.feed(room(3, -60))
    assert not segmenter.speaking


def test_a_slow_word_with_a_second_of_silence_inside_stays_whole(room, vowel):
    audio = room(9, -60, (1, vowel(1.5)), (3.5, vowel(1.5, 140)))
    assert spans(audio, pause_s=1.3) == near((1, 5))
    assert find_utterance(audio).longest_pause_s == pytest.approx(1, abs=0.08)


def test_a_sound_held_for_four_seconds_is_not_taken_for_the_room(room, vowel):
    assert spans(room(8, -60, (2, vowel(4)))) == near((2, 6))


@pytest.mark.parametrize("db", [0, -25])
def test_a_short_word_just_after_the_start_is_caught_with_its_onset_as_fast_as_a_later_one(room, vowel, db):
    word = vowel(0.25) * gain(db)
    (first_t, first), (later_t, later) = Segmenter(0.2).timed(room(7, -70, (0.15, word), (5.15, word)))
    assert [(first.start, first.end), (later.start, later.end)] == near((0.15, 0.4), (5.15, 5.4))
    assert first_t == pytest.approx(later_t - 5, abs=0.03)


def test_a_word_is_found_when_cut_tightly_or_set_in_digital_silence(vowel):
    word = vowel(0.4) * np.hanning(6400).astype(np.float32) ** 0.5
    assert [(found.start, found.end) for found in map(find_utterance, (word, np.pad(word, RATE)))] == near(
        (0, 0.4), (1, 1.4)
    )


def test_any_chunking_gives_the_same_utterances(scene, pieces):
    audio, segmenter = scene("lamp on", 3.0, "volume up").audio, Segmenter(0.2)
    chunked = [found for piece in pieces(audio) for found in segmenter.timed(piece)]
    assert len(chunked) == 4
    for (t, one), (same_t, other) in zip(chunked, Segmenter(0.2).timed(audio), strict=True):
        assert (t, one.start, one.end) == (same_t, other.start, other.end)
        assert np.array_equal(one.log_mels, other.log_mels) and np.array_equal(one.audio, other.audio)
