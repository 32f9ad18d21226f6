"""Finds the splits that change no label, as smoothing can leave some in a pruned tree."""

import numpy as np

from dtree_export.support.arrays import Flags
from dtree_export.training.build.nodes import BuiltTree
from dtree_export.training.grow.grower import Grower


def idle_splits(grower: Grower, built: BuiltTree) -> Flags:
    """Flag the nodes whose label is also that of every node below them."""
    subtree, tree = built.subtree, built.subtree.tree
    labels = grower.task.predictions(built.nodes).take(subtree.remains.cumsum() - 1)
    changes = ((labels != labels.take(tree.parent)) & subtree.remains).astype(float)
    below = np.zeros(len(changes))
    for level in reversed(tree.levels):
        below[level.nodes] = level.sum_children(changes)
        changes[level.nodes] += below[level.nodes]
    is_idle: Flags = subtree.is_inner & (below == 0)
    return is_idle
