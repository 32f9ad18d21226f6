"""Reads cells as a saved tree's columns: the tree's types decide, and its values' spellings."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import TableError, UnseenValueError, option
from dtree_export.model.columns import Column, Value, as_text, tidy_number
from dtree_export.support.formatting import counted, listed, quoted
from dtree_export.tables.columns import Categories, Numbers, TypedColumn
from dtree_export.tables.source import (
    Chunk,
    Lines,
    code_type,
    count_codes,
    factorize,
    floats,
    per_row,
)
from dtree_export.tables.types.infer import cast_to_text
from dtree_export.tables.types.parse_context import ParseContext, first_row
from dtree_export.tables.types.spelling import (
    BOOLEANS,
    MARKERS,
    NUMBER_MARKERS,
    case_matters,
    fold,
    markers,
)

_MOST_NAMED, _MOST_COUNTED = 5, 1000


@dataclass
class Matcher:
    """Types one column, a chunk at a time, and counts the values that the tree has not seen."""

    column: Column
    place: int
    context: ParseContext
    refuses_unseen: bool
    # How far from 0 the tree's thresholds for this column go.
    reach: float | None = None
    # scikit-learn saw 0 and 1 where a frame holds booleans.
    takes_booleans: bool = False
    _unseen: Counter[Value] = field(default_factory=Counter)
    _unseen_rows: int = 0

    def typed(self, chunk: Chunk) -> TypedColumn:
        """A category's `values` are the tree's, followed by those that it has not seen."""
        column, cells, lines = self.column, chunk[self.place], chunk.lines
        if column.type == "number":
            numbers = self._numbers(cells, lines)
            self._check_scale(numbers)
            return Numbers(column.name, numbers)
        if cells.dtype.is_float():
            cells = cells.cast(pl.Float64).fill_nan(None)
        elif not cells.dtype.is_numeric() and cells.dtype != pl.Boolean:
            cells = cast_to_text(column.name, cells, self.context)
        codes, distinct = factorize(cells)
        values = self._values(distinct, lambda flagged: lines[first_row(codes, flagged)])
        known = column.positions
        strange = dict.fromkeys(v for v in values if v is not None and v not in known)
        extra = {value: place for place, value in enumerate(strange, len(known))}
        places = [-1 if value is None else known.get(value, extra.get(value)) for value in values]
        codes = per_row(np.array(places, code_type(len(known) + len(extra))), codes, -1)
        typed = Categories(column.name, codes, column.values + tuple(extra))
        if extra:
            self._count_unseen(typed, lines)
        return typed

    def report(self) -> str | None:
        """Say which unseen values there were, if any."""
        if not self._unseen_rows:
            return None
        ranked = sorted(self._unseen.items(), key=lambda item: (-item[1], item[0]))
        values = [f"{quoted(value)} ({counted(rows, 'row')})" for value, rows in ranked]
        more = " or so" if len(values) >= _MOST_COUNTED else ""
        return (
            f"{quoted(self.column.name)} has values that the tree has not seen, in "
            f"{counted(self._unseen_rows, 'row')}: {listed(values, _MOST_NAMED)}{more}."
        )

    def _count_unseen(self, typed: Categories, lines: Lines) -> None:
        known = len(self.column.values)
        if self.refuses_unseen:
            row = int((typed.codes >= known).argmax())
            problem = (
                f"{quoted(typed.name)} has the value {quoted(typed.values[typed.codes[row]])}, "
                "which the tree has not seen. "
                f"To answer anyway, use {option('unseen', 'fallback')}."
            )
            raise UnseenValueError(str(self.context.source.error(lines[row], problem)))
        rows = count_codes(typed.codes, len(typed.values))[known:].tolist()
        self._unseen_rows += sum(rows)
        self._unseen.update(dict(zip(typed.values[known:], rows, strict=True)))
        # A column of identifiers must not make memory grow with the file.
        self._unseen = Counter(dict(self._unseen.most_common(_MOST_COUNTED)))

    def _check_scale(self, numbers: NDArray[np.float64]) -> None:
        source = self.context.source
        is_workbook = source.unit == "row" and not source.typed
        if (
            is_workbook
            and (self.reach or 0) > 1
            and (numbers % 1 > 0).any()
            and not (numbers > 1).any()
        ):
            source.note(
                f"{quoted(self.column.name)} holds only fractions, and the tree splits it above 1. "
                "A workbook holds 12% as 0.12, while a text file's 12% is read as 12."
            )

    def _wrong(self, line: int, cell: object) -> TableError:
        wanted = "true or false" if self.column.kind == "boolean" else "a number"
        return self.context.source.error(
            line,
            f"{quoted(cell)} in column {quoted(self.column.name)} is not {wanted}. Mend it, or "
            f"name it with {option('missing')} if it means missing.",
        )

    def _numbers(self, cells: pl.Series, lines: Lines) -> NDArray[np.float64]:
        context = self.context
        if cells.dtype.is_numeric() or (cells.dtype == pl.Boolean and self.takes_booleans):
            return context.without_markers(floats(cells))
        cells = cast_to_text(self.column.name, cells, context)
        if cells.dtype == pl.String and (plain := context.plain_type):
            numbers = cells.cast(plain, strict=False)
            if numbers.null_count() == cells.null_count():
                return floats(numbers)
        codes, texts = factorize(cells)
        parsed, bad = self._parse(texts.str.strip_chars())
        if bad.any():
            row = first_row(codes, bad)
            raise self._wrong(lines[row], cells[row])
        result: NDArray[np.float64] = per_row(parsed, codes, np.nan)
        return result

    def _parse(self, texts: pl.Series) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return each trimmed text's number, or NaN, and whether it is a bad cell."""
        parsed, shown = self.context.parse(texts)
        parsed[blank := self.context.blanks(texts, NUMBER_MARKERS)] = np.nan
        self.context.check_numbers(self.column.name, texts.filter(~np.isnan(parsed)), shown)
        if self._takes_fractions and (texts.str.contains("%").to_numpy() & (parsed > 1)).any():
            raise TableError(
                f"{self.context.source.name}, column {quoted(self.column.name)}: 12% is read as "
                "12, and the tree splits this column between -1 and 1. If it learned from "
                "fractions, as a workbook holds percentages, give 0.12. If not, drop the % signs."
            )
        return self.context.without_markers(parsed), np.isnan(parsed) & ~blank

    def _values(self, distinct: pl.Series, line_of: Callable[[Any], int]) -> list[Value | None]:
        """Return the value that each distinct cell stands for, None if it is missing."""
        kind = self.column.kind
        if kind == "number" and distinct.dtype.is_numeric():
            return _tidy(self.context.without_markers(floats(distinct)))
        texts = distinct.to_list()
        if distinct.dtype != pl.String:
            texts = [as_text(cell if isinstance(cell, int) else float(cell)) for cell in texts]
        if kind == "string":
            return list(map(self._spelt, texts))
        spellings = [text if text in self._exact else text.strip() for text in texts]
        values: list[Value | None]
        if kind == "number":
            parsed, bad = self._parse(pl.Series(spellings, dtype=pl.String))
            values = _tidy(parsed)
        else:
            values = [BOOLEANS.get(text.lower()) for text in spellings]
            blank = markers(self.context.options, MARKERS)
            bad = np.array([t.lower() not in BOOLEANS and t not in blank for t in spellings], bool)
        for place, text in enumerate(spellings):
            if text in self._exact:
                values[place], bad[place] = self._exact[text], False
        if bad.any():
            raise self._wrong(line_of(bad), distinct[int(bad.argmax())])
        return values

    def _spelt(self, text: str) -> Value | None:
        """An exact match wins, then a missing marker, then the only value that is spelt alike."""
        trimmed = text.strip()
        own = text if self.context.source.exact else trimmed
        for spelling in (text, trimmed):
            if spelling in self._exact:
                return self._exact[spelling]
        if own in self._markers:
            return None
        return self._alike.get(fold(text, self._keeps_case)) or own

    @property
    def _takes_fractions(self) -> bool:
        return self.reach is not None and self.reach < 1

    @cached_property
    def _exact(self) -> dict[str, Value | None]:
        values = self.column.values if self.column.kind == "string" else ()
        return {str(value): value for value in values} | dict(self.column.aliases)

    @cached_property
    def _markers(self) -> frozenset[str]:
        return markers(self.context.options, frozenset() if self.context.source.exact else MARKERS)

    @cached_property
    def _keeps_case(self) -> bool:
        return case_matters(map(str, self.column.values), self.context.options)

    @cached_property
    def _alike(self) -> dict[str, Value | None]:
        alike: dict[str, Value | None] = {}
        for text, value in self._exact.items():
            key = fold(text, self._keeps_case)
            alike[key] = value if alike.get(key, value) == value else None
        return alike


def _tidy(numbers: NDArray[np.float64]) -> list[Value | None]:
    return [None if number != number else tidy_number(number) for number in numbers.tolist()]
