"""Whole commands through the default method, in the synthetic demo voice and in voices far from any training speech."""

import numpy as np
import pytest

from specs_daemon import methods
from specs_daemon.audio import effects
from specs_daemon.dialogue.grammar import Phrase, PhraseFinder
from specs_daemon.engine.recogniser import IGNORED, Reason
from specs_daemon.events import PhraseHeard
from specs_daemon.frontend.utterance import find_utterance
from specs_daemon.units import RATE

HOME = ["lamp on", "lamp off", "radio on", "volume down", "alarm"]


def finder(model, phrases=HOME):
    return PhraseFinder(model, [Phrase(tuple(phrase.split())) for phrase in phrases])


def commands(model, audio, phrases=HOME):
    events = finder(model, phrases).feed(audio)
    return [" ".join(event.words) for event in events if isinstance(event, PhraseHeard) and not event.rival]


def slowed(word, factor):
    return effects.retime(word, effects.pace(len(word), np.array([factor])))


@pytest.fixture(scope="module")
def words(demo_takes):
    return {word: [effects.fade(find_utterance(take).audio) for take in takes] for word, takes in demo_takes.items()}


@pytest.fixture
def enrol(room):
    def train(takes, count=3, tone=-70):
        recordings = {w: [room(len(t) / RATE + 1, tone, (0.5, t)) for t in each[:count]] for w, each in takes.items()}
        return methods.train("specs", recordings)

    return train


@pytest.fixture
def say(room):
    def speak(takes, phrases=HOME, gap_s=0.9, tone=-70):
        sounds, at = [], 2.0
        for number, phrase in enumerate(phrases):
            for word in phrase.split():
                sounds.append((at, takes[word][-1 - number % 3]))
                at += len(sounds[-1][1]) / RATE + gap_s
            at += 3
        return room(at, tone, *sounds)

    return speak


def home(words):
    return {word: words[word] for word in sorted(set(" ".join(HOME).split()))}


VOICES = {
    "whispered": lambda word, rng: effects.whisper(word, rng),
    "three times slower": lambda word, rng: slowed(word, 3),
    "an octave higher": lambda word, rng: slowed(effects.transpose(word, 2), 2),
    "an octave lower": lambda word, rng: slowed(effects.transpose(word, 0.5), 0.5),
    "25 dB quieter": lambda word, rng: word * effects.gain(-25),
    "broken by a second's pause": lambda word, rng: np.insert(slowed(word, 2), len(word), np.zeros(RATE)),
}


@pytest.mark.parametrize("voice", VOICES)
def test_commands_work_in_a_voice_that_is(voice, words, enrol, say, rng):
    takes = {word: [VOICES[voice](take, rng) for take in each] for word, each in home(words).items()}
    assert commands(enrol(takes, tone=-75), say(takes, tone=-75, gap_s=1.5)) == HOME


def test_hums_and_vowels_serve_as_words(vowel, enrol, say, rng):
    sounds = {
        "lamp": (0.8, [120, 120], (730, 1100, 2440)),
        "radio": (0.8, [130, 130], (270, 2290, 3000)),
        "volume": (1.0, [110, 110], (300, 870, 2240)),
        "on": (0.7, [110, 200], (250,)),
        "off": (0.7, [200, 110], (250,)),
        "down": (0.6, [100, 100], (530, 1840, 2480)),
        "alarm": (1.6, [150, 230, 150], (250,)),
    }
    takes = {
        word: [
            vowel(
                s * rng.uniform(0.85, 1.15),
                np.multiply(p, rng.uniform(0.97, 1.03)),
                np.multiply(f, rng.uniform(0.97, 1.03)),
            )
            for _ in range(6)
        ]
        for word, (s, p, f) in sounds.items()
    }
    assert commands(enrol(takes), say(takes)) == HOME


def test_a_hiss_and_a_tenth_of_a_second_of_vowel_serve_among_ordinary_words(words, vowel, room, enrol, say, rng):
    hiss = [effects.fade(np.diff(room(rng.uniform(0.5, 0.6), -30), 2), 800) for _ in range(6)]
    clipped = [vowel(rng.uniform(0.09, 0.11), rng.uniform(145, 155), (300, 2300, 3000)) for _ in range(6)]
    takes = home(words) | {"alarm": hiss, "lamp": clipped}
    assert commands(enrol(takes), say(takes)) == HOME


def test_a_voice_25_db_quieter_than_at_enrolment_works(demo_model, words, say):
    assert commands(demo_model, say(words, tone=-52) * effects.gain(-25)) == HOME


@pytest.mark.parametrize("gap_s", [0, 4])
def test_words_may_run_together_or_lie_far_apart(demo_model, words, say, gap_s):
    assert commands(demo_model, say(words, gap_s=gap_s)) == HOME


def test_commands_are_heard_across_a_room_and_in_noise(demo_model, words, say, rng):
    level = 20 * np.log10(effects.rms(words["lamp"][0]))
    assert commands(demo_model, say(words, tone=level - 12)) == HOME
    assert commands(demo_model, effects.reverberate(say(words), effects.synthetic_room(rng, 0.45, -3))) == HOME


def test_one_word_that_is_a_whole_phrase_is_enough(words, enrol, say):
    takes = {"help": [np.r_[a, b] for a, b in zip(words["lamp"], words["on"], strict=True)]}
    model = enrol(takes)
    assert commands(model, say(takes, ["help", "help"]), ["help"]) == ["help", "help"]
    assert commands(model, say(words, ["radio", "volume down", "channel up", "cancel"]), ["help"]) == []


@pytest.mark.parametrize("count", [1, 2, 3])
def test_two_words_work_from_few_takes(words, enrol, say, count):
    model = enrol({word: words[word] for word in ("radio", "off")}, count)
    assert commands(model, say(words, ["radio off", "off radio"]), ["radio off"]) == ["radio off"]


def test_commands_of_three_words_work(demo_model, words, say):
    phrases = ["radio volume up", "tv volume down", "tv channel up"]
    assert commands(demo_model, say(words, phrases), phrases) == phrases


def test_the_users_other_words_do_nothing(words, enrol, say):
    assert commands(enrol(home(words)), say(words, ["channel tv", "lamp cancel", "wake sleep", "yes again"])) == []


def test_one_take_of_the_wrong_word_among_several_does_no_harm(words, enrol, say):
    takes = home(words) | {"off": [words["alarm"][3], *words["off"][:3]]}
    takes["alarm"] = takes["alarm"][:3]
    assert commands(enrol(takes, 4), say(words)) == HOME


@pytest.mark.parametrize("stray", ["another word", "a clatter"])
def test_one_stray_take_among_three_is_left_out(words, enrol, say, room, stray):
    clatter = room(0.6, -25) * np.tile(np.exp(-np.arange(1600, dtype=np.float32) / 200), 6)
    model = enrol(home(words) | {"off": [words["alarm"][3] if stray == "another word" else clatter, *words["off"]]})
    assert len(model.vocabulary.takes[model.words.index("off")]) == 2
    assert commands(model, say(words)) == HOME


def test_the_first_takes_of_a_changed_voice_are_all_kept_however_far_from_the_rest(words, enrol):
    def changed(take):
        return np.convolve(effects.transpose(take, 0.7), np.hanning(24).astype(np.float32) / 12, "same")

    model = enrol({word: [*takes[:3], changed(takes[3])] for word, takes in home(words).items()}, 4)
    assert np.median(model.held_out[3::4].diagonal()) > 0.6
    assert {len(takes) for takes in model.vocabulary.takes} == {4}


def test_a_stray_stays_out_of_an_update_only_while_two_other_takes_remain(demo_takes):
    takes = {word: each[:3] for word, each in demo_takes.items()} | {
        "off": [demo_takes["alarm"][3], *demo_takes["off"][:3]]
    }
    model = methods.train("specs", takes)
    assert len(model.updated(takes | {"off": takes["off"][:3]}).vocabulary.takes[model.words.index("off")]) == 2
    assert model.updated(takes | {"off": takes["off"][:2]}) is None


def test_a_ventilator_that_cycles_and_beeps_causes_nothing_and_hides_nothing(demo_model, words, say, room):
    beep = effects.fade(0.02 * np.sin(np.arange(2400) * 2 * np.pi * 960 / RATE))
    cycle = room(
        3.7, -90, (0, room(1.4, -42) * np.hanning(22400)), (1.9, room(1, -48) * np.hanning(16000)), (3.2, beep)
    )
    assert commands(demo_model, np.tile(cycle, 30) + room(111, -65)[: 30 * len(cycle)]) == []
    audio = say(words)
    assert commands(demo_model, audio + np.resize(cycle, len(audio))) == HOME


def test_a_sound_recorded_to_be_ignored_is_rejected_though_it_is_like_a_word(words, demo_takes, say):
    takes = {word: each[:3] for word, each in home(demo_takes).items()}
    like_alarm = {"alarm": [effects.transpose(take, 1.12) for take in words["alarm"]]}
    audio, plain = say(like_alarm, ["alarm"]), methods.train("specs", takes)
    assert commands(plain, audio) == ["alarm"]
    taught = plain.updated(takes | {IGNORED: [audio]})
    assert [event.reason for event in finder(taught).feed(audio)] == [Reason.IGNORED]
    assert commands(taught, say(words)) == HOME


def test_one_more_take_updates_the_model_and_a_new_word_asks_for_training(demo_takes, words, say):
    takes = {word: each[:3] for word, each in home(demo_takes).items()}
    model, extra = methods.train("specs", takes), demo_takes["lamp"][3]
    updated = model.updated(takes | {"lamp": [*takes["lamp"], extra]})
    assert updated.recognize(extra).distances["lamp"] < model.recognize(extra).distances["lamp"] - 0.2
    assert commands(updated, say(words)) == HOME
    assert updated.updated(takes).recognize(extra).distances == pytest.approx(model.recognize(extra).distances)
    fewer = model.updated(takes | {"lamp": takes["lamp"][:2]})
    assert fewer.updated(takes) is None  # a restored take needs its copies again
    assert model.updated(takes | {"tv": demo_takes["tv"]}) is None


def test_any_chunking_gives_the_same_events_and_none_uses_a_later_sample(demo_model, words, say, pieces):
    audio, stream = say(words, [*HOME, "lamp", "up"], gap_s=0.2, tone=-45), finder(demo_model)
    events = finder(demo_model).feed(audio)
    assert [event for piece in pieces(audio) for event in stream.feed(piece)] == events
    for command in [event for event in events if isinstance(event, PhraseHeard)][:2]:
        assert finder(demo_model).feed(np.pad(audio[: round(command.t * RATE)], (0, 1)))[-1] == command


def test_a_stored_model_gives_the_same_verdicts_and_silence_is_rejected(demo_model, demo_takes, room):
    again, take = methods.load("specs", demo_model.to_arrays()), demo_takes["radio"][4]
    assert again.recognize(take) == demo_model.recognize(take)
    assert again.recognize(take).word == "radio"
    for silence in (room(1, -50), np.zeros(0, np.float32), np.zeros(RATE, np.float32)):
        assert (again.recognize(silence).word, again.recognize(silence).reason) == (None, Reason.SILENT)
