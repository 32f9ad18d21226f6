"""Opens a table of any kind. A file's first bytes tell its format, whatever its name."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import IO, Literal

import polars as pl

from dtree_export.errors import TableError, option
from dtree_export.support import files
from dtree_export.support.files import PathLike
from dtree_export.support.formatting import quoted
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.tables.readers import packing, text
from dtree_export.tables.readers.arff import is_arff, open_arff
from dtree_export.tables.readers.delimited import open_delimited
from dtree_export.tables.readers.frames import open_frame
from dtree_export.tables.readers.json_lines import array_as_lines, open_json_lines
from dtree_export.tables.readers.packing import spooled
from dtree_export.tables.readers.queries import run_query
from dtree_export.tables.readers.records import open_columnar
from dtree_export.tables.readers.workbook import open_workbook
from dtree_export.tables.source import Source

_WORKBOOKS = (packing.ZIP, b"\xd0\xcf\x11\xe0")
_COLUMNAR = {b"PAR1": "Parquet", b"ARROW1": "Feather"}
# The first bytes of what users may take for a table.
_ARCHIVES = {rb"(?s).{257}ustar[\0 ]": "a tar", rb"7z\xbc\xaf": "a 7z", rb"Rar!\x1a": "a RAR"}
_OTHERS = {
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "an RTF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"SQLite format 3\0": "an SQLite database",
    rb"(?s).{8}DUCK.\0": "a DuckDB database",
    rb"\0\x01\0\0Standard (?:Jet|ACE)": "an Access database",
    rb"\$FL[23]@": "an SPSS file",
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0": "a Stata file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"RD[XA][23]\n|X\n\0\0\0": "a file of R data",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"Obj\x01": "an Avro file",
    rb"ORC[\0-\x08\x11]": "an ORC file",
    rb"FEA1\0": "a Feather file of version 1",
    rb"(?s)\xff{4}..\0\0": "an Arrow stream",
    rb"(?:\xef\xbb\xbf)?\s*+<(?i:\?xml|!doctype|html|table)": "an XML or HTML document",
}
_LEAD = rb"(?:\s|(?:#|//|```)[^\r\n]*+)*+"
_WORD_PAST_ASCII = re.compile(r"[A-Za-z]{0,20}+[^\0-\x7f][^\0-@\[-`{-\x7f]{0,20}")
_CONTROLS = re.compile(rb"[\x00\x02-\x08\x0e-\x19]")


@contextmanager
def open_source(
    data: TableLike | Source, options: TableOptions, expected: Expectation
) -> Iterator[Source]:
    """Open a path or a table in memory. Its chunks can be read once, or again to train."""
    with ExitStack() as stack:
        if isinstance(data, pl.LazyFrame):
            data = run_query(data, stack)
        if isinstance(data, Source):
            yield data
        elif isinstance(data, str | os.PathLike):
            yield _open_file(data, options, expected, stack)
        else:
            yield open_frame(data, options, expected.needed)


def _open_file(
    path: PathLike, options: TableOptions, expected: Expectation, stack: ExitStack
) -> Source:
    name = files.display_name(path)
    with packing.reading(path):
        stream, rewinds = packing.open_bytes(path, text.HEAD_BYTES, stack)
        start = stream.peek()
        if start.startswith(_WORKBOOKS):
            return open_workbook(stream.read(), name, options, expected)
        for magic, kind in _COLUMNAR.items():
            if start.startswith(magic) and b"\0" in start:
                is_file = rewinds and isinstance(stream.raw, io.BufferedReader)
                file = stream.raw if is_file else spooled(packing.parts_of(stream), name, stack)
                return open_columnar(file, name, kind, expected.to_train)
    _refuse_by_name(start, name)
    encoding = options.get("encoding") or text.encoding_of(start)
    if encoding is None:
        raise _binary(name)
    decoded: IO[str] = io.TextIOWrapper(stream, encoding, newline="")
    rest = text.pieces(decoded, path, encoding)
    head = next(rest)
    once: Iterable[bytes] = chain([head], rest)
    form = _text_form(head, name)
    if form == "json":
        once, rewinds, form = array_as_lines(b"".join(once), name), False, "json lines"
    if len(start) >= text.HEAD_BYTES:
        head = head[: text.last_row_end(head, form == "delimited") or None]
    if (expected.to_train or form == "json lines") and not rewinds:
        decoded, rewinds = io.TextIOWrapper(spooled(once, name, stack), "utf-8", newline=""), True

    def blocks() -> Iterator[bytes]:
        if rewinds:
            decoded.seek(0)
        parts = text.pieces(decoded, path, encoding) if rewinds else once
        return text.blocks(parts, name, quotes=form == "delimited")

    if form == "delimited":
        source = open_delimited(head, blocks, name, options, expected)
    elif form == "json lines":
        source = open_json_lines(blocks, name, None if expected.to_train else expected.needed)
    else:
        source = open_arff(blocks, name, expected.to_train)
    if not options.get("encoding") and encoding != "utf-8":
        source.notes.insert(0, _encoding_note(encoding, head))
    return source


def _encoding_note(encoding: str, head: bytes) -> str:
    """Show a word as it was read, so that a wrong guess is seen. No Unicode form is a guess."""
    word = None if encoding.startswith("utf") else _WORD_PAST_ASCII.search(head.decode())
    shown = f", which gives {quoted(word[0])}" if word else ""
    return f"Read the text as {encoding}{shown}. If that is wrong, pass {option('encoding')}."


def _binary(name: str) -> TableError:
    return TableError(
        f"{name} is a binary file, not a table. If it is text, name its {option('encoding')}, "
        "such as utf-16-le."
    )


def _refuse_by_name(start: bytes, name: str) -> None:
    for magic, kind in _ARCHIVES.items():
        if re.match(magic, start):
            raise packing.not_a_table(name, f"{kind} archive", "Unpack it")
    for magic, kind in _OTHERS.items():
        if re.match(magic, start):
            raise packing.not_a_table(name, kind)


def _text_form(head: bytes, name: str) -> Literal["delimited", "json", "json lines", "arff"]:
    if len(_CONTROLS.findall(sample := head[:10_000])) > 1 + len(sample) // 50:
        raise _binary(name)
    if re.match(_LEAD + rb'(?:\[\s*(?:\[|\{\s*["}]|\]\s*$)|\{[ \t]*[\r\n])', head):
        return "json"
    is_json = re.match(_LEAD + rb'\{\s*"', head)
    return "json lines" if is_json else "arff" if is_arff(head) else "delimited"
