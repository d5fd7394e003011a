"""Results for a terminal, a program or a spreadsheet."""

from __future__ import annotations

import csv
import io
import json
import re
from dataclasses import asdict
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from specs_daemon.evaluation.plan import PROTOCOLS
from specs_daemon.evaluation.results import Results, Score

WIDEST_MATRIX = 12  # words
NOT_TEXT = re.compile(r"true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d.*", re.IGNORECASE)


def show(results: Results) -> None:
    """Each protocol's errors, then its first condition in detail."""
    console = Console(markup=False, emoji=False, highlight=False)
    for protocol, conditions in results.conditions().items():
        console.rule(PROTOCOLS[protocol], align="left")
        console.print(_comparison("Trained on", results.overall(conditions), results.plan.methods))
        first = conditions[0]
        if len(speakers := results.by_speaker(first)) > 1:
            console.print(_comparison(f"Speaker, {first}", speakers, results.plan.methods))
        best = results.best(first)
        console.print(f"What {best} heard, with {first}:", _confusions(results.scores[first][best]))
        console.print(*results.advice(conditions), sep="\n")


def _table(*headings: str, names: int = 1) -> Table:
    columns = (
        Column(text, justify="right" if at >= names else "left", overflow="fold") for at, text in enumerate(headings)
    )
    return Table(*columns, box=box.HORIZONTALS, pad_edge=False, collapse_padding=True)


def _comparison(heading: str, rows: dict[str, list[Score]], methods: tuple[str, ...]) -> Table:
    table = _table(heading, "Method", "Error %", "95% interval", "Errors", "Tests", names=2)
    for name, scores in rows.items():
        for method, score in zip(methods, scores, strict=True):
            figures = f"{score.percent:.1f}", "{:.1f} to {:.1f}".format(*score.interval), score.errors, score.tests
            table.add_row(name if method == methods[0] else "", method, *map(str, figures))
        table.add_section()
    return table


def _confusions(score: Score) -> Table | str:
    matrix = score.confusion()
    if len(matrix) > WIDEST_MATRIX:
        table = _table("Said", "Most often mistaken for", "Times", names=2)
        for said, heard, count in score.mistakes()[:WIDEST_MATRIX]:
            table.add_row(said, heard, str(count))
        return table if score.errors else "the right word, every time."
    table = _table("Said", *(f"({number + 1})" for number in range(len(matrix))))
    for number, (said, row) in enumerate(matrix.items(), 1):
        table.add_row(f"({number}) {said}", *(str(row[heard] or ".") for heard in matrix))
    return table


def _figures(score: Score) -> dict[str, Any]:
    percents = dict(
        zip(("error_percent", "low_percent", "high_percent"), (score.percent, *score.interval), strict=True)
    )
    counts = {"errors": score.errors, "tests": score.tests, "recordings": score.recordings}
    return {name: round(value, 2) for name, value in percents.items()} | counts


def as_json(results: Results) -> str:
    def described(score: Score) -> dict[str, Any]:
        return {
            **_figures(score),
            "confusion": {said: dict(sorted(row.items())) for said, row in score.confusion().items()},
        }

    rows = [
        {
            "method": method,
            **condition._asdict(),
            **described(score),
            "speakers": {speaker: described(part) for speaker, part in score.by("speaker").items()},
        }
        for condition, scores in results.scores.items()
        for method, score in scores.items()
    ]
    return json.dumps({"source": results.source, "plan": asdict(results.plan), "notes": results.notes, "results": rows})


def as_csv(results: Results) -> bytes:
    """A row for each method, condition, speaker and word. An empty speaker or word stands for all of them."""
    rows = [
        {
            "method": method,
            **condition._asdict(),
            "speaker": _as_text(speaker),
            "word": _as_text(word),
            **_figures(part),
            "mistaken_for": _as_text("; ".join(f"{heard} ({count})" for _, heard, count in part.mistakes() if word)),
        }
        for condition, scores in results.scores.items()
        for method, score in scores.items()
        for speaker, spoken in {"": score, **score.by("speaker")}.items()
        for word, part in {"": spoken, **spoken.by("word")}.items()
    ]
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _as_text(name: str) -> str:
    """With an apostrophe before whatever a spreadsheet would take for a formula, a number, a date or a truth value."""
    return f"'{name}" if name and (not name[0].isalpha() or NOT_TEXT.fullmatch(name)) else name
