"""A file's bytes become UTF-8, in blocks that end where a row does."""

import codecs
import gzip
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import IO, cast

import charset_normalizer
import numpy as np

from dtree_export import files
from dtree_export.errors import TableError
from dtree_export.files import PathLike

BLOCK_BYTES = 16 * 1024 * 1024
HEAD_BYTES = 1024 * 1024
LONGEST_LINE = 64 * 1024 * 1024

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "big5", "cp932", "cp1251"]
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


def open_bytes(path: PathLike, stack: ExitStack) -> IO[bytes]:
    """Open a file or standard input, through gzip if it is packed."""
    if path == files.STANDARD_INPUT:
        stream = cast("BufferedReader", sys.stdin.buffer)
    else:
        stream = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    packed = hasattr(stream, "peek") and stream.peek(2).startswith(_GZIP)
    return cast("IO[bytes]", gzip.GzipFile(fileobj=stream) if packed else stream)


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
    found = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None:
        raise TableError(
            f"{name} is a binary file, or text in an unusual encoding. "
            "Save it as CSV in UTF-8, or name its encoding with --encoding."
        )
    return found.encoding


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


def count(block: bytes, character: str) -> int:
    """Count an ASCII character, several times as fast as `bytes.count`."""
    if character.encode() not in block:
        return 0
    codes, step = np.frombuffer(block, np.uint8), 1 << 17  # (bytes,)
    parts = (codes[start : start + step] for start in range(0, len(codes), step))
    return sum(int(np.count_nonzero(part == ord(character))) for part in parts)


def blocks(parts: Iterable[bytes], name: str, quotes: bool = True) -> Iterator[bytes]:
    """Cut text afresh, so that each block ends with a line, and outside any quotes."""
    held, rest = b"", b""
    for part in parts:
        text = rest + part
        end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
        if quotes and count(text[:end], '"') % 2:
            end = _before_open_quote(text, end)
        if end:
            if held:
                yield held
            held = text[:end]
        rest = text[end:]
        if len(rest) > LONGEST_LINE:
            raise TableError(f"{name} has a line of over {LONGEST_LINE >> 20} MB: it is no table.")
    yield (held + rest).rstrip(b"\r\n")


def _before_open_quote(text: bytes, end: int) -> int:
    """Step back to the line where the open quote starts. If it is far off, it is a stray one."""
    start, odd = end, 1
    while odd and start > max(0, end - HEAD_BYTES):
        stop, start = start, text.rfind(b"\n", 0, start - 1) + 1
        odd ^= text.count(b'"', start, stop) % 2
    return end if odd or start == 0 else start
