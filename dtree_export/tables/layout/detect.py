"""Settles from the head of a text file where its table starts, and what parts its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from dtree_export.errors import TableError
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.layout import header
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.options import TableOptions
from dtree_export.tables.readers.text import LONGEST_LINE
from dtree_export.tables.source import Rows
from dtree_export.tables.types.numbers import marks_of, shown_mark
from dtree_export.tables.types.spelling import fold_name

_SEPARATORS = "\t;|,"
_HEAD_ROWS, _SEPARATOR_ROWS, _MOST_ABOVE = 1000, 200, 30
_COMMENTS = ("#", "//", "```")


class Record(NamedTuple):
    """A row of cells, and the first and last of the lines that it takes."""

    line: int
    end: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    # Whether a space follows each separator.
    padded: bool
    # The lines before the first row of data.
    skip: int
    # A row has `fields` cells, of which those past `width` are empty and may be left off.
    fields: int
    width: int
    header: list[str] | None
    decimal: str | None
    notes: list[str]


def records(text: str, separator: str, name: str | None, start: int = 1) -> Iterator[Record]:
    """Yield each row. Given the file's `name`, refuse a quote that is out of place."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines: Iterator[str] = io.StringIO(text, newline="")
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


def _filled(text: str, separator: str, most: int) -> list[Record]:
    """Return the first rows that are not blank, with their cells trimmed."""
    trimmed = (
        row._replace(cells=[cell.strip() for cell in row.cells])
        for row in records(text, separator, None)
    )
    return list(islice((row for row in trimmed if any(row.cells)), most))


def _usual_length(rows: Sequence[Record]) -> tuple[int, float]:
    """Return the most common number of cells, and the share of the rows that have it."""
    rows = [row for row in rows if not row.cells[0].startswith(_COMMENTS)] or rows
    lengths = Counter(len(row.cells) for row in rows)
    usual = max(lengths, key=lambda length: (lengths[length], length), default=0)
    # The titles above a small table may outnumber its rows.
    if usual == 1 and len(rows) > 2 and len(rows[-1].cells) == len(rows[-2].cells):
        usual = len(rows[-1].cells)
    return usual, lengths[usual] / max(1, len(rows))


def _separator(text: str) -> str:
    """Return the separator that gives the most rows the same number of cells."""
    scores = {}
    for mark in _SEPARATORS:
        rows = _filled(text, mark, _SEPARATOR_ROWS) if mark in text else []
        length, share = _usual_length(rows)
        if length > 1:
            # Tabs are rare inside cells, and decimal commas common.
            is_sure = mark == "\t" or (mark != "," and _commas_are_in_numbers(rows))
            scores[mark] = (share, is_sure, length)
    if scores.keys() <= {","}:
        rows = _filled(text, " ", _SEPARATOR_ROWS)
        length, share = _usual_length(rows)
        if (
            length > 1
            and _commas_are_in_numbers(rows)
            and share > 0.5
            and (len(rows) > 1 or not scores)
        ):
            return " "
    return max(scores, key=lambda mark: scores[mark], default=",")


def _commas_are_in_numbers(rows: Sequence[Record]) -> bool:
    return all(marks_of(cell) for row in rows[1:] for cell in row.cells if "," in cell)


def _extent(cells: Sequence[str]) -> int:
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
        f"{remedy}, or name the right --separator."
    )


def _table_start(rows: Sequence[Record], width: int, expected: Expectation | None) -> int:
    """Return the first of the rows that is no title or comment. All have the right length."""
    cells = [row.cells[:width] for row in rows]
    if expected and (at := _header_below_titles(rows, cells, expected)):
        return at
    at = 0
    while width > 2 and at + 1 < len(rows) and not any(cells[at][1:]):
        if header.could_be_data(cells[at][0], [row[0] for row in cells[at + 1 :]]):
            break
        at += 1
    return at


def _header_below_titles(rows: Sequence[Record], cells: Rows, expected: Expectation) -> int:
    """Look for a header below the first blank line, and then in the first row that is full."""
    near = range(min(len(rows) - 1, _MOST_ABOVE))
    gap = next((at for at in near[1:] if rows[at].line > rows[at - 1].end + 1), 0)
    if gap and all(cells[gap][1:]) and header.heads_numbers(cells[gap:]):
        return gap
    full = next((at for at in near if all(cells[at][1:]) and not _is_comment(cells[at])), 0)
    is_header = full and not any(map(marks_of, cells[full])) and expected.is_header(cells[full:])
    if not is_header:
        return 0
    # A first row with a gap is no title if its cells recur in their columns.
    columns = list(zip(*cells[full + 1 :], strict=True))
    above = (pair for row in cells[:full] for pair in zip(row, columns, strict=False))
    return (
        0 if any(cell and not marks_of(cell) and cell in below for cell, below in above) else full
    )


def _is_comment(cells: Sequence[str]) -> bool:
    # A column of row numbers is often named "#".
    return cells[0].startswith(_COMMENTS) and (cells[0] != "#" or len(cells) == 1)


def find_layout(text: str, name: str, options: TableOptions, expected: Expectation) -> Layout:
    """Work out a table's layout from the first of its lines."""
    separator = options.get("separator")
    if hint := re.match(r'"?sep=([\t -!#-~])"?[\t,;]*(?=[\r\n])', text):
        separator, text = separator or hint[1], text[hint.end() :]
    if separator is None:
        first = re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0].strip('"')
        # Spaces and commas part nothing in a table of one column.
        separator = (
            "\t" if expected.alone and fold_name(first) in expected.alone else _separator(text)
        )
    rows = _filled(text, separator, _HEAD_ROWS)
    if not rows:
        raise TableError(f"{name} is empty: it has no rows.")
    fields, _ = _usual_length(rows)
    width = max((_extent(row.cells) for row in rows if len(row.cells) == fields), default=fields)
    table = [row for row in rows if fits(row.cells, width)]
    given = options.get("header")
    start = _table_start(table, width, None if given is False else expected)
    # When predicting, a row with only its first cell filled is as likely as a title.
    is_doubtful = bool(start and expected.needed) and not _is_apart(table[start - 1], table[start])
    doubted = table[start - 1]
    table = table[0 if is_doubtful and given is False else start :]
    above = [row for row in rows if row.line < table[0].line]
    # An uneven row is the likelier cause of any doubt about the header.
    if uneven := [row for row in rows[len(above) :] if not fits(row.cells, width)]:
        raise ragged(name, uneven[0], width)
    verdict = expected.is_header([row.cells[:width] for row in table])
    has_header = verdict if given is None else given
    is_broken = bool(above) and _is_broken_row(above[-1], table[0], width)
    if is_broken and not (has_header and (verdict or len(above[-1].cells) != width - 1)):
        raise ragged(name, above[-1], width)
    if is_doubtful and given is None and has_header is False:
        raise TableError(
            f"{name}, line {doubted.line}: cannot tell whether {quoted(doubted.cells[0])} is a "
            "title or a row. Remove the line, or pass --no-header to answer for it."
        )
    if has_header is None:
        cells = quoted(", ".join(table[0].cells))
        raise TableError(
            f"{name}, line {table[0].line}: cannot tell whether {cells} holds names or data. "
            "Pass --header or --no-header."
        )
    return _layout(text, separator, fields, width, above, table, has_header)


def _layout(
    text: str,
    separator: str,
    fields: int,
    width: int,
    above: list[Record],
    table: list[Record],
    has_header: bool,
) -> Layout:
    notes = []
    if above:
        start = quoted(separator.join(above[0].cells).rstrip(separator))
        notes.append(f"Left out {counted(len(above), 'line')} above the table, from {start}.")
    cells = [row.cells[:width] for row in table]
    names, skip = (cells.pop(0), table[0].end) if has_header else (None, table[0].line - 1)
    if has_header and header.is_units(cells):
        notes.append(f"Left out line {table[1].line}, which holds units.")
        cells, skip = cells[1:], table[1].end
    decimal = shown_mark(map(header.figures, zip(*cells, strict=True)))
    padded = _is_padded(text, separator)
    return Layout(separator, padded, skip, fields, width, names, decimal, notes)


def _is_broken_row(last_above: Record, first: Record, width: int) -> bool:
    """Tell whether the line above a table with no header may be its header, or a row."""
    cells = last_above.cells
    return not _is_apart(last_above, first) and _extent(cells) > 1 and not fits(cells, width)


def _is_apart(above: Record, first: Record) -> bool:
    return first.line > above.end + 1 or above.cells[0].startswith(_COMMENTS)


def _is_padded(text: str, separator: str) -> bool:
    sample = text[:100_000]
    return separator != " " and 10 * sample.count(f"{separator} ") > 9 * sample.count(separator)
