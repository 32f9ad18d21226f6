"""Turns a grown and pruned tree into the model's nodes."""

from typing import Any

import numpy as np

from dtree_export.model.tree import Branch, Column, Model, Node, Value
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.training.arrays import Flags, Ints
from dtree_export.training.forest import Forest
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
    if isinstance(column, Numbers):
        return Column(column.name, "number", blanks=int(np.count_nonzero(np.isnan(column.cells))))
    blanks = int(np.count_nonzero(column.codes < 0))
    return Column(column.name, "category", column.values, dict(column.aliases), blanks)


def build_nodes(
    table: Table, rows: Ints, forest: Forest, is_split: Flags, shape: Shape
) -> list[Node]:
    """Return the nodes that remain with just the splits in `is_split`, in the forest's order."""
    assert forest.stop is not None
    answering = forest.answering(is_split)
    remains = answering == np.arange(len(answering))
    place = remains.cumsum() - 1
    cuts = [cut for cut in forest.cuts if (is_split & remains).take(cut.nodes).any()]
    levels = np.array([0, *(place[cut.children.start - 1] + 1 for cut in cuts)])
    leaf = place.take(answering).take(forest.stop.take(rows))
    facts = node_statistics(table, rows, leaf, place[forest.parent[remains]], levels)
    fields = list(zip(facts.predict, facts.counts, facts.weights, facts.rows, strict=True))
    nodes: list[Any] = [None] * len(fields)
    for index in place[remains & ~is_split].tolist():
        predict, counts, weights, size = fields[index]
        nodes[index] = Node(predict, None, (), counts, weights, size)
    for cut in reversed(cuts):
        made = (is_split & remains).take(cut.nodes).nonzero()[0]
        first_child = forest.first_child[cut.nodes[made]]
        larger = (forest.weight[first_child + 1] > forest.weight[first_child]).astype(int)
        for index, feature, split, first, side, missing, threshold in zip(
            place[cut.nodes[made]].tolist(),
            cut.splits.feature[made].tolist(),
            made.tolist(),
            place[first_child].tolist(),
            larger.tolist(),
            cut.missing[made].tolist(),
            thresholds_between(cut.low[made], cut.high[made]).tolist(),
            strict=True,
        ):
            column = table.features[feature]
            if isinstance(column, Numbers):
                branches = _number_branches(
                    nodes[first], nodes[first + 1], threshold, missing, side
                )
            else:
                sets = cut.splits.value_sets(split, column.values)
                children = nodes[first : first + len(sets)]
                branches = _category_branches(children, sets, missing, side, shape)
            predict, counts, weights, size = fields[index]
            nodes[index] = Node(predict, column.name, branches, counts, weights, size)
    return nodes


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
