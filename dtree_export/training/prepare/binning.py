"""Gives each cell of each feature a small whole-number code. Code 0 means missing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints, changes
from dtree_export.support.threads import fill_in_pieces, spread
from dtree_export.tables.columns import Numbers, TypedColumn

# Up to this many rows, each distinct number has its own code.
EXACT_ROWS = 50_000
_BINS = 255
_GRID_BITS = 18
# Minus infinity counts as the lowest double, as no finite threshold lies between the two.
_LOWEST = np.finfo(float).min


@dataclass(frozen=True)
class Coded:
    """A table's features as codes."""

    columns: tuple[TypedColumn, ...]
    codes: Ints  # (features, rows)
    widths: Ints  # (features,), the codes that each has
    is_number: Flags  # (features,)
    is_binned: Flags  # (features,), whether a code stands for several numbers
    tops: Floats  # (widths.sum(),), each code's largest number, one feature after another
    offsets: Ints  # (features,), where each feature starts in `tops`

    def top(self, features: Ints, codes: Ints) -> Floats:
        """Return the largest number that has each code. Code 0 gives NaN."""
        return self.tops.take(self.offsets.take(features) + codes, mode="clip")

    def numbers(self, features: Ints, rows: Ints) -> Floats:
        """Return the number in each of these cells."""
        numbers = np.empty(len(rows))
        for feature in np.bincount(features).nonzero()[0]:
            column, own = self.columns[feature], features == feature
            assert isinstance(column, Numbers)
            numbers[own] = column.cells.take(rows[own])
        return np.maximum(numbers, _LOWEST)


def encode(columns: Sequence[TypedColumn], rows: int) -> Coded:
    """Code categories by their place in `values`, and numbers by rank or by quantile."""
    coded = spread(_encode_column, columns, rows * len(columns))
    widths = np.array([len(tops) + 1 for _, tops, _ in coded], np.int64)
    codes = np.empty((len(columns), rows), np.min_scalar_type(widths.max(initial=1) - 1))
    for index, (column_codes, _, _) in enumerate(coded):
        codes[index] = column_codes
    return Coded(
        tuple(columns),
        codes,
        widths,
        np.array([isinstance(column, Numbers) for column in columns], bool),
        np.array([binned for _, _, binned in coded], bool),
        np.concatenate([[], *(part for _, tops, _ in coded for part in ([np.nan], tops))]),
        widths.cumsum() - widths,
    )


def _encode_column(column: TypedColumn) -> tuple[Ints, Floats, bool]:
    if not isinstance(column, Numbers):
        codes = column.codes.astype(np.min_scalar_type(len(column.values)))
        # Unsigned, the -1 of a missing cell wraps round to 0.
        return codes + 1, np.zeros(len(column.values)), False
    cells = column.cells
    ordered = np.sort(cells)
    if ordered[0] < _LOWEST:
        cells, ordered = np.maximum(cells, _LOWEST), np.maximum(ordered, _LOWEST)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    is_new = changes(ordered)
    binned = len(cells) > EXACT_ROWS and np.count_nonzero(is_new) > _BINS
    tops = _quantiles(ordered) if binned else ordered[is_new]
    if len(cells) > EXACT_ROWS and len(tops):
        return _codes_by_grid(cells, tops), tops, bool(binned)
    return _codes_by_search(cells, tops), tops, False


def _quantiles(ordered: Floats) -> Floats:
    """Return the top of each bin. A value that fills bins by itself gives them up to the rest."""
    pieces = _BINS
    tops = ordered[-1:]
    while pieces <= 64 * _BINS:
        finer = np.unique(ordered[np.arange(1, pieces + 1) * len(ordered) // pieces - 1])
        if len(finer) > _BINS:
            break
        tops, pieces = finer, pieces * 2
    return tops


def _codes_by_search(cells: Floats, tops: Floats) -> Ints:
    # NaN sorts last, and the remainder turns that into 0.
    codes = (tops.searchsorted(cells) + 1) % (len(tops) + 1)
    return codes.astype(np.min_scalar_type(len(tops)))


def _codes_by_grid(cells: Floats, tops: Floats) -> Ints:
    """Do as `_codes_by_search`, several times as fast.

    The leading bits of a number's distance from the median put it in a square of a fine grid.
    Most squares lie within one bin, so only the numbers in the others need a search.
    """
    centre = np.nan_to_num(tops[len(tops) // 2], posinf=0)
    shift = 32 - _GRID_BITS

    def squares(numbers: Floats) -> Ints:
        with np.errstate(over="ignore"):
            # Adding zero turns -0.0 into 0.0.
            bits: Ints = ((numbers - centre).astype(np.float32) + 0).view(np.uint32)
        return bits >> shift

    # The squares of negative numbers come after the others, and in falling order.
    half = 1 << (_GRID_BITS - 1)
    rising = np.concatenate([np.arange(2 * half - 1, half - 1, -1), np.arange(half)])
    marks = np.bincount(squares(tops), minlength=2 * half)[rising]
    below = marks.cumsum()
    table = np.empty(2 * half, np.uint8)
    table[rising] = np.where((marks == 0) & (below > 0) & (below < len(tops)), below + 1, 0)

    def codes(part: slice) -> Ints:
        found = table.take(squares(cells[part]))
        unsure = (found == 0).nonzero()[0]
        found[unsure] = _codes_by_search(cells[part].take(unsure), tops)
        return found

    return fill_in_pieces(np.empty(len(cells), np.uint8), codes)
