"""`specs evaluate`: which recogniser suits these recordings, and the papers' experiments."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from specs_daemon import methods
from specs_daemon.errors import SpecsError
from specs_daemon.evaluation.plan import PAPERS, PROTOCOLS, SURVEY, Plan
from specs_daemon.units import MOST_TAKES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        f"Methods: {', '.join([*methods.METHODS, *methods.VARIANTS])}. Without --paper, --protocol, --takes or --snr, "
        "it makes a quick survey: 3, 5 and 10 takes, noise, and sessions if there are any, on two folds."
    )
    add, add_list = parser.add_argument, partial(parser.add_argument, nargs="+", action="extend")
    add("source", metavar="DIR", type=Path, help="WORD/*, SPEAKER/WORD/*, a profile, or a CSV of file, speaker, word")
    add("--paper", choices=PAPERS, help="repeat a paper's experiment; other options change parts of it")
    add_list("--method", metavar="NAME", help="with any options, as in dtw-svm:order=2,alpha=0.5")
    add_list("--protocol", choices=PROTOCOLS, help="test on the same speaker, other sessions or other speakers")
    add_list("--takes", metavar="N", type=_sizes, help="takes a word to train on, such as 3 5 or 3-15")
    add_list("--snr", metavar="DB", type=_within(float, -30, 100), help="also test in white noise at these SNRs")
    add("--folds", metavar="N", type=_within(int, 1, 10_000), help="at most this many for each speaker and --takes")
    add("--seed", metavar="N", type=_within(int, 0, 2**32 - 1), default=0, help="chooses the folds and the noise")
    add("--reference-speaker", metavar="NAME", help="whose take centroid-first aligns to, for unseen speakers")
    add("--json", action="store_true", help="print JSON in place of the tables")
    add("--csv", metavar="FILE", type=Path, help="also save a table for a spreadsheet")
    add("--html", metavar="FILE", type=Path, help="also save a report with plots")


def main(options: argparse.Namespace) -> None:
    _check_outputs(options.source, [path for path in (options.csv, options.html) if path])
    with methods.research_extra():
        from specs_daemon.evaluation import experiment, tables
        from specs_daemon.profile import disk

        if options.html:
            from specs_daemon.evaluation import page

        survey = not (options.paper or options.protocol or options.takes or options.snr)
        plan = _plan(options, SURVEY if survey else PAPERS.get(options.paper, Plan()))
        results = experiment.evaluate(options.source, plan, adapt=survey, insist=bool(options.protocol))
    try:
        if options.csv:
            with disk.explained(options.csv):
                options.csv.write_bytes(tables.as_csv(results))
        if options.html:
            with disk.explained(options.html):
                options.html.write_bytes(page.as_html(results))
    finally:  # a full disk must not lose the figures
        if options.json:
            print(tables.as_json(results))
        else:
            tables.show(results)


def _plan(options: argparse.Namespace, start: Plan) -> Plan:
    return replace(
        start,
        methods=tuple(dict.fromkeys(options.method or start.methods)),
        protocols=tuple(dict.fromkeys(options.protocol or start.protocols)),
        takes=tuple(sorted(set(chain(*options.takes or [start.takes])))),
        snrs=tuple(dict.fromkeys(options.snr or start.snrs)),
        folds=options.folds or start.folds,
        seed=options.seed,
        reference_speaker=options.reference_speaker,
    )


def _check_outputs(source: Path, outputs: list[Path]) -> None:
    """Before the work, which may take long."""
    taken = [source.resolve()]
    for path in outputs:
        if path.resolve() in taken:
            raise SpecsError(f"{path} is named twice, and would be overwritten. Give the report another name.")
        if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise SpecsError(f"{path} cannot be written. Name a file in a folder that exists and is yours.")
        taken.append(path.resolve())


def _within(kind: type, least: int, most: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from {least} to {most}")
        return kind(text)

    return number


def _sizes(text: str) -> range:
    first, dash, last = text.partition("-")
    ends = first, last if dash else first
    if not (all(map(str.isdecimal, ends)) and 1 <= int(first) <= int(ends[1]) <= MOST_TAKES):
        raise argparse.ArgumentTypeError(f"{text} is not a number or a range from 1 to {MOST_TAKES}, such as 3 or 3-15")
    return range(int(first), int(ends[1]) + 1)
