"""The tree that growth starts from. Its splits are kept, and new ones grow below its leaves."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace

import numpy as np

from dtree_export.errors import TableError
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column, kind_of
from dtree_export.model.splits import Split, Subset, Threshold
from dtree_export.model.tree import CURRENT, Model, Node, walk
from dtree_export.predict.drift import rounded_range
from dtree_export.predict.router import Router
from dtree_export.support.arrays import Ints
from dtree_export.support.threads import thread_map
from dtree_export.tables.columns import Numbers, Table, TypedColumn
from dtree_export.tables.source import count_codes
from dtree_export.tables.types.leave_out import missing_rows

_HEAD = 10_000


class StartTree:
    """A tree, or a lone leaf, set on a table. The arrays go by the order of `model.nodes`."""

    def __init__(self, table: Table, root: Node) -> None:
        target = table.target.as_feature()
        target = Column(target.name, target.type, target.values)
        features = tuple(thread_map(_feature, table.features, table.rows * len(table.features)))
        source = dict(table.source) or None
        self._table, self._bare = table, Model(target, features, Node(0), source, counted=CURRENT)
        self._set(root, None)

    def with_root(self, root: Node, growing: Iterable[Node] | None = None) -> "StartTree":
        """Set another tree on the table. It grows below these leaves, or else the unpinned."""
        other = copy(self)
        other._set(root, growing)
        return other

    def _set(self, root: Node, growing: Iterable[Node] | None) -> None:
        features = _with_named_values(self._bare.features, root)
        self.model = model = replace(self._bare, features=features, root=root)
        self.parent, self.depth = ancestry(model)
        if growing is None:
            growing = (node for node in model.nodes if not node.children and not node.pinned)
        chosen = set(map(id, growing))
        self.may_grow = np.array([id(node) in chosen for node in model.nodes])
        self.stops = route(model, self._table, np.arange(self._table.rows))  # (the table's rows,)


def ancestry(model: Model) -> tuple[Ints, Ints]:
    """Return each node's parent, with the root its own, and its depth."""
    parent = np.zeros(len(model.nodes), int)
    for index, node in enumerate(model.nodes):
        parent[[model.number(child) - 1 for child in node.children]] = index
    return parent, np.array([depth for _, depth in walk(model.root)])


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
    # The first rows mostly show each value twice, which spares a count of the rest.
    size = len(column.values)
    if (count_codes(column.codes[:_HEAD], size) > 1).all():
        return replace(feature, open=False)
    return replace(feature, open=bool((count_codes(column.codes, size) == 1).any()))


def suits(split: Split, feature: Column | None) -> bool:
    """Tell whether a split can be made on a feature."""
    if feature is None or isinstance(split, Subset if feature.type == "number" else Threshold):
        return False
    named = split.child_of if isinstance(split, Subset) else {}
    return all(kind_of(value) == feature.kind and value not in feature.aliases for value in named)


def _with_named_values(columns: tuple[Column, ...], root: Node) -> tuple[Column, ...]:
    """Add any categories that only the tree's splits name."""
    features = {column.name: column for column in columns}
    for split in (node.split for node, _ in walk(root) if node.split):
        if not suits(split, features.get(split.feature)):
            raise TableError(f"The table has no feature {split.feature!r} that suits its split.")
        feature, named = (
            features[split.feature],
            split.child_of if isinstance(split, Subset) else {},
        )
        if absent := [value for value in named if value not in feature.positions]:
            features[feature.name] = replace(feature, values=(*feature.values, *absent))
    return tuple(features.values())
