"""Chooses cost-complexity pruning's alpha by cross-validation and the one-standard-error rule."""

from dataclasses import replace

import numpy as np

from dtree_export.training.build.nodes import build_tree
from dtree_export.training.folds import stratified_folds
from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.start_tree import route
from dtree_export.training.grow.tree_arrays import Subtree, TreeArrays
from dtree_export.training.prune.cost_complexity import Pruning, cost_complexity

PRUNING_FOLDS = 5
_ALPHAS_TRIED = 40


def prune_by_cross_validation(grower: Grower, whole: TreeArrays) -> Pruning:
    """Use the highest alpha that scores within a standard error of the best."""
    task, rows = grower.task, grower.rows
    shares = np.geomspace(1, 0.1 / len(rows), _ALPHAS_TRIED)  # of the roots' loss
    sums = np.zeros((2, _ALPHAS_TRIED))  # of each alpha's losses, and of their squares
    for training, held_out in stratified_folds(task.table, rows, min(PRUNING_FOLDS, len(rows))):
        fold = replace(grower, rows=training)
        tree = fold.grow()
        built = build_tree(fold, Subtree(tree, tree.child_count > 0))
        model = built.model
        places = np.array([model.number(node) - 1 for node in built.nodes])
        stops, answers = route(model, task.table, held_out), task.predictions(model.nodes)
        unpruned = answers.take(places)
        weights = 1 if task.relative_weights is None else task.relative_weights.take(held_out)
        for index, alpha in enumerate(shares * tree.loss[: tree.roots].sum()):
            answers[places] = unpruned.take(cost_complexity(tree, tree.loss, alpha).answering)
            losses = task.row_losses(held_out, answers.take(stops)) * weights
            sums[:, index] += losses.sum(), (losses**2).sum()
    total, squares = sums[:, sums[0].argmin()]
    error = np.sqrt(max(squares - total**2 / len(rows), 0))
    share = shares[(sums[0] <= (total + error) * (1 + 1e-9)).argmax()]
    return cost_complexity(whole, whole.loss, share * whole.loss[: whole.roots].sum())
