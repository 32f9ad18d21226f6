"""Trains a tree on a table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import OptionError, option
from dtree_export.model.tree import Model, Node
from dtree_export.support.options import recorded
from dtree_export.tables.columns import Table
from dtree_export.training.folds import stratified_folds
from dtree_export.training.grow.grower import Level
from dtree_export.training.grow.start_tree import route
from dtree_export.training.learner import Learner
from dtree_export.training.options import TrainingOptions
from dtree_export.training.prune.cross_validation import PRUNING_FOLDS
from dtree_export.training.report.summary import describe
from dtree_export.training.report.trace import trace


def fit(
    table: Table,
    options: TrainingOptions,
    progress: Callable[[float], None] | None = None,
    start: Node | None = None,
) -> tuple[Model, str, str]:
    """Return the model, the summary and the trace. The splits and notes of `start` are kept."""
    learner = Learner(table, options, start, _Progress(options, progress).watch)
    folds = options.get("cv")
    if folds and folds > table.rows:
        raise OptionError(
            f"{option('cv', folds)} needs as many rows, and the table has {table.rows}."
        )
    built = learner.learn(learner.grower)
    record = {"algorithm": learner.name, "rows": table.rows} | recorded(TrainingOptions, options)
    summary = describe(learner, built, _out_of_fold_predictions(learner, folds) if folds else None)
    calculations = trace(learner.grower, built) if options["trace"] else ""
    return replace(built.model, training=record), summary, calculations


def root_scores(table: Table, options: TrainingOptions) -> dict[str, float]:
    """Return each feature's score at the root. One that cannot split it has 0."""
    grower, scores = Learner(table, options).grower, np.zeros(len(table.features))
    if level := grower.search(grower.roots):
        scores = np.nan_to_num(grower.score.of(level.candidates, grower.roots.merit)[0], neginf=0)
    return {column.name: x for column, x in zip(table.features, scores.tolist(), strict=True)}


def _out_of_fold_predictions(learner: Learner, folds: int) -> NDArray[Any]:
    task, predicted = learner.task, np.empty_like(learner.task.truth)
    for training, held_out in stratified_folds(task.table, learner.grower.rows, folds):
        model = learner.learn(replace(learner.grower, rows=training)).model
        predicted[held_out] = task.predictions(model.nodes)[route(model, task.table, held_out)]
    return predicted


@dataclass
class _Progress:
    """Guesses the share of the work that is done, from the trees begun and the rows settled."""

    options: TrainingOptions
    report: Callable[[float], None] | None
    begun: int = 0
    rows: int = 1
    share: float = 0.0

    def watch(self, level: Level) -> None:
        options, depth, rows = self.options, int(level.frontier.depth[0]), len(level.sample.rows)
        if level.frontier.first == 0:
            self.begun, self.rows = self.begun + 1, rows
        trees = (1 + (options.get("cv") or 0)) * (
            1 + PRUNING_FOLDS * (options.get("prune") == "cv")
        )
        by_depth = depth / (options.get("max_depth") or depth + 16)
        done = self.begun - 1 + max(1 - rows / self.rows, by_depth)
        self.share = max(self.share, min(done / trees, 1))
        if self.report:
            self.report(self.share)
