"""Deals rows into folds for cross-validation."""

from collections.abc import Iterator

import numpy as np

from dtree_export.support.arrays import Floats, Ints
from dtree_export.tables.columns import Numbers, Table, TypedColumn

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _cells(column: TypedColumn) -> Floats:
    return column.cells if isinstance(column, Numbers) else column.codes.astype(float)


def stratified_folds(table: Table, rows: Ints, folds: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield each fold's training rows and held-out rows."""
    fold = _dealing_order(table, rows) % folds
    return ((rows[fold != index], rows[fold == index]) for index in range(folds))


def stratified_holdout(table: Table, rows: Ints, share: float) -> tuple[Ints, Ints]:
    """Return the rows to train on, and a share of the rows to hold out."""
    turn = _dealing_order(table, rows)
    is_held = np.floor((turn + 1) * share + 0.5) > np.floor(turn * share + 0.5)
    return rows[~is_held], rows[is_held]


def _dealing_order(table: Table, rows: Ints) -> Ints:
    """Rank rows by their target, and then by a hash of their cells.

    Dealt in that order, each part has its share of each class, however the table was shuffled.
    """
    hashes = np.zeros(len(rows), np.uint64)
    weights = [] if table.weights is None else [table.weights]
    for cells in (*map(_cells, table.features), *weights):
        # NaN and zero each have several patterns of bits.
        hashes = (hashes ^ np.nan_to_num(cells.take(rows) + 0, nan=-0.0).view(np.uint64)) * _MIXER
        hashes ^= hashes >> np.uint64(32)
    turn = np.empty(len(rows), int)
    turn[np.lexsort((hashes, _cells(table.target).take(rows)))] = np.arange(len(rows))
    return turn
