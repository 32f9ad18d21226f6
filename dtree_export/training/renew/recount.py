"""Counts a table's rows in a tree, as a stream, and renews all that follows from the counts."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_export.errors import TableError
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.model.columns import Column
from dtree_export.model.tree import CURRENT, Model
from dtree_export.predict.drift import rounded_range
from dtree_export.predict.labelled import LabelledRows
from dtree_export.support.arrays import Floats, Ints
from dtree_export.tables.columns import Numbers, Table
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import count_codes
from dtree_export.tables.types.leave_out import missing_rows
from dtree_export.training.build.nodes import join_as
from dtree_export.training.grow.start_tree import ancestry
from dtree_export.training.record import DataDigest
from dtree_export.training.renew.edits import counterparts
from dtree_export.training.renew.tallies import ClassTally, MeanTally


class Counts:
    """Sums by node and by feature, wherever they were made. `options` are those of training."""

    def __init__(
        self, model: Model, options: Mapping[str, Any], digest: DataDigest | None = None
    ) -> None:
        self.model, self.options, self.digest = model, options, digest
        # The table's columns, for a tree that does not know them.
        self.names: list[str] = []
        # By the name of each feature that was read: its blank cells, and for a category the rows
        # of each of the tree's values, followed by those of all other values.
        self.blanks: Counter[str] = Counter()
        self.value_rows: dict[str, Any] = defaultdict(int)
        self._ranges: dict[str, tuple[float, float]] = {}
        self._tally = MeanTally(model) if model.is_regression else ClassTally(model, options)
        self._weight = 0.0

    def add(self, stops: Ints, table: Table, rows: Ints | None = None) -> None:
        """Add the lines of a table, each of which stops at that place in `model.nodes`.

        A line may stand for a group of `rows`. Its weight, if it has one, is then the group's.
        """
        if table.weights is not None:
            self._weight += float(table.weights.max()) * table.rows
            if math.isinf(self._weight):
                raise TableError("The weights are too large to add up. Scale them down.")
        self._tally.add(stops, table, rows)

    def add_range(self, name: str, numbers: Floats) -> None:
        """Widen a feature's range to take in these numbers."""
        if ends := rounded_range(numbers):
            both = (*ends, *self._ranges.get(name, ()))
            self._ranges[name] = min(both), max(both)

    def renewed(self) -> Model:
        """Return the tree with the figures of all that was added."""
        model, (target, nodes) = self.model, self._tally.result()
        join_as(model, nodes, ancestry(model)[0], self._tally.empty_stats)
        return replace(
            model,
            target=target,
            features=tuple(map(self._feature, model.features)),
            root=nodes[0],
            source=model.source or {"columns": self.names},
            counted=CURRENT,
        )

    def scores(self, renewed: Model) -> Evaluation:
        """Score the renewed tree, which may have been cut since, on the rows that it counts."""
        answering = list(self.model.nodes)
        for before, after, _ in counterparts(self.model.root, renewed.root):
            first, last = self.model.number(before) - 1, self.model.last_number(before)
            answering[first:last] = [after] * (last - first)
        return self._tally.scores(renewed, answering)

    def _feature(self, feature: Column) -> Column:
        """A feature that the tree does not split on was not read."""
        if feature.name not in self.blanks:
            return feature
        return replace(
            feature, blanks=self.blanks[feature.name], range=self._ranges.get(feature.name)
        )


# Adds every row of some data to the counts.
Count = Callable[[Counts, Any, TableOptions], None]


def count_rows(counts: Counts, data: Any, options: TableOptions) -> None:
    """Stream a table down the tree."""
    model = counts.model
    rows = LabelledRows(model, data, "fallback", options, counts.options.get("weight"))
    for stops, table in rows:
        counts.add(stops, table)
        for column in table.features:
            counts.blanks[column.name] += int(np.count_nonzero(missing_rows(column)))
            if isinstance(column, Numbers):
                counts.add_range(column.name, column.cells)
            else:
                own = count_codes(column.codes, len(column.values))
                known = len(model.by_name[column.name].values)
                counts.value_rows[column.name] += np.append(own[:known], own[known:].sum())
        if counts.digest:
            counts.digest.add(table)
    counts.names = rows.names
