"""The tree that growth starts from. Its splits are kept, and new ones grow below its leaves."""

from dataclasses import replace

import numpy as np

from dtree_export.errors import TableError
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column, kind_of
from dtree_export.model.splits import Subset, Threshold
from dtree_export.model.tree import CURRENT, Model, Node, walk
from dtree_export.predict.drift import rounded_range
from dtree_export.predict.router import Router
from dtree_export.support.arrays import Ints
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.tables.source import count_codes
from dtree_export.tables.types.leave_out import missing_rows


class StartTree:
    """A tree, or a lone leaf, set on a table. The arrays go by the order of `model.nodes`."""

    def __init__(self, table: Table, root: Node) -> None:
        target = table.target.as_feature()
        target = Column(target.name, target.type, target.values)
        features = _features(table, root)
        self.model = model = Model(
            target, features, root, dict(table.source) or None, counted=CURRENT
        )
        self.depth = np.array([depth for _, depth in walk(root)])
        self.is_leaf = np.array([not node.children for node in model.nodes])
        self.parent = np.zeros(len(model.nodes), int)
        for index, node in enumerate(model.nodes):
            self.parent[[model.number(child) - 1 for child in node.children]] = index
        self.stops = route(model, table, np.arange(table.rows))  # (the table's rows,)


def route(model: Model, table: Table, rows: Ints) -> Ints:
    """Return the index in `model.nodes` at which each of these rows stops."""
    used = {feature.name for feature in model.used}
    columns = {
        column.name: replace(column, cells=column.cells.take(rows))
        if isinstance(column, Numbers)
        else replace(column, codes=column.codes.take(rows))
        for column in table.features
        if column.name in used
    }
    return Router(model).route(columns, len(rows))


def _column(column: TypedColumn) -> Column:
    blanks = int(np.count_nonzero(missing_rows(column)))
    return replace(column.as_feature(), blanks=blanks)


def _feature(column: TypedColumn) -> Column:
    """By Good–Turing, a new value is as likely as the share of rows whose value occurs once."""
    feature = _column(column)
    if isinstance(column, Numbers):
        return replace(feature, range=rounded_range(column.cells))
    if CellRule(feature).by_word:
        return feature
    return replace(feature, open=bool((count_codes(column.codes, len(column.values)) == 1).any()))


def _features(table: Table, root: Node) -> tuple[Column, ...]:
    """Describe the table's features, adding any categories that only the tree's splits name."""
    features = {column.name: _feature(column) for column in table.features}
    for split in (node.split for node, _ in walk(root) if node.split):
        feature = features.get(split.feature)
        named = split.child_of if isinstance(split, Subset) else {}
        if (
            feature is None
            or isinstance(split, Subset if feature.type == "number" else Threshold)
            or any(kind_of(value) != feature.kind or value in feature.aliases for value in named)
        ):
            raise TableError(f"The table has no feature {split.feature!r} that suits its split.")
        if absent := [value for value in named if value not in feature.positions]:
            features[feature.name] = replace(feature, values=(*feature.values, *absent))
    return tuple(features.values())
