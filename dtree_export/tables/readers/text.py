"""A file's bytes become UTF-8, in blocks that end where a row does."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import TableError, option
from dtree_export.support import files
from dtree_export.support.files import PathLike
from dtree_export.support.formatting import quoted
from dtree_export.tables.readers.packing import reading

# Yields the text from its start. A pipe can be read only once.
Blocks = Callable[[], Iterator[bytes]]

BLOCK_BYTES = 8 * 1024 * 1024
HEAD_BYTES = 1024 * 1024
LONGEST_LINE = 64 * 1024 * 1024

_SLICE = 1 << 17
# Given a few words and all it knows, chardet often prefers an encoding that hardly anyone uses.
_ENCODINGS = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp874 cp932
    cp949 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 gb18030 big5hkscs
    euc_jis_2004 iso8859-2 iso8859-5 iso8859-7 koi8-r koi8-u cp850 cp866 mac-roman"""


def encoding_of(head: bytes) -> str | None:
    """Name the encoding of a file's first bytes, or None if they are not text."""
    # chardet is slow to load, and takes some ASCII for UTF-7, HZ or binary data.
    with suppress(UnicodeDecodeError):
        codecs.utf_8_decode(head, "strict", len(head) < HEAD_BYTES)
        return "utf-8"
    import chardet

    found = chardet.detect(
        head,
        max_bytes=len(head),
        prefer_superset=True,
        compat_names=False,
        include_encodings=_ENCODINGS.split(),
    )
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
    """Cut text again, so that each block ends with a line, and outside any quotes.

    The last alone has no line end, and is long enough to hold any footer.
    """
    held, rest = b"", b""
    for part in parts:
        text = rest + part
        end = last_row_end(text, quotes)
        if held and end > HEAD_BYTES // 4:
            yield held
            held = b""
        held += text[:end]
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
