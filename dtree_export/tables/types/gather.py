"""Collects a whole table's columns, quickly and in little memory."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from dtree_export.model.columns import MAX_WHOLE
from dtree_export.support.threads import ahead
from dtree_export.tables.limits import check_cells
from dtree_export.tables.source import (
    MANY_ROWS,
    Chunk,
    Lines,
    Source,
    cast,
    floats,
    new_category_type,
)
from dtree_export.tables.types.numbers import has_leading_zero

_NUMBER_SAMPLE, _WORD_SAMPLE = 100, 5000


def gather(
    source: Source, places: Sequence[int], plain: Collection[int], number: type[pl.DataType]
) -> Chunk:
    """Return the columns at `places`. Text is held as categories, each distinct value once.

    As a short cut, a column among `plain` comes as numbers if each of its cells is a plain
    `number` or empty. One that proves otherwise on the way is read again.
    """
    names = [str(place) for place in places]
    chunks = source.read(places)
    first = next(chunks)
    sample = first.cells.head(_NUMBER_SAMPLE)
    numbers = _castable(sample, [str(place) for place in plain], number)
    wholes = _castable(sample, numbers, pl.Int128)
    words = [n for n in names if n not in numbers and first.cells[n].dtype == pl.String]
    types: dict[Any, Any] = dict.fromkeys(numbers, number) | _word_types(first, words)
    source.parse_as.update(dict.fromkeys(numbers, number))
    # Each grows in place, where joining its parts at the end would take twice the memory.
    grown = {name: bytearray() for name in numbers}
    parts: list[pl.DataFrame] = []
    lines: list[Lines] = []
    for chunk in chain([first], ahead(chunks)):
        check_cells(source.name, sum(map(len, lines)) + len(chunk.lines), len(names))
        cells = chunk.cells if chunk.cells.columns == names else chunk.cells[names]
        part = cast(cells, types)
        lost = _lost_cells(cells, part)
        if new := {name: new_category_type() for name in lost - numbers}:
            types |= new
            part = part.with_columns(cast(cells[list(new)], new))
            parts = [cast(earlier, new) for earlier in parts]
        lost |= _with_leading_zeros(cells, wholes)
        for name in list(grown):
            if name in lost or not _grow(grown[name], part[name], name in wholes):
                del grown[name], source.parse_as[name]
        parts.append(pl.DataFrame([column for column in part if column.name not in numbers]))
        lines.append(chunk.lines)
    source.parse_as.clear()
    columns = pl.concat(parts, rechunk=False).get_columns()
    columns += [pl.Series(name, np.frombuffer(cells)) for name, cells in grown.items()]
    if failed := numbers - grown.keys():
        columns += gather(source, sorted(map(int, failed)), (), number).cells.get_columns()
    return Chunk(pl.DataFrame(columns), np.concatenate(lines))


def _grow(grown: bytearray, column: pl.Series, is_whole: bool) -> bool:
    """Append numbers. Return False if they must be read as text: `NaN`, or a very long code."""
    cells = floats(column)
    if np.count_nonzero(np.isnan(cells)) > column.null_count():
        return False
    if is_whole and (np.abs(cells) >= MAX_WHOLE).any():
        return False
    grown += cells.data
    return True


def _word_types(first: Chunk, names: list[str]) -> dict[str, pl.DataType]:
    """Give a column of few values an enum, which is quicker and smaller than a categorical."""
    types: dict[str, pl.DataType] = {name: new_category_type() for name in names}
    for name in names if first.cells.height >= MANY_ROWS else ():
        seen = first.cells[name].head(_WORD_SAMPLE).unique(maintain_order=True).drop_nulls()
        if 10 * len(seen) < _WORD_SAMPLE:
            types[name] = pl.Enum(seen)
    return types


def _castable(cells: pl.DataFrame, names: Collection[str], kind: type[pl.DataType]) -> set[str]:
    """Return the columns of text in which each cell can be cast."""
    columns = (cells[name] for name in names if cells[name].dtype == pl.String)
    return {c.name for c in columns if c.cast(kind, strict=False).null_count() == c.null_count()}


def _lost_cells(before: pl.DataFrame, after: pl.DataFrame) -> set[str]:
    """Return the columns in which a cast turned a cell into null."""
    nulls = zip(before.columns, before.null_count().row(0), after.null_count().row(0), strict=True)
    return {name for name, old, new in nulls if new > old}


def _with_leading_zeros(cells: pl.DataFrame, wholes: set[str]) -> set[str]:
    """Return the columns in which a number starts with a zero."""
    columns = [column for column in map(cells.get_column, wholes) if column.dtype == pl.String]
    if not columns or not has_leading_zero(pl.concat(columns, rechunk=False)):
        return set()
    return {column.name for column in columns if has_leading_zero(column)}
