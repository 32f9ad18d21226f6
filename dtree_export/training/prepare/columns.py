"""Ways to recast a table's columns before training."""

from dataclasses import replace

import numpy as np

from dtree_export.errors import TableError, option
from dtree_export.model.columns import MAX_WHOLE
from dtree_export.support.threads import thread_map
from dtree_export.tables.columns import Categories, Numbers, Table, TypedColumn
from dtree_export.tables.types.infer import number_categories

_MOST_CODES = 5


def as_categories(column: Numbers) -> Categories:
    if np.nanmax(np.abs(column.cells)) > MAX_WHOLE:
        advice = f"Read it with {option('categorical')}"
        raise TableError(f"{column.name!r} has numbers past 2^53. {advice}.")
    return number_categories(column)


def _holds_codes(column: Numbers) -> bool:
    present = column.cells[~np.isnan(column.cells)]
    if column.declared or not len(present) or np.abs(present).max() > MAX_WHOLE:
        return False
    span = np.ptp(present) + 1
    if span > _MOST_CODES or (present % 1).any():
        return False
    return bool(len(np.unique(present)) == span and len(present) >= 2 * span)


def codes_as_categories(table: Table) -> Table:
    """Read each feature of a few consecutive whole numbers as categories, as textbooks do."""
    coded = {x.name: x for x in table.features if isinstance(x, Numbers) and _holds_codes(x)}
    if not coded:
        return table
    features = (as_categories(coded[x.name]) if x.name in coded else x for x in table.features)
    note = f"A few whole numbers, so categories ({option('numeric')} keeps numbers)"
    notes = (*table.notes, f"{note}: {', '.join(coded)}.")
    return replace(table, features=tuple(features), notes=notes)


def sorted_values(table: Table) -> Table:
    """Sort each column's categories, so that ties do not depend on the order of the rows."""
    features = tuple(thread_map(_sorted, table.features, table.rows * len(table.features)))
    return replace(table, features=features, target=_sorted(table.target))


def _sorted(column: TypedColumn) -> TypedColumn:
    return column if isinstance(column, Numbers) or column.ordered else column.sorted_by()
