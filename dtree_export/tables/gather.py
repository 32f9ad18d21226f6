"""Collects a whole table's columns, in little memory."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl

from dtree_export.model.tree import MAX_WHOLE
from dtree_export.tables.numbers import has_leading_zero
from dtree_export.tables.source import Chunk, Source, new_category_type

_SAMPLE = 100


def gather(
    source: Source, places: Sequence[int], plain: Collection[int], number: type[pl.DataType]
) -> Chunk:
    """Return the columns at `places`. Text is held as categories, each distinct value once.

    As a short cut, a column among `plain` comes as numbers if each of its cells is a plain
    `number` or empty. One that proves otherwise on the way is read again.
    """
    names = [str(place) for place in places]
    types: dict[str, pl.DataType | type[pl.DataType]] | None = None
    parts, lines, failed = [], [], set()
    for chunk in source.chunks(places):
        cells = chunk.cells if chunk.cells.columns == names else chunk.cells[names]
        if types is None:
            texts = [name for name, kind in cells.schema.items() if kind == pl.String]
            numbers = _castable(cells.head(_SAMPLE), [str(place) for place in plain], number)
            wholes = _castable(cells.head(_SAMPLE), numbers, pl.Int128)
            types = dict.fromkeys(numbers, number)
            types |= {name: new_category_type() for name in texts if name not in types}
        part = cells.cast(types, strict=False) if types else cells  # type: ignore[arg-type]
        failed |= _lost_cells(cells, part) | _codes(cells, wholes)
        parts.append(part)
        lines.append(chunk.lines)
    whole = pl.concat(parts, rechunk=False)
    del parts
    failed |= {name for name in numbers if _is_unusual(whole[name], name in wholes)}
    if failed:
        again = gather(source, sorted(map(int, failed)), (), number)
        whole = whole.with_columns(again.cells)
    return Chunk(whole, np.concatenate(lines))


def _castable(
    cells: pl.DataFrame, names: Collection[str], kind: type[pl.DataType]
) -> dict[str, None]:
    """Return, in order, the columns of text in which each cell can be cast."""
    cells = cells[list(names)] if names else pl.DataFrame()
    lost = _lost_cells(cells, cells.cast(kind, strict=False))
    return dict.fromkeys(name for name in names if name not in lost)


def _lost_cells(before: pl.DataFrame, after: pl.DataFrame) -> set[str]:
    pairs = zip(before, after, strict=True)
    return {old.name for old, new in pairs if new.null_count() > old.null_count()}


def _codes(cells: pl.DataFrame, wholes: Mapping[str, None]) -> set[str]:
    """Return the columns in which a number starts with a zero."""
    columns = [cells[name] for name in wholes]
    if not columns or not has_leading_zero(pl.concat(columns, rechunk=False)):
        return set()
    return {column.name for column in columns if has_leading_zero(column)}


def _is_unusual(numbers: pl.Series, is_whole: bool) -> bool:
    """`NaN` is a marker, whose spelling is wanted, and a very long whole number is a code."""
    ends: list[object] = [numbers.min(), numbers.max()] if is_whole else []
    too_long = any(isinstance(end, int | float) and abs(end) >= MAX_WHOLE for end in ends)
    return too_long or math.isnan(numbers.sum())
