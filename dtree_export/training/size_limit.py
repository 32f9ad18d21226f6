"""Keeps a tree within the format's limit on the size of a file."""

from collections.abc import Callable, Iterable

import numpy as np

from dtree_export.errors import notice
from dtree_export.model.document import to_document
from dtree_export.model.printer import MAX_INDENT, print_document
from dtree_export.model.tree import MAX_FILE_BYTES, Model, Node, Value
from dtree_export.tables.arrays import Flags
from dtree_export.training.forest import Forest
from dtree_export.training.prune import cheapest

# More than the keys and numbers of any node take, and than those of one label's count and weight.
_NODE_BYTES = 160
_COUNT_BYTES = 50
_HALVINGS = 40


def within_limit(
    forest: Forest, is_split: Flags, build: Callable[[Flags], tuple[Model, list[Node]]]
) -> tuple[Flags, Model, list[Node]]:
    """Build the tree, with fewer splits if its file would be too large."""
    model, nodes = build(is_split)
    wanted = len(nodes)
    while len(nodes) > 1 and _most_bytes(model, nodes, forest) > MAX_FILE_BYTES:
        share = MAX_FILE_BYTES / len(print_document(to_document(model)).encode())
        if share >= 1:
            break
        is_split = _pruned_to(forest, is_split, 0.95 * share * model.leaves)
        model, nodes = build(is_split)
    if len(nodes) < wanted:
        notice(
            f"The tree was pruned to {model.leaves:,} leaves, to keep within the limit of 64 MB."
        )
    return is_split, model, nodes


def _longest(values: Iterable[Value]) -> int:
    return max((len(ascii(value)) + 2 for value in values), default=0)


def _most_bytes(model: Model, nodes: list[Node], forest: Forest) -> int:
    """Bound the file's size from above, at a small part of the cost of printing it."""
    label = _longest(model.target.values)
    size = len(nodes) * (_NODE_BYTES + label + _longest(f.name for f in model.features))
    size += sum([len(node.counts or ()) for node in nodes]) * (_COUNT_BYTES + 2 * label)
    values = np.array([_longest(feature.values) for feature in model.features], int)
    for depth, cut in enumerate(forest.cuts, 2):
        # A leaf has two lines and a split four, or one more each with weights.
        size += (
            (3 + bool(model.root.weights))
            * min(4 * depth, MAX_INDENT)
            * (cut.children.stop - cut.children.start)
        )
        size += int(values.take(cut.splits.feature).take(cut.splits.node).sum())
    return size + len(repr((model.target, model.features, model.source)).encode()) * 2


def _pruned_to(forest: Forest, is_split: Flags, leaves: float) -> Flags:
    """Find by halving the least charge for a leaf that leaves no more than so many."""
    low, high = 0.0, float(forest.loss[0])
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        fits = cheapest(forest, forest.loss, middle, is_split).leaves[0] <= leaves
        low, high = (low, middle) if fits else (middle, high)
    return cheapest(forest, forest.loss, high, is_split).is_split
