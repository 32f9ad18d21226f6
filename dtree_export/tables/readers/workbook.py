"""Opens a sheet of a workbook."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from dtree_export.errors import OptionError, TableError, option, suggestion
from dtree_export.support.formatting import named, quoted
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.options import TableOptions
from dtree_export.tables.readers.delimited import open_delimited
from dtree_export.tables.readers.records import parsing
from dtree_export.tables.source import Source


def open_workbook(
    content: bytes, name: str, options: TableOptions, expected: Expectation
) -> Source:
    """People lay a sheet out as freely as a text file, so it is read as one."""
    import fastexcel

    with parsing(name, "a workbook (unpack a zip file first)", fastexcel.FastExcelError):
        book = fastexcel.read_excel(content)
        texts = pl.DataFrame()
        for each in _sheets(book, options.get("sheet"), name):
            # Pass over a cover sheet, which has one column of remarks.
            if texts.width < 2 and (found := _sheet_as("string", book, each)).width > texts.width:
                sheet, texts = each, found
        if texts.is_empty():
            raise TableError(f"{name} is empty: it has no rows.")
        columns = list(map(_exact, texts, _sheet_as("float", book, sheet)))
        if options.get("decimal") == ",":
            columns = list(map(_with_commas, columns, _sheet_as("boolean", book, sheet)))
    block = pl.DataFrame(columns).write_csv(include_header=False).encode()
    is_chosen = len(book.sheet_names) > 1 and "sheet" not in options
    as_csv = options | {"separator": ","}
    try:
        source = open_delimited(block, lambda: iter([block]), name, as_csv, expected)
    except TableError as error:
        hint = f" That is the sheet {quoted(sheet)}; {option('sheet')} picks another." * is_chosen
        raise TableError(f"{error}{hint}") from None
    if is_chosen:
        others = named([other for other in book.sheet_names if other != sheet])
        note = f"Read the sheet {quoted(sheet)}. {option('sheet')} picks one of {others}."
        source.notes.insert(0, note)
    # Cells that hold numbers have points, whatever mark the cells of text have.
    return replace(source, unit="row", decimal=None if source.decimal == "," else source.decimal)


def _sheets(book: Any, wanted: str | int | None, name: str) -> Iterable[str]:
    """Return the sheets to try: the one that was asked for, or else those that are not hidden."""
    names: list[str] = book.sheet_names
    if wanted is None:
        return (
            sheet
            for sheet in names
            if len(names) == 1 or book.load_sheet(sheet, n_rows=0).visible == "visible"
        )
    numbered = {str(place): sheet for place, sheet in enumerate(names, 1)}
    if found := (numbered | {sheet: sheet for sheet in names}).get(str(wanted)):
        return [found]
    raise OptionError(
        f"{name} has no sheet {wanted!r}.{suggestion(str(wanted), names)} It has {named(names)}."
    )


def _sheet_as(kind: str, book: Any, sheet: str) -> pl.DataFrame:
    return pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind))


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number to nine decimals when it gives it as text."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, texts)


def _with_commas(texts: pl.Series, booleans: pl.Series) -> pl.Series:
    """Give number cells a decimal comma. Read as booleans, they are not null, and text is."""
    return texts.str.replace(".", ",", literal=True).zip_with(booleans.is_not_null(), texts)
