"""Works out a text file's layout from its head: its separator, its header and its first row."""

import re
from dataclasses import dataclass

from dtree_export.errors import TableError, option
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.layout import edges, header
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.layout.rows import Record, extent, first_rows, fits, ragged, usual_length
from dtree_export.tables.layout.separator import find_separator, is_padded
from dtree_export.tables.options import TableOptions
from dtree_export.tables.types.numbers import shown_mark
from dtree_export.tables.types.spelling import fold_name

_HEAD_ROWS = 1000


@dataclass(frozen=True)
class Layout:
    separator: str
    # Whether a space follows each separator.
    padded: bool
    # The lines before the first row of data.
    skip: int
    # A row has `fields` cells, of which those past `width` are empty and may be left off.
    fields: int
    width: int
    header: list[str] | None
    decimal: str | None
    notes: list[str]


def find_layout(text: str, name: str, options: TableOptions, expected: Expectation) -> Layout:
    """Work out a table's layout from the first of its lines."""
    separator = options.get("separator")
    if hint := re.match(r'"?sep=([\t -!#-~])"?[\t,;]*(?=[\r\n])', text):
        separator, text = separator or hint[1], text[hint.end() :]
    if separator is None:
        first = re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0].strip('"')
        # In a table of one column, spaces and commas belong to the cells.
        separator = "\t" if fold_name(first) in expected.alone else find_separator(text)
    rows = first_rows(text, separator, _HEAD_ROWS)
    if not rows:
        raise TableError(f"{name} is empty: it has no rows.")
    fields, _ = usual_length(rows)
    width = max((extent(row.cells) for row in rows if len(row.cells) == fields), default=fields)
    above, table, has_header = _find_header(rows, width, name, options.get("header"), expected)
    notes = []
    if above:
        title = quoted(separator.join(above[0].cells).rstrip(separator))
        notes.append(f"Left out {counted(len(above), 'line')} above the table, from {title}.")
    cells = [row.cells[:width] for row in table]
    names, skip = (cells.pop(0), table[0].end) if has_header else (None, table[0].line - 1)
    if has_header and edges.is_units(cells):
        notes.append(f"Left out line {table[1].line}, which holds units.")
        cells, skip = cells[1:], table[1].end
    return Layout(
        separator,
        padded=is_padded(text, separator),
        skip=skip,
        fields=fields,
        width=width,
        header=names,
        decimal=shown_mark(map(header.figures, zip(*cells, strict=True))),
        notes=notes,
    )


def _find_header(
    rows: list[Record], width: int, name: str, given: bool | None, expected: Expectation
) -> tuple[list[Record], list[Record], bool]:
    """Return the rows above the table, its own rows, and whether the first of those is a header."""
    table = [row for row in rows if fits(row.cells, width)]
    start = edges.table_start(table, width, None if given is False else expected)
    # When predicting, a row with only its first cell filled is as likely as a title.
    doubted = table[start - 1]
    is_doubtful = bool(start and expected.needed) and not edges.is_apart(doubted, table[start])
    table = table[0 if is_doubtful and given is False else start :]
    above = [row for row in rows if row.line < table[0].line]
    # An uneven row is the likelier cause of any doubt about the header.
    if uneven := [row for row in rows[len(above) :] if not fits(row.cells, width)]:
        raise ragged(name, uneven[0], width)
    verdict = expected.is_header([row.cells[:width] for row in table])
    has_header = verdict if given is None else given
    is_broken = bool(above) and edges.is_broken_row(above[-1], table[0], width)
    if is_broken and not (has_header and (verdict or len(above[-1].cells) != width - 1)):
        raise ragged(name, above[-1], width)
    if is_doubtful and given is None and has_header is False:
        raise TableError(
            f"{name}, line {doubted.line}: cannot tell whether {quoted(doubted.cells[0])} is a "
            f"title or a row. Remove the line, or pass {option('header', False)} to answer for it."
        )
    if has_header is None:
        cells = quoted(", ".join(table[0].cells))
        raise TableError(
            f"{name}, line {table[0].line}: cannot tell whether {cells} holds names or data. "
            f"Pass {option('header', True)} or {option('header', False)}."
        )
    return above, table, has_header
