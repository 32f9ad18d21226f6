"""Typed columns: what reading a table gives, and what training takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.model.columns import Column, Value
from dtree_export.tables.source import per_row


@dataclass(frozen=True)
class Notation:
    """How a column's cells were written. Each field is the feature's key of that name."""

    missing: tuple[str | float, ...] = ()
    keep_case: bool = False
    decimal: str | None = None
    unit: str | None = None


@dataclass(frozen=True)
class Numbers:
    """A column of numbers. It is `declared` if an option or the file's format says that it is."""

    name: str
    cells: NDArray[np.float64]  # (rows,), NaN where missing
    declared: bool = False
    notation: Notation = field(default_factory=Notation)

    def as_feature(self) -> Column:
        return Column(self.name, "number", **vars(self.notation))


@dataclass(frozen=True)
class Categories:
    """A column of categories. Unless `ordered`, its `values` stand as they first appear."""

    name: str
    codes: NDArray[np.signedinteger[Any]]  # (rows,), places in `values`, -1 where missing
    values: tuple[Value, ...]
    # The spellings that the cell rule would not otherwise read as the table was read.
    aliases: Mapping[str, Value | None] = field(default_factory=dict)
    notation: Notation = field(default_factory=Notation)
    ordered: bool = False

    def as_feature(self) -> Column:
        feature = Column(self.name, "category", self.values, **vars(self.notation))
        return replace(feature, aliases=dict(self.aliases), ordered=self.ordered)

    def sorted_by(self, key: Callable[[Value], Any] | None = None) -> "Categories":
        """Return the same cells, with `values` in another order."""
        values = tuple(sorted(self.values, key=key))
        if values == self.values:
            return self
        place = {value: index for index, value in enumerate(values)}
        places = np.array([place[value] for value in self.values], self.codes.dtype)
        return replace(self, codes=per_row(places, self.codes, -1), values=values)


TypedColumn = Numbers | Categories


@dataclass(frozen=True)
class Table:
    """The rows that have a target, ready to train on."""

    features: tuple[TypedColumn, ...]
    target: TypedColumn
    weights: NDArray[np.float64] | None = None  # (rows,), finite and positive
    source: Mapping[str, Any] = field(default_factory=dict)
    # One line for each decision that a user might not expect.
    notes: tuple[str, ...] = ()

    @property
    def rows(self) -> int:
        return len(self.target.cells if isinstance(self.target, Numbers) else self.target.codes)

    def where(self, kept: NDArray[np.bool_]) -> "Table":
        """Return some of the rows. A category keeps all its values."""
        if kept.all():
            return self
        target, *features = (
            replace(x, cells=x.cells[kept])
            if isinstance(x, Numbers)
            else replace(x, codes=x.codes[kept])
            for x in (self.target, *self.features)
        )
        weights = None if self.weights is None else self.weights[kept]
        return replace(self, features=tuple(features), target=target, weights=weights)
