"""Reads the rows of delimited text, each cell as text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from dtree_export.support.formatting import counted
from dtree_export.tables.layout.aside import set_aside, with_end_aside
from dtree_export.tables.layout.detect import Layout, find_layout
from dtree_export.tables.layout.edges import MOST_ROWS
from dtree_export.tables.layout.header import Expectation
from dtree_export.tables.layout.rows import Record, fits, ragged, records
from dtree_export.tables.options import TableOptions
from dtree_export.tables.readers import text
from dtree_export.tables.readers.text import Blocks, count, has_lone_return, may_have_leading_zero
from dtree_export.tables.source import Chunk, Source, by_place

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n|$)")
# Markdown, or a database's printout, has a rule below its header and bars at its sides.
_BOXED = re.compile(rb"(?m)^ *\|.*\r?\n( *[|+][ :]*-[-:|+ ]*\r?)$")
_BOX = re.compile(rb"(?m)^ *\|(.*?)\|? *(?=\r?$)")
_NEAR = 10_000


def open_delimited(
    head: bytes, blocks: Blocks, name: str, options: TableOptions, expected: Expectation
) -> Source:
    """Open text in UTF-8. `head` holds its first rows."""
    is_all, boxed = len(head) < text.HEAD_BYTES // 2, _BOXED.search(head, 0, _NEAR)

    def unboxed(block: bytes) -> bytes:
        if not boxed:
            return block
        # Lone dashes would pass for missing cells.
        ruled = boxed[0].removesuffix(boxed[1]) + boxed[1].replace(b"-", b"--")
        return _BOX.sub(rb"\1", block.replace(boxed[0], ruled, 1))

    layout = find_layout(unboxed(head).decode(), name, options, expected, is_all=is_all)

    def chunks(places: Sequence[int]) -> Iterator[Chunk]:
        # An empty last column counts once it is asked for, as when `names` names it.
        wanted = replace(layout, width=max(layout.width, max(places, default=0) + 1))
        yield from set_aside(layout.aside, wanted.width, source)
        yield from _chunks(map(unboxed, blocks()), wanted, source)

    source: Source = Source(
        name,
        layout.header,
        layout.width,
        chunks,
        unit="line",
        spare=0 if layout.header else layout.fields - layout.width,
        separator=layout.separator,
        decimal=layout.decimal,
        notes=layout.notes,
    )
    return source


def _chunks(blocks: Iterable[bytes], layout: Layout, source: Source) -> Iterator[Chunk]:
    line, blank = 1, 0
    for block in blocks:
        start = 0
        while line <= layout.skip and start < len(block):
            start, line = next(_LINE.finditer(block, start)).end(), line + 1
        block = block[start:]
        is_last = not block.endswith((b"\n", b"\r"))
        lines = count(block, "\n") + is_last
        if not block:
            continue
        chunk = None
        uneven: list[Record] = []
        if source.parse_as and not may_have_leading_zero(block, layout.separator):
            chunk = _regular(block, lines, line, layout, dict(source.parse_as))
        chunk = chunk or _regular(block, lines, line, layout, {})
        if chunk is None:
            chunk, lines = _irregular(block, line, layout, source.name, uneven)
        if uneven and not is_last:
            raise ragged(source.name, uneven[0], layout.width)
        if layout.padded:
            trimmed = chunk.cells.with_columns(pl.col(pl.String).str.strip_chars_start(" "))
            chunk = Chunk(trimmed, chunk.lines)
        filled = without_blanks(chunk, layout.width)
        blank += len(chunk.lines) - len(filled.lines)
        line += lines
        yield from with_end_aside(filled, uneven, layout, source) if is_last else [filled]
    if blank:
        source.note(f"Left out {counted(blank, 'blank row')}.")


def _regular(
    block: bytes, rows: int, line: int, layout: Layout, types: Mapping[str, type[pl.DataType]]
) -> Chunk | None:
    """Let polars parse a block in which each line is a whole row, or return None."""
    separator = layout.separator
    has_quotes = b'"' in block
    if has_quotes and f'{separator} "'.encode() in block:
        return None
    if (separator == " " and b"\t" in block) or has_lone_return(block):
        return None
    try:
        cells = pl.read_csv(
            # polars would unpack a block that happens to start as a zlib stream does.
            b"\n" + block if block.startswith(b"x") else block,
            skip_lines=int(block.startswith(b"x")),
            has_header=False,
            separator=separator,
            schema={str(place): types.get(str(place), pl.String) for place in range(layout.fields)},
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    nulls = cells.null_count().row(0)
    if cells.height != rows or any(count < rows for count in nulls[layout.width :]):
        return None
    if separator == " " and any(nulls[: layout.width]):
        return None
    # polars fills a short row with nulls, and says nothing.
    if nulls[-1] and _separators(block, separator, has_quotes) != rows * (layout.fields - 1):
        return None
    return Chunk(cells[:, : layout.width], np.arange(line, line + rows))


def _separators(block: bytes, separator: str, has_quotes: bool) -> int:
    """Count the separators that stand outside quotes."""
    if not has_quotes:
        return count(block, separator)
    codes = np.frombuffer(block, np.uint8)  # (bytes,)
    inside = np.logical_xor.accumulate(codes == ord('"'))
    return int(np.count_nonzero((codes == ord(separator)) & ~inside))


def _irregular(
    block: bytes, line: int, layout: Layout, name: str, uneven: list[Record]
) -> tuple[Chunk, int]:
    """Parse row by row, and add those of another length to `uneven`. Also count the lines."""
    width = layout.width
    cells: list[str] = []
    lines, end = [], line - 1
    for row in records(block.decode(), layout.separator, name, line):
        end = row.end
        if len(row.cells) == width:
            cells += row.cells
        elif fits(row.cells, width) or fits(row.cells, 0):
            cells += (row.cells + [""] * width)[:width]
        elif len(uneven) < MOST_ROWS:
            uneven.append(row)
            continue
        else:
            raise ragged(name, uneven[0], width)
        lines.append(row.line)
    frame = by_place(cells[place::width] for place in range(width))
    frame = frame.select(pl.all().replace("", None))
    return Chunk(frame, np.array(lines, np.int64)), end - line + 1


def without_blanks(chunk: Chunk, width: int) -> Chunk:
    """Drop the rows that hold nothing. In a table of one column, those are missing cells."""
    blank = np.full(len(chunk.lines), width > 1)  # (rows,)
    for column in chunk.cells:
        if not blank.any():
            return chunk
        # The first column clears nearly every row, and comparing is quicker than trimming.
        if column.dtype == pl.String and (column < "!").any():
            column = column.str.strip_chars().replace("", None)
        blank &= column.is_null().to_numpy()
    return chunk.where(~blank)
