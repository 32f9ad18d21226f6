"""The summary's lines on a table's header and its missing cells."""

from collections import Counter

import numpy as np
import polars as pl

from dtree_export.errors import option
from dtree_export.model.cells import plain
from dtree_export.support.formatting import counted, listed, quoted
from dtree_export.support.threads import thread_map
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import Source, cell_text
from dtree_export.tables.types.infer import Inferred
from dtree_export.tables.types.leave_out import missing_rows


def note_missing(columns: list[tuple[pl.Series, Inferred]], source: Source) -> None:
    """Count the features' missing cells, by what stands in them."""
    counts: Counter[str] = Counter()
    size = sum(len(cells) for cells, _ in columns)
    gaps = thread_map(lambda pair: np.count_nonzero(missing_rows(pair[1])), columns, size)
    for (cells, column), missing in zip(columns, gaps, strict=True):
        counts[""] += cells.null_count()
        if missing > cells.null_count():
            marked = cells.filter(missing_rows(column)).drop_nulls()
            found = (
                Counter(marked) if cells.dtype == pl.Object else dict(marked.value_counts().rows())
            )
            for cell, rows in found.items():
                counts[(cell_text(plain(cell)) or "").strip()] += rows
    ranked = sorted((-rows, text) for text, rows in counts.items() if rows)
    if parts := [
        f"{counted(-rows, 'cell')} of {quoted(text)}" if text else counted(-rows, "empty cell")
        for rows, text in ranked
    ]:
        source.note(f"Read as missing: {listed(parts)}.")


def header_notes(source: Source, options: TableOptions) -> list[str]:
    if source.declared or (source.typed and source.header is not None):
        return []
    if source.header is not None:
        replaced = f", which {option('names')} replaces" if "names" in options else ""
        return [f"The first row is a header{replaced}."]
    if "names" in options:
        return ["There is no header: every row is data."]
    return [
        f"There is no header, so the columns are col1, col2, … Name them with {option('names')}."
    ]
