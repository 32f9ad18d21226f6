"""Tells names and units from data, by comparing a row with the rows below it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from dtree_export.tables.source import Rows
from dtree_export.tables.types.numbers import marks_of
from dtree_export.tables.types.spelling import DATE, NUMBER_MARKERS, fold

_SAMPLE = 30
_FEWEST_ROWS = 4
_TOTAL = re.compile(r"(?i)(grand )?totals?|sum|summe|gesamt|totale|totaal|итого|合计|总计|合計")


@dataclass(frozen=True)
class Expectation:
    """What the reader of a table knows about it beforehand."""

    # Whether the first of some rows is a header, or None if there is no telling.
    is_header: Callable[[Rows], bool | None]
    # The folded names of the columns that must be there.
    needed: frozenset[str] = frozenset()
    # The folded first lines that show a table to have one column.
    alone: frozenset[str] = frozenset()


def is_blank(cell: str) -> bool:
    return not cell or cell in NUMBER_MARKERS


@lru_cache(maxsize=4096)
def _is_figure(cell: str) -> bool:
    return bool(marks_of(cell) or (any(map(str.isdigit, cell)) and re.match(DATE, cell)))


def figures(cells: Iterable[str]) -> list[str]:
    """Return a column's first cells if most of them are numbers or dates, and otherwise none."""
    sample = list(islice((cell for cell in cells if not is_blank(cell)), _SAMPLE))
    return sample if 2 * sum(map(_is_figure, sample)) > len(sample) else []


def _standing(first: str, below: Sequence[str]) -> str:
    """Say how a column's first cell stands to the rest."""
    if is_blank(first):
        return "blank"
    if _is_figure(first):
        return "recurs" if first in below else "number" if figures(below) else "silent"
    if first in below:
        return "word recurs"
    if figures(below):
        return "heads numbers"
    seen = {fold(cell) for cell in set(below) if not is_blank(cell)}
    if fold(first) in seen:
        return "word recurs"
    return "misfit" if len(seen) < sum(not is_blank(cell) for cell in below) else "silent"


def _standings(rows: Rows) -> Counter[str]:
    return Counter(_standing(first, below) for first, *below in zip(*rows, strict=True))


def vote(rows: Rows) -> bool | None:
    """Tell whether the first row is a header. None: the columns disagree, or say nothing."""
    if len(rows) == 1:
        return not any(map(_is_figure, rows[0]))
    # Files that were joined end to end repeat their header.
    if rows[0] in rows[1:] and heads_numbers([rows[0], *(row for row in rows if row != rows[0])]):
        return True
    others = [row for row in rows if row != rows[0]]
    is_rejoined = rows[0] in rows[2:] and rows[0] != rows[1] and len(others) >= _FEWEST_ROWS
    if is_rejoined and _standings([rows[0], *others])["misfit"] == len(rows[0]) > 2:
        return None
    votes = _standings(rows)
    recurs = votes["recurs"] + votes["word recurs"]
    fits, misfits = recurs + votes["number"], votes["misfit"] + votes["heads numbers"]
    if votes["heads numbers"]:
        return True if misfits >= votes["word recurs"] and 2 * misfits >= recurs else None
    if misfits and misfits >= 2 * fits:
        return True if len(rows) >= _FEWEST_ROWS else None
    if _counts_up(rows[0]) and votes["number"]:
        return None
    return False if fits and (not misfits or (recurs and fits >= 2 * misfits)) else None


def _counts_up(row: Sequence[str]) -> bool:
    """Names such as 0, 1, 2 or 2021, 2022, 2023 pass for data."""
    wholes = [int(cell) for cell in row if cell.isdecimal() and len(cell) <= 4]
    in_order = bool(wholes) and wholes == list(range(wholes[0], wholes[0] + len(wholes)))
    return in_order and len(wholes) >= max(3, len(row) - 2)


def heads_numbers(rows: Rows) -> bool:
    """Tell whether the first row has text above numbers, and nothing that could be data."""
    votes = _standings(rows)
    return bool(votes["heads numbers"]) and not any(
        votes[kind] for kind in ("number", "recurs", "word recurs")
    )


def is_units(rows: Rows) -> bool:
    """Tell whether the first row below a header can only be one of units, or a ruled line."""
    if len(rows) < 3:
        return False
    first = rows[0]
    if all(re.fullmatch("[-=:]{3,}|", cell) for cell in first):
        return True
    # A dash stands for a number that has no unit.
    if set(first) == {"", "-"} and first.count("-") > 1:
        return all(figures(below) for cell, *below in zip(*rows, strict=True) if cell)
    filled = [cell for cell in first if not is_blank(cell)]
    if not filled or any(cell[0].isdigit() for cell in filled) or not heads_numbers(rows):
        return False
    # Text above a column of words may well be a value.
    above_numbers = _standings(rows)["heads numbers"]
    is_plain = above_numbers == len(filled) and (above_numbers > 1 or len(first) > 2)
    return is_plain or all(cell[0] in "([" for cell in filled)


def is_totals_label(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell.rstrip(":：")))


def could_be_data(cell: str, below: Sequence[str]) -> bool:
    """Tell whether a row's only cell fits its column, as a title does not."""
    return _standing(cell, below) in ("blank", "number", "recurs", "word recurs")
