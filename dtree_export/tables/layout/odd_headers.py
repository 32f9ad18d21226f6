"""Headers that are not one row with a cell for each column."""

from collections.abc import Sequence
from itertools import pairwise

from dtree_export.tables.layout.edges import Edge
from dtree_export.tables.layout.header import Expectation, is_figure
from dtree_export.tables.layout.rows import Record
from dtree_export.tables.source import repeated
from dtree_export.tables.types.spelling import fold_name


def completed(above: Record, table: Sequence[Record], width: int) -> Record | None:
    """Return the line above a table as a header, if it is one but for its first cell.

    NumPy writes a `#` before the names. R gives no name to its column of row names.
    """
    cells, firsts = above.cells, [row.cells[0] for row in table]
    if table[0].line > above.end + 1 or any(map(is_figure, cells)):
        return None
    if cells[0] == "#":
        return above._replace(cells=cells[1:]) if len(cells) == width + 1 else None
    are_names = all(x.isdecimal() for x in firsts) or not any(map(is_figure, firsts))
    if len(cells) != width - 1 or len(cells) < 2 or repeated(firsts) or not are_names:
        return None
    is_named = fold_name(cells[0]) in ("id", "name", "index", "no")
    return None if is_named else above._replace(cells=["", *cells])


def joined(rows: Sequence[Record], width: int, expected: Expectation) -> Record | None:
    """Return one header for the first two rows, if names in the first span several columns."""
    if len(rows) < 3 or rows[1].line > rows[0].end + 1:
        return None
    upper, lower = rows[0].cells[:width], rows[1].cells[:width]
    spans = (at for at, (a, b) in enumerate(pairwise(upper), 1) if a and b in ("", a))
    if sum(map(bool, upper)) < 2 or not any(
        lower[at] and lower[at] != lower[at - 1] for at in spans
    ):
        return None
    names, group = [], ""
    for first, second in zip(upper, lower, strict=True):
        # A blank does not say how far the name before it reaches.
        group = first or group
        is_grouped = first or (second and lower.count(second) > 1)
        names.append(" ".join(dict.fromkeys(filter(None, [group * bool(is_grouped), second]))))
    # A tree from a file with just the lower names finds them.
    if expected.needed and expected.needed <= set(map(fold_name, lower)) and not repeated(lower):
        return Record(rows[0].line, rows[1].end, lower)
    below = list(zip(*(row.cells for row in rows[2:]), strict=False))
    are_new = [cell not in column for cell, column in zip(upper, below, strict=False) if cell]
    # A name that was merged downward stands in both rows.
    is_merged = any(a == b and a and not is_figure(a) for a, b in zip(upper, lower, strict=True))
    is_header = (
        (is_merged and all(are_new) and len(rows) > 3)
        or bool(expected.needed & (set(map(fold_name, names)) - set(map(fold_name, upper))))
        or Edge(rows[1:], width, None, is_top=True).kind(0, 1) in ("units", "a further header")
    )
    return Record(rows[0].line, rows[1].end, names) if is_header else None
