"""Works out a text file's layout from its head: its separator, its header and its first row."""

import re
from dataclasses import dataclass, replace

from dtree_export.errors import TableError, option
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.layout import header, odd_headers, titles
from dtree_export.tables.layout.edges import MOST_ROWS, Edge, Kind
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.layout.rows import (
    Record,
    extent,
    first_rows,
    fits,
    is_rule,
    ragged,
    usual_length,
)
from dtree_export.tables.layout.separator import find_separator, is_padded
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import repeated
from dtree_export.tables.types.numbers import shown_mark
from dtree_export.tables.types.spelling import fold_name

HEAD_ROWS = 1000


@dataclass(frozen=True)
class Layout:
    separator: str
    # The lines before the first row of data.
    skip: int
    # A row has `fields` cells, of which those past `width` are empty and may be left off.
    fields: int
    width: int
    header: list[str] | None
    # The decimal mark that its columns show, if any, and the one to assume in adding them up.
    decimal: str | None
    likely_mark: str
    notes: list[str]
    # The rows below the header that are not data, and then the first of those that are.
    aside: list[tuple[Record, Kind]]
    head: list[Record]
    # Whether a space follows each separator.
    padded: bool = False


def find_layout(
    text: str, name: str, options: TableOptions, expected: Expectation, *, is_all: bool
) -> Layout:
    """Work out a table's layout from the first of its lines."""
    separator = options.get("separator")
    if hint := re.match(r'"?sep=([\t -!#-~])"?[\t,;]*(?=[\r\n])', text):
        separator, text = separator or hint[1], text[hint.end() :]
    if separator is None:
        first = re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0].strip('"')
        # In a table of one column, spaces and commas belong to the cells.
        separator = "\t" if fold_name(first) in expected.alone else find_separator(text)
    rows = first_rows(text, separator, HEAD_ROWS)
    layout = lay_out(rows, name, options | {"separator": separator}, expected, is_all=is_all)
    return replace(layout, padded=is_padded(text, separator))


def lay_out(
    rows: list[Record], name: str, options: TableOptions, expected: Expectation, *, is_all: bool
) -> Layout:
    """Work out a table's layout from the first of its rows that are not blank."""
    if not rows:
        raise TableError(f"{name} is empty: it has no rows.")
    separator, given = options.get("separator") or ",", options.get("header")
    fields, _ = usual_length(rows)
    width = max((extent(row.cells) for row in rows if len(row.cells) == fields), default=fields)
    above, first, has_header = _find_header(rows, width, name, given, expected)
    notes = []
    if above:
        title = quoted(separator.join(above[0].cells).rstrip(separator))
        notes.append(f"Left out {counted(len(above), 'line')} above the table, from {title}.")
    names, skip = (first.cells[:width], first.end) if has_header else (None, first.line - 1)
    body = [row for row in rows if row.line > skip]
    columns = zip(*(row.cells[:width] for row in body if fits(row.cells, width)), strict=True)
    decimal = shown_mark(map(header.figures, columns), separator)
    mark = options.get("decimal") or decimal or ("," if separator == ";" else ".")
    is_all = is_all and len(rows) < HEAD_ROWS
    # Totals at the end would spoil the sums of those at the top, so try without them too.
    bodies = [body] * (has_header and width > 1)
    if bodies and is_all and len(trimmed := _without_odd_end(body, width)) < len(body):
        bodies.append(trimmed)
    tops = [Edge(x, width, names, is_top=True, is_all=is_all, decimal=mark) for x in bodies]
    aside = list(zip(body, max((top.run() for top in tops), key=len, default=()), strict=False))
    if tops and not aside and expected.to_train and given is None and tops[0].is_doubtful():
        raise TableError(
            f"{name}, line {body[0].line}: cannot tell whether {quoted(', '.join(body[0].cells))} "
            f"is a second header or data. Remove it, or pass {option('header', True)} to keep it."
        )
    skip = aside[-1][0].end if aside else skip
    head = body[len(aside) :]
    return Layout(separator, skip, fields, width, names, decimal, mark, notes, aside, head)


def _without_odd_end(body: list[Record], width: int) -> list[Record]:
    """Drop the last rows while they have gaps, have no numbers, or are the first row again."""
    for end in range(len(body), max(0, len(body) - MOST_ROWS), -1):
        cells = body[end - 1].cells[:width]
        is_full = len(cells) == width and all(cells) and any(map(header.is_figure, cells))
        if is_full and cells != body[0].cells[:width]:
            return body[:end]
    return body


def _find_header(
    rows: list[Record], width: int, name: str, given: bool | None, expected: Expectation
) -> tuple[list[Record], Record, bool]:
    """Return the rows above the table, its own first row, and whether that is a header."""
    table = [row for row in rows if fits(row.cells, width) and not is_rule(row.cells)] or rows[:1]
    start = titles.table_start(table, width, None if given is False else expected)
    # Names that repeat need the row above them, although it looks like a title.
    tops = [start, start - 1] if start and repeated(filter(None, table[start].cells)) else [start]
    for top in tops if given is not False else ():
        rest, first = table[top + 1 :], None
        while both := odd_headers.joined([first or table[top], *rest], width, expected):
            rest, first = rest[1:], both
        if first:
            return [row for row in rows if row.line < first.line], first, True
    # When predicting, a row with only its first cell filled is as likely as a title.
    doubted = table[start - 1]
    is_doubtful = bool(start and expected.needed) and not titles.is_apart(doubted, table[start])
    table = table[0 if is_doubtful and given is False else start :]
    above = [row for row in rows if row.line < table[0].line]
    cells = [row.cells[:width] for row in table]
    verdict = expected.is_header(cells)
    if above and given is not False and not verdict:
        first = odd_headers.completed(above[-1], table, width)
        if first and (given or expected.is_header([first.cells, *cells])):
            return above[:-1], first, True
    has_header = verdict if given is None else given
    is_broken = bool(above) and titles.is_broken_row(above[-1], table[0], width)
    if is_broken and not (has_header and (verdict or len(above[-1].cells) != width - 1)):
        raise ragged(name, above[-1], width)
    if is_doubtful and given is None and has_header is False:
        raise TableError(
            f"{name}, line {doubted.line}: cannot tell whether {quoted(doubted.cells[0])} is a "
            f"title or a row. Remove the line, or pass {option('header', False)} to answer for it."
        )
    if has_header is None:
        # An uneven row is the likelier cause of the doubt.
        if uneven := [row for row in rows[len(above) : -1] if not fits(row.cells, width)]:
            raise ragged(name, uneven[0], width)
        shown = quoted(", ".join(table[0].cells))
        raise TableError(
            f"{name}, line {table[0].line}: cannot tell whether {shown} holds names or data. "
            f"Pass {option('header', True)} or {option('header', False)}."
        )
    return above, table[0], has_header
