"""A file's bytes become UTF-8, in blocks that end where a row does."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import TableError, option
from dtree_export.support import files
from dtree_export.support.files import PathLike
from dtree_export.support.formatting import quoted

# Yields the text from its start. A pipe can be read only once.
Blocks = Callable[[], Iterator[bytes]]

BLOCK_BYTES = 8 * 1024 * 1024
HEAD_BYTES = 1024 * 1024
LONGEST_LINE = 64 * 1024 * 1024

_SLICE = 1 << 17
_GZIP = b"\x1f\x8b"


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn a failure to read into one message that names the file."""
    with files.reporting("read", path):
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise TableError(
                f"{files.display_name(path)} is a damaged or cut-off gzip file. Fetch it again."
            ) from None


def open_bytes(path: PathLike, stack: ExitStack) -> tuple[io.BufferedReader, bool]:
    """Open a file or standard input, through gzip if it is packed. Tell whether it can rewind."""
    is_named = path != files.STANDARD_INPUT
    file: Any = open(path if is_named else sys.stdin.fileno(), "rb", closefd=is_named)  # noqa: SIM115
    stack.enter_context(file)
    unpacked = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
    # The outer buffer lets `peek` see the whole head, even of a pipe.
    return io.BufferedReader(unpacked, HEAD_BYTES), is_named and file.seekable()


def encoding_of(head: bytes) -> str | None:
    """Name the encoding of a file's first bytes, or None if they are not text."""
    # chardet is slow to load, and takes some ASCII for UTF-7, HZ or binary data.
    with suppress(UnicodeDecodeError):
        codecs.utf_8_decode(head, "strict", len(head) < HEAD_BYTES)
        return "utf-8"
    import chardet

    found = chardet.detect(head, max_bytes=len(head), prefer_superset=True, compat_names=False)
    return found["encoding"]


def pieces(stream: IO[str], path: PathLike, encoding: str) -> Iterator[bytes]:
    """Yield text as UTF-8, the head first. A piece ends with a line, if one ends soon."""
    try:
        with reading(path):
            yield _piece(stream, HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
            while piece := _piece(stream, BLOCK_BYTES):
                yield piece
    except UnicodeError as error:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            around = error.object[max(0, error.start - 16) : error.end + 16]
            near = f" near {quoted(around.decode(encoding, 'replace'))}"
        raise TableError(
            f"{files.display_name(path)} is not {encoding} text{near}. Name its encoding with "
            f"{option('encoding')}, such as {option('encoding', 'cp1252')}."
        ) from None


def _piece(stream: IO[str], size: int) -> bytes:
    # Parts that fit a processor's cache decode twice as fast.
    parts = [stream.read(min(size, _SLICE)).encode() for _ in range(0, size, _SLICE)]
    return b"".join([*parts, stream.readline(HEAD_BYTES).encode()])


def _slices(block: bytes, overlap: int = 0) -> Iterator[NDArray[np.uint8]]:
    """Yield a block in parts that fit a processor's cache."""
    codes = np.frombuffer(block, np.uint8)  # (bytes,)
    return (codes[start : start + _SLICE + overlap] for start in range(0, len(codes), _SLICE))


def count(block: bytes, character: str) -> int:
    """Count an ASCII character, several times as fast as `bytes.count`."""
    if character.encode() not in block:
        return 0
    return sum(int(np.count_nonzero(part == ord(character))) for part in _slices(block))


def has_lone_return(block: bytes) -> bool:
    """Tell whether a line ends as on an old Mac."""
    return b"\r" in block and any(
        ((part[:-1] == ord("\r")) & (part[1:] != ord("\n"))).any() for part in _slices(block, 1)
    )


def may_have_leading_zero(block: bytes, separator: str) -> bool:
    """Tell whether a zero and a digit follow a separator, a line end, a space or a quote."""
    for part in _slices(block, 2):
        starts = part[:-2] <= ord(",")
        if separator > ",":
            starts |= part[:-2] == ord(separator)
        if (starts & (part[1:-1] == ord("0")) & (part[2:] - ord("0") < 10)).any():
            return True
    return block[:1] == b"0" and block[1:2].isdigit()


def blocks(parts: Iterable[bytes], name: str, quotes: bool = True) -> Iterator[bytes]:
    """Cut text again, so that each block ends with a line, and outside any quotes."""
    held, rest = b"", b""
    for part in parts:
        text = rest + part
        end = last_row_end(text, quotes)
        if end:
            if held:
                yield held
            held = text[:end]
        rest = text[end:]
        if len(rest) > LONGEST_LINE:
            raise TableError(f"{name} has a line of over {LONGEST_LINE >> 20} MB: it is no table.")
    yield (held + rest).rstrip(b"\r\n")


def last_row_end(text: bytes, quotes: bool) -> int:
    """Return the place after the last line end that stands outside quotes, or 0."""
    end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
    start, odd = end, quotes and count(text[:end], '"') % 2
    while odd and start > max(0, end - HEAD_BYTES):
        stop, start = start, text.rfind(b"\n", 0, start - 1) + 1
        odd ^= text.count(b'"', start, stop) % 2
    # A quote that opens far off is a stray one, such as an inch mark.
    return end if odd or start == 0 else start
