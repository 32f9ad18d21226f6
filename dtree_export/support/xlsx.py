"""Writes .xlsx workbooks, and tells whether one is still as it was written.

openpyxl makes the package: its sheets, styles and properties. The rows are spliced in as XML,
since it rounds numbers to 16 digits, cannot store a formula's result, and is slow for each cell.
"""

import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from html import escape
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO
from xml.etree import ElementTree

from dtree_export.errors import FileError

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.worksheet.worksheet import Worksheet

# Excel's limits. It measures text in UTF-16.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
MAX_FORMULA = 8192
MAX_DIGITS = 15
# A larger part needs ZIP64, which not every spreadsheet program reads.
MAX_SHEET_BYTES = 2_000_000_000

# Without this format, LibreOffice shows a boolean as 1 or 0.
BOOLEAN = '"TRUE";"TRUE";"FALSE"'
FIRST_SHEET = "xl/worksheets/sheet1.xml"
# What XML cannot hold is spelt as `_x0001_`, and so is the `_` of text that looks like that.
_UNFIT = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_ESCAPED = re.compile(f"{_UNFIT}|_(?=x[0-9A-Fa-f]{{4}})")
# Text in which this is not found needs no escaping.
SPECIAL = f"{_UNFIT}|[&<>\r]|_x"
_PROPERTIES = "docProps/core.xml"
_MOST_PROPERTY_BYTES = 100_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, SyntaxError)
_LONGEST_LITERAL = 120
_WIDTHS = range(10, 41)


def text_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def escaped(text: str) -> str:
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return escape(text, quote=False).replace("\r", "&#13;")


def cell(address: str, value: str | float | None, style: int = 0) -> str:
    """Write a constant. Text stays text, whatever it starts with."""
    start = f'<c r="{address}" s="{style}"'
    if value is None or value == "":
        return f"{start}/>"
    if isinstance(value, str):
        return f'{start} t="inlineStr"><is><t xml:space="preserve">{escaped(value)}</t></is></c>'
    if isinstance(value, bool):
        return f'{start} t="b"><v>{value:d}</v></c>'
    return f"{start}><v>{value!r}</v></c>"


def exact_cell(address: str, value: str | float | None, style: int = 0) -> str:
    """LibreOffice changes the tabs and CRs in a text of several lines, so make that a formula."""
    if not (isinstance(value, str) and "\n" in value and re.search("[\t\r]", value)):
        return cell(address, value, style)
    pieces = re.findall(rf"[\x01-\x1f]|[^\x01-\x1f]{{1,{_LONGEST_LITERAL}}}", value)
    terms = (f"CHAR({ord(x)})" if x < " " else '"' + x.replace('"', '""') + '"' for x in pieces)
    formula = "&".join(terms)
    if text_length(formula) > MAX_FORMULA or re.search("[\0\ufffe\uffff]", value):
        return cell(address, value, style)
    return f'<c r="{address}" s="{style}" t="str"><f>{escape(formula, quote=False)}</f></c>'


def shared_formula(letter: str, index: int, formula: str, number: int, last: int) -> str:
    """Write row `number`'s part of a formula that is filled down from row 2 to row `last`."""
    if number > 2:
        return f'<f t="shared" si="{index}"/>'
    text = escape(formula, quote=False)
    return f'<f t="shared" ref="{letter}2:{letter}{last}" si="{index}">{text}</f>'


def row(number: int, cells: Iterable[str]) -> bytes:
    return f'<row r="{number}">{"".join(cells)}</row>'.encode()


def style(sheet: "Worksheet", **looks: Any) -> int:
    """Return the number by which a cell takes a `font`, `fill`, `number_format` and so on."""
    from openpyxl.cell.cell import Cell

    sample = Cell(sheet, 1, 1)
    for name, look in looks.items():
        setattr(sample, name, look)
    return sample.style_id


def font(bold: bool = False, color: str | None = None) -> "Font":
    from openpyxl.styles import Font

    return Font("Calibri", 11, b=bold, color=color)


def letters(columns: int) -> list[str]:
    """Return the letters of a sheet's first columns."""
    from openpyxl.utils import get_column_letter

    return [get_column_letter(place) for place in range(1, columns + 1)]


def width(lengths: Iterable[int]) -> int:
    """Return the width of a column whose texts have these lengths."""
    return min(max(max(lengths, default=0) + 3, _WIDTHS[0]), _WIDTHS[-1])


def write(book: "Workbook", rows: Sequence[Iterable[bytes]], file: BinaryIO) -> None:
    """Write a workbook whose sheets are empty, with each one's rows. No byte depends on the time.

    Its `identifier` becomes a digest of the other parts, for `is_untouched`.
    """
    from openpyxl.writer.excel import ExcelWriter

    book.properties.creator = "dtree-export"
    book.properties.created = book.properties.modified = datetime(2000, 1, 1)
    skeleton = io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(skeleton, "w")).save()
    sheets = {f"xl/worksheets/sheet{number}.xml": own for number, own in enumerate(rows, 1)}
    digest = hashlib.sha256()
    with zipfile.ZipFile(skeleton) as source, _archive(file) as archive:
        for name in _digested(source):
            # openpyxl lays XML out otherwise where lxml is installed.
            xml = ElementTree.canonicalize(source.read(name)).encode()
            pieces = _with_rows(xml, sheets[name]) if name in sheets else [xml]
            with archive.open(name, "w") as part:
                for piece in pieces:
                    digest.update(piece)
                    part.write(piece)
        book.properties.identifier = digest.hexdigest()
        with archive.open(_PROPERTIES, "w") as part:
            part.write(_properties_xml(book))


def _properties_xml(book: "Workbook") -> bytes:
    from openpyxl.xml.functions import tostring

    return ElementTree.canonicalize(tostring(book.properties.to_tree())).encode()


def _archive(file: BinaryIO) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)


def _digested(archive: zipfile.ZipFile) -> list[str]:
    return sorted(set(archive.namelist()) - {_PROPERTIES})


def _with_rows(sheet: bytes, rows: Iterable[bytes]) -> Iterator[bytes]:
    """Put rows in place of a sheet's own. Its stated extent, which is optional, is dropped."""
    sheet = re.sub(rb"<dimension [^>]*>(?:</dimension>)?", b"", sheet, count=1)
    before, after = sheet.partition(b"<sheetData>")[0], sheet.rpartition(b"</sheetData>")[2]
    size = 0
    for piece in chain([before, b"<sheetData>"], rows, [b"</sheetData>", after]):
        if (size := size + len(piece)) > MAX_SHEET_BYTES:
            raise FileError(
                f"The sheet would pass the limit of {MAX_SHEET_BYTES // 10**9} GB, unpacked. "
                "Write another kind of file."
            )
        yield piece


def refill(parts: Mapping[str, bytes], rows: Iterable[bytes], file: BinaryIO) -> None:
    """Write a workbook's parts, with other rows in its first sheet."""
    with _archive(file) as archive:
        for name, xml in parts.items():
            archive.writestr(name, b"".join(_with_rows(xml, rows)) if name == FIRST_SHEET else xml)


def document_property(content: bytes, name: str) -> str:
    """Return a property such as `description`, or nothing if the file is no workbook."""
    with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(content)) as archive:
        properties = ElementTree.fromstring(archive.open(_PROPERTIES).read(_MOST_PROPERTY_BYTES))
        return properties.findtext(f"{{*}}{name}") or ""
    return ""


def is_untouched(content: bytes) -> bool:
    """Tell whether `write` made a file, and no other program has saved it since."""
    identifier, digest = document_property(content, "identifier"), hashlib.sha256()
    with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in _digested(archive) if identifier else ():
            with archive.open(name) as part:
                while piece := part.read(1 << 20):
                    digest.update(piece)
    return identifier == digest.hexdigest()


def is_same(content: bytes, written: bytes) -> bool:
    """Compare a file with one that `write` made, whichever zlib packed each."""
    own, other = (document_property(x, "identifier") for x in (content, written))
    return own == other and is_untouched(content)
