"""`specs evaluate`, and the papers' methods, as people run them."""

import csv
import json
import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from specs_daemon.audio.effects import transpose

NAMES = {"lamp": "<img src=x onerror=document.title=1>", "radio": "=1+1", "off": "007", "channel": "[bold]café :tv:"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, demo_takes, write_wav):
    """Two speakers in two sessions, as folders and as a manifest."""
    root, rows = tmp_path_factory.mktemp("corpus"), [("file", "speaker", "word", "session")]
    for speaker, ratio in (("ann", 1.0), ("bo", 0.92)):
        for word, name in NAMES.items():
            for number, audio in enumerate(demo_takes[word]):
                path = write_wav(root / speaker / word / f"{number}.wav", transpose(audio, ratio))
                rows.append((path.relative_to(root), speaker, name, number // 3))
    with (root / "list.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return root


@pytest.fixture(scope="module")
def survey(specs, folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("reports")
    reports = ["--json", "--csv", out / "r.csv", "--html", out / "r.html"]
    done = specs("evaluate", folder / "list.csv", "--method", "dtw-svm", "centroid", *reports)
    assert "Testing: " in done.stderr
    return json.loads(done.stdout)["results"], out


def test_the_survey_runs_as_many_takes_as_the_recordings_allow(survey):
    rows = {(row["protocol"], row["takes"], row["snr_db"]): row for row in survey[0] if row["method"] == "dtw-svm"}
    clean = {key[:2]: row["tests"] for key, row in rows.items() if key[2] is None}
    assert clean == {("takes", 3): 48, ("takes", 5): 16, ("sessions", 3): 48}
    assert {key[1:] for key in rows if key[2]} == {(3, 15), (3, 5)}
    assert rows["takes", 3, None]["errors"] <= 2
    for row in survey[0]:
        wrong = sum(n for said, heard in row["confusion"].items() for word, n in heard.items() if word != said)
        assert row["errors"] == wrong == sum(part["errors"] for part in row["speakers"].values())
        assert row["low_percent"] <= row["error_percent"] <= row["high_percent"]


def test_a_spreadsheet_gets_the_same_figures_and_names_as_text(survey):
    with (survey[1] / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    overall = [float(row["error_percent"]) for row in rows if not row["speaker"] + row["word"]]
    assert overall == [row["error_percent"] for row in survey[0]]
    assert {row["word"] for row in rows} == {"", *(f"'{name}" for name in NAMES.values())}
    assert all(row["mistaken_for"][:1] == "'" * (row["errors"] != "0") for row in rows if row["word"])


def test_the_page_needs_no_other_file_and_shows_names_as_text(survey):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(address := (survey[1] / "r.html").as_uri())
        assert fetched == [address]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
        assert set(page.locator(".matrix th").all_text_contents()) == set(NAMES.values())
        assert f"{survey[0][0]['error_percent']:.1f}%" in page.locator("td").first.inner_text()


def test_the_terminal_shows_each_speaker_and_names_as_they_are(specs, folder):
    shown = specs("evaluate", folder / "list.csv", "--method", "dtw", "--takes", "2-3", env={"COLUMNS": "120"}).stdout
    assert all(text in shown for text in (*NAMES.values(), "ann", "bo", "2 takes", "3 takes", "95% interval"))


def test_a_paper_sets_the_methods_and_protocols_and_options_change_them(specs, folder):
    done = specs("evaluate", folder, "--paper", "templates", "--takes", "2", "--folds", "1", "--json")
    rows = json.loads(done.stdout)["results"]
    assert {(row["protocol"], row["takes"], row["tests"]) for row in rows} == {("takes", 2, 32), ("speakers", 2, 48)}
    assert len({row["method"] for row in rows}) == 8


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_command_stops_its_workers(folder, stop):
    command = [sys.executable, "-m", "specs_daemon", "evaluate", folder, "--takes", "1-5", "--method", "hmm"]
    command += ["hmm-mfcc", "hmm-mfdwc", "hmm:states=30"]  # seconds of work that is never done
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("Testing" in line for line in process.stderr)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()  # which ends only when every worker has gone
    assert process.returncode in (130, -signal.SIGKILL)


def test_one_seed_gives_one_result(specs, folder):
    arguments = "evaluate", folder / "ann", "--method", "dtw", "hmm-3", "--snr", "-10", "--json", "--seed"
    first, again, other = (json.loads(specs(*arguments, seed).stdout)["results"] for seed in (1, 1, 2))
    assert first == again != other


def test_with_no_options_three_takes_a_word_are_enough_to_compare_every_method(specs, folder, tmp_path):
    shutil.copytree(folder / "ann", tmp_path / "ann", ignore=shutil.ignore_patterns("[345].wav"))
    rows = json.loads(specs("evaluate", tmp_path / "ann", "--json").stdout)["results"]
    assert {row["method"] for row in rows} == {"specs", "dtw-svm", "dtw", "hmm", "svdd", "centroid"}
    assert {row["takes"] for row in rows} == {2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing", "No such file"),
        ("ann/lamp", "no recordings in word folders"),
        ("ann/lamp/0.wav", "no row of headings"),
        ("ann --takes 6", "lower --takes"),
        ("ann --takes 15-3", "such as 3 or 3-15"),
        ("ann --snr nan", "from -30 to 100"),
        ("ann --protocol takes speakers", "two speakers"),
        (". --protocol sessions", "session column"),
        ("ann --method dtw-svm:order", "Write it like"),
        ("ann --method hmm:states=many", "whole number"),
        ("ann --reference-speaker cy", "Choose from: ann"),
        ("ann --html missing/r.html", "cannot be written"),
        ("list.csv --csv ./list.csv", "would be overwritten"),
    ],
)
def test_a_mistake_is_explained_before_any_testing(specs, folder, arguments, message):
    done = specs("evaluate", *arguments.split(), cwd=folder, status=None)
    assert done.returncode and message in done.stderr
    assert "Testing" not in done.stderr


def test_a_variant_with_options_enrols_and_recognises(specs, folder, tmp_path):
    specs("enroll", tmp_path / "ann", "--from", folder / "ann", "--method", "hmm-mfdwc", "--option", "states=6")
    heard = specs("recognize", tmp_path / "ann", folder / "bo/radio/0.wav", "--json").stdout
    assert json.loads(heard)["best"] == "radio"
