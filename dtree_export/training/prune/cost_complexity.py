"""Cost-complexity pruning: the subtree with the least loss plus `alpha` for each leaf."""

from dataclasses import dataclass

import numpy as np

from dtree_export.support.arrays import Flags, Floats
from dtree_export.training.grow.tree_arrays import Subtree, TreeArrays

_LESS = 1 - 1e-9


@dataclass(frozen=True)
class Pruning(Subtree):
    alpha: float
    cost: Floats  # (roots,), with alpha for each leaf
    loss: float  # on the training rows
    leaves: float

    @property
    def error(self) -> float:
        """The cost without alpha."""
        return max(float(self.cost.sum() - self.alpha * self.leaves), 0)


def cost_complexity(
    tree: TreeArrays, losses: Floats, alpha: float = 0, allowed: Flags | None = None
) -> Pruning:
    """Prune by the leaves' `losses`. A split must also lower the training loss to be kept."""
    cost, loss, leaves = losses + alpha, tree.loss.copy(), np.ones(len(losses))
    is_split = np.zeros(len(cost), bool)
    for level in reversed(tree.levels):
        below = [level.sum_children(amounts) for amounts in (cost, loss, leaves)]
        keep = (below[0] < cost[level.nodes] * _LESS) & (below[1] < loss[level.nodes] * _LESS)
        if allowed is not None:
            keep &= allowed[level.nodes]
        kept = level.nodes[keep]
        is_split[kept] = True
        for amounts, total in zip((cost, loss, leaves), below, strict=True):
            amounts[kept] = total[keep]
    cost, loss, leaves = (amounts[: tree.roots] for amounts in (cost, loss, leaves))
    return Pruning(tree, is_split, alpha, cost=cost, loss=loss.sum(), leaves=leaves.sum())
