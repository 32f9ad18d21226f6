"""Scores the training recipe on rows that it did not see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.evidence import Evidence, Origin, cells_of, gather
from dtree_export.evaluate.scoring import Routed, score
from dtree_export.model.tree import Model, Node
from dtree_export.support.arrays import Ints
from dtree_export.training.folds import stratified_folds
from dtree_export.training.grow.grower import Grower
from dtree_export.training.grow.start_tree import route
from dtree_export.training.learner import Learner


def with_truth(
    grower: Grower, model: Model, rows: Ints, nodes: Sequence[Node], stops: Ints
) -> Routed:
    task = grower.task
    weights = None if task.table.weights is None else task.table.weights.take(rows)
    return Routed(model, nodes, stops, model.target.values, task.truth.take(rows), weights)


def routed(grower: Grower, model: Model, rows: Ints) -> Routed:
    """Send some of the table's rows down a tree."""
    return with_truth(grower, model, rows, model.nodes, route(model, grower.task.table, rows))


def holdout_evidence(
    grower: Grower, held_out: Routed, rows: Ints, origin: Origin
) -> Callable[[], Evidence]:
    """Return what sums up the held-out rows for a page, so that only a page pays for that."""
    used = {feature.name for feature in held_out.model.used}
    columns = (column for column in grower.task.table.features if column.name in used)
    return cache(partial(gather, held_out, cells_of(columns, rows), origin))


def fold_growers(grower: Grower, folds: int) -> Iterator[tuple[Grower, Ints]]:
    """Yield a grower for each fold, and the rows that it is not to see."""
    for training, held_out in stratified_folds(grower.task.table, grower.rows, folds):
        yield replace(grower, rows=training), held_out


def cross_validate(learner: Learner, grower: Grower, folds: int) -> Evaluation:
    each = fold_growers(grower, folds)
    return pooled([routed(fold, learner.learn(fold).model, rows) for fold, rows in each])


def pooled(folds: Sequence[Routed]) -> Evaluation:
    """Score all the folds' rows together, but for the AUC.

    Ranking the rows of different trees against each other would bias that down, so it is the mean
    of the folds' own, if they all have one.
    """
    whole = score(folds)
    if whole.auc is None or any(len(np.unique(fold.truth)) < 2 for fold in folds):
        return whole
    return replace(whole, auc=float(np.mean([score([fold]).auc or 0 for fold in folds])))
