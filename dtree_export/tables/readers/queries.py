"""Runs a LazyFrame, in memory that does not grow with a long result."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack

import polars as pl

from dtree_export.errors import DtreeError, TableError
from dtree_export.support import files
from dtree_export.tables.readers.records import open_columnar
from dtree_export.tables.source import Source

_CELLS_HELD = 10_000_000


def _rows_held(columns: int) -> int:
    return _CELLS_HELD // columns


def run_query(
    query: pl.LazyFrame, stack: ExitStack, most_rows: Callable[[int], int] = _rows_held
) -> pl.DataFrame | Source:
    """Collect a result of at most `most_rows` for its columns. A longer one goes to a file.

    Reading it in batches would not do: a second run may change the rows' order, and older
    releases of polars end the batches early, with no error, if the query fails.
    """
    try:
        most = most_rows(len(query.collect_schema()) or 1)
        if (frame := query.head(most + 1).collect()).height <= most:
            return frame
        del frame
        with files.reporting("make a temporary copy of", "the frame"):
            file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            query.sink_parquet(file)
    except DtreeError:
        raise
    except Exception as error:
        # A query may run the user's own code, which can raise anything.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise TableError(f"The LazyFrame failed when it was collected: {cause}.") from error
    return open_columnar(file, "the frame", "Parquet", to_train=False)
