"""Finds the columns that a tree must not learn from: identifiers, dates and empty ones."""

import re

import numpy as np
from numpy.typing import NDArray

from dtree_export.tables.columns import Categories, Numbers, TypedColumn
from dtree_export.tables.source import count_codes
from dtree_export.tables.types.infer import TextColumn
from dtree_export.tables.types.numbers import marks_of
from dtree_export.tables.types.spelling import DATE

EMPTY = "Left out, as every cell is missing: {}."
_IDENTIFIERS = "Left out as identifiers: {}. --keep keeps a column."
_DATES = (
    "Left out as dates: {}. To use one, derive a number from it, such as an age or a month. "
    "--keep reads it as categories."
)
_NUMBERS_AS_TEXT = "Left out, as they hold numbers as text: {}. --numeric reads them as numbers."

_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid)$|^id[\W_]|^unnamed: 0|^__index_level_\d+__$)"
    r"|[^A-Z]I[dD]$|[编編序学][号號]$"
)
_FEWEST_COUNTED, _FEWEST_TEXTS = 5, 10
_MOSTLY = 2 / 3
_SAMPLE = 20


def missing_rows(column: TypedColumn | TextColumn) -> NDArray[np.bool_]:
    """Tell which rows have no value."""
    if isinstance(column, Numbers):
        return np.isnan(column.cells)
    if isinstance(column, TextColumn) and column.blank.any():
        return np.append(column.blank, True)[column.codes]
    return column.codes < 0


def reason_to_leave_out(
    column: TypedColumn | TextColumn, *, is_first: bool, is_unnamed: bool, rows: int
) -> str | None:
    """Return the sentence that says why a column with values is no feature, if it is none.

    `rows` counts the table's rows, those with no target included.
    """
    if is_first and isinstance(column, Numbers) and _counts_rows(column, rows):
        return _IDENTIFIERS
    if isinstance(column, TextColumn) and _holds_dates(column):
        return _DATES
    if (is_unnamed or _ID_NAME.search(column.name)) and _is_mostly_distinct(column, 2):
        return _IDENTIFIERS
    if isinstance(column, TextColumn) and _is_mostly_distinct(column, _FEWEST_TEXTS):
        sample = column.texts.filter(~column.blank).head(_SAMPLE)
        return _NUMBERS_AS_TEXT if all(marks_of(x.strip()) for x in sample) else _IDENTIFIERS
    return None


def _counts_rows(column: Numbers, rows: int) -> bool:
    cells = column.cells
    low, high = cells.min(), cells.max()
    spans_rows = low >= 0 and high <= rows and len(cells) - 1 <= high - low < rows
    # With many rows left out, a few small numbers would pass.
    if not spans_rows or len(cells) < max(_FEWEST_COUNTED, high / 2):
        return False
    return bool((cells % 1 == 0).all() and np.bincount(cells.astype(np.intp)).max() == 1)


def _holds_dates(column: TextColumn) -> bool:
    texts = column.texts.filter(~column.blank) if column.blank.any() else column.texts
    return bool(re.match(DATE, texts[0])) and texts.str.contains(DATE).all()


def _is_mostly_distinct(column: TypedColumn | TextColumn, fewest: int) -> bool:
    if isinstance(column, Numbers):
        cells = column.cells[~np.isnan(column.cells)]
        distinct, rows = len(np.unique(cells)), len(cells)
    elif isinstance(column, Categories):
        distinct, rows = (
            len(column.values),
            int(count_codes(column.codes, len(column.values)).sum()),
        )
    else:
        distinct = int((~column.blank).sum())
        rows = 0 if distinct < fewest else int(np.count_nonzero(~missing_rows(column)))
        if distinct >= fewest and distinct > _MOSTLY * rows and not column.exact:
            distinct = column.texts.filter(~column.blank).str.to_lowercase().n_unique()
    return distinct >= fewest and distinct > _MOSTLY * rows
