"""Tells a header from data, by comparing a row with the rows below it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from dtree_export.model.cells import NUMBER_MARKERS
from dtree_export.tables.source import Rows
from dtree_export.tables.types.numbers import marks_of
from dtree_export.tables.types.spelling import DATE, fold

_SAMPLE = 30
_FEWEST_ROWS = 4
_LIKE_DATA = ("number", "recurs", "word recurs")


@dataclass(frozen=True)
class Expectation:
    """What the reader of a table knows about it beforehand."""

    # Whether the first of some rows is a header, or None if there is no telling.
    is_header: Callable[[Rows], bool | None]
    # The folded names of the columns that must be there.
    needed: frozenset[str] = frozenset()
    # A table has one column if its first line, folded, is one of these.
    alone: frozenset[str] = frozenset()
    # Training may read a table twice, and asks about a row that a tree would just answer.
    to_train: bool = False


def is_blank(cell: str) -> bool:
    return not cell or cell in NUMBER_MARKERS


@lru_cache(maxsize=4096)
def is_figure(cell: str) -> bool:
    return bool(marks_of(cell) or (any(map(str.isdigit, cell)) and re.match(DATE, cell)))


def figures(cells: Iterable[str]) -> list[str]:
    """Return a column's first cells if most of them are numbers or dates, and otherwise none."""
    sample = list(islice((cell for cell in cells if not is_blank(cell)), _SAMPLE))
    return sample if 2 * sum(map(is_figure, sample)) > len(sample) else []


def _vote_of(first: str, below: Sequence[str]) -> str:
    """Compare a column's first cell with the rest. A "misfit" is unique where others recur."""
    if is_blank(first):
        return "blank"
    if is_figure(first):
        return "recurs" if first in below else "number" if figures(below) else "no evidence"
    if first in below:
        return "word recurs"
    if figures(below):
        return "heads numbers"
    filled = {cell: rows for cell, rows in Counter(below).items() if not is_blank(cell)}
    seen = set(map(fold, filled))
    if fold(first) in seen:
        return "word recurs"
    return "misfit" if len(seen) < sum(filled.values()) else "no evidence"


def votes(rows: Rows) -> Counter[str]:
    """Count the columns by how their first cell compares with the rest."""
    return Counter(_vote_of(first, below) for first, *below in zip(*rows, strict=True))


def vote(rows: Rows) -> bool | None:
    """Tell whether the first row is a header. None: the columns disagree, or say nothing."""
    if len(rows) == 1:
        return not any(map(is_figure, rows[0]))
    # Files that were joined end to end repeat their header.
    if rows[0] in rows[1:] and heads_numbers([rows[0], *(row for row in rows if row != rows[0])]):
        return True
    others = [row for row in rows if row != rows[0]]
    is_rejoined = rows[0] in rows[2:] and rows[0] != rows[1] and len(others) >= _FEWEST_ROWS
    if is_rejoined and votes([rows[0], *others])["misfit"] == len(rows[0]) > 2:
        return None
    counts = votes(rows)
    recurs = counts["recurs"] + counts["word recurs"]
    fits, misfits = recurs + counts["number"], counts["misfit"] + counts["heads numbers"]
    if counts["heads numbers"]:
        return True if misfits >= counts["word recurs"] and 2 * misfits >= recurs else None
    if misfits and misfits >= 2 * fits:
        return True if len(rows) >= _FEWEST_ROWS else None
    if _counts_up(rows[0]) and counts["number"]:
        return None
    return False if fits and (not misfits or (recurs and fits >= 2 * misfits)) else None


def _counts_up(row: Sequence[str]) -> bool:
    """Names such as 0, 1, 2 or 2021, 2022, 2023 pass for data."""
    wholes = [int(cell) for cell in row if cell.isdecimal() and len(cell) <= 4]
    in_order = bool(wholes) and wholes == list(range(wholes[0], wholes[0] + len(wholes)))
    return in_order and len(wholes) >= max(3, len(row) - 2)


def heads_numbers(rows: Rows) -> bool:
    """Tell whether the first row has text above numbers, and nothing that could be data."""
    counts = votes(rows)
    return "heads numbers" in counts and counts.keys().isdisjoint(_LIKE_DATA)


def could_be_data(cell: str, below: Sequence[str]) -> bool:
    """Tell whether a row's only cell fits its column, as a title does not."""
    return _vote_of(cell, below) in ("blank", *_LIKE_DATA)
