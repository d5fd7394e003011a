"""A CSV list of recordings, as spreadsheets save it."""

from __future__ import annotations

import csv
import io
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from specs_daemon import words
from specs_daemon.errors import SpecsError

NEEDED = ("file", "speaker", "word")
COLUMNS = (*NEEDED, "session")
LARGEST_MB = 10
MOST_TITLE_ROWS = 50


@dataclass(frozen=True)
class Entry:
    path: Path
    speaker: str
    word: str
    session: str = ""


def read_manifest(path: Path) -> list[Entry]:
    """Files are named from the manifest's own folder. Other columns, and any rows above the headings, are skipped."""
    headings, rows = _table(path)
    if repeated := next((name for name in COLUMNS if headings.count(name) > 1), None):
        raise SpecsError(f'{path} has two columns headed "{repeated}". Rename or delete one.')
    listed = []
    for line, row in rows:
        cells = dict(zip(headings, map(str.strip, row), strict=False))
        values = {name: cells.get(name, "") for name in COLUMNS}
        if not any(values.values()) or list(map(words.key, row)) == headings:
            continue
        if "".join(row[len(headings) :]).strip():
            raise SpecsError(f"{path} line {line} has more cells than there are headings. Put quotes round a comma.")
        if missing := next((name for name in NEEDED if not values[name]), None):
            raise SpecsError(f"{path} line {line} has no {missing}. Fill it in, or delete the row.")
        file = path.parent / values.pop("file").replace("\\", "/")
        if not file.is_file():
            raise SpecsError(f"{path} line {line}: there is no file {file}. Name it from the manifest's own folder.")
        listed.append(Entry(file, **values))
    if not listed:
        raise SpecsError(f"{path} lists no recordings. Add a row for each, under the headings.")
    return listed


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The headings, and each later row with its line number."""
    with path.open("rb") as file:
        data = file.read(LARGEST_MB * 2**20 + 1)
    if len(data) > LARGEST_MB * 2**20:
        raise SpecsError(f"{path} is larger than {LARGEST_MB} MB. Name a folder, or a CSV list of recordings.")
    text = str(from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best())
    lines = io.StringIO(text, newline="").readlines()
    for number, line in enumerate(lines[:MOST_TITLE_ROWS], 1):
        for delimiter in ",;\t":
            headings = [
                words.key(cell)
                for cell in next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            ]
            if set(NEEDED) <= set(headings):
                return headings, _rows(path, lines, number, delimiter)
    raise SpecsError(
        f"{path} has no row of headings with file, speaker and word. Add one, and save it as CSV UTF-8. "
        "Or name a folder of recordings."
    )


def _rows(path: Path, lines: list[str], skipped: int, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], skipped + 1
    try:
        for row in reader:
            rows.append((line, row))
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise SpecsError(f"{path} line {line} cannot be read. Check that its quotes are in pairs.") from None
    return rows
