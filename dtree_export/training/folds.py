"""Deals rows into folds, and scores a tree on the rows that it did not see."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from dtree_export.model.tree import Node
from dtree_export.predict.router import Router
from dtree_export.support.arrays import Floats, Ints
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.training.build.nodes import model_of

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _cells(column: TypedColumn) -> Floats:
    return column.cells if isinstance(column, Numbers) else column.codes.astype(float)


def split_rows(table: Table, rows: Ints, folds: int) -> Iterator[tuple[Ints, Ints]]:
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


def held_out_stops(table: Table, nodes: list[Node], rows: Ints) -> Ints:
    """Return the place in `nodes`, whose first is the root, at which each row stops."""
    model = model_of(table, nodes[0])
    columns = {
        column.name: replace(column, cells=column.cells.take(rows))
        if isinstance(column, Numbers)
        else replace(column, codes=column.codes.take(rows))
        for column in table.features
    }
    router = Router(model)
    places = {id(node): place for place, node in enumerate(nodes)}
    stops = router.route(columns, len(rows))
    return np.array([places[id(node)] for node in model.nodes]).take(stops)


def losses(table: Table, nodes: list[Node], rows: Ints) -> Callable[[Ints], Floats]:
    """Return a function from each row's answering node to that row's weighted loss.

    The loss is 1 for a wrong label, or the squared error as a share of the target's variance.
    """
    target = table.target
    weights = 1 if table.weights is None else table.weights.take(rows) / table.weights.mean()
    truth = _cells(target).take(rows)
    if not isinstance(target, Numbers):
        codes = {label: code for code, label in enumerate(target.values)}
        labels = np.array([codes[node.prediction] for node in nodes])
        return lambda stops: (labels.take(stops) != truth) * 1.0 * weights
    # Dividing first keeps the squares of huge numbers finite.
    size = np.abs(target.cells).max() or 1
    scaled = target.cells / size
    middle = np.average(scaled, weights=table.weights)
    variance = np.average((scaled - middle) ** 2, weights=table.weights) or 1
    answers = np.array([node.prediction for node in nodes]) / size
    return lambda stops: (answers.take(stops) - truth / size) ** 2 / variance * weights
