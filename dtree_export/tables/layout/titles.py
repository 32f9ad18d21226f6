"""Finds the titles and comments above a table."""

from collections.abc import Sequence

from dtree_export.tables.layout import header
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.layout.rows import COMMENTS, Record, extent, fits
from dtree_export.tables.source import Rows
from dtree_export.tables.types.numbers import marks_of

_MOST_ABOVE, _FEWEST_ROWS = 30, 4


def table_start(rows: Sequence[Record], width: int, expected: Expectation | None) -> int:
    """Return the index of the first row that is not a title or a comment."""
    cells = [row.cells[:width] for row in rows]
    if expected and (at := _header_below_titles(rows, cells, expected)):
        return at
    at = 0
    while width > 2 and at + 1 < len(rows) and not any(cells[at][1:]):
        if header.could_be_data(cells[at][0], [row[0] for row in cells[at + 1 :]]):
            break
        at += 1
    return at


def _header_below_titles(rows: Sequence[Record], cells: Rows, expected: Expectation) -> int:
    """Look for a header below the first blank line, and then in the first row that is full."""
    near = range(min(len(rows) - 1, _MOST_ABOVE))
    gap = next((at for at in near[1:] if rows[at].line > rows[at - 1].end + 1), 0)
    if gap and all(cells[gap][1:]) and header.heads_numbers(cells[gap:]):
        # What stands above may be the table itself, or a header above its questions or units.
        is_table = gap > _FEWEST_ROWS and header.heads_numbers(cells[:gap])
        is_second = any(cell.endswith("?") or cell[0] in "([" for cell in cells[gap][1:])
        if not (all(cells[0]) and (is_table or (is_second and len(cells[0]) > 2))):
            return gap
    full = next((at for at in near if all(cells[at][1:]) and not _is_comment(cells[at])), 0)
    is_header = full and not any(map(marks_of, cells[full])) and expected.is_header(cells[full:])
    if not is_header:
        return 0
    # A first row with a gap is no title if its cells recur in their columns.
    columns = list(zip(*cells[full + 1 :], strict=True))
    above = (pair for row in cells[:full] for pair in zip(row, columns, strict=False))
    recurs = any(cell and not marks_of(cell) and cell in below for cell, below in above)
    return 0 if recurs else full


def _is_comment(cells: Sequence[str]) -> bool:
    # A column of row numbers is often named "#".
    return cells[0].startswith(COMMENTS) and (cells[0] != "#" or len(cells) == 1)


def is_broken_row(last_above: Record, first: Record, width: int) -> bool:
    """Tell whether the line above a table with no header may be its header, or a row."""
    cells = last_above.cells
    return not is_apart(last_above, first) and extent(cells) > 1 and not fits(cells, width)


def is_apart(above: Record, first: Record) -> bool:
    """Tell whether a line is a comment, or a blank line parts it from the table."""
    return first.line > above.end + 1 or above.cells[0].startswith(COMMENTS)
