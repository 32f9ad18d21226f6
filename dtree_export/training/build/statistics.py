"""Each node's answer and counts, from the table's own numbers and whatever the rows' order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from dtree_export.model.columns import Value, tidy_number
from dtree_export.support.arrays import Floats, Ints, changes, first_best
from dtree_export.tables.columns import Categories, Numbers, Table


@dataclass(frozen=True)
class Statistics:
    """The fields of each node. A list of None stands for a field that the tree does not have."""

    predict: list[Value]
    counts: list[Any]
    weights: list[Any]
    rows: list[Any]


def node_statistics(table: Table, rows: Ints, leaf: Ints, parent: Ints, levels: Ints) -> Statistics:
    """Sum the `rows`, each in its `leaf`, up the tree. `levels` has each level's first node."""
    weights = None if table.weights is None else table.weights.take(rows)
    if isinstance(table.target, Numbers):
        return _means(table.target.cells.take(rows), weights, leaf, parent, levels)
    return _majorities(table.target, table.target.codes.take(rows), weights, leaf, parent, levels)


def _upwards(levels: Ints, nodes: int) -> Iterator[slice]:
    ends = [*levels[1:].tolist(), nodes]
    return map(slice, levels.tolist()[:0:-1], ends[:0:-1])


def _means(
    numbers: Floats, weights: Floats | None, leaf: Ints, parent: Ints, levels: Ints
) -> Statistics:
    nodes = len(parent)
    # Adding in a fixed order gives the same last digit for a shuffled table.
    order = numbers.argsort() if weights is None else np.lexsort((weights, numbers))
    numbers, leaf = numbers.take(order), leaf.take(order)
    weights = np.ones(len(order)) if weights is None else weights.take(order) / weights.max()
    power = math.frexp(np.abs(numbers).max())[1]
    parts = (None, weights, np.ldexp(numbers, -power) * weights)
    sums = np.column_stack([np.bincount(leaf, part, nodes) for part in parts])
    least, most = np.full(nodes, np.inf), np.full(nodes, -np.inf)
    np.minimum.at(least, leaf, numbers)
    np.maximum.at(most, leaf, numbers)
    for level in _upwards(levels, nodes):
        for merge, amounts in ((np.add, sums), (np.minimum, least), (np.maximum, most)):
            merge.at(amounts, parent[level], amounts[level].copy())
    means = least.copy()
    mixed = least < most
    exact = np.ldexp(sums[mixed, 2] / sums[mixed, 1], power)
    means[mixed] = np.clip(
        [_rounded(mean, 15) for mean in exact.tolist()], least[mixed], most[mixed]
    )
    absent = [None] * nodes
    return Statistics(means.tolist(), absent, absent, sums[:, 0].astype(int).tolist())


def _rounded(number: float, digits: int) -> float:
    """Drop the noise of float arithmetic: 0.15, not 0.15000000000000002."""
    return float(f"{number:.{digits}g}")


def _majorities(
    target: Categories, labels: Ints, weights: Floats | None, leaf: Ints, parent: Ints, levels: Ints
) -> Statistics:
    classes, nodes = len(target.values), len(parent)
    keys: Ints = leaf.astype(np.int64) * classes + labels
    if weights is None:
        keys, counts = np.unique(keys, return_counts=True)
        sums = counts[:, None].astype(float)
    else:
        order = weights.argsort()
        keys, sums = _merged(keys[order], np.column_stack([np.ones(len(keys)), weights[order]]))
    done = []
    for level in _upwards(levels, nodes):
        # Entries are sorted by node, so the deepest level's stand last.
        start, above = keys.searchsorted([level.start * classes, parent[level.start] * classes])
        node, label = np.divmod(keys[start:], classes)
        done.append((keys[start:], sums[start:]))
        raised = np.concatenate([keys[above:start], parent[node] * classes + label])
        raised, raised_sums = _merged(raised, sums[above:])
        keys, sums = np.append(keys[:above], raised), np.vstack([sums[:above], raised_sums])
    keys, sums = map(np.concatenate, zip((keys, sums), *reversed(done), strict=True))
    node, label = np.divmod(keys, classes)
    starts = changes(node).nonzero()[0]
    shares = sums[:, -1] / np.add.reduceat(sums[:, -1], starts).take(node)
    names = np.array(target.values, object).take(label)
    sizes = np.bincount(node).tolist()

    def by_label(amounts: list[Any]) -> list[Any]:
        pairs = zip(names.tolist(), amounts, strict=True)
        return [dict(islice(pairs, size)) for size in sizes]

    absent = [None] * nodes
    totals = [] if weights is None else [tidy_number(_rounded(x, 12)) for x in sums[:, 1].tolist()]
    return Statistics(
        names.take(first_best(shares, starts, node)).tolist(),
        by_label(sums[:, 0].astype(int).tolist()),
        by_label(totals) if totals else absent,
        absent,
    )


def _merged(keys: Ints, sums: Floats) -> tuple[Ints, Floats]:
    """Sort entries by key, and add up those that share one."""
    order = keys.argsort(kind="stable")
    keys = keys.take(order)
    starts = changes(keys).nonzero()[0]
    return keys.take(starts), np.add.reduceat(sums.take(order, axis=0), starts)
