"""Keeps the splits that change the risk, beside those that change the label."""

import numpy as np

from dtree_export.training.grow.tree_arrays import Subtree

# A split that changes no label must save this many bits more than describe it.
_DOUBT = 2
# And this share of all that the tree can save, which bounds how many are added.
_LEAST_SHARE = 0.01


def add_risk_splits(labelling: Subtree, least_share: float = _LEAST_SHARE) -> Subtree:
    """Extend a pruned tree to the subtree with the most MDL gain, after a charge for each split."""
    _, on_offer = _extended(labelling, _DOUBT)
    return _extended(labelling, _DOUBT + least_share * max(on_offer, 0))[0]


def _extended(kept: Subtree, charge: float) -> tuple[Subtree, float]:
    tree = kept.tree
    gain, is_split = np.zeros(len(tree.loss)), kept.is_inner.copy()
    for level in reversed(tree.levels):
        net = level.mdl_gain - charge + level.sum_children(gain)
        is_split[level.nodes] |= net > 0
        gain[level.nodes] = net * is_split[level.nodes]
    return Subtree(tree, is_split), float(gain[: tree.roots].sum())
