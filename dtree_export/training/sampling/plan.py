"""How many rows to keep, in all and of each class. Nothing here reads a table."""

import sys
from collections.abc import Sequence

import numpy as np
import polars as pl

from dtree_export.errors import notice, option
from dtree_export.support.arrays import Ints
from dtree_export.tables.limits import MAX_CELLS

# Each class keeps at least this part of an equal share of the sample.
_FLOOR = 0.5
# The size that is chosen unasked, wherever it fits, so that large machines all give one tree.
_USUAL_SIZE = 10_000_000
_LEAST_SIZE = 1000
# Peak memory in training, with room to spare: for the libraries, for each row and for each cell.
_BASE_BYTES, _ROW_BYTES, _CELL_BYTES = 400 << 20, 100, 16
# A limit on address space also counts what the libraries and their threads reserve, and never use.
_RESERVED_BYTES, _THREAD_BYTES = 1150 << 20, 32 << 20
# A table of so few cells takes less memory than the libraries do.
ALWAYS_FITS = 2_000_000


def quotas(totals: Sequence[int] | Ints, size: int) -> Ints:
    """Return the rows to keep of each class, given the rows that each has.

    The allocation is proportional, but for a floor which keeps the rows of a rare class.
    """
    rows = np.asarray(totals, np.int64)
    if rows.sum() <= size:
        return rows
    floors = np.minimum(rows, max(int(_FLOOR * size / np.count_nonzero(rows)), 1))
    if floors.sum() >= size:
        return floors
    # Raising one class lowers the rate of the others, which may bring another to its floor.
    is_raised = np.zeros(len(rows), bool)
    while True:
        shares = rows * (size - floors[is_raised].sum()) / rows[~is_raised].sum()
        if not (below := (shares < floors) & ~is_raised).any():
            break
        is_raised |= below
    shares = np.where(is_raised, floors, shares)
    # Largest remainders make the sum exact. Ties go to the larger class.
    kept = shares.astype(np.int64)
    kept[np.lexsort((-rows, kept - shares))[: size - kept.sum()]] += 1
    return kept


def memory_limit() -> int:
    """Return the bytes that this process may have. What others use now is not taken off."""
    import proclimits

    budget = proclimits.get_memory_budget()
    limits = [budget.limit if budget else proclimits.get_machine_memory_bytes() or sys.maxsize]
    if sys.platform != "win32":
        import resource

        reserved = _RESERVED_BYTES + _THREAD_BYTES * pl.thread_pool_size()
        for kind, unused in ((resource.RLIMIT_DATA, 0), (resource.RLIMIT_AS, reserved)):
            if (soft := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                limits.append(soft - unused)
    return min(limits)


def rows_that_fit(columns: int) -> int:
    """Return the most rows that are trained on whole, unless the user says otherwise."""
    rows = (memory_limit() - _BASE_BYTES) // (_ROW_BYTES + _CELL_BYTES * columns)
    return max(min(rows, MAX_CELLS // columns), ALWAYS_FITS // columns, _LEAST_SIZE)


def chosen_size(name: str, rows: int, columns: int, largest: int = _USUAL_SIZE) -> int:
    """Return the size of sample for a table that does not fit, and tell the user."""
    # The stream needs room beside the sample.
    most = min(max(rows_that_fit(columns) // 2, _LEAST_SIZE), largest)
    # A round number stays the same when the limit moves a little.
    unit: int = 10 ** (len(str(most)) - 1)
    size = max(step * unit for step in (1, 2, 5) if step * unit <= most)
    notice(
        f"{name} has {rows:,} rows, too many to hold in memory. The tree grows on a sample, as "
        f"with {option('sample', size)}, and then counts every row."
    )
    return size
