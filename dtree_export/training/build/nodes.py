"""Turns a grown and pruned tree into the model's nodes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from dtree_export.model.columns import Column, Value
from dtree_export.model.splits import IsMissing, Split, Subset, Threshold
from dtree_export.model.tree import Model, Node, Stats
from dtree_export.support.arrays import Flags, Ints
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.tables.types.leave_out import missing_rows
from dtree_export.training.build.statistics import node_statistics
from dtree_export.training.build.thresholds import thresholds_between
from dtree_export.training.grow.tree_arrays import Cut, Forest
from dtree_export.training.split.splitter import Shape


def model_of(table: Table, root: Node, training: dict[str, Any] | None = None) -> Model:
    """Put a tree together with what it needs to know of its table."""
    target = _column(table.target)
    features = tuple(map(_column, table.features))
    source = dict(table.source) or None
    return Model(Column(target.name, target.type, target.values), features, root, source, training)


def _column(column: TypedColumn) -> Column:
    blanks = int(np.count_nonzero(missing_rows(column)))
    if isinstance(column, Numbers):
        return Column(column.name, "number", blanks=blanks)
    return Column(column.name, "category", column.values, dict(column.aliases), blanks)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Nodes form no cycles, and looking for some among so many is a waste of time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def build_nodes(
    table: Table, rows: Ints, forest: Forest, is_split: Flags, shape: Shape
) -> list[Node]:
    """Return the nodes that remain with just the splits in `is_split`, in the forest's order."""
    assert forest.stop is not None
    answering = forest.answering(is_split)
    remains = answering == np.arange(len(answering))
    is_inner, place = is_split & remains, remains.cumsum() - 1
    cuts = [cut for cut in forest.cuts if is_inner.take(cut.nodes).any()]
    levels = np.array([0, *(place[cut.children.start - 1] + 1 for cut in cuts)])
    leaf = place.take(answering).take(forest.stop.take(rows))
    facts = node_statistics(table, rows, leaf, place[forest.parent[remains]], levels)
    nodes = list(map(Node, facts.predict, map(Stats, facts.counts, facts.weights, facts.rows)))
    for index, first, larger, cut, at, feature, missing, threshold in _deepest_first(
        forest, cuts, is_inner, place
    ):
        column, node = table.features[feature], nodes[index]
        side = larger if missing < 0 else missing
        split: Split
        if isinstance(column, Numbers):
            is_nan = threshold != threshold
            split = IsMissing(column.name) if is_nan else Threshold(column.name, threshold, side)
            order = [0, 1]
        else:
            sets = cut.splits.value_sets(at, column.values)
            split, order = _category_split(column.name, sets, missing, larger, shape)
        children = tuple([nodes[first + child] for child in order])
        nodes[index] = Node(node.prediction, node.stats, split, children)
    return nodes


def _deepest_first(
    forest: Forest, cuts: list[Cut], is_inner: Flags, place: Ints
) -> Iterator[tuple[int, int, int, Cut, int, int, int, float]]:
    """Yield the facts of each split that is kept, as `build_nodes` names them."""
    if not cuts:
        return iter(())
    parts = [
        (
            cut.nodes,
            np.full(len(cut.nodes), depth),
            np.arange(len(cut.nodes)),
            cut.splits.feature,
            cut.missing,
            cut.low,
            cut.high,
        )
        for depth, cut in enumerate(cuts)
    ]
    joined = [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
    kept = is_inner.take(joined[0]).nonzero()[0][::-1]
    nodes, depth, split, feature, missing, low, high = (array.take(kept) for array in joined)
    first = forest.first_child.take(nodes)
    larger = (forest.weight[first + 1] > forest.weight[first]).astype(int)
    columns = (
        place[nodes], place[first], larger, np.array(cuts, object)[depth],
        split, feature, missing, thresholds_between(low, high),
    )  # fmt: skip
    return zip(*(column.tolist() for column in columns), strict=True)


def _category_split(
    name: str, sets: list[list[Value]], missing: int, larger: int, shape: Shape
) -> tuple[Split, list[int]]:
    """Return the split, and the order in which the grown children stand in it."""
    side = larger if missing < 0 else missing
    if shape == "each value":
        order = [*range(missing == 0, len(sets)), *[0] * (missing == 0)]
        groups = tuple(tuple(sets[child]) for child in order)
        return Subset(name, groups, len(sets) - 1 if missing == 0 else None), order
    if not all(sets):
        return IsMissing(name), [missing, 1 - missing]
    if shape == "one value":
        return Subset(name, (tuple(sets[0]), ()), side, other=1), [0, 1]
    order = [1 - larger, larger]
    groups = tuple(tuple(sets[child]) for child in order)
    return Subset(name, groups, order.index(side), other=1), order
