"""Opens a table of any kind. A file's first bytes tell its format, whatever its name."""

import io
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from typing import IO, Any, Literal

import numpy as np
import polars as pl

from dtree_export import files
from dtree_export.errors import OptionError, TableError, suggestion
from dtree_export.files import PathLike
from dtree_export.tables import text
from dtree_export.tables.arff import is_arff, open_arff
from dtree_export.tables.delimited import open_delimited
from dtree_export.tables.frames import open_frame
from dtree_export.tables.layout import Expectation
from dtree_export.tables.options import TableOptions
from dtree_export.tables.phrases import named, quoted
from dtree_export.tables.source import Chunk, Source

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1"
_CONTROLS = re.compile(rb"[\x00\x02-\x08\x0e-\x19]")
_CHUNK_CELLS = 2_000_000


@contextmanager
def open_source(
    data: Any, options: TableOptions, expected: Expectation, *, again: bool = False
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
    rest = text.pieces(stream, path)
    first = next(rest, b"")
    once = chain([first], rest)
    if first.startswith(_WORKBOOKS):
        return _open_workbook(b"".join(once), name, options, expected)
    if first.startswith(_PARQUET) and b"\0" in first:
        is_file = rewinds and isinstance(stream, io.BufferedReader)
        return _open_parquet(stream if is_file else _spooled(once, name, stack), name)
    encoding = options.get("encoding") or text.encoding_of(first, name)
    head = next(text.as_utf8([first], encoding, name))
    form = _text_form(head, name)
    if len(first) >= text.HEAD_BYTES:
        head = head[: text.last_row_end(head, form == "delimited") or None]
    if (again or form == "json") and not rewinds:
        stream, rewinds = _spooled(once, name, stack), True

    def blocks() -> Iterator[bytes]:
        if rewinds:
            stream.seek(0)
        parts = text.as_utf8(text.pieces(stream, path) if rewinds else once, encoding, name)
        return text.blocks(parts, name, quotes=form == "delimited")

    if form == "delimited":
        source = open_delimited(head, blocks, name, options, expected)
    else:
        source = _open_json_lines(blocks, name) if form == "json" else open_arff(blocks, name)
    if not options.get("encoding") and encoding != "utf_8":
        source.notes.insert(0, f"Read the text as {encoding}. If that is wrong, pass --encoding.")
    return source


def _text_form(head: bytes, name: str) -> Literal["delimited", "json", "arff"]:
    if len(_CONTROLS.findall(sample := head[:10_000])) > 1 + len(sample) // 50:
        raise TableError(
            f"{name} is a binary file, not a table. If it is text, name its --encoding, such as "
            "utf-16-le."
        )
    if re.match(rb"\s*+(?:\[\s*[\[{]|\{[ \t]*[\r\n]|<(?:\?xml|!(?i:doctype)|html))", head):
        raise TableError(
            f"{name} is a JSON, XML or HTML document, not a table. Save it as CSV, or as JSON "
            "Lines with one object on each line."
        )
    return "json" if re.match(rb'\s*+\{\s*"', head) else "arff" if is_arff(head) else "delimited"


@contextmanager
def _parsing(name: str, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint into one message."""
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
    try:
        yield
    except errors as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise TableError(
            f"{name} cannot be read as {kind}: {cause!r}. Mend it, or save it again."
        ) from None


def _spooled(parts: Iterable[bytes], name: str, stack: ExitStack) -> IO[bytes]:
    """Copy a stream to a temporary file, for a format that cannot be read in one pass."""
    with files.reporting("make a temporary copy of", name):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.writelines(parts)
        copy.seek(0)
    return copy


def _typed_source(name: str, header: list[str], frames: Any) -> Source:
    """`frames` takes some of the names, and yields those columns a few rows at a time."""

    def chunks(places: Sequence[int]) -> Iterator[Chunk]:
        done = 0
        # A frame with no columns would have no rows.
        places = places or [0]
        for frame in frames([header[place] for place in places]):
            frame.columns = [str(place) for place in places]
            yield Chunk(frame, np.arange(done + 1, done + frame.height + 1))
            done += frame.height
        if not done:
            raise TableError(f"{name} has no rows.")

    if not header:
        raise TableError(f"{name} has no columns.")
    return Source(name, header, len(header), chunks, typed=True, decimal=".")


def _open_parquet(file: IO[bytes], name: str) -> Source:
    file.seek(0)
    with _parsing(name, "Parquet"):
        scan = pl.scan_parquet(file)
        header = scan.collect_schema().names()

    def frames(names: list[str]) -> Iterator[pl.DataFrame]:
        # By place, as a name may look like a pattern.
        places = {name: place for place, name in enumerate(header)}
        wanted = scan.select(pl.nth([places[name] for name in names]))
        with _parsing(name, "Parquet"):
            yield from wanted.collect_batches(chunk_size=_CHUNK_CELLS // len(names) + 1)

    return _typed_source(name, header, frames)


def _open_json_lines(blocks: text.Blocks, name: str) -> Source:
    """Any line may bring a new key or a wider type, so a first pass finds the columns."""

    def parts() -> Iterator[bytes]:
        return (block for block in blocks() if not block.isspace())

    with _parsing(name, "JSON Lines"):
        found = (
            pl.scan_ndjson(part, infer_schema_length=None).collect_schema() for part in parts()
        )
        schema = pl.concat([each.to_frame() for each in found], how="diagonal_relaxed").schema

    def frames(names: list[str]) -> Iterator[pl.DataFrame]:
        with _parsing(name, "JSON Lines"):
            for part in parts():
                yield pl.read_ndjson(part, schema={name: schema[name] for name in names})

    return _typed_source(name, schema.names(), frames)


def _open_workbook(
    content: bytes, name: str, options: TableOptions, expected: Expectation
) -> Source:
    """People lay a sheet out as freely as a text file, so it is read as one."""
    import fastexcel

    with _parsing(name, "a workbook", fastexcel.FastExcelError):
        book = fastexcel.read_excel(content)
        for sheet in _sheets(book.sheet_names, options.get("sheet"), name):
            if not (texts := _sheet_as("string", book, sheet)).is_empty():
                break
        else:
            raise TableError(f"{name} is empty: it has no rows.")
        columns = list(map(_exact, texts, _sheet_as("float", book, sheet)))
    block = pl.DataFrame(columns).write_csv(include_header=False).encode()
    source = open_delimited(
        block, lambda: iter([block]), name, options | {"separator": ","}, expected
    )
    if len(book.sheet_names) > 1 and "sheet" not in options:
        others = named([other for other in book.sheet_names if other != sheet])
        source.notes.insert(0, f"Read the sheet {quoted(sheet)}. --sheet picks one of {others}.")
    return replace(source, decimal=source.decimal or ".")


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
