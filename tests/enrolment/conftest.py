import pytest

from specs_daemon.profile.store import Profile


@pytest.fixture
def small(tmp_path, demo_takes):
    """A profile of "lamp" and "radio" that trains quickly."""
    profile = Profile(tmp_path / "alice")
    with profile.edit() as draft:
        draft.choose_method("dtw-svm", {})
        for word in ("lamp", "radio"):
            for audio in demo_takes[word][:3]:
                draft.add(word, audio)
    return profile
