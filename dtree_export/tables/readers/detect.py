"""Opens a table of any kind. A file's first bytes tell its format, whatever its name."""

import io
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import IO, Literal

from dtree_export.errors import TableError, option
from dtree_export.support import files
from dtree_export.support.files import PathLike
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.tables.readers import text
from dtree_export.tables.readers.arff import is_arff, open_arff
from dtree_export.tables.readers.delimited import open_delimited
from dtree_export.tables.readers.frames import open_frame
from dtree_export.tables.readers.json_lines import open_json_lines
from dtree_export.tables.readers.records import open_parquet
from dtree_export.tables.readers.workbook import open_workbook
from dtree_export.tables.source import Source

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1"
_CONTROLS = re.compile(rb"[\x00\x02-\x08\x0e-\x19]")


@contextmanager
def open_source(
    data: TableLike, options: TableOptions, expected: Expectation, *, again: bool = False
) -> Iterator[Source]:
    """Open a path or a table in memory. Its chunks can be read once, unless asked for `again`."""
    with ExitStack() as stack:
        if isinstance(data, str | os.PathLike):
            yield _open_file(data, options, expected, again, stack)
        else:
            yield open_frame(data, options, expected.needed)


def _open_file(
    path: PathLike, options: TableOptions, expected: Expectation, again: bool, stack: ExitStack
) -> Source:
    name = files.display_name(path)
    with text.reading(path):
        stream, rewinds = text.open_bytes(path, stack)
        start = stream.peek()
        if start.startswith(_WORKBOOKS):
            return open_workbook(stream.read(), name, options, expected)
        if start.startswith(_PARQUET) and b"\0" in start:
            if rewinds and isinstance(stream.raw, io.BufferedReader):
                return open_parquet(stream.raw, name)
            return open_parquet(_spooled(stream, name, stack), name)
    encoding = options.get("encoding") or text.encoding_of(start)
    if encoding is None:
        raise _binary(name)
    decoded: IO[str] = io.TextIOWrapper(stream, encoding, newline="")
    rest = text.pieces(decoded, path, encoding)
    head = next(rest)
    once = chain([head], rest)
    form = _text_form(head, name)
    if len(start) >= text.HEAD_BYTES:
        head = head[: text.last_row_end(head, form == "delimited") or None]
    if (again or form == "json") and not rewinds:
        decoded, rewinds = io.TextIOWrapper(_spooled(once, name, stack), "utf-8", newline=""), True

    def blocks() -> Iterator[bytes]:
        if rewinds:
            decoded.seek(0)
        parts = text.pieces(decoded, path, encoding) if rewinds else once
        return text.blocks(parts, name, quotes=form == "delimited")

    if form == "delimited":
        source = open_delimited(head, blocks, name, options, expected)
    elif form == "json":
        source = open_json_lines(blocks, name, None if again else expected.needed)
    else:
        source = open_arff(blocks, name)
    if not options.get("encoding") and encoding != "utf-8":
        note = f"Read the text as {encoding}. If that is wrong, pass {option('encoding')}."
        source.notes.insert(0, note)
    return source


def _binary(name: str) -> TableError:
    return TableError(
        f"{name} is a binary file, not a table. If it is text, name its {option('encoding')}, "
        "such as utf-16-le."
    )


def _text_form(head: bytes, name: str) -> Literal["delimited", "json", "arff"]:
    if len(_CONTROLS.findall(sample := head[:10_000])) > 1 + len(sample) // 50:
        raise _binary(name)
    if re.match(rb"\s*+(?:\[\s*[\[{]|\{[ \t]*[\r\n]|<(?:\?xml|!(?i:doctype)|html))", head):
        raise TableError(
            f"{name} is a JSON, XML or HTML document, not a table. Save it as CSV, or as JSON "
            "Lines with one object on each line."
        )
    is_json = re.match(rb'(?:\s|(?:#|//|```)[^\r\n]*+)*+\{\s*"', head)
    return "json" if is_json else "arff" if is_arff(head) else "delimited"


def _spooled(parts: Iterable[bytes], name: str, stack: ExitStack) -> IO[bytes]:
    """Copy a stream to a temporary file, for a format that cannot be read in one pass."""
    with files.reporting("make a temporary copy of", name):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.writelines(parts)
        copy.seek(0)
    return copy
