"""A whole comparison, from a folder or manifest to its results, with progress on standard error."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median_low
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from specs_daemon import methods
from specs_daemon.errors import SpecsError
from specs_daemon.evaluation.corpus import Take, list_corpus, read_corpus
from specs_daemon.evaluation.plan import Plan, split_method
from specs_daemon.evaluation.protocols import NEEDS, make_folds, possible_protocols
from specs_daemon.evaluation.results import Results, tally
from specs_daemon.evaluation.runner import running

Item = TypeVar("Item")


def evaluate(source: Path, plan: Plan, adapt: bool = False, insist: bool = False) -> Results:
    """`adapt` cuts the plan down to what the recordings allow. `insist` makes any impossible protocol an error."""
    console, notes = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True), []

    def report(note: str) -> None:
        notes.append(note)
        console.print(note)

    for method in plan.methods:
        methods.classifier(*split_method(method))
    listed = list_corpus(source)
    corpus = read_corpus(_progress(listed, len(listed), "Reading", console), report)
    if not corpus:
        raise SpecsError(f"{source} has no usable recording. Save each take as WAV, FLAC, Ogg or MP3.")
    plan = _adapted(plan, corpus) if adapt else plan
    folds = make_folds(corpus, plan, report)
    empty = [protocol for protocol in plan.protocols if all(fold.protocol != protocol for fold in folds)]
    if not folds or (empty and insist):
        raise SpecsError(f'The protocol "{empty[0]}" needs {NEEDS[empty[0]]}.')
    for protocol in empty:
        report(f'Left out: the protocol "{protocol}", which needs {NEEDS[protocol]}.')
    with running(folds, plan) as answered:
        scores = tally(_progress(answered, len(folds) * len(plan.methods), "Testing", console), plan)
    return Results(str(source).encode(errors="replace").decode(), plan, notes, scores)


def _adapted(plan: Plan, corpus: Sequence[Take]) -> Plan:
    spare = max(1, median_low(Counter((take.speaker, take.word) for take in corpus).values()) - 1)
    return replace(
        plan,
        protocols=tuple(protocol for protocol in plan.protocols if protocol in possible_protocols(corpus)),
        takes=tuple(size for size in plan.takes if size <= spare) or (spare,),
    )


def _progress(items: Iterable[Item], total: int, doing: str, console: Console) -> Iterator[Item]:
    """A bar on a terminal, and a line for each quarter in a log."""
    if console.is_terminal:
        yield from track(items, doing, total, console=console, transient=True)
        return
    for done, item in enumerate(items, 1):
        yield item
        if 4 * done // total > 4 * (done - 1) // total:
            console.print(f"{doing}: {done} of {total}")
