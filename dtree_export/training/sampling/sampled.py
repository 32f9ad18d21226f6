"""Trains on a sample that has been drawn, wherever its table is, and then counts every row."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column, Value
from dtree_export.model.tree import Model, Node, Stats, walk
from dtree_export.support.arrays import Flags, Floats
from dtree_export.support.formatting import counted, named
from dtree_export.tables.columns import Categories, Table
from dtree_export.training.build.nodes import BuiltTree
from dtree_export.training.fit import Training
from dtree_export.training.grow.grower import Grower
from dtree_export.training.options import TaskName
from dtree_export.training.renew.constraints import splits_to_cut
from dtree_export.training.renew.edits import counterparts, holds_pin, with_cuts
from dtree_export.training.renew.recount import Counts
from dtree_export.training.report.result import Report
from dtree_export.training.report.summary import describe_counted
from dtree_export.training.report.trace import trace
from dtree_export.training.sampling.case_control import CaseControl

# A branch of the sample passes `min_leaf` by so many standard errors.
_SAFE_ERRORS = 4
# Rates within this ratio differ only by the rounding of the quotas, and need no weights.
_EVEN_RATIO = 1.02


@dataclass(frozen=True, kw_only=True)
class Drawn(Table):
    """A sample, and the way back to the table that it was drawn from."""

    # The size that was asked for or chosen, for the record.
    size: int
    # (rows,), the rows of the table that each stands for. A class has one rate.
    stands_for: Floats
    # Adds the table's rows to some counts, but for those that are held out.
    count: Callable[[Counts], None]
    # (rows,), with `holdout`: the sample's part of the table's held-out rows.
    held_out: Flags | None = None
    # The task, if the whole table has settled it.
    task: TaskName | None = None


def training_on(
    table: Table, options: Mapping[str, Any], progress: Callable[[float], None] | None = None
) -> Training:
    if isinstance(table, Drawn):
        return SampledTraining(table, options, progress)
    return Training(table, options, progress)


class SampledTraining(Training):
    """Grows, prunes and scores on the sample. The finished tree has the whole table's figures."""

    def __init__(
        self,
        drawn: Drawn,
        options: Mapping[str, Any],
        progress: Callable[[float], None] | None = None,
    ) -> None:
        self._drawn, self._options, table = drawn, options, drawn
        self._is_even = bool(drawn.stands_for.max() < _EVEN_RATIO * drawn.stands_for.min())
        if not self._is_even:
            own = 1 if table.weights is None else table.weights
            table = replace(table, weights=own * drawn.stands_for / drawn.stands_for.max())
        settled: dict[str, Any] = {"sample": drawn.size, "trace": False}
        settled |= {"task": drawn.task} if drawn.task else {}
        # However small its sample, this is no table from a textbook.
        settled |= {"algorithm": "compact"} if options.get("algorithm", "auto") == "auto" else {}
        super().__init__(table, {**options, **settled}, progress)
        self._fit_learner_to_sample()
        self._cuts_idle_splits = False

    def _fit_learner_to_sample(self) -> None:
        drawn, learner = self._drawn, self.learner
        if not self._is_even:
            learner.task = CaseControl(learner.task, drawn.weights, drawn.stands_for)
        splitter = learner.grower.splitter
        if least := learner.options.get("min_leaf"):
            # Solve n - z√n = expected for n, as a branch's rows in the sample are Poisson.
            expected, half = least / drawn.stands_for.min(), _SAFE_ERRORS / 2
            enough = math.ceil((math.sqrt(expected + half**2) + half) ** 2)
            splitter = replace(splitter, min_leaf=min(least, enough))
        learner.grower = replace(learner.grower, task=learner.task, splitter=splitter)
        rows = learner.grower.rows
        if drawn.held_out is not None:
            self.held_out, rows = rows[drawn.held_out], rows[~drawn.held_out]
        self.grower = replace(learner.grower, start=self.grower.start, rows=rows)

    @property
    def rates(self) -> dict[Value | None, float]:
        """The rows of the table that a row of each class stands for. None is a regression's."""
        target, each = self.learner.task.table.target, self._drawn.stands_for
        if not isinstance(target, Categories):
            return {None: float(each.mean())}
        codes, first = np.unique(target.codes, return_index=True)
        return {target.values[x]: rate for x, rate in zip(codes, each[first].tolist(), strict=True)}

    @property
    def rows_stood_for(self) -> float:
        return float(self._drawn.stands_for.take(self.grower.rows).sum())

    def recounted(self, grown: Model, start: Node) -> Model:
        """Count the whole table in a tree, and cut what those figures show to be wrong.

        Only a constraint cuts a split that the tree has kept from its `start`.
        """
        # Without the sample's own counts, the table is not checked for drift from them.
        counts = Counts(replace(grown, root=grown.root._replace(stats=Stats())), self._options)
        self._drawn.count(counts)
        model = counts.renewed()
        model = replace(model, features=tuple(_with_openness(x, counts) for x in model.features))
        while cuts := self._unfit_splits(model, start) or splits_to_cut(model, self._options):
            model = with_cuts(model, cuts)
        self._scores, self._cut = counts.scores(model), len(grown.splits) - len(model.splits)
        self.record["rows"] = model.root.stats.size
        return model

    def _unfit_splits(self, model: Model, start: Node) -> set[int]:
        """Return the splits that `min_leaf` or the goal of labels would not have let stand."""
        least = self._options.get("min_leaf", 0)

        def is_unfit(node: Node) -> bool:
            if any(0 < (child.stats.size or 0) < least for child in node.children):
                return True
            below = (each.prediction for each, _ in walk(node))
            return self._cuts_idle_splits and all(label == node.prediction for label in below)

        kept = (node for _, node, is_alike in counterparts(start, model.root) if is_alike)
        splits = (node for node in model.nodes if node.children and is_unfit(node))
        return set(map(model.number, splits)) - set(map(model.number, kept)) - holds_pin(model)

    def fitted(self) -> tuple[Model, Report]:
        """Grow a tree afresh, and return it with its report."""
        learner, grower = self.learner, self.grower
        self._cuts_idle_splits = learner.goal == "label" and bool(learner.task.smoothing)
        built = learner.learn(grower)
        model = self.recounted(built.model, grower.start.model.root)
        model, report = self.finished(grower, built._replace(model=model))
        if self._options["trace"]:
            head = "These are the sample's rows, each weighed by the rows that it stands for."
            report = report._replace(trace=f"{head}\n\n{trace(grower, built)}")
        return model, report

    def _oversampled_classes(self) -> list[Value]:
        """Return the classes that got more than their share of the sample, rounding aside."""
        target, stands_for = self.learner.task.table.target, self._drawn.stands_for
        if self._is_even or not isinstance(target, Categories):
            return []
        drawn = np.bincount(target.codes)
        due = np.bincount(target.codes, stands_for) / stands_for.mean()
        is_more = (drawn >= _EVEN_RATIO * due) & (drawn - due >= np.minimum(due, 1))
        return [target.values[code] for code in (is_more & (drawn > 0)).nonzero()[0]]

    def summary(self, grower: Grower, built: BuiltTree, honest: Mapping[str, Evaluation]) -> str:
        """`built` has the tree that was last `recounted`."""
        text = f"Grown on a sample of {counted(len(grower.rows), 'row')}"
        if raised := self._oversampled_classes():
            is_all = all(self.rates[label] == 1 for label in raised)
            text += f", with {'every row' if is_all else 'extra rows'} of {named(raised)}"
        text += f". The counts are of all {'but the held-out ' if len(self.held_out) else ''}rows"
        text += f", and ruled out {counted(self._cut, 'split')}." if self._cut else "."
        titled = {f"{title} of the sample": scores for title, scores in honest.items()}
        size = built.model.leaves, built.model.depth
        return describe_counted(self.learner, built.model, size, self._scores, titled, [text])


def _with_openness(feature: Column, counts: Counts) -> Column:
    """A category is open if the table has a value just once, or one that the tree lacks."""
    rows = counts.value_rows.get(feature.name)
    if rows is None:
        return feature
    is_single = (rows[:-1] == 1).any() and not CellRule(feature).by_word
    return replace(feature, open=bool(is_single or rows[-1]))
