import numpy as np
import pytest
from live_daemon import LiveDaemon
from scipy import signal
from sound_server import SoundServer

from specs_daemon.audio import effects
from specs_daemon.bus.requests import Sound
from specs_daemon.coach.corrections import ignore, meant, nothing
from specs_daemon.coach.learning import learn
from specs_daemon.coach.lessons import Lesson
from specs_daemon.coach.sounds import clips
from specs_daemon.dialogue.grammar import Phrase, PhraseFinder
from specs_daemon.errors import SpecsError
from specs_daemon.events import PhraseHeard, Rejected, WordHeard
from specs_daemon.units import RATE


def sound(number, event, *audio):
    return Sound(number, 0.0, event, tuple(clip.tobytes() for clip in audio))


def missed(number, best, start, audio):
    return sound(number, Rejected(best, "unlike", start, start + len(audio) / RATE - 1, -1.0, t=start), audio)


def corrected(profile):
    takes = [take for take in profile.manifest().takes if take.origin == "corrected" and take.removed is None]
    return [(take.word, profile.audio(take).tobytes()) for take in takes]


def test_the_miss_is_found_behind_later_talk_and_a_repeat_that_worked(alice, settings, demo_takes):
    miss, talk, repeat = demo_takes["alarm"][3], demo_takes["tv"][3], demo_takes["alarm"][4]
    worked = sound(3, PhraseHeard(("alarm",), ((20, 21),), 5.0, t=21), repeat)
    sounds = [missed(1, "alarm", 0, miss), missed(2, "radio", 10, talk), worked]
    meant(settings, "ALARM", sounds=sounds)
    assert corrected(alice) == [("alarm", miss.tobytes())]
    with pytest.raises(SpecsError, match="corrected already"):
        meant(settings, "alarm", sounds=sounds)


def test_only_the_misheard_word_of_a_command_is_kept(alice, settings, demo_takes):
    lamp, on = demo_takes["lamp"][3], demo_takes["on"][3]
    wrong = sound(2, PhraseHeard(("lamp", "sleep"), ((0, 1), (2, 3)), 1.0, t=3), lamp, on)
    meant(settings, "lamp on", sounds=[sound(1, WordHeard("lamp", 0, 1, t=1), lamp), wrong])
    assert corrected(alice) == [("on", on.tobytes())]


def test_a_command_that_was_rejected_whole_is_cut_into_its_words(alice, settings, scene, demo_model):
    meant(settings, "radio sleep", sounds=[missed(1, "radio sleep", 0, scene("radio sleep", margin_s=0.4).audio)])
    heard = [(word, demo_model.recognize(np.frombuffer(audio, np.float32)).word) for word, audio in corrected(alice)]
    assert heard == [("radio", "radio"), ("sleep", "sleep")]


def test_a_command_that_was_plainly_another_is_not_taken_for_the_miss(settings, scene, hear):
    with pytest.raises(SpecsError, match="No recent miss"):
        meant(settings, "lamp on", sounds=hear(scene("radio on").audio)[1])


def test_a_sound_unlike_the_word_is_kept_only_when_it_is_named(alice, settings, demo_takes):
    sounds = [missed(7, "radio", 0, demo_takes["yes"][3])]
    with pytest.raises(SpecsError, match="No recent miss"):
        meant(settings, "on", sounds=sounds)
    made = meant(settings, "on", 7, sounds)
    assert len(corrected(alice)) == 1
    with alice.edit() as draft:
        draft.roll_back(made.change)
    assert corrected(alice) == []


def test_a_correction_that_cannot_be_made_says_why_and_changes_nothing(alice, settings, demo_takes, contents):
    before, take = contents(alice.path), demo_takes["alarm"][0] * np.float32(0.9)
    real = [sound(1, PhraseHeard(("alarm",), ((0, 1),), 5.0, t=1), take)]
    for correct, cause in [
        (lambda: meant(settings, "dim", sounds=real), "neither a word nor a command"),
        (lambda: meant(settings, "on", 9, real), "no longer held"),
        (lambda: meant(settings, "on", 1, [missed(1, "on", 0, np.zeros(2 * RATE, np.float32))]), "is silent"),
        (lambda: nothing(settings, sounds=[]), "nothing to correct"),
        (lambda: nothing(settings, sounds=real), "ignore the real thing"),
        (lambda: ignore(alice, [take]), "ignored too"),
        (lambda: ignore(alice, [np.zeros(RATE, np.float32)]), "No sound"),
        (lambda: meant(settings, "on"), "not running"),
    ]:
        with pytest.raises(SpecsError, match=cause):
            correct()
    assert contents(alice.path) == before


def test_a_false_command_too_real_to_ignore_is_still_never_learned(alice, settings, demo_takes):
    with alice.edit() as draft:
        draft.allow_learning(True)
    take, phrase = demo_takes["alarm"][0] * np.float32(0.9), PhraseHeard(("alarm",), ((0, 1),), 4.0, t=1)
    with pytest.raises(SpecsError, match="ignore the real thing"):
        nothing(settings, sounds=[sound(1, phrase, take)])
    assert learn(alice, [Lesson(phrase, [take])]) == []
    assert learn(alice, [Lesson(phrase, [take * np.float32(0.9)])]) == ["alarm"]


def through_a_tube(audio, low, high):
    thin = signal.sosfilt(signal.butter(4, [low, high], "bandpass", fs=RATE, output="sos"), audio)
    room = effects.reverberate(thin, effects.synthetic_room(np.random.default_rng(0), 0.5, 0))
    return room + np.random.default_rng(0).standard_normal(len(room), np.float32) * effects.gain(-56)


def test_a_miss_through_another_microphone_becomes_a_take_and_then_works(settings, scene, hear):
    def said(seed, high):
        return hear(through_a_tube(scene("radio on", seed=seed).audio, 400, high))

    assert said(0, 3400)[0] == ["radio on"]
    high = next(high for high in (2000, 1600, 1300, 1100, 900, 750) if said(0, high)[0] == said(1, high)[0] == [])
    meant(settings, "radio on", sounds=said(0, high)[1])
    assert said(1, high)[0] == ["radio on"]


@pytest.fixture
def visitor(scene, hear, altered):
    """`visitor(seed)` says "alarm" in about the least similar voice that is still obeyed."""

    def voice(share, seed):
        return altered(scene("alarm", seed=seed).audio, share)

    shares = np.arange(1, 0, -0.05)
    least = next(share for share in shares if hear(voice(share, 0))[0] == hear(voice(share, 1))[0] == ["alarm"])
    return lambda seed: voice(least - 0.03, seed)


def test_a_false_command_becomes_a_sound_to_ignore_and_is_unlearned(alice, settings, scene, hear, visitor):
    commands, sounds = hear(np.concatenate([visitor(0), scene("lamp on").audio]))
    assert commands == ["alarm", "lamp on"]
    false = next(sound for sound in sounds if isinstance(sound.event, PhraseHeard))
    with alice.edit() as draft:
        draft.add("alarm", clips(false)[0], "learned")
    nothing(settings, sounds=sounds)
    assert len(alice.manifest().kept["alarm"]) == 3
    assert hear(visitor(0))[0] == hear(visitor(1))[0] == []
    assert hear(scene("alarm alarm alarm", gap_s=2).audio)[0] == ["alarm"] * 3


def ventilator(seconds, seed):
    """A breath every four seconds, and a beep after every other one."""
    rng, time = np.random.default_rng(seed), np.arange(int(seconds * RATE)) / RATE
    air = signal.sosfilt(signal.butter(2, [300, 2500], "bandpass", fs=RATE, output="sos"), rng.normal(size=len(time)))
    breath = np.sin(np.pi * np.clip((time % 4 - 1) / 1.2, 0, 1)) ** 2
    beep = np.sin(2 * np.pi * 960 * time) * (abs(time % 8 - 3.2) < 0.15)
    return (0.02 * air * breath + 0.02 * beep + rng.normal(0, 1e-3, len(time))).astype(np.float32)


def test_a_recorded_ventilator_causes_nothing_and_commands_work_over_it(
    settings, specs, write_wav, scene, hear, tmp_path
):
    specs("takes", "--config", settings.file, "--ignore", write_wav(tmp_path / "night.wav", ventilator(20, 0)))
    assert "(sounds to ignore)" in specs("takes", "--config", settings.file).stdout
    assert hear(ventilator(120, 1))[0] == []
    said = scene(10.5, "lamp", 2.0, "on", 4.0, "alarm", 3.0, "radio", 3.5, "sleep").audio
    assert hear(said + ventilator(len(said) / RATE + 1, 2)[: len(said)])[0] == ["lamp on", "alarm", "radio sleep"]


def test_sounds_to_ignore_are_recorded_at_the_microphone(alice, settings, specs):
    with SoundServer() as server:
        server.play(ventilator(120, 0), wait=False)
        specs("takes", "--config", settings.file, "--ignore", env=server.env)
    (take,) = alice.manifest().kept[""]
    assert len(alice.audio(take)) >= 20 * RATE
    assert np.abs(alice.audio(take)).max() > 0.015


def test_a_word_that_a_breath_splits_works_beside_the_ventilator(alice, scene):
    def split(seed, breath_s):
        said = scene("volume", breath_s, "down", seed=seed).audio
        return said + ventilator(len(said) / RATE + 1, seed)[: len(said)]

    with alice.edit() as draft:
        draft.add("curtains", split(0, 0.6))
        draft.add("curtains", split(1, 1.0))
    ignore(alice, [ventilator(20, 3)])
    night = np.concatenate([ventilator(16, 4), split(2, 0.8)])
    found = PhraseFinder(alice.model(), [Phrase(("curtains",))]).feed(night)
    assert [event.words for event in found if isinstance(event, PhraseHeard)] == [("curtains",)]


def test_the_command_corrects_what_a_running_daemon_heard(alice, settings, specs, scene, visitor, contents):
    def correct(*arguments):
        return specs("correct", "--config", settings.file, *arguments)

    with SoundServer() as server, LiveDaemon(server, settings.file) as daemon:
        daemon.wait_for("loaded")
        daemon.wait_for("ready")
        before, audio = contents(alice.path), visitor(0)
        server.play(audio)
        daemon.wait_for("command", command="alarm")
        assert 'Heard "alarm"' in correct("--list").stdout
        assert contents(alice.path) == before
        assert "--roll-back 2" in correct("--nothing").stderr
        daemon.wait_for("loaded")
        server.play(audio)
        server.play(scene("lamp on").audio)
        daemon.wait_for("command", command="lamp on")
        assert len(daemon.of("command")) == 2
