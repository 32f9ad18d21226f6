"""Finds the character that separates a table's cells."""

from collections.abc import Sequence

from dtree_export.tables.layout import header
from dtree_export.tables.layout.rows import Record, first_rows, usual_length
from dtree_export.tables.types.numbers import marks_of

_SEPARATORS = "\t;|,"
_SAMPLE = 200
_NEARLY_ALL = 0.9


def find_separator(text: str) -> str:
    """Return the separator that gives the most rows the same number of cells."""
    scores = {}
    for mark in _SEPARATORS:
        rows = first_rows(text, mark, _SAMPLE) if mark in text else []
        length, share = usual_length(rows)
        if length > 1:
            # Tabs are rare inside cells, and decimal commas common.
            is_sure = mark == "\t" or (mark != "," and _commas_are_in_numbers(rows))
            # Notes with commas may outnumber the rows of a small table.
            table = [row.cells for row in rows if len(row.cells) == length]
            is_table = share > _NEARLY_ALL or (len(table) > 2 and bool(header.vote(table)))
            scores[mark] = (is_table, share, is_sure, length)
    if scores.keys() <= {","}:
        rows = first_rows(text, " ", _SAMPLE)
        length, share = usual_length(rows)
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


def is_padded(text: str, separator: str) -> bool:
    sample = text[:100_000]
    return separator != " " and 10 * sample.count(f"{separator} ") > 9 * sample.count(separator)
