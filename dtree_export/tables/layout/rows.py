"""Splits text into rows of cells, and checks their lengths."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from dtree_export.errors import TableError, option
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.layout import header
from dtree_export.tables.readers.text import LONGEST_LINE

COMMENTS = ("#", "//", "```", "~~~")
_RULE = re.compile(r"[+:|]?[-=_─═]+(?:[-=_─═+:|┼ ]*)")
_FEWEST_ROWS, _MOST_NOTES = 3, 100


class Record(NamedTuple):
    """A row of cells, and the first and last of the lines that it takes."""

    line: int
    end: int
    cells: list[str]


def records(text: str, separator: str, name: str | None, start: int = 1) -> Iterator[Record]:
    """Yield each row. Given the file's `name`, refuse a quote that is out of place."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    # `StringIO` would first widen all the text, of which few lines may be wanted.
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    spaced = separator == " " or f'{separator} "' in text
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=bool(name))
    line = start
    try:
        for cells in reader:
            yield Record(line, start + reader.line_num - 1, cells)
            line = start + reader.line_num
    except csv.Error:
        raise TableError(
            f'{name}, line {line}: a cell opens with a quote (") and does not end with one. '
            "Put the whole cell in quotes, and double each quote inside it."
        ) from None


def first_rows(text: str, separator: str, most: int) -> list[Record]:
    """Return the first rows that are not blank, with their cells trimmed."""
    trimmed = (
        Record(row.line, row.end, list(map(str.strip, row.cells)))
        for row in records(text, separator, None)
    )
    return list(islice((row for row in trimmed if any(row.cells)), most))


def usual_length(rows: Sequence[Record]) -> tuple[int, float]:
    """Return the most common number of cells, and the share of the rows that have it."""
    rows = [row for row in rows if not row.cells[0].startswith(COMMENTS)] or rows
    lengths = Counter(len(row.cells) for row in rows)
    usual = max(lengths, key=lambda length: (lengths[length], length), default=0)
    # The titles above a small table may outnumber its rows.
    if usual == 1 and len(rows) > 2 and len(rows[-1].cells) == len(rows[-2].cells):
        usual = len(rows[-1].cells)
    if lengths[usual] <= _MOST_NOTES:
        usual = _outnumbered(rows, usual) or usual
    return usual, lengths[usual] / max(1, len(rows))


def _outnumbered(rows: Sequence[Record], usual: int) -> int | None:
    """Return the length of a run of wider rows with a header, which notes outnumber."""
    runs = [(length, list(run)) for length, run in groupby(rows, lambda row: len(row.cells))]
    length, run = max(runs, key=lambda run: (len(run[1]) >= _FEWEST_ROWS, run[0]), default=(0, []))
    if length <= usual or len(run) < _FEWEST_ROWS or extent(run[0].cells) <= usual:
        return None
    return length if header.vote([row.cells for row in run]) else None


def is_rule(cells: Sequence[str]) -> bool:
    """Tell whether a row is a ruled line. A lone dash is a missing cell."""
    is_ruled = all(len(cell) > 1 and _RULE.fullmatch(cell) for cell in cells if cell)
    return is_ruled and sum(map(bool, cells)) >= min(2, len(cells))


def extent(cells: Sequence[str]) -> int:
    """Count a row's cells up to the last that is not empty."""
    return next((place + 1 for place in reversed(range(len(cells))) if cells[place]), 0)


def fits(cells: Sequence[str], width: int) -> bool:
    """Tell whether a row has `width` cells, and beyond them only empty ones."""
    return len(cells) >= width and not "".join(cells[width:]).strip()


def ragged(name: str, row: Record, width: int) -> TableError:
    """Return the error for a row with too many or too few cells."""
    remedy = "Put a cell that holds the separator in quotes"
    if len(row.cells) < width:
        remedy = "Complete or remove the line (a header needs a name for each column)"
    return TableError(
        f"{name}, line {row.line}: the row that starts {quoted(row.cells[0])} has "
        f"{counted(len(row.cells), 'cell')}, and the others have {width}. "
        f"{remedy}, or name the right {option('separator')}."
    )
