"""Decides which splits of a grown tree to keep."""

import math
from dataclasses import dataclass

import numpy as np

from dtree_export.support.arrays import Flags, Floats
from dtree_export.training.grow.tree_arrays import Forest

# C4.5's confidence level, and the normal deviate that goes with it.
_CONFIDENCE = 0.25
_DEVIATE = 0.6745
# A regression leaf is charged about this many times its own variance, for being searched for.
SEARCH_CHARGE = 12
# How far the square root of the error rate must fall to pay for e times the leaves.
SIZE_CHARGE = 0.025
_LESS = 1 - 1e-9


@dataclass(frozen=True)
class Pruning:
    """The cheapest pruning below each node of a forest. Each array is (nodes,)."""

    forest: Forest
    charge: float
    is_split: Flags
    cost: Floats
    loss: Floats
    leaves: Floats

    @property
    def error(self) -> float:
        """The first tree's cost without its leaves' charges."""
        return max(float(self.cost[0] - self.charge * self.leaves[0]), 0)


def cheapest(
    forest: Forest, losses: Floats, charge: float = 0, allowed: Flags | None = None
) -> Pruning:
    """Minimise the leaves' `losses` plus a `charge` for each. A split must lower the real loss."""
    cost, loss, leaves = losses + charge, forest.loss.copy(), np.ones(len(losses))
    is_split = np.zeros(len(cost), bool)
    for cut in reversed(forest.cuts):
        below = [cut.sum_children(amounts) for amounts in (cost, loss, leaves)]
        keep = (below[0] < cost[cut.nodes] * _LESS) & (below[1] < loss[cut.nodes] * _LESS)
        if allowed is not None:
            keep &= allowed[cut.nodes]
        kept = cut.nodes[keep]
        is_split[kept] = True
        for amounts, total in zip((cost, loss, leaves), below, strict=True):
            amounts[kept] = total[keep]
    return Pruning(forest, charge, is_split, cost, loss, leaves)


def pessimistic_loss(forest: Forest) -> Floats:
    """Return the loss to expect from each node as a leaf, on rows that it has not seen."""
    rows = forest.effective
    if forest.is_regression:
        return forest.loss * (rows + SEARCH_CHARGE) / np.maximum(rows - 1, 0.5)
    errors = forest.loss / forest.weight * rows
    # The upper confidence limit has a closed form for no error. The normal one serves from one.
    none = 1 - _CONFIDENCE ** (1 / rows)
    rate = np.minimum((np.maximum(errors, 1) + 0.5) / rows, 1)
    lift = _DEVIATE**2 / rows
    some = (rate + lift / 2 + np.sqrt(lift * rate * (1 - rate) + lift**2 / 4)) / (1 + lift)
    upper: Floats = none + np.minimum(errors, 1) * (some - none)
    return forest.weight * upper


def _supported(forest: Forest) -> Flags:
    """Flag the splits that, with the supported splits below them, have a surplus of bits."""
    surplus = np.zeros(len(forest.loss))
    for cut in reversed(forest.cuts):
        surplus[cut.nodes] = np.maximum(cut.surplus + cut.sum_children(surplus), 0)
    return surplus > 0


def thrifty(forest: Forest, charge: float | None = None) -> Pruning:
    """Keep the supported splits that are worth a charge for each leaf.

    By default that is the charge that minimises sqrt(error rate) + SIZE_CHARGE * ln(leaves). So a
    tree may double in size for the same gain, whether it has 4 leaves or 400.
    """
    losses, allowed = pessimistic_loss(forest), _supported(forest)
    pruning = cheapest(forest, losses, charge or 0, allowed)
    whole = forest.loss[0] if forest.is_regression else forest.weight[0]
    leaves = math.inf
    while charge is None and pruning.leaves[0] < leaves:
        leaves = pruning.leaves[0]
        # Even between trees with no error, fewer leaves are better.
        slope = 2 * SIZE_CHARGE * math.sqrt(max(pruning.error, whole * 1e-16) * whole) / leaves
        pruning = cheapest(forest, losses, slope, allowed)
    return pruning
