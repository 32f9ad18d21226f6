"""Finds the rows around a table that are not data: titles above it, units, and totals."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from dtree_export.errors import TableError
from dtree_export.tables.layout import header
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.layout.rows import COMMENTS, Record, extent, fits
from dtree_export.tables.source import Chunk, Rows, Source
from dtree_export.tables.types.numbers import marks_of, parse

_MOST_ABOVE = 30
_TOTAL = re.compile(r"(?i)(grand )?totals?|sum|summe|gesamt|totale|totaal|итого|合计|总计|合計")
# Totals are often rounded.
_ROUNDING = 0.01
_FEWEST_SUMMED = 4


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


def is_units(rows: Rows) -> bool:
    """Tell whether the first row below a header can only be one of units, or a ruled line."""
    if len(rows) < 3:
        return False
    first = rows[0]
    if all(re.fullmatch("[-=:]{3,}|", cell) for cell in first):
        return True
    # A dash stands for a number that has no unit.
    if set(first) == {"", "-"} and first.count("-") > 1:
        return all(header.figures(below) for cell, *below in zip(*rows, strict=True) if cell)
    filled = [cell for cell in first if not header.is_blank(cell)]
    if not filled or any(cell[0].isdigit() for cell in filled) or not header.heads_numbers(rows):
        return False
    # Text above a column of words may well be a value.
    above_numbers = header.votes(rows)["heads numbers"]
    is_plain = above_numbers == len(filled) and (above_numbers > 1 or len(first) > 2)
    return is_plain or all(cell[0] in "([" for cell in filled)


def without_totals(chunks: Iterator[Chunk], source: Source) -> Iterator[Chunk]:
    """Hold back a last row that says "Total" until it is clear that no row follows."""
    held, rows = None, 0
    for chunk in chunks:
        if not len(chunk.lines):
            continue
        if held is not None:
            yield held
        held, rows = None, rows + len(chunk.lines)
        if rows > 1 and _ends_in_totals(chunk, is_all=rows == len(chunk.lines)):
            held = Chunk(chunk.cells[-1:], chunk.lines[-1:])
            chunk = Chunk(chunk.cells[:-1], chunk.lines[:-1])
        if len(chunk.lines):
            yield chunk
    if not rows:
        raise TableError(f"{source.name} has no rows below its header.")
    if held is not None:
        source.note(f"Left out {source.unit} {held.lines[0]}, which holds totals.")


def _ends_in_totals(chunk: Chunk, is_all: bool) -> bool:
    """After a label such as "Total", a totals row has numbers, with a gap or a sum among them.

    With any other label or none, it has two numbers or more, each its column's exact sum.
    """
    last = ["" if cell is None else str(cell).strip() for cell in chunk.cells.row(-1)]
    filled = [place for place, cell in enumerate(last) if not header.is_blank(cell)]
    if len(filled) < 2:
        return False
    if not _TOTAL.fullmatch(last[filled[0]].rstrip(":：")):
        sums = filled if marks_of(last[filled[0]]) else filled[1:]
        is_long = is_all and len(chunk.lines) > _FEWEST_SUMMED and len(sums) > 1
        return is_long and all(_ends_in_sum(chunk[place], is_all, 1e-9) for place in sums)
    if (chunk[filled[0]].str.strip_chars() == last[filled[0]]).sum() > 1:
        return False
    if not all(marks_of(last[place]) for place in filled[1:]):
        return False
    return len(filled) < len(last) or any(
        _ends_in_sum(chunk[place], is_all) for place in filled[1:]
    )


def _ends_in_sum(cells: pl.Series, is_all: bool, slack: float = _ROUNDING) -> bool:
    values, _ = parse(cells.drop_nulls().cast(pl.String).str.strip_chars(), ".")
    last, total = abs(float(values[-1])), abs(float(np.nansum(values[:-1])))
    # A sum has at least two terms.
    if np.count_nonzero(values[:-1]) < 2 or not total:
        return False
    # The chunk may hold only the last of the rows that were summed.
    return math.isclose(last, total, rel_tol=slack) or (not is_all and last > total)
