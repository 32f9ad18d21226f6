"""Opens a file's bytes, through gzip, bzip2, xz, zstd or zip if it is packed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any

from dtree_export.errors import FileError, TableError
from dtree_export.support import files
from dtree_export.support.files import PathLike
from dtree_export.support.formatting import counted, named
from dtree_export.tables import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZIP = b"PK\x03\x04"
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd": zstd.open,
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)
# Office files are zip files too. A member's name tells which.
_DOCUMENTS = {
    "word/": "a Word document",
    "ppt/": "a PowerPoint presentation",
    "Index/Document.iwa": "a Numbers, Pages or Keynote document",
}
_HIDDEN = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/|Thumbs\.db)|/$")
_REMARKS = re.compile(r"(?i)(?:^|/)(?:readme|licen[sc]e|index$)|\.(?:names|pdf|html|png|jpe?g)$")
_MOST_LAYERS = 3
_PART = 4 << 20


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn a failure to read into one message that names the file."""
    with files.reporting("read", path):
        try:
            yield
        except (*_DAMAGE, OSError) as error:
            # gzip and bzip2 report damage as an error of the system, with no number.
            if isinstance(error, OSError) and (error.errno or isinstance(error, FileError)):
                raise
            raise TableError(
                f"{files.display_name(path)} is a damaged or cut-off packed file. Fetch it again."
            ) from None


def open_bytes(path: PathLike, head: int, stack: ExitStack) -> tuple[io.BufferedReader, bool]:
    """Open a file or standard input, so that `peek` sees its head. Tell whether it can rewind."""
    is_named, name = path != files.STANDARD_INPUT, files.display_name(path)
    file: Any = open(path if is_named else sys.stdin.fileno(), "rb", closefd=is_named)  # noqa: SIM115
    stack.enter_context(file)

    def buffered(inner: Any) -> io.BufferedReader:
        return stack.enter_context(io.BufferedReader(inner, head))

    stream, rewinds = buffered(file), is_named and file.seekable()
    for layer in range(_MOST_LAYERS):
        start = stream.peek()
        unpack = next((x for magic, x in _UNPACKERS.items() if re.match(magic, start)), None)
        if not unpack and not start.startswith(ZIP):
            break
        if layer or not rewinds:
            stream, rewinds = buffered(spooled(parts_of(stream), name, stack)), True
        inner = _unpacked(stream.raw, unpack, name) if unpack else _member(stream, name)
        if inner is None:
            stream.seek(0)
            break
        stream = buffered(inner)
    return stream, rewinds


def _unpacked(packed: Any, unpack: Callable[[IO[bytes]], Any], name: str) -> Any:
    """Look ahead while a file unfolds unusually far, as that is far quicker than parsing it."""
    packed.seek(0)
    with unpack(packed) as ahead:
        while ahead.read(_PART) and 4 * ahead.tell() > limits.MOST_FOLDS * packed.tell():
            limits.check_bytes(name, ahead.tell(), packed.tell())
    packed.seek(0)
    return unpack(packed)


def _member(stream: IO[bytes], name: str) -> Any:
    """Open the one table in a zip file, or return None if the file is a workbook."""
    archive = zipfile.ZipFile(stream)
    members, names = archive.infolist(), archive.namelist()
    limits.check_bytes(name, sum(x.file_size for x in members), stream.seek(0, io.SEEK_END))
    if "content.xml" in names or any(each.lower().startswith("xl/workbook.") for each in names):
        return None
    for start, kind in _DOCUMENTS.items():
        if any(each.startswith(start) for each in names):
            raise not_a_table(name, kind)
    names = [each for each in names if not _HIDDEN.search(each)]
    names = [each for each in names if not _REMARKS.search(each)] or names
    if len(names) != 1:
        raise TableError(
            f"{name} is a zip file of {counted(len(names), 'file')}: {named(names)}. "
            "Unpack it, and name one table."
        )
    try:
        return archive.open(names[0])
    except RuntimeError:
        raise not_a_table(
            name, "a zip file with a password or a rare method", "Unpack it"
        ) from None


def not_a_table(name: str, kind: str, remedy: str = "Save the table as CSV") -> TableError:
    return TableError(f"{name} is {kind}, which is not read as a table. {remedy} first.")


def parts_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _PART), b"")


def spooled(parts: Iterable[bytes], name: str, stack: ExitStack) -> Any:
    """Copy a stream to a temporary file, for a format that cannot be read in one pass."""
    with files.reporting("make a temporary copy of", name):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with reading(name):
            copy.writelines(parts)
        copy.seek(0)
    return copy
