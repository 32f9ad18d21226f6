"""A Spark frame's columns, and the way in which some of its rows come to this process."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as fn

from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.errors import TableError
from dtree_export.support.formatting import quoted
from dtree_export.tables.source import Chunk, Source

NAME = "the frame"
SPARK = DIALECTS["spark"]
_CELLS_AT_ONCE = 500_000
_NESTED = (types.ArrayType, types.MapType, types.StructType)


def source_of(frame: DataFrame) -> Source:
    """Return a source that has the frame's names. Reading it collects the frame."""

    def chunks(places: Sequence[int]) -> Iterator[Chunk]:
        cells = collected(by_place(frame, places))
        yield Chunk(cells, np.arange(1, cells.height + 1))

    width = len(frame.columns)
    return Source(NAME, frame.columns, width, chunks, typed=True, exact=True, is_in_memory=True)


def require_rows(frame: DataFrame) -> None:
    if frame.isStreaming:
        raise TableError("A streaming frame has no end, so it cannot be counted. Pass a batch.")


def by_place(frame: DataFrame, places: Sequence[int]) -> DataFrame:
    """Keep some columns, named "0", "1", … by their places, as a `Chunk` has them.

    A date or other such type becomes the text by which the SQL would read it.
    """
    fields = frame.schema.fields
    for place in places:
        if isinstance(fields[place].dataType, _NESTED):
            raise TableError(
                f"{NAME}: column {quoted(fields[place].name)} holds "
                f"{fields[place].dataType.typeName()}s. Pick one value for each row, or drop it."
            )
    columns = [
        fn.col(str(at)).cast("string") if _dtype(fields[at]) == pl.String else fn.col(str(at))
        for at in places
    ]
    return frame.toDF(*map(str, range(len(fields)))).select(columns)


def _dtype(field: types.StructField) -> pl.DataType:
    kind = field.dataType
    if isinstance(kind, types.DecimalType):
        return pl.Decimal(kind.precision, kind.scale)
    if isinstance(kind, types.IntegralType):
        return pl.Int64()
    if isinstance(kind, types.FloatType | types.DoubleType):
        return pl.Float64()
    return pl.Boolean() if isinstance(kind, types.BooleanType) else pl.String()


def collected(frame: DataFrame) -> pl.DataFrame:
    """Fetch a few rows at a time, as Python's objects take ten times a column's memory."""
    schema = {field.name: _dtype(field) for field in frame.schema.fields}
    rows, parts = frame.toLocalIterator(prefetchPartitions=True), [pl.DataFrame(schema=schema)]
    while some := list(islice(rows, _CELLS_AT_ONCE // len(schema) + 1)):
        parts.append(pl.DataFrame(dict(zip(schema, zip(*some, strict=True), strict=True)), schema))
    return pl.concat(parts, rechunk=True)


def as_text(name: str, frame: DataFrame) -> SparkColumn:
    """Spell a column of `by_place` so that `from_texts` gives its cells back."""
    is_float = _dtype(frame.schema[name]) == pl.Float64
    return (fn.col(name).cast("double") if is_float else fn.col(name)).cast("string")


def from_texts(texts: Sequence[Any], name: str, frame: DataFrame) -> pl.Series:
    cells, dtype = pl.Series(name, texts, pl.String), _dtype(frame.schema[name])
    return cells == "true" if dtype == pl.Boolean else cells.cast(dtype)
