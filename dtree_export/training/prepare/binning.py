"""Binning: gives each cell of each feature the code of its bin. Code 0 means missing."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints, is_run_start
from dtree_export.support.threads import fill_in_pieces, thread_map
from dtree_export.tables.columns import Numbers, TypedColumn

# Up to this many rows, each distinct number has its own code.
EXACT_ROWS = 50_000
_BINS = 255
_GRID_BITS = 20
# Minus infinity counts as the lowest double, as no finite threshold lies between the two.
_LOWEST = np.finfo(float).min


@dataclass(frozen=True)
class BinnedFeatures:
    """A table's features as codes."""

    columns: tuple[TypedColumn, ...]
    codes: Ints  # (features, rows)
    widths: Ints  # (features,), the codes that each has
    is_ranked: Flags  # (features,), whether it is cut at a threshold: numbers, and ordered levels
    is_quantized: Flags  # (features,), whether a code stands for several numbers
    edges: Floats  # (widths.sum(),), each code's largest number or its rank, feature by feature
    offsets: Ints  # (features,), where each feature starts in `edges`

    @cached_property
    def is_whole(self) -> Flags:
        """Flag the features whose bins all end in a whole number."""
        has_fraction: Flags = np.logical_or.reduceat(
            self.edges > np.floor(self.edges), self.offsets
        )
        return ~has_fraction

    def upper_edge(self, features: Ints, codes: Ints) -> Floats:
        """Return the largest number that has each code. Code 0 gives NaN."""
        return self.edges.take(self.offsets.take(features) + codes, mode="clip")

    def numbers(self, features: Ints, rows: Ints) -> Floats:
        """Return the number in each of these cells."""
        numbers = np.empty(len(rows))
        for feature in np.bincount(features).nonzero()[0]:
            column, own = self.columns[feature], features == feature
            assert isinstance(column, Numbers)
            numbers[own] = column.cells.take(rows[own])
        return np.maximum(numbers, _LOWEST)


def bin_features(
    columns: Sequence[TypedColumn], rows: int, ranked: Container[str] = ()
) -> BinnedFeatures:
    """Code categories by their place in `values`, and numbers by rank or by quantile."""
    binned = thread_map(_bin_column, columns, rows * len(columns))
    widths = np.array([len(edges) + 1 for _, edges, _ in binned], np.int64)
    codes = np.empty((len(columns), rows), np.min_scalar_type(widths.max(initial=1) - 1))
    for index, (column_codes, _, _) in enumerate(binned):
        codes[index] = column_codes
    return BinnedFeatures(
        columns=tuple(columns),
        codes=codes,
        widths=widths,
        is_ranked=np.array([isinstance(x, Numbers) or x.name in ranked for x in columns], bool),
        is_quantized=np.array([quantized for _, _, quantized in binned], bool),
        edges=np.concatenate([[], *(np.append(np.nan, edges) for _, edges, _ in binned)]),
        offsets=widths.cumsum() - widths,
    )


def _bin_column(column: TypedColumn) -> tuple[Ints, Floats, bool]:
    if not isinstance(column, Numbers):
        codes = column.codes.astype(np.min_scalar_type(len(column.values)))
        # Unsigned, the -1 of a missing cell wraps round to 0.
        return codes + 1, np.arange(len(column.values), dtype=float), False
    cells = column.cells
    ordered = np.sort(cells)
    if ordered[0] < _LOWEST:
        cells, ordered = np.maximum(cells, _LOWEST), np.maximum(ordered, _LOWEST)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    is_new = is_run_start(ordered)
    quantized = len(cells) > EXACT_ROWS and np.count_nonzero(is_new) > _BINS
    edges = _quantiles(ordered) if quantized else ordered[is_new]
    if len(cells) > EXACT_ROWS and len(edges):
        return _codes_by_grid(cells, edges), edges, bool(quantized)
    return _codes_by_search(cells, edges), edges, False


def _quantiles(ordered: Floats) -> Floats:
    """Return the upper edge of each bin. Repeated values merge quantiles, so try finer ones."""
    pieces = _BINS
    edges = ordered[-1:]
    while pieces <= 64 * _BINS:
        finer = ordered[np.arange(1, pieces + 1) * len(ordered) // pieces - 1]
        finer = finer[is_run_start(finer)]
        if len(finer) > _BINS:
            break
        edges, pieces = finer, pieces * 2
    return edges


def _codes_by_search(cells: Floats, edges: Floats) -> Ints:
    # NaN sorts last, and the remainder turns that into 0.
    codes = (edges.searchsorted(cells) + 1) % (len(edges) + 1)
    return codes.astype(np.min_scalar_type(len(edges)))


def _codes_by_grid(cells: Floats, edges: Floats) -> Ints:
    """Do as `_codes_by_search`, several times as fast.

    The leading bits of a number's distance from the median put it in a square of a fine grid.
    Most squares lie within one bin, so only the numbers in the others need a search.
    """
    # Adding 0.0, where subtracting it would not, turns -0.0 into 0.0.
    offset = 0.0 - np.nan_to_num(edges[len(edges) // 2], posinf=0)

    def squares(numbers: Floats) -> Ints:
        with np.errstate(over="ignore"):
            distances = np.add(numbers, offset, out=np.empty(len(numbers), np.float32))
        leading: Ints = np.right_shift(distances.view(np.uint32), 32 - _GRID_BITS, dtype=np.intp)
        return leading

    # The squares of negative numbers come after the others, and in falling order.
    half, marked = 1 << (_GRID_BITS - 1), squares(edges)
    marked = np.where(marked < half, marked + half, 2 * half - 1 - marked)
    # 0 calls for a search: in an edge's own square, and beyond the ends, where NaN lies.
    between = np.array([0, *range(2, len(edges) + 1), 0], np.uint8)
    rising = between.repeat(np.diff(marked, prepend=0, append=2 * half))
    rising[marked] = 0
    table = np.append(rising[half:], rising[half - 1 :: -1])

    def codes(part: slice) -> Ints:
        found: Ints = table.take(squares(cells[part]))
        unsure = (found == 0).nonzero()[0]
        found[unsure] = _codes_by_search(cells[part].take(unsure), edges)
        return found

    return fill_in_pieces(np.empty(len(cells), np.uint8), codes)
