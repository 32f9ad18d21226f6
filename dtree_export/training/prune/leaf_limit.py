"""Finds the best pruning that has at most a given number of leaves."""

import numpy as np

from dtree_export.support.arrays import Flags, Floats
from dtree_export.training.grow.tree_arrays import Forest

_SAME = 1e-9


def best_of_size(forest: Forest, is_split: Flags, most: int) -> Flags:
    """Return the pruning with the least loss, and then the fewest leaves, of at most so many."""
    remains = forest.remaining(is_split)
    if np.count_nonzero(remains & ~is_split) <= most:
        return is_split
    inner = [cut.nodes[(remains & is_split)[cut.nodes]] for cut in forest.cuts[: most - 1]]
    # For each inner node, the least loss with 0, 1, 2... leaves, as its children are added.
    tables: dict[int, list[Floats]] = {}

    def losses(node: int) -> Floats:
        least = tables[node][-1].copy() if node in tables else np.full(2, np.inf)
        least[1] = forest.loss[node]
        return least

    def children(node: int) -> range:
        return range(forest.first_child[node], forest.first_child[node] + forest.ways[node])

    for node in (node for nodes in reversed(inner) for node in nodes.tolist()):
        sums = [np.zeros(1)]
        for child in children(node):
            sums.append(_least_sums(sums[-1], losses(child), most))
        tables[node] = sums

    kept = np.zeros(len(is_split), bool)
    at_root = losses(0)
    stack = [(0, int((at_root <= at_root.min() + forest.loss[0] * _SAME).argmax()))]
    while stack:
        node, leaves = stack.pop()
        if leaves > 1:
            kept[node] = True
            for child, before in zip(children(node)[::-1], tables[node][-2::-1], strict=True):
                own = losses(child)
                shares = np.arange(max(1, leaves - len(before) + 1), min(leaves, len(own) - 1) + 1)
                share = int(shares[(own[shares] + before[leaves - shares]).argmin()])
                stack.append((child, share))
                leaves -= share
    return kept


def _least_sums(first: Floats, second: Floats, most: int) -> Floats:
    """Return, for each total up to `most`, the least `first[i] + second[total - i]`."""
    short, long = sorted((first, second), key=len)
    least = np.full(len(first) + len(second) - 1, np.inf)
    for index, amount in enumerate(short.tolist()):
        window = least[index : index + len(long)]
        np.minimum(window, long + amount, out=window)
    return least[: most + 1]
