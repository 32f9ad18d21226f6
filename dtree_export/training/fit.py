"""Trains a tree on a table."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from dtree_export.errors import OptionError, notice, option
from dtree_export.evaluate.scoring import score
from dtree_export.model.tree import MAX_DEPTH, Model, Node
from dtree_export.support.arrays import Ints
from dtree_export.support.formatting import counted
from dtree_export.support.options import recorded
from dtree_export.tables.columns import Table
from dtree_export.training.folds import stratified_holdout
from dtree_export.training.grow.grower import Grower
from dtree_export.training.learner import Learner
from dtree_export.training.options import TrainingOptions
from dtree_export.training.report.progress import Progress
from dtree_export.training.report.result import Report
from dtree_export.training.report.sizes import size_table
from dtree_export.training.report.summary import describe, size_and_depth
from dtree_export.training.report.trace import trace
from dtree_export.training.report.validation import cross_validate, routed

_DEFAULT_FOLDS = 5
_FEWEST_ROWS_TO_FOLD = 10


def fit(
    table: Table,
    options: TrainingOptions,
    progress: Callable[[float], None] | None = None,
    start: Node | None = None,
) -> tuple[Model, Report]:
    """Return the model and its report. The splits and notes of `start` are kept."""
    work = Progress(options, progress)
    learner = Learner(table, options, start, work.watch)
    grower, held_out = _hold_out(learner.grower, options.get("holdout"))
    rows, folds = len(grower.rows), options.get("cv") or _DEFAULT_FOLDS
    is_folded = "cv" in options or options["sizes"]
    if is_folded and folds > rows:
        raise OptionError(f"{option('cv', folds)} needs as many rows, and the table has {rows}.")
    built = learner.learn(grower)
    size, depth = size_and_depth(grower, built)
    if depth == MAX_DEPTH != options.get("max_depth"):
        notice(f"The tree stopped growing at the limit of {MAX_DEPTH} splits on a path.")

    honest, by_folds = {}, f"Cross-validated {{}}, {folds} folds"
    if len(held_out):
        title = f"Held-out {{}}, {counted(len(held_out), 'row')}"
        honest[title] = score([routed(grower, built.model, held_out)])
    if is_folded:
        honest[by_folds] = cross_validate(learner, grower, folds)

    @cache
    def summary_with_folds() -> str:
        scores = cross_validate(learner, replace(grower, watch=lambda level: None), folds)
        return describe(learner, grower, built, {by_folds: scores})

    # A start tree may have seen the rows that a fold holds out.
    folds_anyway = not (honest or start) and rows >= _FEWEST_ROWS_TO_FOLD and work.is_quick
    report = Report(
        summary_with_folds if folds_anyway else describe(learner, grower, built, honest),
        trace=trace(grower, built) if options["trace"] else "",
        sizes=size_table(learner, grower, folds, size) if options["sizes"] else "",
        evaluation=next(iter(honest.values()), None),
    )
    record = {"algorithm": learner.name, "rows": rows} | recorded(TrainingOptions, options)
    return replace(built.model, training=record), report


def _hold_out(grower: Grower, share: float | None) -> tuple[Grower, Ints]:
    if share is None:
        return grower, grower.rows[:0]
    training, held_out = stratified_holdout(grower.task.table, grower.rows, share)
    if not len(training) or not len(held_out):
        raise OptionError(
            f"{option('holdout', share)} of {counted(len(grower.rows), 'row')} leaves none to "
            f"{'score' if len(training) else 'train on'}."
        )
    return replace(grower, rows=training), held_out


def root_scores(table: Table, options: TrainingOptions) -> dict[str, float]:
    """Return each feature's score at the root. One that cannot split it has 0."""
    grower, scores = Learner(table, options).grower, np.zeros(len(table.features))
    if level := grower.search(grower.roots):
        scores = np.nan_to_num(grower.score.of(level.candidates, grower.roots.merit)[0], neginf=0)
    return {column.name: x for column, x in zip(table.features, scores.tolist(), strict=True)}
