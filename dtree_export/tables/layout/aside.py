"""Sets aside the rows at a table's edges, each as a chunk that says why it may be left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from dtree_export.support.formatting import quoted
from dtree_export.tables.layout.detect import Layout
from dtree_export.tables.layout.edges import Edge, Kind
from dtree_export.tables.layout.rows import Record, fits, ragged
from dtree_export.tables.source import Chunk, Source, by_place

_TAIL_ROWS = 100


def set_aside(rows: Iterable[tuple[Record, Kind]], width: int, source: Source) -> Iterator[Chunk]:
    """Yield each row that a tree might answer for, and just tell of the others."""
    for row, kind in rows:
        shown = "" if kind in ("units", "totals") else f": {quoted(next(filter(None, row.cells)))}"
        note = f"Left out {source.unit} {row.line}, which holds {kind}{shown}."
        if kind == "a rule" or not fits(row.cells, width):
            source.note(note)
        else:
            cells = by_place([cell or None] for cell in row.cells[:width])
            yield Chunk(cells, np.array([row.line]), aside=note)


def with_end_aside(
    last: Chunk, uneven: Sequence[Record], layout: Layout, source: Source
) -> Iterator[Chunk]:
    """Yield a table's last chunk, and then its last rows that are not data.

    `uneven` are the rows of another length that stood among those of the chunk.
    """
    lines, cells = last.lines[-_TAIL_ROWS:].tolist(), last.cells[-_TAIL_ROWS:]
    tail = [
        Record(at, at, [_text(x) for x in row]) for at, row in zip(lines, cells.rows(), strict=True)
    ]
    tail += [row._replace(cells=[cell.strip() for cell in row.cells]) for row in uneven]
    tail.sort(reverse=True)
    head = [row for row in layout.head[:_TAIL_ROWS] if tail and row.line < tail[-1].line]

    def column(place: int) -> pl.Series:
        """Return all of the chunk's cells, in the order of `tail` and beyond."""
        order = np.append(last.lines, [row.line for row in uneven]).argsort(kind="stable")[::-1]
        return last[place].extend_constant(None, len(uneven)).gather(order)

    is_all = bool(layout.head) and bool(len(last.lines)) and last.lines[0] == layout.head[0].line
    edge = Edge(
        [*tail, *head[::-1]], layout.width, layout.header,
        is_top=False, is_all=is_all, decimal=layout.likely_mark, numbers=column,
    )  # fmt: skip
    aside = list(zip(tail, edge.run(len(tail)) if layout.width > 1 else (), strict=False))[::-1]
    end = aside[0][0].line if aside else np.inf
    if stray := [row for row in uneven if row.line < end]:
        raise ragged(source.name, stray[0], layout.width)
    yield last.where(last.lines < end)
    for chunk in set_aside(aside, layout.width, source):
        yield replace(last.where(last.lines == chunk.lines[0]), aside=chunk.aside)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()
