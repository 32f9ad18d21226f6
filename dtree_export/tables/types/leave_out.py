"""Finds the columns that a tree must not learn from: identifiers, dates and empty ones."""

import re

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import option
from dtree_export.tables.columns import Categories, Numbers
from dtree_export.tables.types.infer import Inferred, TextColumn
from dtree_export.tables.types.numbers import marks_of
from dtree_export.tables.types.spelling import DATE

_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid)$|^id[\W_])"
    r"|[^A-Z]I[dD]$|[编編序学][号號]$"
)
# What pandas calls an index that it has saved.
INDEX_NAME = re.compile(r"__index_level_\d+__|Unnamed: 0(?:\.\d+)*")
_NUMBERING_NAME = re.compile(
    r"(?i)index|idx|ind|level0|[#№]|n[°º]|(?:s|sl|sr|serial|lfd|line|row|case|obs|record|seq|item)?"
    r"(?:no|nr|num|number|index|names?|#)?|observation|sequence"
)
_TIME_NAME = re.compile(r"(?i)\b(?:age|year)s?\b")
_YEARS, _OLDEST, _MOST_GAPS = (1800, 2100), 100, 5
_FEWEST_COUNTED, _FEWEST_TEXTS = 5, 10
_MOSTLY = 2 / 3
_SAMPLE = 20


def missing_rows(column: Inferred) -> NDArray[np.bool_]:
    """Tell which rows have no value."""
    if isinstance(column, Numbers):
        return np.isnan(column.cells)
    if isinstance(column, TextColumn) and column.blank.any():
        is_blank: NDArray[np.bool_] = np.append(column.blank, True)[column.codes]
        return is_blank
    return column.codes < 0


def reason_to_leave_out(
    column: Inferred, *, is_first: bool, is_unnamed: bool, rows: int, has_header: bool = True
) -> str | None:
    """Return why a column should be left out, with `{}` for its name, or None to keep it.

    `rows` counts the table's rows, those with no target included.
    """
    identifiers = f"Left out as identifiers: {{}}. {option('keep')} keeps a column."
    if is_first and isinstance(column, Numbers) and _are_whole(column):
        if is_unnamed or _is_numbering(column, has_header):
            return identifiers
        if _counts_rows(column, rows) and not _TIME_NAME.search(column.name.replace("_", " ")):
            return identifiers
    if isinstance(column, TextColumn) and _holds_dates(column):
        return (
            "Left out as dates: {}. To use one, derive a number from it, such as an age or a "
            f"month. {option('keep')} reads it as categories."
        )
    if (is_unnamed or _ID_NAME.search(column.name)) and _is_mostly_distinct(column, 2):
        return identifiers
    if not (isinstance(column, TextColumn) and _is_mostly_distinct(column, _FEWEST_TEXTS)):
        return None
    if all(marks_of(text.strip()) for text in column.texts.filter(~column.blank).head(_SAMPLE)):
        remedy = f"{option('numeric')} reads them as numbers."
        return "Left out, as they hold numbers as text: {}. " + remedy
    return identifiers


def _are_whole(column: Numbers) -> bool:
    # The first few cells spare most columns a pass over the rest.
    parts = (column.cells[:_SAMPLE], column.cells)
    return all(np.isfinite(cells).all() and (np.floor(cells) == cells).all() for cells in parts)


def _is_numbering(column: Numbers, has_header: bool) -> bool:
    """Tell whether whole numbers rise, and their name or else their size says that they count."""
    cells = column.cells
    if len(cells) < 3 or not (cells[1:] > cells[:-1]).all():
        return column.name.lower() in ("index", "idx") and len(np.unique(cells)) == len(cells)
    if has_header:
        return bool(_NUMBERING_NAME.fullmatch(re.sub(r"[\s._-]", "", column.name)))
    low, high = cells[0], cells[-1]
    may_be_real = (low > 1 and high <= _OLDEST) or (_YEARS[0] <= low and high <= _YEARS[1])
    is_dense = high - low < _MOST_GAPS * len(cells)
    return bool(len(cells) >= _FEWEST_TEXTS and low >= 0 and is_dense and not may_be_real)


def _counts_rows(column: Numbers, rows: int) -> bool:
    cells = column.cells
    low, high = cells.min(), cells.max()
    spans_rows = low >= 0 and high <= rows and len(cells) - 1 <= high - low < rows
    # With many rows left out, a few small numbers would pass.
    if not spans_rows or len(cells) < max(_FEWEST_COUNTED, high / 2):
        return False
    return bool(np.bincount(cells.astype(np.intp)).max() == 1)


def _holds_dates(column: TextColumn) -> bool:
    texts = column.texts.filter(~column.blank) if column.blank.any() else column.texts
    return bool(re.match(DATE, texts[0])) and texts.str.contains(DATE).all()


def _is_mostly_distinct(column: Inferred, fewest: int) -> bool:
    rows = np.count_nonzero(~missing_rows(column))
    if isinstance(column, Numbers):
        distinct = len(np.unique(column.cells[~np.isnan(column.cells)]))
    elif isinstance(column, Categories):
        distinct = len(column.values)
    else:
        distinct = int((~column.blank).sum())
        if distinct > _MOSTLY * rows and not column.exact:
            distinct = column.texts.filter(~column.blank).str.to_lowercase().n_unique()
    return bool(distinct >= fewest and distinct > _MOSTLY * rows)
