"""Opens a sheet of a workbook. People lay one out as freely as text, so the same rules hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
import polars as pl

from dtree_export.errors import OptionError, TableError, option, suggestion
from dtree_export.support.formatting import counted, named, quoted
from dtree_export.tables.layout.aside import set_aside, with_end_aside
from dtree_export.tables.layout.detect import HEAD_ROWS, Layout, lay_out
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.layout.rows import Record
from dtree_export.tables.options import TableOptions
from dtree_export.tables.readers.delimited import without_blanks
from dtree_export.tables.readers.records import parsing
from dtree_export.tables.readers.sheets import Book, Sheet, open_book
from dtree_export.tables.source import Chunk, Percent, Source

_SUMS_UP = re.compile(r"(?i)(?:SUM|SUBTOTAL|AVERAGE|MEDIAN|MIN|MAX|COUNTA?)\(")


def open_workbook(
    content: bytes, name: str, options: TableOptions, expected: Expectation
) -> Source:
    # A damaged workbook fails in whichever part of the libraries meets the damage.
    with parsing(name, "a workbook", Exception):
        book = open_book(content, name)
        title, sheet = _pick(book, options.get("sheet"), name)
    is_chosen = len(book.sheets) > 1 and "sheet" not in options
    try:
        source = _open_sheet(sheet, name, options, expected)
    except TableError as error:
        hint = f" That is the sheet {quoted(title)}; {option('sheet')} picks another." * is_chosen
        raise TableError(f"{error}{hint}") from None
    if is_chosen:
        others = named([other for other in book.sheets if other != title])
        note = f"Read the sheet {quoted(title)}. {option('sheet')} picks one of {others}."
        source.notes.insert(0, note)
    return replace(source, hides_formats=book.hides_formats)


def _pick(book: Book, wanted: str | int | None, name: str) -> tuple[str, Sheet]:
    """Return the sheet that was asked for, or else the first in sight that holds a table."""
    titles = names = list(book.sheets)
    if wanted is not None:
        numbered = {str(place): title for place, title in enumerate(names, 1)}
        if not (found := (numbered | {title: title for title in names}).get(str(wanted))):
            raise OptionError(
                f"{name} has no sheet {wanted!r}.{suggestion(str(wanted), names)} "
                f"It has {named(names)}."
            )
        titles = [found]
    best, width = None, 0
    for title in titles:
        # Pass over a cover sheet, which has one column of remarks.
        sheet = book.sheets[title](len(titles) > 1) if width < 2 else None
        if sheet and sheet.texts.cells.width > width:
            best, width = (title, sheet), sheet.texts.cells.width
    if best is None:
        raise TableError(f"{name} is empty: it has no rows.")
    return best


def _open_sheet(sheet: Sheet, name: str, options: TableOptions, expected: Expectation) -> Source:
    filled = without_blanks(sheet.texts, sheet.texts.cells.width)
    head = zip(filled.lines.tolist(), filled.cells.head(HEAD_ROWS).rows(), strict=False)
    rows = [Record(at, at, [(cell or "").strip() for cell in row]) for at, row in head]
    rows = [row for row in rows if any(row.cells)]
    layout = lay_out(rows, name, options | {"separator": ","}, expected, is_all=True)

    def chunks(places: Sequence[int]) -> Iterator[Chunk]:
        body = filled.where(filled.lines > layout.skip)
        whole = replace(layout, width=layout.fields)
        if (
            layout.width < layout.fields
            and body.cells[:, layout.width :].count().sum_horizontal()[0]
        ):
            source.note("Left out some cells to the right of the table.")
        if len(body.lines) and (blank := int(body.lines[-1] - body.lines[0]) + 1 - len(body.lines)):
            source.note(f"Left out {counted(blank, 'blank row')}.")
        data, *end = with_end_aside(body, (), whole, source)
        _refuse_uncalculated(sheet, data, places, layout, name)
        for chunk in (*set_aside(layout.aside, layout.fields, source), data, *end):
            texts = chunk.cells[:, : max(layout.width, max(places, default=0) + 1)]
            flags = sheet.is_number[np.searchsorted(sheet.texts.lines, chunk.lines)]
            cells = pl.DataFrame([_typed(column, flags[column.name]) for column in texts])
            yield replace(chunk, cells=cells, original=texts)

    # A number has no decimal mark, so only text with commas can show one.
    decimal = "," if layout.decimal == "," else None
    notes = [*sheet.notes, *layout.notes]
    source: Source = Source(name, layout.header, layout.width, chunks, decimal=decimal, notes=notes)
    return source


def _typed(texts: pl.Series, is_number: pl.Series) -> pl.Series:
    """Give back each number as a number, whatever mark the text beside it has."""
    if not is_number.any():
        return texts
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count() == (~is_number).sum():
        return numbers
    cells = zip(texts.to_list(), is_number.to_list(), strict=True)
    return pl.Series(texts.name, [_number(x) if flag else x for x, flag in cells], pl.Object)


def _number(text: str) -> float:
    return Percent(Decimal(text[:-1]).scaleb(-2)) if text.endswith("%") else float(text)


def _refuse_uncalculated(
    sheet: Sheet, data: Chunk, places: Sequence[int], layout: Layout, name: str
) -> None:
    """A total below the table may go without its result, and so may a column that is not read."""
    last, wanted = data.lines.max(initial=0), set(places)
    for (row, place), (address, formula) in sorted(sheet.uncalculated.items()):
        is_total = row > last > 0 and (not formula or _SUMS_UP.match(formula))
        if row > layout.skip and place in wanted and not is_total:
            raise TableError(
                f"{name}, cell {address}: the formula {quoted('=' + formula)} was never "
                "calculated. Recalculate the workbook in a spreadsheet program, and save it."
            )
