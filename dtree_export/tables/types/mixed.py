"""Gives one type to a column whose cells came with several, as numbers beside text."""

import numpy as np
import polars as pl

from dtree_export.errors import TableError
from dtree_export.model.cells import MARKERS, NUMBER_MARKERS, plain
from dtree_export.model.columns import MAX_WHOLE
from dtree_export.support.formatting import quoted
from dtree_export.tables.source import Source, cell_text
from dtree_export.tables.types.parse_context import ParseContext


def refuse_nested(name: str, cells: pl.Series, source: Source, remedy: str) -> None:
    """Refuse a column with lists or records in its cells."""
    objects = cells.to_list() if cells.dtype == pl.Object else ()
    if cells.dtype.is_nested() or not {list, dict}.isdisjoint(map(type, objects)):
        raise TableError(
            f"{source.name}, column {quoted(name)}: it holds lists or records, and a cell must be "
            f"one value. Spread it over columns, or {remedy}."
        )


def unmixed(name: str, cells: pl.Series, reads_numbers: bool, context: ParseContext) -> pl.Series:
    """Return a column as text or, if just markers stand among a frame's other cells, as those."""
    objects = cells.to_list()
    texts = pl.Series(sorted({x for x in objects if isinstance(x, str)}), dtype=pl.String)
    if context.source.exact and texts.is_in([*MARKERS, ""]).all():
        rest = [None if isinstance(x, str) else x for x in objects]
        kinds = set(map(type, rest)) - {type(None)}
        if kinds == {bool}:
            return pl.Series(rest, dtype=pl.Boolean)
        are_codes = kinds == {int} and any(abs(x or 0) > MAX_WHOLE for x in rest)
        if bool not in kinds and not are_codes:
            return pl.Series(list(map(plain, rest)), dtype=pl.Float64)
        objects = rest if are_codes else objects
    spelt = pl.Series(list(map(cell_text, objects)), dtype=pl.String)
    if not reads_numbers or _mark(name, texts.str.strip_chars(), context) != ",":
        return spelt
    is_number = pl.Series([isinstance(x, float) for x in objects])
    return spelt.str.replace(".", ",", literal=True).zip_with(is_number, spelt)


def _mark(name: str, texts: pl.Series, context: ParseContext) -> str | None:
    """Return the decimal mark of the cells of text, on which a real number has no bearing."""
    texts = texts.filter(~context.blanks(texts, NUMBER_MARKERS))
    parsed, shown = context.parse(texts)
    return None if np.isnan(parsed).any() else context.notation(name, texts, shown).decimal
