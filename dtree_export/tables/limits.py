"""How large a table may be, and how far a small file may unfold."""

from dtree_export.errors import TableError

# The cells that are held at once. A table that is streamed may have any number.
MAX_CELLS = 500_000_000
# Past these sizes, a file may unfold only so many times over.
FREE_BYTES, FREE_CELLS, MOST_FOLDS = 256 << 20, 10_000_000, 100


def check_bytes(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_BYTES, MOST_FOLDS * packed):
        raise TableError(
            f"{name} unpacks to over {FREE_BYTES >> 20} MB and {MOST_FOLDS} times its size, which "
            "is the limit. If it is really a table, unpack it first."
        )


def check_cells(
    name: str, rows: int, columns: int, size: int | None = None, free: int = FREE_CELLS
) -> None:
    """Refuse too many cells to hold, or for the `size` of a file that need not spell each out."""
    limit = MAX_CELLS if size is None else max(free, MOST_FOLDS * size)
    if rows * columns > limit:
        raise TableError(
            f"{name} comes to {rows:,} rows of {columns:,} columns, past the limit of {limit:,} "
            f"cells{' for a file of its size' * (size is not None)}. Take fewer rows or columns."
        )
