"""Collects a whole table's columns, quickly and in little memory."""

import math
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from dtree_export.model.tree import MAX_WHOLE
from dtree_export.tables.numbers import has_leading_zero
from dtree_export.tables.source import Chunk, Source, new_category_type

_NUMBER_SAMPLE, _WORD_SAMPLE = 100, 5000


def gather(
    source: Source, places: Sequence[int], plain: Collection[int], number: type[pl.DataType]
) -> Chunk:
    """Return the columns at `places`. Text is held as categories, each distinct value once.

    As a short cut, a column among `plain` comes as numbers if each of its cells is a plain
    `number` or empty. One that proves otherwise on the way is read again.
    """
    names = [str(place) for place in places]
    chunks = source.chunks(places)
    first = next(chunks)
    sample = first.cells.head(_NUMBER_SAMPLE)
    numbers = _castable(sample, [str(place) for place in plain], number)
    wholes = _castable(sample, numbers, pl.Int128)
    words = [n for n in names if n not in numbers and first.cells[n].dtype == pl.String]
    types: dict[Any, Any] = dict.fromkeys(numbers, number) | _word_types(first, words)
    source.shortcuts.update(dict.fromkeys(numbers, number))
    parts, lines, failed = [], [], set()
    for chunk in chain([first], _ahead(chunks)):
        cells = chunk.cells if chunk.cells.columns == names else chunk.cells[names]
        part = cells.cast(types, strict=False)
        lost = _lost_cells(cells, part)
        if new := {name: new_category_type() for name in lost - numbers}:
            types |= new
            part = part.with_columns(cells[name].cast(kind) for name, kind in new.items())
        for name in (lost & numbers) | _codes(cells, wholes):
            failed.add(name)
            source.shortcuts.pop(name, None)
        parts.append(part)
        lines.append(chunk.lines)
    source.shortcuts.clear()
    whole = pl.concat([part.cast(types) for part in parts], rechunk=False)
    del parts
    failed |= {name for name in numbers if _is_unusual(whole[name], name in wholes)}
    if failed:
        whole = whole.with_columns(gather(source, sorted(map(int, failed)), (), number).cells)
    return Chunk(whole, np.concatenate(lines))


def _ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Read each chunk while the one before it is being typed."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk


def _word_types(first: Chunk, names: list[str]) -> dict[str, pl.DataType]:
    """A fixed list of values is the quicker and smaller, for as long as no other value comes."""
    types: dict[str, pl.DataType] = {}
    for name in names:
        seen = first.cells[name].head(_WORD_SAMPLE).unique(maintain_order=True).drop_nulls()
        types[name] = pl.Enum(seen) if 10 * len(seen) < _WORD_SAMPLE else new_category_type()
    return types


def _castable(cells: pl.DataFrame, names: Collection[str], kind: type[pl.DataType]) -> set[str]:
    """Return the columns of text in which each cell can be cast."""
    cells = cells[list(names)] if names else pl.DataFrame()
    return set(names) - _lost_cells(cells, cells.cast(kind, strict=False))


def _lost_cells(before: pl.DataFrame, after: pl.DataFrame) -> set[str]:
    pairs = zip(before, after, strict=True)
    return {old.name for old, new in pairs if new.null_count() > old.null_count()}


def _codes(cells: pl.DataFrame, wholes: set[str]) -> set[str]:
    """Return the columns in which a number starts with a zero."""
    columns = [column for name in wholes if (column := cells[name]).dtype == pl.String]
    if not columns or not has_leading_zero(pl.concat(columns, rechunk=False)):
        return set()
    return {column.name for column in columns if has_leading_zero(column)}


def _is_unusual(numbers: pl.Series, is_whole: bool) -> bool:
    """`NaN` is a marker, whose spelling is wanted, and a very long whole number is a code."""
    ends: list[object] = [numbers.min(), numbers.max()] if is_whole else []
    too_long = any(isinstance(end, int | float) and abs(end) >= MAX_WHOLE for end in ends)
    return too_long or math.isnan(numbers.sum())
