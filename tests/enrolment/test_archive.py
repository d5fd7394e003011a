import zipfile

import pytest

from specs_daemon.errors import SpecsError
from specs_daemon.profile import archive
from specs_daemon.profile.archive import export_profile, import_profile
from specs_daemon.profile.store import MANIFEST, Profile


@pytest.fixture
def exported(small, tmp_path):
    export_profile(small, tmp_path / "alice.zip")
    return tmp_path / "alice.zip"


def repack(file, change):
    with zipfile.ZipFile(file) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(members)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in members.items():
            new.writestr(name, content)


def assert_refused(file, message):
    before = sorted(file.parent.iterdir())
    with pytest.raises(SpecsError, match=message):
        import_profile(file, Profile(file.parent / "new"))
    assert sorted(file.parent.iterdir()) == before


def test_a_profile_moves_whole_as_one_private_file(specs, small, tmp_path, demo_takes):
    with small.edit() as draft:
        draft.remove(draft.manifest.takes[0].id)
        draft.allow_learning(True)
    specs("export", small.path, file := tmp_path / "alice.zip")
    specs("import", file, (moved := Profile(tmp_path / "other box" / "alice")).path)
    assert moved.manifest() == small.manifest()
    assert all(map(moved.is_whole, moved.manifest().takes))
    assert moved.model().recognize(demo_takes["radio"][5]).best == "radio"
    assert not any(path.stat().st_mode & 0o077 for path in [file, moved.path, *moved.path.rglob("*")])


def test_neither_export_nor_import_overwrites_anything(small, exported, contents, tmp_path):
    before = contents(tmp_path)
    with pytest.raises(SpecsError, match="already exists"):
        export_profile(small, exported)
    with pytest.raises(SpecsError, match="already a profile"):
        import_profile(exported, small)
    assert contents(tmp_path) == before


def test_a_damaged_take_does_not_stop_the_rest_being_rescued(small, tmp_path, caplog):
    small.file_of(small.manifest().takes[0]).unlink()
    export_profile(small, tmp_path / "rescue.zip")
    assert 'a take of "lamp" is missing or damaged' in caplog.text
    assert len(import_profile(tmp_path / "rescue.zip", Profile(tmp_path / "new")).takes) == 5


@pytest.mark.parametrize("name", ["../outside.wav", "takes/../../outside.wav", "{folder}/outside.wav", "model.npz"])
def test_a_path_that_is_no_part_of_a_profile_is_refused(exported, name):
    repack(exported, lambda members: members.update({name.format(folder=exported.parent): b"x"}))
    assert_refused(exported, "no part of a profile")


def test_a_manifest_cannot_name_a_path_either(exported, small):
    name = small.manifest().takes[0].id.encode()
    repack(exported, lambda members: members.update({MANIFEST: members[MANIFEST].replace(name, b"../../outside")}))
    assert_refused(exported, "damaged")


def test_a_file_that_unpacks_past_the_limit_is_refused(exported):
    repack(exported, lambda members: members.update({MANIFEST: bytes(archive.LARGEST_FILE + 1)}))
    assert_refused(exported, "too large")


@pytest.mark.parametrize("limit", ["MOST_FILES", "LARGEST_TOTAL"])
def test_an_archive_past_the_overall_limits_is_refused(exported, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 5)
    assert_refused(exported, "too large")


@pytest.mark.parametrize("damage", [lambda data: data[:-999], lambda data: data[:999] + bytes(9) + data[1008:]])
def test_a_damaged_archive_is_refused(exported, damage):
    exported.write_bytes(damage(exported.read_bytes()))
    assert_refused(exported, "is damaged, or was not made by specs export")


def test_an_archive_with_a_take_missing_or_altered_is_refused(exported, small):
    name = f"takes/{small.manifest().takes[0].id}.wav"
    repack(exported, lambda members: members.update({name: members[name][:-400]}))
    assert_refused(exported, "damaged")
    repack(exported, lambda members: members.pop(name))
    assert_refused(exported, "damaged")
