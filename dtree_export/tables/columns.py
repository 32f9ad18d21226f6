"""Typed columns: what reading a table gives, and what training takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.model.columns import Value


@dataclass(frozen=True)
class Numbers:
    """A column of numbers. It is `declared` if an option or the file's format says that it is."""

    name: str
    cells: NDArray[np.float64]  # (rows,), NaN where missing
    declared: bool = False
    # The spellings of its missing cells, which become aliases if it is used as a category.
    markers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Categories:
    """A column of categories. `values` stand in the order in which they first appear."""

    name: str
    codes: NDArray[np.signedinteger[Any]]  # (rows,), places in `values`, -1 where missing
    values: tuple[Value, ...]
    aliases: Mapping[str, Value | None] = field(default_factory=dict)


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
