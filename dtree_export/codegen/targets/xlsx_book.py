"""Lays a tree's formulas, rules and lookups out as the sheets of a workbook."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from openpyxl import Workbook
from openpyxl.styles import Alignment, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from dtree_export.codegen.generate import prepared, render
from dtree_export.codegen.options import CodeOptions
from dtree_export.codegen.targets.xlsx import RULES, Emitter
from dtree_export.errors import ExportError
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.model.tree import Model
from dtree_export.support import xlsx
from dtree_export.support.formatting import quoted

# So many rows come with their formulas, unless that takes more cells or characters than these.
_READY_ROWS = 1000
_READY_CELLS, _READY_CHARACTERS = 50_000, 40_000_000
_MOST_CHOICES = 1000
# Columns' widths, in characters.
_MESSAGE, _WIDE = 60, 90
_LEFT = Alignment("left", "top", indent=1)
_WRAPPED = Alignment("left", "top", indent=1, wrap_text=True)
_GREY = "767676"
# The colours of each kind of column's heading: its text, and behind it.
_COLOURS = {
    "input": ("FFFFFF", "1F4E79"),
    "idle": ("1F4E79", "DDEBF7"),
    "result": ("FFFFFF", "2E6B34"),
    "working": (_GREY, "F2F2F2"),
}


def workbook(model: Model, given: CodeOptions) -> bytes:
    """Return an .xlsx file whose formulas answer as the tree does."""
    code = cast(Emitter, prepared(model, "xlsx", given))
    book = Workbook()
    book.properties.description = "\n".join(code.header)
    first = book.worksheets[0]
    first.title = "Predict"
    ready = min(_READY_ROWS, code.rows_within(_READY_CELLS, _READY_CHARACTERS))
    # The first sheet adds to the lookups.
    rows = [_first_sheet(first, code, ready), _rules_sheet(book.create_sheet(RULES), code)]
    rows.append(_about_sheet(book.create_sheet("About"), code, ready))
    lookups = code.lookups_sheet
    if len(lookups.rows) >= xlsx.MAX_ROWS or len(code.rules) >= xlsx.MAX_ROWS:
        raise ExportError(
            f"This tree's rules or values need more than a sheet's {xlsx.MAX_ROWS:,} rows. "
            "Export another language."
        )
    rows.append(_table(book.create_sheet(lookups.title), code, lookups.headings, lookups.rows))
    for sheet in book.worksheets[1:]:
        sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    file = io.BytesIO()
    xlsx.write(book, rows, file)
    return file.getvalue()


def _heading_style(sheet: Worksheet, role: str) -> int:
    ink, paper = _COLOURS[role]
    font, fill = xlsx.font(bold=role != "working", color=ink), PatternFill("solid", fgColor=paper)
    return xlsx.style(sheet, font=font, fill=fill, alignment=_LEFT)


def _number_format(code: Emitter, name: str) -> str:
    if name == "prediction" and code.label_kind == "boolean":
        return xlsx.BOOLEAN
    return "0.0%" if name.startswith("probability") else "General"


def _first_sheet(sheet: Worksheet, code: Emitter, ready: int) -> Iterator[bytes]:
    columns, features = code.columns, code.model.features
    letters = xlsx.letters(len(columns))
    sizes = sheet.column_dimensions
    for letter, column in zip(letters, columns, strict=True):
        sizes[letter].width = xlsx.width([len(column.heading)])
    for letter, feature in zip(letters, features, strict=False):
        _prepare_input(sheet, letter, feature, code)
    grey = xlsx.style(sheet, font=xlsx.font(color=_GREY), alignment=_LEFT)
    styles = dict.fromkeys(letters[len(features) :], grey)
    for letter, name in zip(letters[len(features) :], code.results, strict=False):
        shown, green = _number_format(code, name), PatternFill("solid", "F1F8EE")
        styles[letter] = xlsx.style(sheet, number_format=shown, fill=green, alignment=_LEFT)
        lengths = (len(str(rule[name])) for rule in code.rules.values())
        if name == "rule":
            sizes[letter].width = min(max(_MESSAGE, max(lengths) + 3), _WIDE)
        elif name == "prediction":
            sizes[letter].width = xlsx.width([len(name), *lengths])
    # One click then folds the working columns away.
    for letter in letters[len(features) + len(code.results) :]:
        sizes[letter].outline_level = sizes.max_outline = 1
    sheet.freeze_panes = "A2"
    roles = {role: _heading_style(sheet, role) for role in _COLOURS}
    headings = [
        xlsx.cell(f"{letter}1", _checked(column.heading), roles[column.role])
        for letter, column in zip(letters, columns, strict=True)
    ]
    formulas = {
        x: column.formula for x, column in zip(letters, columns, strict=True) if x in styles
    }
    # Empty rows have empty results, which a viewer that does not calculate can then show.
    result = "<v></v>" if features else ""
    return _ready_rows(headings, formulas, styles, ready if features else 1, result)


def _ready_rows(
    headings: list[str],
    formulas: Mapping[str, str],
    styles: Mapping[str, int],
    ready: int,
    result: str,
) -> Iterator[bytes]:
    yield xlsx.row(1, headings)
    for number in range(2, ready + 2):
        yield xlsx.row(
            number,
            (
                f'<c r="{letter}{number}" s="{styles[letter]}" t="str">'
                f"{xlsx.shared_formula(letter, index, formula, number, ready + 1)}{result}</c>"
                for index, (letter, formula) in enumerate(formulas.items())
            ),
        )


def _prepare_input(sheet: Worksheet, letter: str, feature: Column, code: Emitter) -> None:
    texts = [as_text(value) for value in feature.values]
    column = sheet.column_dimensions[letter]
    column.width, column.alignment = xlsx.width(map(len, [feature.name, *texts])), _LEFT
    # In any other format, a typed 007, 1-2, +A or 12% would be changed.
    is_fragile = any(re.search(r"\d|^[-+=@']", x) for x in [*texts, *feature.aliases])
    if feature.unit == "%" or (feature.kind == "string" and is_fragile):
        column.number_format = "@"
    if 0 < len(texts) <= _MOST_CHOICES:
        choices = code.lookups_sheet.listing(f"{feature.name[:100]}: choices", feature.values)
        validation = DataValidation("list", choices, allow_blank=True, showErrorMessage=False)
        validation.add(f"{letter}2:{letter}{xlsx.MAX_ROWS}")
        sheet.add_data_validation(validation)


def _rules_sheet(sheet: Worksheet, code: Emitter) -> Iterator[bytes]:
    headings = code.rule_headings
    rows = [[rule[name] for name in headings] for rule in code.rules.values()]
    return _table(sheet, code, headings, rows)


def _table(
    sheet: Worksheet, code: Emitter, headings: Sequence[str], rows: Sequence[Sequence[Value | None]]
) -> Iterator[bytes]:
    letters = xlsx.letters(len(headings))
    for place, (letter, name) in enumerate(zip(letters, headings, strict=True)):
        texts = (row[place] for row in rows)
        longest = max([len(name), *(len(text) for text in texts if isinstance(text, str))])
        own = min(longest + 5, _WIDE) if name == "rule" else xlsx.width([longest])
        sheet.column_dimensions[letter].width = own
    sheet.freeze_panes = "A2"
    top = [_heading_style(sheet, "input")] * len(headings)
    formats = (_number_format(code, name) for name in headings)
    body = [xlsx.style(sheet, number_format=shown, alignment=_WRAPPED) for shown in formats]
    return (
        xlsx.row(number, _cells(letters, number, row, body if number > 1 else top))
        for number, row in enumerate([headings, *rows], 1)
    )


def _cells(
    letters: Sequence[str], number: int, values: Sequence[Value | None], styles: Sequence[int]
) -> Iterator[str]:
    for letter, value, style in zip(letters, values, styles, strict=True):
        if value is not None:
            yield xlsx.exact_cell(f"{letter}{number}", _checked(value), style)


def _checked(value: Value) -> Value:
    if isinstance(value, str) and xlsx.text_length(value) > xlsx.MAX_TEXT:
        raise ExportError(
            f"A spreadsheet's cell holds at most {xlsx.MAX_TEXT:,} characters, and "
            f"{quoted(value)} has more. Export another language."
        )
    return value


def _about_sheet(sheet: Worksheet, code: Emitter, ready: int) -> Iterator[bytes]:
    text = render("xlsx/about.jinja", code=code, model=code.model, ready=ready)
    sheet.column_dimensions["A"].width = _WIDE
    sheet.sheet_view.showGridLines = False
    bold = xlsx.style(sheet, font=xlsx.font(bold=True, color=_COLOURS["input"][1]))
    lines = ((x.removeprefix("# "), bold if x[:1] == "#" else 0) for x in text.splitlines())
    return (xlsx.row(n, [xlsx.cell(f"A{n}", *line)]) for n, line in enumerate(lines, 1))
