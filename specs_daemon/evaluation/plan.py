"""What to compare, and under which conditions. It imports nothing heavy, so that the command's help is quick."""

from __future__ import annotations

from dataclasses import dataclass

from specs_daemon.errors import SpecsError
from specs_daemon.methods import METHODS, SVDD_KERNELS

PROTOCOLS = {
    "takes": "Each speaker's own takes",
    "sessions": "Enrolled in one session, tested in the others",
    "speakers": "Unseen speakers",
}


@dataclass(frozen=True)
class Plan:
    methods: tuple[str, ...] = tuple(METHODS)  # each is NAME or NAME:OPTION=VALUE,...
    protocols: tuple[str, ...] = ("takes",)
    takes: tuple[int, ...] = (3,)  # of each word, to train on
    snrs: tuple[float, ...] = ()  # decibels; tested with the fewest takes
    folds: int | None = None  # the most for one speaker and number of takes
    seed: int = 0
    reference_speaker: str | None = None  # whose takes come first, among several speakers'


SURVEY = Plan(protocols=("takes", "sessions"), takes=(3, 5, 10), snrs=(15, 5), folds=2)
PAPERS = {
    "dtw-svm": Plan(("dtw-svm", "dtw", "hmm"), takes=tuple(range(3, 16))),
    "svdd": Plan(
        (
            "hmm-mfcc",
            "hmm-mfdwc",
            *(
                f"svdd-{kernel}:features={kind},standardise=true"
                for kind in ("mfdwc", "mfcc")
                for kernel in SVDD_KERNELS
            ),
        ),
        ("speakers",),
        takes=(10,),
        snrs=(5,),
    ),
    "templates": Plan(
        (
            *(f"centroid-{take}" for take in ("shortest", "longest", "mean", "first")),
            "hmm-2",
            "hmm-3",
            "hmm-4",
            "hmm-5",
        ),
        ("takes", "speakers"),
    ),
}


def split_method(text: str) -> tuple[str, dict[str, str]]:
    """The name and options in "dtw-svm:order=2,alpha=0.5"."""
    name, _, rest = text.partition(":")
    settings = [setting.partition("=") for setting in rest.split(",") if setting]
    if not all(option and equals for option, equals, _ in settings):
        raise SpecsError(f'"{text}" is not a method with options. Write it like dtw-svm:order=2,alpha=0.5')
    return name, {option.strip(): value for option, _, value in settings}
