import shutil

import numpy as np
import pytest
import soundfile
import soxr

from specs_daemon import methods
from specs_daemon.cli import main
from specs_daemon.frontend.utterance import find_utterance
from specs_daemon.profile.intake import FAINT, inspect
from specs_daemon.profile.store import Profile
from specs_daemon.units import MOST_TAKES, MOST_WORDS, RATE


@pytest.fixture
def folder(tmp_path, demo_takes, write_wav):
    for word in ("on", "volume"):
        for number, audio in enumerate(demo_takes[word][:3]):
            write_wav(tmp_path / "takes" / word / f"{number}.wav", audio)
    return tmp_path / "takes"


@pytest.fixture
def enroll(folder, tmp_path, capsys):
    """Returns what it says. The profile is the one that `small` makes, or else a new one."""

    def run(*more, status=0):
        arguments = ["enroll", str(tmp_path / "alice"), "--from", str(folder), *(more or ["--method", "dtw-svm"])]
        assert main(arguments) == status
        said = capsys.readouterr()
        assert not said.out
        return said.err

    return run


def counts(tmp_path):
    return {word: len(takes) for word, takes in Profile(tmp_path / "alice").takes().items()}


def test_a_folder_becomes_a_profile_that_names_unheard_takes(specs, folder, tmp_path, demo_takes):
    said = specs("enroll", tmp_path / "alice", "--from", folder)
    assert said.stderr.startswith(f"{tmp_path / 'alice'} is ready, with 6 takes of 2 words: on, volume\n")
    model = Profile(tmp_path / "alice").model()
    assert [model.recognize(demo_takes[word][4]).best for word in ("on", "volume")] == ["on", "volume"]


def test_takes_as_people_save_them_work_like_clean_ones(enroll, folder, tmp_path, demo_takes):
    first, second, third = (soxr.resample(audio, RATE, 44_100) for audio in demo_takes["radio"][:3])
    for name in ("Cafe\u0301  ON", "café on"):
        (folder / name).mkdir()
    soundfile.write(folder / "Cafe\u0301  ON/prise n° 1.MP3", first, 44_100)
    soundfile.write(folder / "Cafe\u0301  ON/2.WAV", np.column_stack([0 * second, second + 0.1]), 44_100, "PCM_24")
    soundfile.write(folder / "café on/3.flac", third, 44_100)
    for clutter in (".DS_Store", "on/.DS_Store", "on/._0.wav", "on/Thumbs.db", "__MACOSX/on/._0.wav", "notes.txt"):
        (folder / clutter).parent.mkdir(parents=True, exist_ok=True)
        (folder / clutter).write_bytes(b"\0\1")
    assert str(folder) not in enroll()
    assert counts(tmp_path) == {"Café ON": 3, "on": 3, "volume": 3}
    assert Profile(tmp_path / "alice").model().recognize(demo_takes["radio"][5]).best == "Café ON"


def test_doubtful_takes_are_reported_and_do_not_stop_it(enroll, folder, tmp_path, demo_takes, write_wav):
    write_wav(folder / "on/silent.wav", np.zeros(RATE, np.float32))
    write_wav(folder / "on/hiss.wav", np.random.default_rng(0).normal(0, 0.002, 2 * RATE))
    write_wav(folder / "on/empty.wav", np.zeros(0, np.float32))
    write_wav(folder / "on/loud.wav", np.clip(30 * demo_takes["on"][3], -1, 1))
    write_wav(folder / "on/story.wav", np.concatenate(demo_takes["radio"] + demo_takes["alarm"]))
    (folder / "on/phone.m4a").write_bytes(b"\0\0\0 ftypM4A ")
    shutil.copy(folder / "on/0.wav", folder / "on/0 copy.wav")
    said = enroll()
    for report in (
        "silent.wav is silent, or only a click. Record it again",
        "hiss.wav is silent",
        "empty.wav is silent",
        "loud.wav is too loud, and clipped",
        "story.wav has more than 8 seconds",
        "phone.m4a is damaged or is not a recording. Save it as WAV",
        "0.wav is a copy of 0 copy.wav",
    ):
        assert report in said
    assert counts(tmp_path) == {"on": 4, "volume": 3}


def test_one_recording_under_two_words_is_kept_under_neither(enroll, folder, tmp_path):
    shutil.copy(folder / "on/0.wav", folder / "volume/stray.wav")
    assert f"{folder}/on/0.wav and {folder}/volume/stray.wav are one recording under two words" in enroll()
    assert counts(tmp_path) == {"on": 2, "volume": 3}


def test_a_recording_already_enrolled_as_another_word_is_left_out(enroll, folder, tmp_path):
    enroll()
    (folder / "on/0.wav").rename(folder / "volume/stray.wav")
    assert 'stray.wav is already a take of "on"' in enroll()
    assert counts(tmp_path) == {"on": 3, "volume": 3}


def test_a_word_with_no_usable_take_stops_it_and_leaves_the_old_profile_whole(small, enroll, folder, contents):
    before = contents(small.path)
    (folder / "dim").mkdir()
    (folder / "dim/1.wav").write_bytes(b"")
    assert 'no usable take of "dim", so nothing was enrolled' in enroll(status=1)
    assert contents(small.path) == before


def test_a_single_word_is_refused_with_the_fix_by_a_method_that_needs_two(enroll, folder, tmp_path):
    shutil.rmtree(folder / "on")
    assert "two" in enroll(status=1)
    assert not Profile(tmp_path / "alice").exists()
    assert "is ready, with 3 takes of 1 word: volume" in enroll("--method", "specs")


def test_importing_again_adds_only_what_is_new_and_respects_a_removal(small, enroll, tmp_path):
    enroll()
    with small.edit() as draft:
        draft.remove(draft.manifest.takes_of("on")[0].id)
    before = small.manifest()
    assert "0.wav was removed from the profile" in enroll()
    assert small.manifest() == before
    assert counts(tmp_path) == {"lamp": 3, "radio": 3, "on": 2, "volume": 3}


@pytest.mark.parametrize(
    ("names", "limit"),
    [
        ([f"on/x{n}.wav" for n in range(MOST_TAKES)], "most is 40"),
        ([f"{n}/1.wav" for n in range(MOST_WORDS)], "most 100"),
    ],
)
def test_too_many_words_or_takes_are_refused_before_any_is_read(enroll, folder, names, limit):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    said = enroll(status=1)
    assert limit in said
    assert "Left out" not in said


def test_a_wrong_folder_is_told_the_layout(enroll, folder):
    shutil.rmtree(folder)
    assert f"{folder}: No such file" in enroll(status=1)
    folder.mkdir()
    (folder / "lamp1.wav").touch()
    assert "Lay it out like" in enroll(status=1)


def test_the_method_and_its_options_are_kept_for_later_training(enroll, tmp_path, folder, monkeypatch):
    calls, train = [], methods.train
    monkeypatch.setattr(methods, "train", lambda *args, **options: calls.append((args[0], options)) or train(*args))
    enroll("--method", "dtw-svm", "--option", "order=2", "--option", "soft-margin=0.5", "--option", "bands=mel")
    enroll("--option", "order=3")
    assert main(["enroll", str(tmp_path / "alice"), "--method", "dtw-svm"]) == 0
    kept = {"soft_margin": 0.5, "bands": "mel"}
    assert calls == [("dtw-svm", {"order": 2, **kept}), ("dtw-svm", {"order": 3, **kept}), ("dtw-svm", {})]


def test_an_unknown_method_or_option_is_refused_and_changes_nothing(small, enroll, contents):
    before = contents(small.path)
    assert "Choose from: specs" in enroll("--method", "magic", status=1)
    assert "ordre" in enroll("--option", "ordre=2", status=1)
    assert contents(small.path) == before


def test_a_faint_take_is_pointed_out_but_a_quiet_voice_over_hiss_is_not(demo_takes):
    take = np.pad(demo_takes["volume"][0], RATE // 2)
    voice = find_utterance(take).audio.std()
    hiss = np.random.default_rng(0).standard_normal(len(take), np.float32) * voice
    assert inspect(take + 0.6 * hiss) == FAINT
    assert inspect(0.02 * (take + 0.15 * hiss)) is None
