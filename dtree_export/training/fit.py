"""Trains a tree on a table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtree_export.errors import OptionError, option
from dtree_export.model.tree import Model
from dtree_export.support.options import recorded
from dtree_export.tables.columns import Table
from dtree_export.training.build.nodes import model_of
from dtree_export.training.folds import held_out_stops, losses, split_rows
from dtree_export.training.grow.grower import Level
from dtree_export.training.learner import PRUNING_FOLDS, Learner
from dtree_export.training.options import TrainingOptions
from dtree_export.training.prepare.infer_task import settle
from dtree_export.training.report import trace as worked
from dtree_export.training.report.summary import describe


def fit(
    table: Table, options: TrainingOptions, progress: Callable[[float], None] | None = None
) -> tuple[Model, str, str]:
    """Return the model, the summary and the trace."""
    table, algorithm = settle(table, options)
    folds = options.get("cv")
    if folds and folds > table.rows:
        raise OptionError(
            f"{option('cv', folds)} needs as many rows, and the table has {table.rows}."
        )
    learner = Learner(table, algorithm, options, _Progress(options, progress).watch)
    rows = np.arange(table.rows)
    forest, is_split = learner.learn(rows)
    given = recorded(TrainingOptions, options)
    nodes = learner.nodes(rows, forest, is_split)
    model = model_of(table, nodes[0], {"algorithm": algorithm, "rows": len(rows)} | given)
    held_out_loss = _cross_validate(learner, folds) if folds else None
    summary = describe(learner, model, nodes, forest, is_split, held_out_loss)
    return (
        model,
        summary,
        worked.trace(learner, forest, is_split, nodes) if options["trace"] else "",
    )


def root_scores(table: Table, options: TrainingOptions) -> dict[str, float]:
    """Return each feature's score at the root."""
    return worked.root_scores(Learner(*settle(table, options), options))


def _cross_validate(learner: Learner, folds: int) -> float:
    table, total = learner.table, 0.0
    for training, held_out in split_rows(table, np.arange(table.rows), folds):
        nodes = learner.nodes(training, *learner.learn(training))
        total += losses(table, nodes, held_out)(held_out_stops(table, nodes, held_out)).sum()
    return total / table.rows


@dataclass
class _Progress:
    """Guesses the share of the work that is done, from the trees begun and the rows settled."""

    options: TrainingOptions
    report: Callable[[float], None] | None
    begun: int = 0
    rows: int = 1
    share: float = 0.0

    def watch(self, level: Level) -> None:
        options, depth, rows = self.options, level.frontier.depth, len(level.sample.rows)
        if depth == 0:
            self.begun, self.rows = self.begun + 1, rows
        trees = (1 + (options.get("cv") or 0)) * (
            1 + PRUNING_FOLDS * (options.get("prune") == "cv")
        )
        by_depth = depth / (options.get("max_depth") or depth + 16)
        done = self.begun - 1 + max(1 - rows / self.rows, by_depth)
        self.share = max(self.share, min(done / trees, 1))
        if self.report:
            self.report(self.share)
