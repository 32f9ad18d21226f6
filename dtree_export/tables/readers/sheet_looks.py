"""Reads an .xlsx sheet as it looks: merged cells filled, and numbers as their formats show them."""

import io
import re
import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import openpyxl
import polars as pl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from dtree_export.support.formatting import counted, listed
from dtree_export.tables.limits import check_cells
from dtree_export.tables.readers.sheets import Sheet
from dtree_export.tables.source import Chunk, Percent, by_place, cell_text

# The cells that hold something, by column and then by row, both from 1.
Cells = dict[int, dict[int, object]]

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
# A workbook spells a character as `_x000D_`. Half of a surrogate pair is no character.
_ESCAPE = re.compile(r"_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_CONTROL_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_FAR_COLUMNS = 100
_TRUE = ("1", "true")


class _Parser(WorkSheetParser):
    """openpyxl's sheets make each cell of a range, however far it reaches. Its parser does not."""

    def parse_cell(self, element: Any) -> Any:
        cell: Any = super().parse_cell(element)
        if (formula := element.find(FORMULA_TAG)) is not None:
            cell["formula"] = formula.text or ""
            # A formula that gives empty text has a result.
            if element.get("t") == "str":
                cell["value"] = cell["value"] or ""
        if isinstance(text := cell["value"], str) and "_x" in text:
            # openpyxl has unescaped a shared text's `_`, so `_x0020_` there is as it was typed.
            escape = _CONTROL_ESCAPE if element.get("t") == "s" else _ESCAPE
            cell["value"] = escape.sub(lambda found: chr(int(found[1], 16)), text)
        return cell


def sheets_as_they_look(
    content: bytes, name: str, is_stale: bool
) -> dict[str, Callable[[bool], Sheet | None]]:
    """If a workbook `is_stale`, a result of 0 may stand in for one that was never worked out."""
    # It warns of the parts that it would not save.
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
    return {x.title: partial(_sheet, x, name, len(content), is_stale) for x in book.worksheets}


def _sheet(sheet: Any, name: str, size: int, is_stale: bool, skips_hidden: bool) -> Sheet | None:
    if skips_hidden and sheet.sheet_state != "visible":
        return None
    cells, formulas, parser = _parse(sheet)
    pending = {}
    for column, own in formulas.items():
        are_zeros = is_stale and not any(result for _, result in own.values())
        for row, (formula, result) in own.items():
            if result is None or are_zeros:
                pending[row, column] = formula
                cells[column].pop(row, None)
    used, notes = sorted(cells), _hidden(parser)
    if far := next((b for a, b in pairwise(used) if b - a > _FAR_COLUMNS), None):
        notes.append(
            f"Left out the cells far from the table, from column {get_column_letter(far)}."
        )
        used = used[: used.index(far)]
    columns = range(used[0], used[-1] + 1) if used else range(0)
    rows = sorted({row for column in columns for row in cells[column]})
    # In a table of one column, a blank row is a missing cell.
    rows = list(range(rows[0], rows[-1] + 1)) if rows and len(columns) == 1 else rows
    check_cells(name, len(rows), len(columns), size)
    check_cells(name, len(rows), len(columns))
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        _fill(merged, cells, rows, columns)
    values = [list(map(cells[column].get, rows)) for column in columns]
    texts = by_place(list(map(cell_text, column)) for column in values)
    flags = [[isinstance(x, float) for x in column] for column in values]
    uncalculated = {
        (row, column - columns.start): (f"{get_column_letter(column)}{row}", formula)
        for (row, column), formula in pending.items()
    }
    is_number = pl.DataFrame([pl.Series(str(at), x, pl.Boolean) for at, x in enumerate(flags)])
    return Sheet(Chunk(texts, np.array(rows, np.int64)), is_number, notes, uncalculated)


def _parse(sheet: Any) -> tuple[Cells, dict[int, dict[int, tuple[str, object]]], Any]:
    """Return the cells, each formula with its result, and the parser with the sheet's settings."""
    book, cells = sheet.parent, defaultdict[int, dict[int, object]](dict)
    formulas = defaultdict[int, dict[int, tuple[str, object]]](dict)
    shown = cache(lambda style: _formatter(ReadOnlyCell(sheet, 1, 1, 0, "n", style).number_format))
    with sheet._get_source() as xml, warnings.catch_warnings(action="ignore"):
        dates = (book.epoch, book._date_formats, book._timedelta_formats)
        parser = _Parser(xml, sheet._shared_strings, True, *dates)
        for cell in (cell for _, row in parser.parse() for cell in row):
            value, kind, column = cell["value"], cell["data_type"], cells[cell["column"]]
            if "formula" in cell:
                formulas[cell["column"]][cell["row"]] = (cell["formula"], value)
            if value is not None and value != "" and kind != "e":
                column[cell["row"]] = shown(cell["style_id"])(value) if kind == "n" else value
    for empty in [x for x in cells if not cells[x] and x not in formulas]:
        del cells[empty]
    return cells, formulas, parser


def _formatter(number_format: str) -> Callable[[float], object]:
    positive = _LITERALS.sub("", number_format).partition(";")[0]
    if "%" in positive:
        return Percent
    if re.fullmatch("00+", positive):
        return lambda x: f"{int(x):0{len(positive)}}" if x % 1 == 0 else float(x)
    return float


def _fill(merged: Any, cells: Cells, rows: list[int], columns: range) -> None:
    """Give each cell of a merged range the value of its first. A title stays one cell."""
    top, left = merged.min_row, merged.min_col
    if left not in columns or (value := cells[left].get(top)) is None:
        return
    is_title = left == columns.start and not any(top in cells[x] for x in columns[1:])
    across = range(left, min(left if is_title else merged.max_col, columns[-1]) + 1)
    for row in rows[bisect_left(rows, top) : bisect_right(rows, merged.max_row)]:
        for column in across:
            cells[column][row] = value


def _hidden(parser: Any) -> list[str]:
    rows = [row for row, keys in parser.row_dimensions.items() if keys.get("hidden") in _TRUE]
    spans = [x for x in parser.column_dimensions.values() if x.get("hidden") in _TRUE]
    ends = [dict.fromkeys(get_column_letter(int(x[end])) for end in ("min", "max")) for x in spans]
    notes = [f"Read {counted(len(rows), 'hidden row')} too: {listed(rows)}."] * bool(rows)
    letters = listed([" to ".join(each) for each in ends])
    return notes + [f"Read the hidden columns too: {letters}."] * bool(spans)
