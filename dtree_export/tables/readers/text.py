"""A file's bytes become UTF-8, in blocks that end where a row does."""

import codecs
import gzip
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import IO, cast

import charset_normalizer
import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import TableError
from dtree_export.support import files
from dtree_export.support.files import PathLike

# Starts the text afresh, if its stream can.
Blocks = Callable[[], Iterator[bytes]]

BLOCK_BYTES = 8 * 1024 * 1024
HEAD_BYTES = 1024 * 1024
LONGEST_LINE = 64 * 1024 * 1024

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "big5", "cp932", "cp1251"]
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


def open_bytes(path: PathLike, stack: ExitStack) -> tuple[IO[bytes], bool]:
    """Open a file or standard input, through gzip if it is packed. Tell whether it can rewind."""
    if path == files.STANDARD_INPUT:
        stream = cast("BufferedReader", sys.stdin.buffer)
    else:
        stream = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    packed = hasattr(stream, "peek") and stream.peek(2).startswith(_GZIP)
    opened = cast("IO[bytes]", gzip.GzipFile(fileobj=stream) if packed else stream)
    return opened, stream.seekable() and path != files.STANDARD_INPUT


def pieces(stream: IO[bytes], path: PathLike) -> Iterator[bytes]:
    """Yield a stream's bytes, the head first. A piece ends with a line, if one ends soon."""
    size = HEAD_BYTES
    while True:
        with reading(path):
            piece = stream.read(size) + stream.readline(HEAD_BYTES)
        if not piece:
            return
        yield piece
        size = BLOCK_BYTES


def encoding_of(head: bytes, name: str) -> str:
    """Name the encoding of a file's first piece."""
    # A piece that ends with a line ends halfway through a character of UTF-16.
    sample = head[: len(head) // 2 * 2] if len(head) > HEAD_BYTES else head
    # A table is not prose, so no reading is too messy to be ranked.
    found = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    if not found:
        raise TableError(
            f"{name} is a binary file, or text in an unusual encoding. "
            "Save it as CSV in UTF-8, or name its encoding with --encoding."
        )
    # Other text is next to never valid UTF-8, but the ranking can put mojibake first.
    ranked = [encoding for match in found for encoding in match.could_be_from_charset]
    return "utf_8" if "utf_8" in ranked else ranked[0]


def as_utf8(parts: Iterable[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """Yield the same text in UTF-8, with no byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)()
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    done = 0
    for part in chain(parts, [b""]):
        text = part
        if not (is_utf8 and part.isascii() and not decoder.getstate()[0]):
            try:
                text = decoder.decode(part, final=not part).encode()
            except UnicodeError as error:
                place = done + getattr(error, "start", 0) + 1
                raise TableError(
                    f"{name} is not {encoding} text at byte {place:,}. Name its encoding with "
                    "--encoding, such as --encoding cp1252."
                ) from None
        yield text if done else text.removeprefix(codecs.BOM_UTF8)
        done += len(part)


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
    """Cut text afresh, so that each block ends with a line, and outside any quotes."""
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
