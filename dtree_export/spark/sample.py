"""Has Spark draw the stratified sample that a tree grows on."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame
from pyspark.sql import functions as fn

from dtree_export.spark.frames import (
    NAME,
    SPARK,
    as_text,
    by_place,
    collected,
    from_texts,
    require_rows,
    source_of,
)
from dtree_export.spark.sums import count_rows
from dtree_export.support.arrays import Ints
from dtree_export.tables.columns import Table
from dtree_export.tables.options import TableOptions
from dtree_export.tables.read import Reading, open_table
from dtree_export.tables.source import Chunk
from dtree_export.training.sampling.draw import check_drawn
from dtree_export.training.sampling.plan import chosen_size, quotas, rows_that_fit
from dtree_export.training.sampling.sampled import Drawn
from dtree_export.training.sampling.strata import MOST_CELLS, UNSETTLED, Settled, settle

_SEED = 0
# The most rows that are collected unasked. Each passes through Python on its way.
_LARGEST = 1_000_000
# Spark adds a partition's number to a seed, so the seeds of two draws must lie far apart.
_SEED_STEP = 1 << 32


class _Strata(NamedTuple):
    rows: int
    # The rows of each class. A regression has one stratum.
    totals: Ints
    # Each row's stratum, which is NULL or -1 for a row with no target.
    column: SparkColumn
    settled: Settled


def read_rows(
    frame: DataFrame, table_options: TableOptions, options: Mapping[str, Any], stack: ExitStack
) -> Table:
    """Collect a sample, or the frame itself if it has no more rows than that would."""
    require_rows(frame)
    reading = stack.enter_context(
        open_table(source_of(frame), table_options, options.get("weight"))
    )
    strata, columns = _strata(frame, reading, options), len(reading.places)
    size = options.get("sample")
    if strata.rows <= (size or min(rows_that_fit(columns), _LARGEST)):
        return reading.whole(reading.source.chunks)
    size = size or chosen_size(NAME, strata.rows, columns, _LARGEST)
    chances = quotas(strata.totals, size) / np.maximum(strata.totals, 1)
    share = options.get("holdout")
    parts = frame.randomSplit([1.0 - share, share], _SEED) if share else [frame]
    chance = fn.get(fn.lit(chances.tolist()), fn.col("stratum"))
    samples = (
        by_place(part, reading.places)
        .withColumns({"stratum": strata.column, "is_held": fn.lit(place == 1)})
        .where(fn.rand(_SEED + _SEED_STEP * (place + 1)) < chance)
        for place, part in enumerate(parts)
    )
    cells = pl.concat(map(collected, samples))
    chunk = Chunk(cells.drop("stratum", "is_held"), np.arange(1, cells.height + 1))
    check_drawn(cells.height, None, size, None)
    table, lines = reading.sample(lambda places: iter([chunk]), strata.rows)
    held_out = cells["is_held"].to_numpy().take(lines - 1) if share else None
    check_drawn(len(lines), held_out, size, share)
    return Drawn(
        **vars(replace(table, notes=(*table.notes, *strata.settled.notes))),
        size=size,
        stands_for=1 / chances.take(cells["stratum"].to_numpy().take(lines - 1)),
        count=lambda counts: count_rows(counts, parts[0], table_options),
        held_out=held_out,
        task=strata.settled.task,
    )


def _strata(frame: DataFrame, reading: Reading, options: Mapping[str, Any]) -> _Strata:
    """Count the target's distinct cells, unless they are too many to be classes."""
    name, target = str(reading.roles.target), by_place(frame, [reading.roles.target])
    text = as_text(name, target)
    counted = target.groupBy(text).count().limit(MOST_CELLS + 1)
    found = {row[0]: row[1] for row in counted.collect()}
    if len(found) > MOST_CELLS:
        rows, filled = target.agg(fn.count("*"), fn.count(name)).collect()[0]
        stratum = fn.when(text.isNotNull(), 0)
        return _Strata(rows, np.array([filled]), stratum, UNSETTLED)
    texts = sorted(x for x in found if x is not None)
    counts = [found[x] for x in texts]
    settled = settle(reading, from_texts(texts, name, target).to_list(), counts, options)
    totals = settled.totals(counts)
    pairs = (f"{SPARK.string(x)}, {at}" for x, at in zip(texts, settled.strata, strict=True))
    stratum = fn.try_element_at(fn.expr(f"map({', '.join(pairs)})"), text)
    return _Strata(sum(found.values()), totals, stratum if texts else fn.lit(-1), settled)
