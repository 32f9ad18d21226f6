"""Reads the rows to train on: a whole table, or a sample if it is asked for or must be."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from typing import Any

import polars as pl

from dtree_export.model.tree import Model
from dtree_export.support.options import only
from dtree_export.tables.columns import Table
from dtree_export.tables.options import TableOptions
from dtree_export.tables.read import open_table
from dtree_export.tables.readers.queries import run_query
from dtree_export.tables.source import Chunk, Source
from dtree_export.training.fit import fit
from dtree_export.training.report.result import Report
from dtree_export.training.sampling.draw import draw
from dtree_export.training.sampling.plan import ALWAYS_FITS, rows_that_fit
from dtree_export.training.sampling.sampled import Drawn, SampledTraining

# Reads some data by these table options, for a training with these options. What it opens stays
# open on the stack, so that the rows can be counted.
Read = Callable[[Any, TableOptions, Mapping[str, Any], ExitStack], Table | Drawn]

_CHUNK_CELLS = 2_000_000


class _TooManyRowsError(Exception):
    pass


def read_rows(
    data: Any, table_options: TableOptions, options: Mapping[str, Any], stack: ExitStack
) -> Table | Drawn:
    """Few formats tell their length, so a table is read whole until it proves too long."""
    size = options.get("sample")
    if isinstance(data, pl.LazyFrame):
        data = run_query(data, stack, lambda columns: size or rows_that_fit(columns))
    reading = stack.enter_context(open_table(data, table_options, options.get("weight")))
    source, columns = reading.source, len(reading.places)
    most = cache(lambda: rows_that_fit(columns))

    def is_too_many(rows: int) -> bool:
        if size:
            return bool(rows > size)
        # A small table is spared the look at the machine's limits.
        return rows * columns > ALWAYS_FITS and rows > most()

    def bounded(places: Sequence[int]) -> Iterator[Chunk]:
        rows = 0
        for chunk in source.read(places):
            rows += len(chunk.lines)
            if is_too_many(rows):
                raise _TooManyRowsError
            yield chunk

    with suppress(_TooManyRowsError):
        return reading.whole(bounded)
    return draw(replace(reading, source=_in_slices(source)), options)


def train(
    data: Any,
    options: Mapping[str, Any],
    progress: Callable[[float], None] | None = None,
    read: Read = read_rows,
) -> tuple[Model, Report]:
    """Return a tree that is grown afresh, and its report."""
    with ExitStack() as stack:
        rows = read(data, only(TableOptions, options), options, stack)
        if isinstance(rows, Drawn):
            return SampledTraining(rows, options, progress).fitted()
    return fit(rows, options, progress)


def _in_slices(source: Source) -> Source:
    """A frame comes as one chunk, and the arrays that go with a chunk are as long as it is."""

    def chunks(places: Sequence[int]) -> Iterator[Chunk]:
        for chunk in source.chunks(places):
            step = _CHUNK_CELLS // chunk.cells.width + 1
            for at in range(0, len(chunk.lines), step):
                yield Chunk(chunk.cells[at : at + step], chunk.lines[at : at + step])

    return replace(source, chunks=chunks) if source.is_in_memory else source
