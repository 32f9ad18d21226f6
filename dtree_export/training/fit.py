"""Trains a tree on a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from dtree_export.errors import OptionError, notice, option
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.evidence import Origin
from dtree_export.evaluate.scoring import score
from dtree_export.model.columns import as_text
from dtree_export.model.tree import MAX_DEPTH, Model, Node
from dtree_export.support.arrays import Ints
from dtree_export.support.formatting import counted
from dtree_export.support.options import only
from dtree_export.tables.columns import Table
from dtree_export.training.build.nodes import BuiltTree
from dtree_export.training.folds import stratified_holdout
from dtree_export.training.grow.grower import Grower
from dtree_export.training.learner import Learner
from dtree_export.training.options import TrainingOptions
from dtree_export.training.record import DataDigest, recorded_options
from dtree_export.training.renew.typed_split import pinned_node
from dtree_export.training.report.progress import Progress
from dtree_export.training.report.result import Report
from dtree_export.training.report.sizes import size_table
from dtree_export.training.report.summary import describe, size_and_depth
from dtree_export.training.report.trace import trace
from dtree_export.training.report.validation import cross_validate, holdout_evidence, routed

_DEFAULT_FOLDS = 5
_FEWEST_ROWS_TO_FOLD = 10


def fit(
    table: Table,
    options: Mapping[str, Any],
    progress: Callable[[float], None] | None = None,
    start: Node | None = None,
) -> tuple[Model, Report]:
    """Return the model and its report. The splits, notes and pins of `start` are kept."""
    training = Training(table, options, progress)
    if start:
        training.start_from(start)
    built = training.learner.learn(training.grower)
    # A start tree may have seen the rows that a fold holds out.
    return training.finished(training.grower, built, may_fold=not start)


class Training:
    """One training on a table: its learner, its rows and its record.

    `options` are those of training and, for the record, those that read the table.
    """

    def __init__(
        self,
        table: Table,
        options: Mapping[str, Any],
        progress: Callable[[float], None] | None = None,
    ) -> None:
        own = only(TrainingOptions, options)
        self._work = Progress(own, progress)
        self.holdout_origin: Origin = "holdout"
        self.learner = learner = Learner(table, own, watch=self._work.watch)
        self.grower, self.held_out = _hold_out(learner.grower, own.get("holdout"))
        rows, self._folds = len(self.grower.rows), own.get("cv") or _DEFAULT_FOLDS
        self._is_folded = "cv" in own or own["sizes"]
        if self._is_folded and self._folds > rows:
            raise OptionError(
                f"{option('cv', self._folds)} needs as many rows, and there are {rows} to train on."
            )
        if (text := own.get("split")) is not None:
            self.start_from(
                pinned_node(text, self.grower.start.model, learner.task, self.grower.rows)
            )
        # A table that outgrows the textbook's algorithm is to leave it.
        is_provisional = own.get("algorithm", "auto") == "auto" and learner.name != "compact"
        # A constraint settles the positive class, and must not turn round if that becomes common.
        if (positive := learner.task.column.positive) is not None:
            options = {"positive": as_text(positive), **options}
        self.record: dict[str, Any] = {
            "algorithm": learner.name,
            **({"auto": True} if is_provisional else {}),
            **recorded_options(options, table.source.get("columns", ())),
            "data": str(DataDigest().add(learner.task.table)),
            "rows": rows,
        }

    def start_from(self, root: Node) -> None:
        """Keep this tree's splits, here and in any folds."""
        self.grower = replace(self.grower, start=self.grower.start.with_root(root))

    def finished(
        self, grower: Grower, built: BuiltTree, remarks: Sequence[str] = (), may_fold: bool = False
    ) -> tuple[Model, Report]:
        """Return the model that this grower built, with its record, and the report."""
        learner, folds, options = self.learner, self._folds, self.learner.options
        size, depth = size_and_depth(grower, built)
        if depth == MAX_DEPTH != options.get("max_depth"):
            notice(f"The tree stopped growing at the limit of {MAX_DEPTH} splits on a path.")
        honest, by_folds = {}, f"Cross-validated {{}}, {folds} folds"
        evidence = None
        if len(self.held_out):
            held_out = routed(grower, built.model, self.held_out)
            evidence = holdout_evidence(grower, held_out, self.held_out, self.holdout_origin)
            title = f"Held-out {{}}, {counted(len(self.held_out), 'row')}"
            honest[title] = score([held_out])
        if self._is_folded:
            honest[by_folds] = cross_validate(learner, self.grower, folds)

        @cache
        def summary_with_folds() -> str:
            scores = cross_validate(learner, replace(grower, watch=lambda level: None), folds)
            return describe(learner, grower, built, {by_folds: scores})

        is_cheap = len(grower.rows) >= _FEWEST_ROWS_TO_FOLD and self._work.is_quick
        report = Report(
            summary_with_folds
            if may_fold and is_cheap and not honest
            else "\n".join([self.summary(grower, built, honest), *remarks]),
            trace=trace(grower, built) if options["trace"] else "",
            sizes=size_table(learner, self.grower, folds, size) if options["sizes"] else "",
            evaluation=next(iter(honest.values()), None),
            evidence=evidence,
        )
        return replace(built.model, training=self.record), report

    def summary(self, grower: Grower, built: BuiltTree, honest: Mapping[str, Evaluation]) -> str:
        return describe(self.learner, grower, built, honest)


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
