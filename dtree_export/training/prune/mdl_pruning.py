"""MDL pruning drops the splits that chance explains. Size pruning then drops those worth little."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.tree_arrays import TreeArrays
from dtree_export.training.prepare.sample import Sample
from dtree_export.training.prune.cost_complexity import Pruning, cost_complexity

# How far the square root of the error rate must fall to pay for e times the leaves.
_SIZE_CHARGE = 0.025
# The rows that each leaf of a roomy tree stands for, and the leaves that still fit on a page.
_ROOMY_LEAF = 600
_PAGE = 64


def mdl_pruner(grower: Grower, tree: TreeArrays) -> Callable[[float], Pruning]:
    """Return what prunes for an alpha, allowing only splits whose subtree has an MDL gain."""
    gain = np.zeros(len(tree.loss))
    for level in reversed(tree.levels):
        gain[level.nodes] = np.maximum(level.mdl_gain + level.sum_children(gain), 0)
    return partial(cost_complexity, tree, grower.task.pessimistic_loss(tree), allowed=gain > 0)


def prune_for_size(grower: Grower, tree: TreeArrays, roomy: bool = False) -> Pruning:
    """Raise alpha until it minimises sqrt(error rate) + _SIZE_CHARGE * ln(leaves).

    So a tree may double in size for the same gain, whether it has 4 leaves or 400. That holds
    a large table to a handful of leaves, so if `roomy`, those that fit on a page cost no more
    each than the last of them.
    """
    whole = grower.roots.statistics
    if tree.roots > 1:
        whole = grower.statistics(Sample(grower.task.target, grower.rows, 0 * grower.rows, 1))
    full, prune = grower.task.full_loss(whole), mdl_pruner(grower, tree)
    room = min(float(whole.effective_rows[0]) / _ROOMY_LEAF, _PAGE) * roomy
    pruning, leaves = prune(0), math.inf
    while pruning.leaves < leaves:
        # Even between trees with no error, fewer leaves are better.
        error, leaves = max(pruning.error, full * 1e-16), pruning.leaves
        pruning = prune(2 * _SIZE_CHARGE * math.sqrt(error * full) / max(leaves, room))
    return pruning
