"""Puts rows into tables, as a database's column has one type and a row's cell may have any."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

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
# The type that a user would declare for a CSV column whose cells all fit a pattern.
_CSV_TYPES = {
    "integer": r"[-+]?(0|[1-9][0-9]{0,8})",
    "bigint": r"[-+]?(0|[1-9][0-9]{0,17})",
    "numeric": r"[-+]?((0|[1-9][0-9]*)([.][0-9]*)?|[.][0-9]+)(e[-+]?[0-9]{1,2})?",
    "boolean": "t|f|true|false|y|n|yes|no",
}
_MAX_INTEGER = 2**63


class Table(NamedTuple):
    names: list[str]
    # Each column's declared type. With None, the cells are a CSV file's, to be loaded as such.
    types: list[str] | None
    rows: list[list[Cell]]


class Query(NamedTuple):
    """Query N reads `tableN`, which has a row number `n` and the columns `c0`, `c1`, ...

    It gives the columns `n`, `a0`, `a1`, ...
    """

    text: str
    table: Table
    answers: int


# A query's rows, in any order, or the database's error.
Result = list[list[Any]] | str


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
            if (fitted := _fitted(rules, cells, kinds, dialect)) is not None:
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
    kinds = [_common_kind([row[name] for row in rows], dialect) for name in names]
    if dialect == "sqlite":
        kinds = ["any"] * len(names)
    fitted = [_fitted(rules, row, kinds, dialect) or row for row in cells]
    return Table(names, _declared(kinds, dialect), fitted)


def csv_text(table: Table) -> str:
    """Write a table with a row number `n` and the columns `c0`, `c1`, ..."""
    text = io.StringIO()
    header = ["n", *(f"c{place}" for place in range(len(table.names)))]
    csv.writer(text).writerows([header, *([n, *row] for n, row in enumerate(table.rows))])
    return text.getvalue()


def as_loaded(table: Table, renamed: Mapping[str, str]) -> tuple[list[str], list[list[Cell]]]:
    """Return the types and the rows that a server gets. `renamed` gives its own for a CSV type."""
    if table.types is not None:
        return table.types, table.rows
    # A loader takes a CSV file's empty cell for NULL.
    rows = [[cell or None for cell in row] for row in table.rows]
    types = (_csv_type(column) for column in zip(*rows, strict=True))
    return [renamed.get(kind, kind) for kind in types], rows


def _csv_type(cells: Sequence[Cell]) -> str:
    texts = {str(cell).strip(" ").lower() for cell in cells if cell is not None}
    fitting = (
        kind
        for kind, pattern in _CSV_TYPES.items()
        if texts and all(re.fullmatch(pattern, text) for text in texts)
    )
    return next(fitting, "text")


def _declared(kinds: Iterable[str], dialect: str) -> list[str]:
    return [(_SPARK_TYPES if dialect == "spark" else _TYPES).get(kind, "") for kind in kinds]


def _kind(cell: Cell) -> str | None:
    return None if cell is None else kind_of(cell)


def _common_kind(cells: Iterable[Cell], dialect: str) -> str:
    present = [cell for cell in cells if cell is not None]
    if present and all(type(cell) is int and abs(cell) < _MAX_INTEGER for cell in present):
        return "integer"
    kinds = {kind_of(x) if _is_stored(x, kind_of(x), dialect) else "string" for x in present}
    return kinds.pop() if len(kinds) == 1 else "string"


def _fitted(
    rules: Sequence[CellRule], row: list[Cell], kinds: Sequence[str], dialect: str
) -> list[Cell] | None:
    fitted = []
    for rule, cell, kind in zip(rules, row, kinds, strict=True):
        if not _is_stored(cell, kind, dialect):
            meaning = _meaning(rule, cell)
            stored = (x for x in _stand_ins(rule, cell) if _is_stored(x, kind, dialect))
            alike = next(([x] for x in stored if _meaning(rule, x) == meaning), None)
            if alike is None:
                return None
            (cell,) = alike
        fitted.append(cell)
    return fitted


def _is_stored(cell: Cell, kind: str, dialect: str) -> bool:
    """Whether a column of some kind keeps a cell as it is."""
    if cell is None:
        return True
    if dialect == "mysql" and kind == "boolean":
        return type(cell) is int and cell in (0, 1)
    if dialect == "mysql" and isinstance(cell, float) and not math.isfinite(cell):
        return False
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
