import errno
import itertools
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from specs_daemon import methods
from specs_daemon.engine.recogniser import IGNORED
from specs_daemon.errors import SpecsError
from specs_daemon.profile import cache
from specs_daemon.profile.store import MANIFEST, MODEL, SPARE, Profile
from specs_daemon.units import MOST_TAKES, MOST_WORDS

# Its manifest and takes are as the first release saved them. Never make it again.
FORMAT_1 = Path(__file__).with_name("format-1")


def counts(profile):
    return {word: len(takes) for word, takes in profile.takes().items()}


def is_trained(profile):
    cached = cache.unpack(profile.path / MODEL, profile.manifest())
    return bool(cached and cached.current)


def add_alarm(profile, demo_takes):
    with profile.edit() as draft:
        for audio in demo_takes["alarm"][:2]:
            draft.add("alarm", audio)


def test_a_profile_of_the_first_release_opens_whole(tmp_path, demo_takes):
    profile = Profile(shutil.copytree(FORMAT_1, tmp_path / "old"))
    manifest = profile.manifest()
    assert [(take.word, take.origin, take.added, take.removed) for take in manifest.takes] == [
        ("Úp", "enrolled", 1, None),
        ("Úp", "enrolled", 1, None),
        ("off", "enrolled", 1, None),
        ("off", "practice", 1, None),
        (IGNORED, "corrected", 1, None),
        ("off", "learned", 2, 3),
    ]
    assert (manifest.method, manifest.may_learn, manifest.takes[1].source) == ("dtw-svm", True, "1.wav")
    assert all(map(profile.is_whole, manifest.takes))
    assert [profile.model().recognize(demo_takes[word][4]).best for word in ("up", "off")] == ["Úp", "off"]


def test_a_profile_of_a_later_release_is_refused_and_left_alone(small, contents):
    (small.path / MANIFEST).write_text(json.dumps({"format": 2, "takes": "elsewhere"}))
    before = contents(small.path)
    with pytest.raises(SpecsError, match="newer release"), small.edit():
        pass
    assert contents(small.path) == before


def test_adding_a_word_keeps_the_others_and_tells_listeners(small, demo_takes):
    revision = small.revision()
    add_alarm(small, demo_takes)
    assert small.revision() != revision
    assert [small.model().recognize(demo_takes[word][5]).best for word in counts(small)] == ["lamp", "radio", "alarm"]


def test_a_take_saved_without_training_does_not_disturb_listeners(small, demo_takes):
    revision = small.revision()
    with small.edit(train=False) as draft:
        draft.add("  LAMP ", demo_takes["lamp"][3])
    assert (small.revision(), counts(small)) == (revision, {"lamp": 4, "radio": 3})


def test_a_quick_update_is_tried_before_full_training(small, demo_takes, monkeypatch):
    model, offered = small.model(), []
    monkeypatch.setattr(type(model), "updated", lambda self, takes: offered.append(takes) or self)
    monkeypatch.setattr(methods, "train", None)
    with small.edit() as draft:
        draft.add("lamp", demo_takes["lamp"][3], "practice")
    assert list(map(np.array_equal, offered[0]["lamp"], demo_takes["lamp"])) == [True] * 4
    assert is_trained(small)


def test_takes_can_be_removed_restored_and_erased(small):
    first, second = small.manifest().takes[:2]
    with small.edit() as draft:
        draft.remove(first.id)
        draft.erase(second.id)
    assert counts(small)["lamp"] == 1
    with small.edit() as draft:
        draft.restore(first.id)
    assert counts(small)["lamp"] == 2
    assert not small.file_of(second).exists()


def test_a_word_can_be_renamed_but_not_onto_another(small):
    with small.edit() as draft:
        draft.rename("LAMP", "../lumie\u0300re")
    assert set(small.model().words) == {"../lumière", "radio"}
    with pytest.raises(SpecsError, match="already a word"), small.edit() as draft:
        draft.rename("radio", "../LUMIÈRE")


def test_removing_a_word_can_be_rolled_back(small, demo_takes):
    add_alarm(small, demo_takes)
    with small.edit() as removal:
        removal.remove_word("lamp")
    assert "lamp" not in small.model().words
    with small.edit() as draft:
        draft.roll_back(removal.manifest.change)
    assert counts(small) == {"lamp": 3, "radio": 3, "alarm": 2}


def test_a_learned_update_can_be_rolled_back_after_later_changes(small, demo_takes):
    with small.edit() as draft:
        older = draft.add("lamp", demo_takes["lamp"][3], "learned")
    with small.edit() as draft:
        draft.remove(older.id)
        newer = draft.add("lamp", demo_takes["lamp"][4], "learned")
    add_alarm(small, demo_takes)
    with small.edit() as draft:
        draft.roll_back(newer.added)
    assert small.manifest().takes_of("lamp")[3:] == [older]
    assert counts(small)["alarm"] == 2


def test_a_sound_to_ignore_is_trained_on_but_is_not_a_word(small, demo_takes):
    with small.edit() as draft:
        draft.add(IGNORED, demo_takes["channel"][0])
    assert IGNORED in small.takes()
    assert small.manifest().words == sorted(small.model().words) == ["lamp", "radio"]


def test_one_recording_cannot_be_two_words(small, demo_takes):
    with pytest.raises(SpecsError, match='already kept as "lamp"'), small.edit() as draft:
        draft.add("radio", demo_takes["lamp"][0])


@pytest.mark.parametrize(
    ("names", "limit"), [(["lamp"] * MOST_TAKES, "the most is 40"), (map(str, range(MOST_WORDS)), "at most 100")]
)
def test_the_limits_hold_for_every_writer(small, names, limit):
    with pytest.raises(SpecsError, match=limit), small.edit() as draft:
        for number, name in enumerate(names):
            draft.add(name, np.full(9, number, np.float32))


def test_a_change_that_cannot_be_trained_changes_nothing(small, contents):
    before = contents(small.path)
    with pytest.raises(SpecsError), small.edit() as draft:
        draft.remove_word("lamp")
    assert contents(small.path) == before


def test_a_profile_is_private_whatever_the_umask_and_holds_no_pickle(tmp_path, demo_takes):
    umask = os.umask(0)
    try:
        with (profile := Profile(tmp_path / "bob")).edit() as draft:
            draft.choose_method("dtw-svm", {})
            for word in ("up", "tv"):
                draft.add(word, demo_takes[word][0])
    finally:
        os.umask(umask)
    assert not any(path.stat().st_mode & 0o077 for path in [profile.path, *profile.path.rglob("*")])
    with np.load(profile.path / MODEL, allow_pickle=False) as stored:
        assert all(stored[name].dtype != object for name in stored.files)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_is_saved_with_sudo_belongs_to_the_service(tmp_path, demo_takes):
    os.chown(tmp_path, 4321, 4321)
    with Profile(tmp_path / "bob").edit(train=False) as draft:
        draft.add("up", demo_takes["up"][0])
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {4321}


def test_a_folder_of_other_things_is_not_made_a_profile(tmp_path):
    (tmp_path / "letter.txt").write_text("Dear")
    with pytest.raises(SpecsError, match="holds other files"), Profile(tmp_path).edit():
        pass
    assert list(tmp_path.iterdir()) == [tmp_path / "letter.txt"]


def test_a_link_that_leads_nowhere_but_itself_is_explained(tmp_path):
    (tmp_path / "bob").symlink_to("bob")
    with pytest.raises(SpecsError, match="symbolic links. Check the name"):
        Profile(tmp_path / "bob").exists()


def failing_at(step, fail, monkeypatch):
    """Make the `step`th call that syncs or renames a file `fail`."""
    calls = itertools.count()
    for name in ("fsync", "replace"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *args, real=real: fail() if next(calls) == step else real(*args))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_point_loses_no_take_and_leaves_a_profile_that_opens(small, demo_takes, tmp_path, monkeypatch):
    outcomes = set()
    for step in itertools.count():
        profile = Profile(shutil.copytree(small.path, tmp_path / str(step)))
        if not (child := os.fork()):
            try:
                failing_at(step, lambda: os.kill(os.getpid(), signal.SIGKILL), monkeypatch)
                add_alarm(profile, demo_takes)
            finally:
                os._exit(0)
        if not os.waitpid(child, 0)[1]:
            break
        assert counts(profile) in ({"lamp": 3, "radio": 3}, {"lamp": 3, "radio": 3, "alarm": 2})
        outcomes.add((len(counts(profile)), is_trained(profile)))
        if not is_trained(profile):
            assert "alarm" in cache.unpack(profile.rebuild(), profile.manifest()).model.words
        add_alarm(profile, demo_takes)
        assert counts(profile)["alarm"] == 2
        assert not list(profile.path.rglob(".*"))
    assert outcomes == {(2, True), (3, False), (3, True)}


@pytest.mark.parametrize("step", range(5))
def test_a_disk_that_fills_during_any_write_leaves_the_old_profile_whole(
    small, demo_takes, contents, monkeypatch, step
):
    def full():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = contents(small.path)
    failing_at(step, full, monkeypatch)
    with pytest.raises(SpecsError, match="No space left on device. Free some space"):
        add_alarm(small, demo_takes)
    assert contents(small.path) == before


def test_writers_at_the_same_time_lose_nothing(small, demo_takes):
    def write(word):
        for audio in demo_takes[word][:3]:
            with Profile(small.path).edit(train=word == "tv") as draft:
                draft.add(word, audio)

    words = ["tv", "up", "down", "on"]
    with ThreadPoolExecutor(len(words)) as writers:
        list(writers.map(write, words))
    assert counts(small) == dict.fromkeys(["lamp", "radio", *words], 3)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-99], lambda data: data[:999] + bytes(99) + data[1098:]]
)
def test_a_damaged_model_is_not_used(small, damage):
    (model := small.path / MODEL).write_bytes(damage(model.read_bytes()))
    assert cache.unpack(model, small.manifest()) is None


def test_a_model_of_another_edition_rebuilds_itself(small, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cache, "edition", lambda: "older")
        small.rebuild()
    assert not is_trained(small)
    assert sorted(small.model().words) == ["lamp", "radio"]
    assert is_trained(small)


def test_a_listener_on_a_full_disk_still_gets_a_model_and_imports_no_trainer(small):
    (small.path / MODEL).write_bytes(b"damaged")
    script = (
        "import sys; from specs_daemon.profile.store import Profile\n"
        "print(*sorted(Profile(sys.argv[1]).model().words), *{'libsvm', 'scipy.sparse'} & set(sys.modules))"
    )
    listener = subprocess.run(
        [sys.executable, "-c", script, small.path],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert listener.stdout == "lamp radio\n", listener.stderr
    assert (small.path / MODEL).read_bytes() == b"damaged"


def test_one_damaged_take_is_reported_and_the_rest_still_train(small, demo_takes, caplog):
    lost = small.file_of(small.manifest().takes[0])
    lost.write_bytes(lost.read_bytes()[:-4000])
    add_alarm(small, demo_takes)
    assert f"{lost} is missing or damaged" in caplog.text
    assert counts(small) == {"lamp": 2, "radio": 3, "alarm": 2}


def test_the_fix_for_a_damaged_manifest_works(small):
    (small.path / MANIFEST).write_bytes(bytes(50))
    with pytest.raises(SpecsError, match=SPARE) as refusal, small.edit():
        pass
    subprocess.run(str(refusal.value).rpartition("with: ")[2], shell=True, check=True)
    assert counts(small) == {"lamp": 3, "radio": 3}
