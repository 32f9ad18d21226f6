"""Writes rows as a sheet, a few at a time."""

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import BinaryIO

import polars as pl
from openpyxl import Workbook
from openpyxl.utils import get_column_letter

from dtree_export.errors import TableError
from dtree_export.model.columns import Column
from dtree_export.predict.workbook_cells import (
    WRITE_ELSEWHERE,
    ColumnWriter,
    check_length,
    joined,
    number_formats,
)
from dtree_export.support import xlsx
from dtree_export.tables.source import Source, cell_text

_CELLS_AT_ONCE = 250_000
_SAMPLE = 1000


def write_workbook(
    frames: Iterator[pl.DataFrame],
    names: Sequence[str],
    source: Source,
    features: Mapping[int, Column],
    own: int,
    file: BinaryIO,
) -> None:
    """The first `own` columns are the table's, and `features` has the tree's by their places."""
    if len(names) > xlsx.MAX_COLUMNS:
        raise TableError(f"A sheet holds {xlsx.MAX_COLUMNS:,} columns at most. {WRITE_ELSEWHERE}")
    book, first = Workbook(), next(frames)
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Predictions", "A2"
    styles = {look: xlsx.style(sheet, number_format=look) for look in number_formats(source)}
    bold = xlsx.style(sheet, font=xlsx.font(bold=True))
    writers = []
    for place, (name, cells) in enumerate(zip(names, first.head(_SAMPLE), strict=True)):
        check_length(name, [name])
        letter = get_column_letter(place + 1)
        lengths = [len(cell_text(x) or "") for x in cells.head(100).to_list()]
        sheet.column_dimensions[letter].width = xlsx.width([len(name), *lengths])
        writers.append(ColumnWriter(name, letter, styles))
        if place < own and not source.typed and cells.dtype == pl.String:
            writers[-1].infer_types(cells, source, features.get(place))
    header = xlsx.row(1, (xlsx.cell(f"{x.letter}1", x.name, bold) for x in writers))
    xlsx.write(book, [chain([header], _rows(chain([first], frames), writers))], file)


def _rows(frames: Iterator[pl.DataFrame], writers: Sequence[ColumnWriter]) -> Iterator[bytes]:
    written = 1
    for frame in frames:
        if written + frame.height > xlsx.MAX_ROWS:
            raise TableError(
                f"A sheet holds {xlsx.MAX_ROWS - 1:,} rows below its header, and this table has "
                f"more. {WRITE_ELSEWHERE}"
            )
        for part in frame.iter_slices(max(_CELLS_AT_ONCE // frame.width, 100)):
            numbers = pl.int_range(written + 1, written + 1 + part.height, eager=True)
            pairs = [
                writer.xml(cells, written + 1) for writer, cells in zip(writers, part, strict=True)
            ]
            table = pl.DataFrame([numbers.cast(pl.String).alias("row"), *(x for x, _ in pairs)])
            start = joined('<row r="', pl.col("row"), '">').alias("row")
            buffer = io.BytesIO()
            # With no quotes and a space between cells, CSV is just the pieces in a row.
            table.select(start, *(xml for _, xml in pairs)).write_csv(
                buffer,
                include_header=False,
                separator=" ",
                quote_style="never",
                line_terminator="</row>",
            )
            yield buffer.getvalue()
            written += part.height
