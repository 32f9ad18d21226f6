"""Puts rows into tables, as a database's column has one type and a row's cell may have any."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dtree_export.errors import WrongTypeError
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import MAX_WHOLE, Value, as_text, kind_of
from dtree_export.verify.test_rows import Row

Cell = Value | None

_TYPES = {
    "string": "text",
    "number": "double precision",
    "integer": "bigint",
    "boolean": "boolean",
}
_SPARK_TYPES = _TYPES | {"string": "string", "number": "double"}
_MAX_INTEGER = 2**63


class Table(NamedTuple):
    names: list[str]
    # Each column's declared type. With None, the cells are a CSV file's, to be loaded as such.
    types: list[str] | None
    rows: list[list[Cell]]


def derived_tables(
    rules: Sequence[CellRule], rows: Sequence[Row], dialect: str
) -> Iterator[tuple[list[int], Table]]:
    """Yield at most four tables, each with the places of its rows in `rows`.

    One has the features' own types and one has only text. Two have numbers or booleans for the
    categories that take those. To fit one, some of a row's cells may be spelt another way.
    """
    names = [rule.feature.name for rule in rules]
    own: list[str] = [rule.feature.kind for rule in rules]
    others: dict[str, list[str]] = {
        "boolean": ["boolean" if rule.by_truth else rule.feature.kind for rule in rules],
        "number": ["number" if rule.by_number else rule.feature.kind for rule in rules],
    }
    placed: dict[tuple[str, ...], dict[int, list[Cell]]] = defaultdict(dict)
    for place, row in enumerate(rows):
        cells = [row[name] for name in names]
        strays = {_kind(x) for x, kind in zip(cells, own, strict=True) if _kind(x) != kind} - {None}
        layouts = [kinds for kind, kinds in others.items() if kind in strays] if strays else [own]
        if dialect == "sqlite":
            # A column with no type keeps each cell as it is given.
            layouts = [["any"] * len(rules)]
        for kinds in [*layouts, ["string"] * len(rules)]:
            if (fitted := _fitted(rules, cells, kinds)) is not None:
                placed[tuple(kinds)][place] = fitted
                break
        else:
            raise AssertionError(f"Text cannot spell {row!r}.")
    for layout, found in placed.items():
        yield list(found), Table(names, _declared(layout, dialect), list(found.values()))


def users_table(
    rules: Sequence[CellRule], rows: Sequence[Row], is_text: bool, dialect: str
) -> Table:
    """A text file is left for the database to type, and any other source keeps its types."""
    names = [rule.feature.name for rule in rules]
    cells = [[row[name] for name in names] for row in rows]
    if is_text:
        return Table(names, None, cells)
    kinds = [_common_kind(row[name] for row in rows) for name in names]
    if dialect == "sqlite":
        kinds = ["any"] * len(names)
    fitted = [_fitted(rules, row, kinds) or row for row in cells]
    return Table(names, _declared(kinds, dialect), fitted)


def csv_text(table: Table) -> str:
    """Write a table with a row number `n` and the columns `c0`, `c1`, ..."""
    text = io.StringIO()
    header = ["n", *(f"c{place}" for place in range(len(table.names)))]
    csv.writer(text).writerows([header, *([n, *row] for n, row in enumerate(table.rows))])
    return text.getvalue()


def _declared(kinds: Iterable[str], dialect: str) -> list[str]:
    return [(_SPARK_TYPES if dialect == "spark" else _TYPES).get(kind, "") for kind in kinds]


def _kind(cell: Cell) -> str | None:
    return None if cell is None else kind_of(cell)


def _common_kind(cells: Iterable[Cell]) -> str:
    present = [cell for cell in cells if cell is not None]
    if present and all(type(cell) is int and abs(cell) < _MAX_INTEGER for cell in present):
        return "integer"
    kinds = {kind_of(x) if _is_stored(x, kind_of(x)) else "string" for x in present}
    return kinds.pop() if len(kinds) == 1 else "string"


def _fitted(rules: Sequence[CellRule], row: list[Cell], kinds: Sequence[str]) -> list[Cell] | None:
    fitted = []
    for rule, cell, kind in zip(rules, row, kinds, strict=True):
        if not _is_stored(cell, kind):
            meaning = _meaning(rule, cell)
            stored = (x for x in _stand_ins(rule, cell) if _is_stored(x, kind))
            alike = next(([x] for x in stored if _meaning(rule, x) == meaning), None)
            if alike is None:
                return None
            (cell,) = alike
        fitted.append(cell)
    return fitted


def _is_stored(cell: Cell, kind: str) -> bool:
    """Whether a column of some kind keeps a cell as it is."""
    if cell is None:
        return True
    if type(cell) is int and kind in ("integer", "any"):
        return abs(cell) < _MAX_INTEGER
    if kind == "any":
        return not isinstance(cell, bool)
    return kind_of(cell) == kind and (type(cell) is not int or abs(cell) < MAX_WHOLE)


def _meaning(rule: CellRule, cell: Cell) -> tuple[str, Cell]:
    try:
        value = rule.read(cell)
    except WrongTypeError:
        return "refused", None
    return ("unseen", None) if rule.is_unseen(value) else ("value", value)


def _stand_ins(rule: CellRule, cell: Cell) -> Iterator[Cell]:
    """Yield cells that may well be read as this one is, the most like it first."""
    assert cell is not None
    if isinstance(cell, bool):
        yield int(cell)
    if not (isinstance(cell, float) and math.isnan(cell)):
        yield as_text(cell).replace(".", rule.decimal)
    value = _meaning(rule, cell)[1]
    yield value
    if value is not None:
        yield as_text(value).replace(".", rule.decimal)
        yield as_text(value).replace(".", rule.decimal) + "e0"
    yield from rule.by_truth
    yield from (number for number, own in rule.by_number.items() if own == value)
    yield f"{cell!r}, unseen"
