"""The papers' recognisers: each one whole, then its mathematics against a plain or independent version."""

import io
import subprocess
import sys

import numpy as np
import pytest
import pywt
from hmmlearn.hmm import GMMHMM
from scipy.optimize import minimize

from specs_daemon import methods
from specs_daemon.engine.classifier import cross_validation
from specs_daemon.engine.dtw import pairwise
from specs_daemon.engine.recogniser import IGNORED
from specs_daemon.errors import SpecsError
from specs_daemon.frontend.mfdwc import stretched_log_mels, wavelets
from specs_daemon.frontend.subtraction import ABUTTING, OVERLAPPING, subtract_noise
from specs_daemon.frontend.utterance import find_utterance
from specs_daemon.methods.baum_welch import train_chains
from specs_daemon.methods.centroid import centroid
from specs_daemon.methods.hmm import viterbi
from specs_daemon.methods.mixtures import FLOOR, Mixtures
from specs_daemon.methods.svdd import BANDWIDTHS, enclose
from specs_daemon.units import RATE

WORDS = ("lamp", "radio", "channel", "off", "volume")
PAPERS = [name for name in methods.METHODS if name != methods.DEFAULT]


@pytest.fixture(scope="module")
def enrolled(demo_takes):
    return {word: demo_takes[word][:3] for word in WORDS}


@pytest.fixture(scope="module", params=PAPERS)
def model(request, enrolled):
    return methods.train(request.param, enrolled)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def tone(hertz, seconds):
    return (0.2 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE)).astype(np.float32)


@pytest.mark.parametrize("name", [*PAPERS, *methods.VARIANTS])
def test_every_method_names_unheard_takes_and_is_the_same_once_stored(name, enrolled, demo_takes):
    trained = methods.train(name, enrolled)
    np.savez(stored := io.BytesIO(), allow_pickle=False, **trained.to_arrays())
    loaded = methods.load(name, np.load(io.BytesIO(stored.getvalue())))
    tests = [(word, take) for word in WORDS for take in demo_takes[word][3:]]
    verdicts = [trained.recognize(take) for _, take in tests]
    assert verdicts == [loaded.recognize(take) for _, take in tests]
    assert sum(verdict.best == word for verdict, (word, _) in zip(verdicts, tests, strict=True)) >= 13


def test_every_method_accepts_its_words_and_rejects_other_sounds(model, demo_takes, rng):
    assert sum(model.recognize(take).word == word for word in WORDS for take in demo_takes[word][3:]) >= 12
    for sound in (tone(1000, 0.5), 0.1 * rng.standard_normal(RATE // 2, np.float32), np.zeros(0, np.float32)):
        assert model.recognize(np.pad(sound, RATE // 2)).word is None


def test_every_method_finds_words_in_a_stream(model, scene):
    found = model.word_finder().feed(scene("radio", "channel", "lamp").audio)
    assert [candidate.word for candidate in found] == ["radio", "channel", "lamp"]


def test_every_method_answers_to_the_shortest_and_the_longest_sound(model, rng):
    for samples in (1, 1700, 8 * RATE):
        verdict = model.recognize(0.1 * rng.standard_normal(samples, np.float32))
        assert verdict.word is None
        assert np.isfinite([verdict.score, *verdict.distances.values()]).all()


@pytest.mark.parametrize("name", PAPERS)
def test_one_take_of_a_word_is_enough_and_a_sound_can_be_ignored(name, demo_takes):
    takes = {"lamp": demo_takes["lamp"][:1], IGNORED: demo_takes["yes"][:2], "radio": demo_takes["radio"][:1]}
    trained = methods.train(name, takes)
    assert trained.words == ("lamp", "radio")
    assert trained.recognize(demo_takes["radio"][0]).word == "radio"
    assert trained.recognize(demo_takes["yes"][3]).word is None


def test_listening_with_any_method_imports_no_training_library(enrolled, tmp_path):
    for name in PAPERS:
        np.savez(tmp_path / name, **methods.train(name, enrolled).to_arrays())
    script = f"""
import sys, numpy as np
from specs_daemon import methods
for name in {PAPERS}:
    methods.load(name, np.load(name + ".npz")).recognize(np.ones(8000, np.float32))
print([name for name in ("hmmlearn", "sklearn", "libsvm") if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("svm", {}, "Choose from: specs, dtw-svm, .*svdd-g15"),
        ("dtw-svm", {"degree": 2}, "It has: kernel, order, alpha"),
        ("dtw-svm", {"order": 2.5}, "whole number from 1 to 20"),
        ("dtw-svm", {"order": True}, "whole number"),
        ("dtw-svm", {"alpha": "nan"}, "number from 0.01 to 100"),
        ("dtw-svm-rbf", {"order": 2}, "no order or alpha"),
        ("dtw", {"name": 1}, 'no option "name"'),
        ("hmm", {"states": 0}, "from 2 to 30"),
        ("svdd", {"kernel": "g5"}, "ewp15 or g15"),
        ("specs", {"order": 2}, "no option"),
    ],
)
def test_a_bad_method_or_option_names_the_choices(name, options, message, enrolled):
    with pytest.raises(SpecsError, match=message):
        methods.train(name, enrolled, **options)


def test_a_missing_library_names_the_extra(enrolled, monkeypatch):
    monkeypatch.setitem(sys.modules, "hmmlearn.base", None)
    monkeypatch.delitem(sys.modules, "specs_daemon.methods.baum_welch")
    with pytest.raises(SpecsError, match=r"pip install '\.\[research\]'"):
        methods.train("hmm", enrolled)


def plain_dtw(local):
    totals = np.full(np.add(local.shape, 1), np.inf)
    totals[0, 0] = 0
    for (i, j), cost in np.ndenumerate(local):
        totals[i + 1, j + 1] = cost + min(totals[i, j + 1], totals[i + 1, j], totals[i, j] + cost)
    return totals[-1, -1] / sum(local.shape)


@pytest.mark.parametrize("options", [{}, {"order": "5", "alpha": "4"}, {"kernel": "RBF"}, {"kernel": "similarity"}])
def test_each_dtw_kernel_follows_its_equation(options, demo_takes):
    machines = methods.classifier("dtw-svm", options)
    utterances = [find_utterance(demo_takes[word][0]) for word in ("lamp", "off")]
    x, y = (methods.classifier("dtw", {}).describe(utterance) for utterance in utterances)
    apart = np.linalg.norm(x[:, None] - y, axis=2)
    if machines.kernel == "rbf":
        expected = np.exp(-(plain_dtw(apart) ** 2) / 52)
    elif machines.kernel == "similarity":
        expected = -plain_dtw(-np.exp(-(apart**2) / 52))
    else:
        lift = float(options.get("alpha", 1)) ** 2
        cosines = (x @ y.T + lift) / np.sqrt(np.outer((x**2).sum(1) + lift, (y**2).sum(1) + lift))
        expected = np.cos(plain_dtw(np.arccos(cosines))) ** int(options.get("order", 3))
    distances = pairwise([machines.describe(utterance) for utterance in utterances], machines.cost())
    assert machines.similarities(distances)[0, 1] == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("bound", [1 / 12, 0.15, 2.0])
@pytest.mark.parametrize("kernel", ["polynomial", "gaussian"])
def test_the_sphere_is_the_one_that_a_general_solver_finds(kernel, bound, rng):
    points = rng.standard_normal((12, 4)) * rng.uniform(0.2, 0.8, (12, 1))
    apart = np.square(points[:, None] - points).sum(axis=2)
    gram = (1 + points @ points.T) ** 3 if kernel == "polynomial" else np.exp(-apart / 2)
    general = minimize(
        lambda a: a @ gram @ a - a @ np.diag(gram),
        np.full(12, 1 / 12),
        jac=lambda a: 2 * gram @ a - np.diag(gram),
        bounds=[(0, bound)] * 12,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        options={"ftol": 1e-12, "maxiter": 1000},
        method="SLSQP",
    )
    assert enclose(gram, bound) == pytest.approx(general.x, abs=1e-4)


def test_cross_validation_narrows_the_kernel_when_one_word_surrounds_another(rng):
    angles, labels = rng.uniform(0, 2 * np.pi, 60), np.repeat([0, 1], 30)
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * np.where(labels, 1, 0.3)[:, None]
    spheres = methods.classifier("svdd-g15", {})
    fitted = spheres.fit(list(points[:, None]), labels)
    assert fitted["setting"] < max(BANDWIDTHS)
    assert [spheres.namer(fitted)(np.array([[0, radius]]))[0] for radius in (0.3, 1)] == [0, 1]


@pytest.mark.parametrize("wanted", [True, False])
def test_svdd_standardises_each_word_only_if_asked(wanted, demo_takes):
    frames = methods.classifier("svdd-lwp5", {"standardise": wanted}).describe(find_utterance(demo_takes["lamp"][0]))
    assert frames.shape == (76, 5)
    assert np.allclose(frames.std(axis=0), 1, atol=0.01) == wanted


def test_cross_validation_leaves_each_take_out_once_but_never_a_whole_word():
    labels = np.array([0, 1, 1, 2, 2, 2, 2])
    folds = cross_validation(labels, 3)
    assert sorted(np.concatenate([left for _, left in folds])) == [1, 2, 3, 4, 5, 6]
    assert all(set(labels[kept]) == {0, 1, 2} and not set(kept) & set(left) for kept, left in folds)


@pytest.mark.filterwarnings("ignore:Level value")
def test_mfdwcs_are_the_details_of_the_four_coarsest_scales(rng):
    log_mels = rng.standard_normal((3, 32))
    details = pywt.wavedec(log_mels, "db6", "periodization", level=5)[1:5]
    assert [scale.shape[1] for scale in details] == [1, 2, 4, 8]
    assert log_mels @ wavelets() == pytest.approx(np.hstack(details), abs=1e-5)


@pytest.mark.parametrize("seconds", [0.3, 1, 8])
def test_a_word_of_any_length_has_76_frames_with_each_sound_in_its_place(seconds):
    peaks = stretched_log_mels(np.concatenate([tone(520, seconds / 2), tone(3000, seconds / 2)])).argmax(axis=1)
    assert len(peaks) == 76
    assert (set(peaks[:34]), set(peaks[42:])) == ({6}, {21})


def test_the_third_papers_frames_are_20_ms_with_13_ms_shared_or_none():
    assert [len(framing.mel_power(tone(500, 1))) for framing in (OVERLAPPING, ABUTTING)] == [1 + 980 // 7, 50]


def test_spectral_subtraction_removes_a_hum_but_not_the_soft_part_of_a_clean_word():
    word = np.repeat([[0.0, 0.0], [100.0, 0.0]], [5, 20], axis=0)
    assert subtract_noise(word + [0, 4], snr_db=14)[-1] == pytest.approx([100, 0.4])
    assert subtract_noise(word + [0, 4], snr_db=50)[-1] == pytest.approx([100, 4], rel=1e-3)


def test_a_centroid_averages_takes_said_at_different_paces():
    sounds = np.array([[0, 0], [10, 0], [0, 10]], np.float32)
    takes = [np.repeat(sounds + offset, pace, axis=0) for offset, pace in [(0, [2, 2, 2]), (1, [5, 1, 3])]]
    assert centroid(takes, takes[0]) == pytest.approx(takes[0] + 0.5)


@pytest.mark.parametrize(("reference", "length"), [("shortest", 5), ("longest", 20), ("mean", 11), ("first", 8)])
def test_a_centroid_is_as_long_as_its_reference(reference, length, rng):
    takes = [rng.standard_normal((frames, 9), np.float32) for frames in (8, 20, 5, 11)]
    assert len(methods.classifier(f"centroid-{reference}", {}).fit(takes, np.zeros(4, int))["centroids"]) == length


def test_viterbi_scores_match_hmmlearn(rng):
    means, stay = 2 * rng.standard_normal((3, 5, 4)), np.array([0.5, 0.7, 0.8, 0.6, 1])
    shares, variances = rng.dirichlet(np.ones(3), 5).T, rng.uniform(0.5, 2, means.shape)
    frames = np.repeat(means[0], 4, axis=0) + 0.3 * rng.standard_normal((20, 4))
    theirs = GMMHMM(5, 3)
    theirs.weights_, theirs.means_, theirs.covars_ = shares.T, means.swapaxes(0, 1), variances.swapaxes(0, 1)
    theirs.startprob_, theirs.transmat_ = np.array([0.5, 0.5, 0, 0, 0]), np.diag(stay) + np.diag(1 - stay[:-1], 1)
    likelihoods = Mixtures(shares, means, variances).log_likelihoods(frames)[:, None]
    ours = viterbi(likelihoods, np.log(stay)[None], np.log(1 - stay + 1e-300)[None])[0]
    assert ours + np.log(0.5) == pytest.approx(theirs.decode(frames)[0], abs=1e-3)


def test_baum_welch_moves_the_flat_start_to_the_true_states_and_keeps_the_variance_floor():
    sounds = 6 * np.eye(4, dtype=np.float32).repeat(2, axis=1)
    take = np.repeat(sounds[[0, 1, 2, 3, 0]], [2, 5, 20, 10, 2], axis=0)
    mixtures, stays = train_chains([[take] * 3], states=3, gaussians=3)
    assert mixtures.means[0] == pytest.approx(sounds[[0, 1, 2, 3, 0]], abs=0.1)
    assert 1 / (1 - stays[0, 1:-1]) == pytest.approx([5, 20, 10], abs=0.2)
    assert (mixtures.variances >= 0.999 * FLOOR * take.var(axis=0)).all()
