"""Opens a sheet of a workbook."""

from dataclasses import replace
from typing import Any

import polars as pl

from dtree_export.errors import OptionError, TableError, suggestion
from dtree_export.phrases import named, quoted
from dtree_export.tables.delimited import open_delimited
from dtree_export.tables.layout import Expectation
from dtree_export.tables.options import TableOptions
from dtree_export.tables.records import parsing
from dtree_export.tables.source import Source


def open_workbook(
    content: bytes, name: str, options: TableOptions, expected: Expectation
) -> Source:
    """People lay a sheet out as freely as a text file, so it is read as one."""
    import fastexcel

    with parsing(name, "a workbook", fastexcel.FastExcelError):
        book = fastexcel.read_excel(content)
        texts = pl.DataFrame()
        for each in _sheets(book.sheet_names, options.get("sheet"), name):
            # A cover sheet has a column of remarks.
            if texts.width < 2 and (found := _sheet_as("string", book, each)).width > texts.width:
                sheet, texts = each, found
        if texts.is_empty():
            raise TableError(f"{name} is empty: it has no rows.")
        columns = list(map(_exact, texts, _sheet_as("float", book, sheet)))
    block = pl.DataFrame(columns).write_csv(include_header=False).encode()
    source = open_delimited(
        block, lambda: iter([block]), name, options | {"separator": ","}, expected
    )
    if len(book.sheet_names) > 1 and "sheet" not in options:
        others = named([other for other in book.sheet_names if other != sheet])
        source.notes.insert(0, f"Read the sheet {quoted(sheet)}. --sheet picks one of {others}.")
    # Cells that hold numbers have points, whatever mark the cells of text have.
    return replace(source, unit="row", decimal=None if source.decimal == "," else source.decimal)


def _sheets(names: list[str], wanted: str | int | None, name: str) -> list[str]:
    """Return the sheets to try: the one that was asked for, or else all."""
    if wanted is None:
        return names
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
