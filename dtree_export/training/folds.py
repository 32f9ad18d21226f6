"""Deals rows into folds for cross-validation."""

from collections.abc import Iterator

import numpy as np

from dtree_export.support.arrays import Floats, Ints
from dtree_export.tables.columns import Numbers, Table, TypedColumn

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _cells(column: TypedColumn) -> Floats:
    return column.cells if isinstance(column, Numbers) else column.codes.astype(float)


def stratified_folds(table: Table, rows: Ints, folds: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield each fold's training rows and held-out rows.

    Rows are dealt in order of their target and then of a hash of their cells. So each fold has
    its share of each class, and a shuffled table gives the same folds.
    """
    hashes = np.zeros(len(rows), np.uint64)
    weights = [] if table.weights is None else [table.weights]
    for cells in (*map(_cells, table.features), *weights):
        # NaN and zero each have several patterns of bits.
        hashes = (hashes ^ np.nan_to_num(cells.take(rows) + 0, nan=-0.0).view(np.uint64)) * _MIXER
        hashes ^= hashes >> np.uint64(32)
    fold = np.empty(len(rows), int)
    fold[np.lexsort((hashes, _cells(table.target).take(rows)))] = np.arange(len(rows)) % folds
    return ((rows[fold != index], rows[fold == index]) for index in range(folds))
