"""Takes the cells from a workbook's sheets.

openpyxl tells how an .xlsx sheet looks. fastexcel tells only the values, but is several times as
fast and knows the other kinds, so it reads those, and any .xlsx that has no looks to speak of.
"""

import io
import re
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from dtree_export.tables.readers.packing import ZIP
from dtree_export.tables.source import Chunk

_PERCENT_OR_ZEROS = re.compile(rb'numFmtId="(?:9|10)"|formatCode="(?:[^"]*%|00+[";])')
_NO_RESULT = re.compile(rb"(?:</f>|<f [^>]*/>)(?!<v>[^<])")
# The most columns that a sheet may have, by how long their letters run.
_COLUMNS = {rb' r="[A-Z]{3}': 16_384, rb' r="[A-Z]{2}': 702, rb"": 26}
_MOST_SPARSE, _FEW_CELLS = 30, 1_000_000


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells as text, under the numbers of their rows."""

    texts: Chunk
    # Which of them hold numbers, as a column for each of theirs.
    is_number: pl.DataFrame
    notes: list[str] = field(default_factory=list)
    # The formulas that have no result, each with its address, by row and place.
    uncalculated: Mapping[tuple[int, int], tuple[str, str]] = field(default_factory=dict)


class Book(NamedTuple):
    # Each sheet's reader by name, which gives None for a hidden one if told to pass it over.
    sheets: Mapping[str, Callable[[bool], Sheet | None]]
    hides_formats: bool


def open_book(content: bytes, name: str) -> Book:
    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(ZIP) else None
    is_xlsx = archive is not None and "xl/workbook.xml" in archive.namelist()
    if archive and is_xlsx:
        # A program that writes formulas and cannot work them out asks Excel to.
        is_stale = bool(re.search(b'fullCalcOnLoad="[1t]', archive.read("xl/workbook.xml")))
        if not _is_plain(archive, is_stale):
            from dtree_export.tables.readers.sheet_looks import sheets_as_they_look

            return Book(sheets_as_they_look(content, name, is_stale), hides_formats=False)
    import fastexcel

    book = fastexcel.read_excel(content)
    return Book({x: partial(_values, book, x) for x in book.sheet_names}, not is_xlsx)


def _is_plain(archive: zipfile.ZipFile, is_stale: bool) -> bool:
    names = archive.namelist()
    if "xl/styles.xml" in names and _PERCENT_OR_ZEROS.search(archive.read("xl/styles.xml")):
        return False
    sheets = [name for name in names if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name)]
    for xml in map(archive.read, sheets):
        has_formulas = b"<f>" in xml or b"<f " in xml
        if b"<mergeCell" in xml or re.search(b' hidden="[1t]', xml) or b"<sheetData" not in xml:
            return False
        if has_formulas and (is_stale or _NO_RESULT.search(xml)):
            return False
        # fastexcel makes room for every cell up to the farthest.
        last = re.search(rb' r="[A-Z]*(\d+)"', xml[xml.rfind(b"<row ") :])
        columns = next(most for letters, most in _COLUMNS.items() if re.search(letters, xml))
        if last and int(last[1]) * columns > _FEW_CELLS + _MOST_SPARSE * xml.count(b"<c "):
            return False
    return bool(sheets)


def _values(book: Any, name: str, skips_hidden: bool) -> Sheet | None:
    load = partial(book.load_sheet, name, header_row=None, skip_rows=0)
    sheet = load(dtypes="string")
    if skips_hidden and sheet.visible != "visible":
        return None
    # Read as booleans, numbers are not null, and text is.
    kinds = (sheet, load(dtypes="float"), load(dtypes="boolean"))
    columns, flags = list[pl.Series](), list[pl.Series]()
    for texts, numbers, truths in zip(*map(pl.DataFrame, kinds), strict=True):
        spelt = texts.cast(pl.Float64, strict=False)
        is_number = truths.is_not_null() & spelt.is_not_null()
        # As text, a number is rounded to nine decimals.
        is_rounded = is_number & (spelt != numbers).fill_null(False)
        exact = numbers.cast(pl.String).zip_with(is_rounded, texts).replace("", None)
        flags.append(is_number.alias(str(len(columns))))
        columns.append(exact.alias(str(len(columns))))
    cells = pl.DataFrame(columns)
    return Sheet(Chunk(cells, np.arange(1, cells.height + 1)), pl.DataFrame(flags))
