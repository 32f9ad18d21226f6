"""Finds the best pruning with at most so many leaves, by dynamic programming (tree knapsack)."""

import numpy as np

from dtree_export.support.arrays import Floats
from dtree_export.training.grow.tree_arrays import Subtree

_SAME = 1e-9


def limit_leaves(subtree: Subtree, most: int) -> Subtree:
    """Return the pruning with the least loss, and then the fewest leaves, of at most so many."""
    tree = subtree.tree
    if np.count_nonzero(subtree.remains & ~subtree.is_split) <= most:
        return subtree
    top = len(tree.loss)  # stands for a parent of all the roots
    inner = [node for level in tree.levels[: most - 1] for node in level.nodes.tolist()]
    # For each inner node, the least loss with 0, 1, 2... leaves, as its children are added.
    tables: dict[int, list[Floats]] = {}

    def losses(node: int) -> Floats:
        least = tables[node][-1].copy() if node in tables else np.full(2, np.inf)
        least[1] = tree.loss[node]
        return least

    def children(node: int) -> range:
        if node == top:
            return range(tree.roots)
        return range(tree.first_child[node], tree.first_child[node] + tree.child_count[node])

    for node in [*filter(subtree.is_inner.item, reversed(inner)), top]:
        sums = [np.zeros(1)]
        for child in children(node):
            sums.append(_least_sums(sums[-1], losses(child), most))
        tables[node] = sums

    kept = np.zeros(top + 1, bool)
    least, tolerance = tables[top][-1], tree.loss[: tree.roots].sum() * _SAME
    stack = [(top, int((least <= least.min() + tolerance).argmax()))]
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
    return Subtree(tree, kept[:top])


def _least_sums(first: Floats, second: Floats, most: int) -> Floats:
    """Return, for each total up to `most`, the least `first[i] + second[total - i]`."""
    short, long = sorted((first, second), key=len)
    least = np.full(len(first) + len(second) - 1, np.inf)
    for index, amount in enumerate(short.tolist()):
        window = least[index : index + len(long)]
        np.minimum(window, long + amount, out=window)
    return least[: most + 1]
