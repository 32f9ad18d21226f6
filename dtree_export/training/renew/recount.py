"""Counts a table's rows in a tree, as a stream, and renews all that follows from the counts."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_export.errors import TableError
from dtree_export.model.columns import Column
from dtree_export.model.tree import CURRENT, Model, Node, Stats
from dtree_export.predict.drift import rounded_range
from dtree_export.predict.labelled import LabelledRows
from dtree_export.tables.columns import Numbers, Table
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.tables.types.leave_out import missing_rows
from dtree_export.training.grow.start_tree import ancestry
from dtree_export.training.record import DataDigest
from dtree_export.training.renew.tallies import ClassTally, MeanTally


def recount(
    model: Model,
    data: TableLike,
    options: Mapping[str, Any],
    table_options: TableOptions,
    digest: DataDigest,
) -> Model:
    """Return the tree with these rows' figures. `options` are those of its training."""
    tally = MeanTally(model) if model.is_regression else ClassTally(model, options)
    features, weight = _FeatureTally(), 0.0
    rows = LabelledRows(model, data, "fallback", table_options, options.get("weight"))
    for stops, table in rows:
        if table.weights is not None:
            weight += float(table.weights.max()) * table.rows
            if math.isinf(weight):
                raise TableError("The weights are too large to add up. Scale them down.")
        tally.add(stops, table)
        features.add(table)
        digest.add(table)
    target, leaves = tally.result()
    empty = Stats(rows=0) if model.is_regression else Stats(counts={})
    # A node that no row reaches answers as its parent does, as in training.
    for at, parent in enumerate(ancestry(model)[0].tolist()):
        leaves.setdefault(at, Node(leaves[parent].prediction, empty))
    for at, old in reversed(list(enumerate(model.nodes))):
        children = tuple(leaves[model.number(child) - 1] for child in old.children)
        leaves[at] = leaves[at]._replace(split=old.split, children=children)
    return replace(
        model,
        target=target,
        features=tuple(map(features.renewed, model.features)),
        root=leaves[0],
        source=model.source or {"columns": rows.names},
        counted=CURRENT,
    )


class _FeatureTally:
    """Each feature's blank cells, and the ends of its numbers."""

    def __init__(self) -> None:
        self._blanks: Counter[str] = Counter()
        self._ranges: dict[str, tuple[float, float]] = {}

    def add(self, table: Table) -> None:
        for column in table.features:
            self._blanks[column.name] += int(np.count_nonzero(missing_rows(column)))
            if isinstance(column, Numbers) and (ends := rounded_range(column.cells)):
                both = (*ends, *self._ranges.get(column.name, ()))
                self._ranges[column.name] = min(both), max(both)

    def renewed(self, feature: Column) -> Column:
        """A feature that the tree does not split on was not read."""
        if feature.name not in self._blanks:
            return feature
        return replace(
            feature, blanks=self._blanks[feature.name], range=self._ranges.get(feature.name)
        )
