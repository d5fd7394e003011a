"""Protocols, scores and manifests, beneath `specs evaluate`."""

import csv
from collections import Counter

import numpy as np
import pytest
from scipy.stats import binomtest

from specs_daemon import methods
from specs_daemon.audio.effects import rms
from specs_daemon.engine.dtw import Templates
from specs_daemon.errors import SpecsError
from specs_daemon.evaluation import corpus, page, runner, tables
from specs_daemon.evaluation.corpus import Take, list_corpus, read_corpus
from specs_daemon.evaluation.manifest import Entry
from specs_daemon.evaluation.plan import PAPERS, PROTOCOLS, Plan, split_method
from specs_daemon.evaluation.protocols import make_folds
from specs_daemon.evaluation.results import Condition, Results, Score
from specs_daemon.frontend.utterance import find_utterance
from specs_daemon.profile.store import Profile


def unsaid(count, speakers=("ann",), words=("on", "off"), sessions=("",)):
    names = [(speaker, word, session) for speaker in speakers for word in words for session in sessions]
    return [Take(*name, np.zeros(0), f"{name} {number}") for name in names for number in range(count)]


def folds_of(takes, notes=None, /, **plan):
    return make_folds(takes, Plan(**plan), ([] if notes is None else notes).append)


@pytest.fixture(scope="module")
def spoken(demo_takes):
    words = ("on", "off", "up", "no")
    return [Take("ann", word, "", audio, f"{word} {n}") for word in words for n, audio in enumerate(demo_takes[word])]


@pytest.mark.parametrize("size", range(3, 16))
def test_every_take_trains_in_turn_and_all_the_others_are_tested(size):
    takes = unsaid(40)
    folds = folds_of(takes, takes=(size,))
    assert len(folds) == -(-40 // size)
    assert {take for fold in folds for take in fold.train} == set(takes)
    assert len({take for fold in folds[:-1] for take in fold.train}) == 2 * size * (len(folds) - 1)
    for fold in folds:
        assert Counter(take.word for take in set(fold.train)) == {"on": size, "off": size}
        assert set(fold.test) == set(takes) - set(fold.train)


def test_no_protocol_tests_a_take_a_session_or_a_speaker_that_it_trained_on():
    folds = folds_of(unsaid(4, ("ann", "bo", "cy"), sessions=("am", "pm")), protocols=tuple(PROTOCOLS))
    assert Counter(fold.protocol for fold in folds) == {"takes": 9, "sessions": 6, "speakers": 3}
    for fold in folds:
        apart = {"takes": "id", "sessions": "session", "speakers": "speaker"}[fold.protocol]
        assert not {getattr(take, apart) for take in fold.train} & {getattr(take, apart) for take in fold.test}
        assert {take.speaker for take in fold.test} == {fold.speaker}
        assert len(fold.train) == (12 if fold.protocol == "speakers" else 6)


def test_the_seed_alone_chooses_the_folds():
    takes = unsaid(12)
    first, again, other = ([fold.train for fold in folds_of(takes, seed=seed)] for seed in (1, 1, 2))
    assert first == again != other


def test_a_word_with_too_few_takes_is_named_and_left_out_of_every_size():
    folds = folds_of(unsaid(6) + unsaid(3, words=("up",)), notes := [], takes=(3, 5, 6))
    assert {(fold.takes, take.word) for fold in folds for take in fold.test} == {
        (size, word) for size in (3, 5) for word in ("on", "off")
    }
    assert [note.split(": ")[1] for note in notes] == [
        "too few recordings to train on 6 takes a word.",
        "too few recordings to test up.",
    ]


def test_the_reference_speakers_takes_come_first():
    folds = folds_of(unsaid(3, ("ann", "bo", "cy")), protocols=("speakers",), reference_speaker="CY")
    assert [fold.train[0].speaker for fold in folds] == ["cy", "cy", "ann"]


def test_every_method_of_every_paper_exists():
    assert all(methods.classifier(*split_method(name)) is not None for plan in PAPERS.values() for name in plan.methods)


@pytest.mark.parametrize("method", [*methods.METHODS, "dtw-svm:kernel=rbf"])
def test_the_answers_are_those_of_a_recogniser_that_saw_only_the_training_takes(method, spoken):
    folds = folds_of(spoken, takes=(2,), snrs=(-5,))
    name, options = split_method(method)
    fold, answers = folds[1], runner.answer(method, folds if name != "specs" else folds[1:2], 0)[name != "specs"]
    takes = {take.word: [other.audio for other in fold.train if other.word == take.word] for take in fold.train}
    model = methods.train(name, takes, **options)
    assert answers[None] == [model.recognize(take.audio).best for take in fold.test]
    assert answers[-5] == [model.recognize(runner.noisy(take, (-5, 0))).best for take in fold.test]


def test_folds_share_their_dtw_distances(spoken, monkeypatch):
    computed, distances = [], Templates.distances
    monkeypatch.setattr(Templates, "distances", lambda self, query: computed.append(1) or distances(self, query))
    assert len(runner.answer("dtw-svm", folds_of(spoken, takes=(1, 2, 3), snrs=(10,)), 0)) == 11
    assert len(computed) == 2 * len(spoken)


def test_noise_is_set_against_the_word_and_not_its_silence(spoken):
    take = Take("ann", "on", "", np.pad(spoken[0].audio, 32_000), "padded")
    noise = runner.noisy(take, (5, 0)) - take.audio
    assert 20 * np.log10(rms(find_utterance(take.audio).audio) / rms(noise)) == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("errors", [0, 3, 20])
def test_the_interval_is_wilsons_and_testing_a_take_again_does_not_narrow_it(errors):
    heard = [(take, "off" if n < errors else "on") for n, take in enumerate(unsaid(20, words=("on",)))]
    expected = 100 * np.array(binomtest(errors, 20).proportion_ci(method="wilson"))
    for score in (Score(Counter(heard)), Score(Counter(heard * 9))):
        assert score.percent == 5 * errors
        assert score.interval == pytest.approx(expected, abs=0.01)


def results_of(words, errors):
    """`errors` has, at each SNR, how many of each method's takes are heard as the first word."""
    takes = unsaid(50, words=words)

    def score(wrong):
        return Score(Counter((take, words[0] if n < wrong else take.word) for n, take in enumerate(reversed(takes))))

    scores = {Condition("takes", 3, snr): {m: score(n) for m, n in row.items()} for snr, row in errors.items()}
    return Results("ann", Plan(tuple(errors[None])), [], scores)


def test_the_verdict_names_every_method_in_a_tie_and_the_best_in_the_loudest_noise(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    rows = {None: (0, 0, 1), 15: (1, 2, 3), 5: (50, 13, 50)}
    errors = {snr: dict(zip(("dtw", "hmm", "svdd"), row, strict=True)) for snr, row in rows.items()}
    tables.show(results_of("abcdefghijklm", errors))
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "What dtw heard, with 3 takes: the right word, every time.",
        "With 3 takes, dtw and hmm made the fewest errors: 0.0%. The interval overlaps that of svdd.",
        "With 3 takes, 5 dB SNR, hmm made the fewest errors: 2.0%.",
    ]


def test_a_spreadsheet_takes_no_name_for_a_date_or_a_truth_value():
    saved = tables.as_csv(results_of(("March 1", "sep-2", "True", "march", "bbc 1"), {None: {"dtw": 0}}))
    words = {row["word"] for row in csv.DictReader(saved.decode("utf-8-sig").splitlines())}
    assert words == {"", "'March 1", "'sep-2", "'True", "march", "bbc 1"}


def test_the_page_lists_the_commonest_mistakes_as_text():
    html = page.as_html(results_of(("<on>", "<off>"), {None: {"dtw": 3}})).decode()
    assert "<bdi>&lt;off&gt;</bdi> heard as <bdi>&lt;on&gt;</bdi> (3)." in html
    assert "<on>" not in html


def test_a_profile_gives_the_takes_that_the_person_recorded(tmp_path, demo_takes):
    on, off = demo_takes["on"], demo_takes["off"]
    with Profile(tmp_path / "ann").edit() as draft:
        draft.choose_method("dtw", {})
        for word, audio in ("on", on[0]), ("off", off[0]), ("off", off[1]), ("", demo_takes["no"][0]):
            draft.add(word, audio)
        draft.add("on", on[1], origin="learned")
    takes = read_corpus(list_corpus(tmp_path / "ann"), pytest.fail)
    assert [(take.speaker, take.word) for take in takes] == [("ann", "off"), ("ann", "off"), ("ann", "on")]


PLAIN = "file,speaker,word,session\nzoë/1.wav,Zoë,café au lait,1\nzoë/2.wav,Zoë,007,2\n"


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "zoë").mkdir()
    for name in ("1.wav", "2.wav"):
        (tmp_path / "zoë" / name).touch()
    return tmp_path / "list.csv"


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode(),
        ("sep=;\n" + PLAIN.replace(",", ";").replace("/", "\\")).encode("cp1252"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        ("Clinic, May\n\n" + PLAIN.replace("\n", ",,\n,,,,,\n").replace("speaker", " Speaker ")).encode(),
        'Word,notes,Session,Speaker,File\ncafé  au lait,"a, b",1,Zoë,zoë/1.wav\n"007",,2,ZOË, zoë/2.wav'.encode(),
    ],
)
def test_a_manifest_opens_as_spreadsheets_save_it(saved, manifest):
    manifest.write_bytes(saved)
    folder = manifest.parent / "zoë"
    assert list_corpus(manifest) == [
        Entry(folder / "1.wav", "Zoë", "café au lait", "1"),
        Entry(folder / "2.wav", "Zoë", "007", "2"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row of headings"),
        ("file,speaker,word\n", "lists no recordings"),
        ("file,speaker,word,Word\n", 'two columns headed "word"'),
        (PLAIN.replace("007", ""), "line 3 has no word"),
        (PLAIN.replace("2.wav", "3.wav"), "line 3: there is no file"),
        (PLAIN.replace("007", "lamp, on"), "line 3 has more cells"),
        (PLAIN.replace("café", '"café'), "line 2 .* quotes"),
    ],
)
def test_a_mistake_in_a_manifest_is_named(text, message, manifest):
    manifest.write_text(text, "utf-8")
    with pytest.raises(SpecsError, match=message):
        list_corpus(manifest)


def test_too_many_recordings_are_refused_unread(manifest):
    manifest.write_text(PLAIN + "zoë/1.wav,a,b\n" * corpus.MOST_RECORDINGS, "utf-8")
    with pytest.raises(SpecsError, match="more than 10,000 recordings"):
        list_corpus(manifest)


def test_copies_and_unusable_files_are_left_out_and_named(tmp_path, demo_takes, write_wav):
    first, second, third = demo_takes["on"][:3]
    files = {"on/1": first, "on/copy": first, "ON/2": second, "on/3": third, "off/3": third, "off/hush": 0 * first}
    for name, audio in files.items():
        write_wav(tmp_path / f"{name}.wav", audio)
    for name in ("on/notes.txt", "on/Thumbs.db", "on/._1.wav", "README"):
        (tmp_path / name).write_text("not audio")
    takes = read_corpus(list_corpus(tmp_path), (notes := []).append)
    assert [take.word.lower() for take in takes] == ["on", "on"]
    assert len({take.word for take in takes}) == 1
    assert len(notes) == 4
    assert all(any(part in note for note in notes) for part in ("silent", "damaged", "a copy of", "under two names"))
