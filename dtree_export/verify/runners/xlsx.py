"""Puts rows into a workbook's first sheet, and has LibreOffice calculate its formulas."""

import csv
import io
import math
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import cast
from urllib.parse import unquote
from xml.etree import ElementTree

import openpyxl
from openpyxl.utils import get_column_letter

from dtree_export.codegen.targets.xlsx import Emitter
from dtree_export.codegen.targets.xlsx_cells import MAX_EXPONENT
from dtree_export.codegen.targets.xlsx_formulas import is_in_range
from dtree_export.model.cells import SPACES, CellRule
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.support import xlsx
from dtree_export.verify.runners.base import BaseRunner, CodeFailure, Job, Outcome, find
from dtree_export.verify.table_rows import TableRow
from dtree_export.verify.test_rows import Row

# These bound LibreOffice's memory, and the files that it takes in one command.
_CELLS_AT_ONCE, _CHARACTERS_AT_ONCE = 500_000, 100_000_000
_FILES_AT_ONCE = 200
# Commas, double quotes and UTF-8.
_CSV = "csv:Text - txt - csv (StarCalc):44,34,76"
_ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item></oor:items>"""
# LibreOffice saves 15 digits, so a number is told as those and the rest.
_PROBE = (
    'IF(ISERROR({x}),"e",IF(ISTEXT({x}),"s"&IF(LEN({x}),_xlfn.ENCODEURL({x}),""),'
    '"n"&{x}*1&" "&_xlfn.ORG.LIBREOFFICE.RAWSUBTRACT({x},VALUE({x}*1&""))))'
)


class Runner(BaseRunner):
    is_dynamic = True
    title = "LibreOffice"

    def holds(self, feature: Column, row: Row) -> bool:
        cell = _entered(self.rule(feature), row.get(feature.name))
        if isinstance(cell, float):
            return is_in_range(cell)
        return feature.name in row and xlsx.text_length(str(cell)) <= xlsx.MAX_TEXT

    def handed(self, job: Job, row: TableRow) -> Row | None:
        """Where a text file is pasted, each plain number of a feature of numbers becomes one."""
        cells, rules = dict(row.cells), job.emitter.model.rules
        for name, cell in cells.items() if row.is_text else ():
            if rules[name].feature.kind == "number" and re.fullmatch(r"[-.0-9]+", str(cell)):
                with suppress(ValueError):
                    if rules[name].read(float(str(cell))) == row.values[name]:
                        cells[name] = float(str(cell))
        return cells if all(self.holds(x, cells) for x in job.emitter.model.used) else None

    def outcomes(self, jobs: Sequence[Job]) -> list[Outcome]:
        program = find("soffice", "Install LibreOffice, and add its programs to PATH.")
        books = [book for number, job in enumerate(jobs) for book in self._filled(number, job)]
        self.write("profile/user/registrymodifications.xcu", _ALWAYS_RECALCULATE)
        profile = f"-env:UserInstallation={(self.folder / 'profile').absolute().as_uri()}"
        self.seconds += sum(len(code.columns) * rows for _, code, rows in books) / 1000
        for start in range(0, len(books), _FILES_AT_ONCE):
            names = [f"{name}.xlsx" for name, _, _ in books[start : start + _FILES_AT_ONCE]]
            # It would leave its temporary files behind if it had to be stopped.
            env = os.environ | {"TMPDIR": str(self.folder)}
            self.call([program, profile, "--headless", "--convert-to", _CSV, *names], env=env)
        return [outcome for name, code, _ in books for outcome in self._read(name, code)]

    def _filled(self, number: int, job: Job) -> Iterator[tuple[str, Emitter, int]]:
        """Save copies of a job's workbook that hold its rows. Yield each one's name and rows."""
        code, rows = cast(Emitter, job.emitter), job.all_rows
        parts, headings, formulas = _opened(job.text.encode(errors="surrogateescape"), code)
        first = len(code.model.features) + 1
        for offset in range(len(code.results)):
            probe = _PROBE.format(x=f"{get_column_letter(first + offset)}2")
            formulas[get_column_letter(len(code.columns) + 1 + offset)] = probe
        step = code.rows_within(_CELLS_AT_ONCE, _CHARACTERS_AT_ONCE)
        for start in range(0, len(rows), step):
            name, some = f"tree{number}-{start}", rows[start : start + step]
            with (self.folder / f"{name}.xlsx").open("wb") as file:
                xlsx.refill(parts, _sheet_rows(code, headings, formulas, some), file)
            yield name, code, len(some)

    def _read(self, name: str, code: Emitter) -> Iterator[Outcome]:
        try:
            with (self.folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
                _, *rows = (row[-len(code.results) :] for row in csv.reader(file))
            for row in rows:
                yield _outcome(code, dict(zip(code.results, map(_value, row), strict=True)))
        except (OSError, ValueError, csv.Error):
            raise CodeFailure("LibreOffice could not calculate the workbook.") from None


def _opened(content: bytes, code: Emitter) -> tuple[dict[str, bytes], list[str], dict[str, str]]:
    """Return a workbook's parts, and its first sheet's headings and formulas."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True).worksheets[0]
        top = next(sheet.iter_rows(max_row=1, max_col=len(code.columns), values_only=True))
        formulas = _formulas(parts[xlsx.FIRST_SHEET], len(code.model.features))
    except CodeFailure:
        raise
    except Exception:
        # A damaged workbook fails in whichever part of the libraries meets the damage.
        raise CodeFailure("It is not a sound workbook.") from None
    headings = [column.heading for column in code.columns]
    for place, (own, found) in enumerate(zip(headings, top, strict=True), 1):
        # Programs differ in how they save control characters and their escapes.
        if own != found and not re.search(r"[\x00-\x1f]|_x", own):
            raise CodeFailure(f"Its cell {get_column_letter(place)}1 should be {own!r}.")
    return parts, headings, formulas


def _formulas(sheet: bytes, inputs: int) -> dict[str, str]:
    """Return each column's formula in row 2, having checked that those below it are the same."""
    formulas: dict[str, str] = {}
    shared: dict[str | None, str] = {}
    own = set(xlsx.letters(inputs))
    for cell in ElementTree.fromstring(sheet).iterfind("{*}sheetData/{*}row/{*}c"):
        address, element = cell.attrib["r"], cell.find("{*}f")
        letter = address.rstrip("0123456789")
        number = address.removeprefix(letter)
        if letter in own or number == "1" or not len(cell):
            continue
        formula = ""
        if element is not None and element.text:
            formula = shared[element.get("si")] = re.sub(
                rf"(?<=[A-Z]){number}\b", "2", element.text
            )
        elif element is not None:
            formula = shared[element.get("si")]
        if number == "2" and formula:
            formulas[letter] = formula
        elif formulas.get(letter, formula) != formula:
            raise CodeFailure(f"Its cell {address} does not have the formula of {letter}2.")
    return formulas


def _sheet_rows(
    code: Emitter, headings: list[str], formulas: dict[str, str], rows: Sequence[Row]
) -> Iterator[bytes]:
    letters = xlsx.letters(len(headings))
    yield xlsx.row(1, (xlsx.cell(f"{x}1", y) for x, y in zip(letters, headings, strict=True)))
    rules = list(code.model.rules.values())
    for number, row in enumerate(rows, 2):
        values = [_entered(rule, row.get(rule.feature.name)) for rule in rules]
        if rules and all(value in (None, "") for value in values):
            # An empty row gets no answer.
            values[0] = next(" " * n for n in count(1) if rules[0].read(" " * n) is None)
        cells = [xlsx.exact_cell(f"{x}{number}", y) for x, y in zip(letters, values, strict=False)]
        cells += (
            f'<c r="{x}{number}">{xlsx.shared_formula(x, index, y, number, len(rows) + 1)}</c>'
            for index, (x, y) in enumerate(formulas.items())
        )
        yield xlsx.row(number, cells)


def _entered(rule: CellRule, cell: Value | None) -> Value | None:
    """Spell a cell another way where the formulas are meant to refuse it as it is."""
    if isinstance(cell, str):
        is_spelt = rule.feature.kind == "number" and cell.strip(SPACES) not in rule.exact
        number = rule.parse(cell.strip(SPACES)) if is_spelt else None
        digits, power = (re.sub("[^0-9]", "", x) for x in cell.lower().partition("e")[::2])
        is_long = len(digits.lstrip("0")) > xlsx.MAX_DIGITS
        if number is None or not (is_long or float(power or 0) + len(digits) > MAX_EXPONENT):
            return cell
        cell = number
    if isinstance(cell, float) and math.isnan(cell):
        return None
    if cell is not None and rule.feature.kind != "number" and abs(cell) >= 10**xlsx.MAX_DIGITS:
        return as_text(cell)
    return repr(cell) if isinstance(cell, float) and math.isinf(cell) else cell


def _value(word: str) -> Value | None:
    if word[:1] == "s":
        return unquote(word[1:])
    if word == "e":
        return None
    head, rest = word[1:].replace(",", ".").split()
    return float(head) + float(rest)


def _outcome(code: Emitter, found: dict[str, Value | None]) -> Outcome:
    label, leaf = found["prediction"], found["leaf"]
    if label is None:
        return Outcome(None)
    number = int(leaf) if isinstance(leaf, float) and leaf.is_integer() else None
    rule = code.rules.get(number or 0, {})
    # No other language has these two, so they are held to the leaf that the sheet gives.
    for name in sorted({"probability", "rule"}.intersection(found)):
        if found[name] != rule.get(name):
            return Outcome(None, kind=f"{label!r} with the {name} {found[name]!r}")
    # LibreOffice's booleans are numbers.
    if code.label_kind == "boolean" and label in (0, 1):
        label = bool(label)
    shares = enumerate(found[name] for name in found if name.startswith("probability_"))
    pairs = tuple((place, cast(float, share)) for place, share in shares if share != 0)
    return Outcome(label, pairs, leaf=number)
