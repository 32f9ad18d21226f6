"""Turns a grown and pruned tree into the model's nodes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import numpy as np

from dtree_export.model.tree import Branch, Column, Model, Node, Value
from dtree_export.tables.arrays import Flags, Ints
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.tables.leave_out import missing_rows
from dtree_export.training.forest import Cut, Forest
from dtree_export.training.search import Shape
from dtree_export.training.statistics import node_statistics
from dtree_export.training.thresholds import thresholds_between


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
    fields = facts.predict, repeat(None), repeat(()), facts.counts, facts.weights, facts.rows
    nodes = list(map(Node, *fields))
    for index, first, larger, cut, split, feature, missing, threshold in _deepest_first(
        forest, cuts, is_inner, place
    ):
        column, node = table.features[feature], nodes[index]
        if isinstance(column, Numbers):
            branches = _number_branches(nodes[first], nodes[first + 1], threshold, missing, larger)
        else:
            sets = cut.splits.value_sets(split, column.values)
            children = nodes[first : first + len(sets)]
            branches = _category_branches(children, sets, missing, larger, shape)
        nodes[index] = Node(node.predict, column.name, branches, *node[3:])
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


def _is_missing(missing: Node, present: Node) -> tuple[Branch, ...]:
    return Branch(missing, missing=True), Branch(present, other=True)


def _number_branches(
    low: Node, high: Node, threshold: float, missing: int, larger: int
) -> tuple[Branch, ...]:
    if threshold != threshold:
        return _is_missing(low, high)
    side = larger if missing < 0 else missing
    return (
        Branch(low, (), threshold, None, False, side == 0),
        Branch(high, (), None, threshold, False, side == 1),
    )


def _category_branches(
    children: list[Node], sets: list[list[Value]], missing: int, larger: int, shape: Shape
) -> tuple[Branch, ...]:
    if shape == "each value":
        branches = [
            Branch(child, tuple(values), missing=not values)
            for child, values in zip(children, sets, strict=True)
        ]
        return tuple(branches[1:] + branches[:1] if missing == 0 else branches)
    if not all(sets):
        return _is_missing(children[missing], children[1 - missing])
    side = larger if missing < 0 else missing
    if shape == "one value":
        return (
            Branch(children[0], tuple(sets[0]), None, None, False, side == 0),
            Branch(children[1], (), None, None, True, side == 1),
        )
    return tuple(
        Branch(children[index], tuple(sets[index]), other=index == larger, missing=index == side)
        for index in (1 - larger, larger)
    )
