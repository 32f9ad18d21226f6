"""Gives back a table's cells as they went in, as nearly as the form of the output can hold them."""

import json

import polars as pl

from dtree_export.predict.batch import Stream
from dtree_export.tables.source import Chunk, cell_text


def as_they_came(chunk: Chunk, stream: Stream, form: str) -> pl.DataFrame | pl.Series:
    """Return a chunk's columns or, where only JSON keeps each cell's type, its rows as JSON."""
    cells, original, keys = chunk.cells, chunk.original, list(stream.source.header or ())
    if form == "xlsx":
        return cells
    if isinstance(original, pl.DataFrame):
        return original
    if original and form == "jsonl" and keys == stream.names:
        return _lines(original.decode())
    mixed = [column for column in cells if column.dtype == pl.Object]
    if mixed and form == "jsonl":
        rows = (dict(zip(stream.names, row, strict=True)) for row in cells.fill_nan(None).rows())
        return pl.Series([json.dumps(row, ensure_ascii=False, default=str) for row in rows])
    texts = [pl.Series(x.name, list(map(cell_text, x)), pl.String) for x in mixed]
    floats = {keys[int(x.name)]: x.name for x in cells if original and x.dtype == pl.Float64}
    if original and floats and form == "csv":
        # Beside 2.5, the number 5 would be written 5.0.
        spelt = pl.read_ndjson(original, schema=dict.fromkeys(floats, pl.String))
        texts += spelt.rename(floats).get_columns()
    return cells.with_columns(texts)


def with_keys(objects: pl.Series, added: pl.DataFrame) -> bytes:
    """Return JSON Lines in which each object has gained a row of `added`."""
    opened = objects.str.strip_suffix("}").str.strip_chars_end()
    opened = opened.zip_with(opened == "{", opened + ",")
    lines = opened + _lines(added.write_ndjson()).str.slice(1) + "\n"
    return str(lines.str.join()[0]).encode()


def _lines(text: str) -> pl.Series:
    lines: pl.Series = pl.Series([text]).str.split("\n")[0].str.strip_chars()
    return lines.filter(lines != "")
