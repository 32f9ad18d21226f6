"""Turns the start tree, and what was grown and pruned below it, into a model."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtree_export.model.tree import Model, Node, Stats
from dtree_export.support.arrays import Ints
from dtree_export.training.build.splits import model_splits
from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.tree_arrays import Subtree


class BuiltTree(NamedTuple):
    model: Model
    subtree: Subtree
    nodes: list[Node]  # the model's node for each node that remains in the tree arrays
    stops: Ints  # (the grower's rows,), places in `nodes`


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Nodes form no cycles. Looking for some takes a fifth of the time of an unpruned tree."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def build_tree(grower: Grower, subtree: Subtree) -> BuiltTree:
    """Give every node, kept or new, the prediction and the statistics of the grower's rows."""
    task, start, tree = grower.task, grower.start, subtree.tree
    kept, remaining = start.model.nodes, subtree.remains.nonzero()[0]
    # The start tree's nodes come first, and have the roots among them. The new nodes follow.
    new, place = remaining[tree.roots :], subtree.remains.cumsum() - 1
    index = np.append(grower.origins, len(kept) + np.arange(len(new)))
    stops = place.take(subtree.answering).take(tree.leaf.take(grower.rows))
    nodes = task.leaves(
        grower.rows,
        index.take(stops),
        parent=np.append(start.parent, index[place[tree.parent[new]]]),
        depth=np.append(start.depth, tree.depth[new]),
    )
    if len(new):
        wanted = subtree.is_inner[tree.child_count > 0].nonzero()[0][::-1]
        inner = subtree.is_inner.nonzero()[0][::-1]
        first = tree.first_child[inner]
        weight = tree.weight
        if task.column.costs:
            # Growth weighs rows by their cost, but the larger side is the one with more rows.
            weight = np.zeros(len(weight))
            weight[remaining] = [nodes[at].stats.weight for at in index.tolist()]
        splits = model_splits(grower.splitter, tree.levels, wanted, first, weight)
        ends = index[place[inner]].tolist(), index[place[first]].tolist()
        for at, first_at, (split, order) in zip(*ends, splits, strict=True):
            children = tuple([nodes[first_at + child] for child in order])
            nodes[at] = Node(nodes[at].prediction, nodes[at].stats, split, children)
    join_as(start.model, nodes, start.parent, task.empty_stats)
    model = replace(start.model, root=nodes[0], target=task.column, smoothing=task.smoothing)
    return BuiltTree(model, subtree, [nodes[at] for at in index.tolist()], stops)


def join_as(kept: Model, nodes: dict[int, Node], parent: Ints, empty: Stats) -> None:
    """Give counted nodes the splits, notes and pins of the nodes in their places in a tree."""
    # A node that no row reaches answers as its parent does, as in C4.5.
    for at, above in enumerate(parent.tolist()):
        nodes.setdefault(at, Node(nodes[above].prediction, empty))
    for at, old in reversed(list(enumerate(kept.nodes))):
        children = tuple(nodes[kept.number(child) - 1] for child in old.children)
        shape = old._replace(children=children) if children else nodes[at]
        nodes[at] = Node(*nodes[at][:2], shape.split, shape.children, old.note, old.pinned)
