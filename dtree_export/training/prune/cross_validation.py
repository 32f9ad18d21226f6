"""Chooses cost-complexity pruning's alpha by cross-validation and the one-standard-error rule."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dtree_export.support.arrays import Floats, Ints
from dtree_export.training.build.nodes import build_tree
from dtree_export.training.folds import stratified_folds
from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.start_tree import route
from dtree_export.training.grow.tree_arrays import Subtree, TreeArrays
from dtree_export.training.options import Goal
from dtree_export.training.prune.cost_complexity import Pruning, cost_complexity

PRUNING_FOLDS = 5
_ALPHAS_TRIED = 40


def prune_by_cross_validation(grower: Grower, whole: TreeArrays, goal: Goal) -> Subtree:
    """Use the highest alpha that scores within a standard error of the best."""
    rows = grower.rows
    shares = np.geomspace(1, 0.1 / len(rows), _ALPHAS_TRIED)  # of the roots' loss
    parts = stratified_folds(grower.task.table, rows, min(PRUNING_FOLDS, len(rows)))
    folds = [_fold(replace(grower, rows=own), held_out, goal, shares) for own, held_out in parts]

    def losses(index: int) -> Floats:
        return np.concatenate([fold(index) for fold in folds])

    def standard_error(amounts: Floats) -> float:
        return float(amounts.std() * np.sqrt(len(amounts)))

    best = losses(min(range(_ALPHAS_TRIED), key=lambda index: losses(index).sum()))

    def is_near(own: Floats) -> bool:
        # Most of a Brier score's error is the luck of the labels, which all the trees share. It
        # would hide any gain on a rare class, so take the error of the difference.
        error = standard_error(own - best if goal == "probability" else best)
        return bool(own.sum() <= (best.sum() + error) * (1 + 1e-9))

    share = next(share for index, share in enumerate(shares) if is_near(losses(index)))
    return Subtree(whole, _pruned(whole.judged_by(goal), share).is_split)


def _pruned(tree: TreeArrays, share: float) -> Pruning:
    return cost_complexity(tree, tree.loss, share * tree.loss[: tree.roots].sum())


def _fold(grower: Grower, held_out: Ints, goal: Goal, shares: Floats) -> Callable[[int], Floats]:
    """Grow a tree. Return what gives the held-out rows' losses, for the index of a share."""
    tree = grower.grow().judged_by(goal)
    built = build_tree(grower, Subtree(tree, tree.child_count > 0))
    model = built.model
    places = np.array([model.number(node) - 1 for node in built.nodes])
    stops = route(model, grower.task.table, held_out)
    losses = grower.task.row_losses(model.nodes, held_out, goal)
    answering = np.tile(np.arange(len(model.nodes), dtype=np.int32), (len(shares), 1))
    for own, share in zip(answering, shares, strict=True):
        own[places] = places.take(_pruned(tree, share).answering)
    return lambda index: losses(answering[index].take(stops))
