"""Reads text as numbers in one table's convention, and keeps what that decided."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import TableError, option
from dtree_export.model.cells import MARKERS, as_marker
from dtree_export.model.columns import tidy_number
from dtree_export.support.formatting import listed, quoted
from dtree_export.tables.columns import Notation
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import MANY_ROWS, Codes, Source
from dtree_export.tables.types import numbers
from dtree_export.tables.types.spelling import markers


@dataclass(frozen=True)
class ParseContext:
    """A table, its options, and what has been found out about its columns."""

    source: Source
    options: TableOptions
    # Notes with `{}` for the columns, and the columns that each is about.
    findings: dict[str, dict[str, None]] = field(default_factory=dict)
    # The decimal marks of the columns in which the mark mattered.
    marks: set[str] = field(default_factory=set)
    # Those of them that a column's own cells did not show.
    assumed: set[str] = field(default_factory=set)

    @property
    def decimal(self) -> str | None:
        """The decimal mark for a column that does not show one, if anything settles it."""
        return self.options.get("decimal") or self.source.decimal

    @property
    def plain_type(self) -> type[pl.DataType] | None:
        """The type to which polars can cast text with no risk of misreading it, if any."""
        if any(map(numbers.marks_of, self.options.get("missing") or ())):
            return None
        is_point = self.decimal == "." or (self.decimal is None and self.source.separator != ";")
        return pl.Float64 if is_point else pl.Int64

    @cached_property
    def own_markers(self) -> tuple[str | float, ...]:
        """The markers that `missing` names, but for those that every feature has."""
        given = {text.strip() for text in self.options.get("missing") or ()}
        return tuple(map(as_marker, sorted(given - MARKERS - {""})))

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The numbers that `missing` names, such as -999, however they are written."""
        given = [text for text in self.options.get("missing") or () if numbers.marks_of(text)]
        return [float(self.parse(pl.Series([text]))[0][0]) for text in given]

    @cached_property
    def plain_notation(self) -> Notation:
        """How a column of numbers is written if none of its cells says more."""
        is_told = self.options.get("decimal") and self.source.separator == ";"
        decimal = self.decimal if is_told or self.decimal == "," else None
        words = [x for x in self.own_markers if isinstance(x, str) and not numbers.marks_of(x)]
        named = [tidy_number(x) if math.isfinite(x) else str(x) for x in self.missing_numbers]
        return Notation((*sorted(set(named), key=str), *words), decimal=decimal)

    def find(self, sentence: str, item: str) -> None:
        self.findings.setdefault(sentence, {})[item] = None

    def finding(self, sentence: str) -> str:
        return sentence.format(listed(list(self.findings[sentence])))

    def blanks(self, texts: pl.Series, usual: frozenset[str]) -> NDArray[np.bool_]:
        """Tell which of some trimmed texts mean missing."""
        blank = markers(self.options, usual)
        if len(texts) < MANY_ROWS:
            return np.array([text in blank for text in texts.to_list()], bool)
        return texts.is_in(list(blank)).to_numpy()

    def without_markers(self, cells: NDArray[np.float64]) -> NDArray[np.float64]:
        """Blank out the numbers that `missing` names."""
        named = self.missing_numbers
        return np.where(np.isin(cells, named), np.nan, cells) if named else cells

    def parse(self, texts: pl.Series) -> tuple[NDArray[np.float64], str | None]:
        """Return each trimmed text's number, or NaN, and the decimal mark that the texts show."""
        return numbers.parse(texts, self.decimal or ".")

    def notation(self, name: str, texts: pl.Series, shown: str | None) -> Notation:
        """Say how some numbers are written, or refuse them if they could be read in two ways."""
        place = f"{self.source.name}, column {quoted(name)}"
        commas, points = numbers.with_mark(texts, ","), numbers.with_mark(texts, ".")
        doubtful = commas if len(commas) or self.source.separator != ";" else points
        if len(doubtful) and not (shown or self.decimal):
            raise TableError(
                f"{place}: nothing tells whether the mark in {quoted(doubtful[0])} stands before "
                "decimals or thousands. Name the decimal mark: "
                f"{option('decimal', '.')} or {option('decimal', ',')}"
            )
        if shown and shown != self.options.get("decimal", shown):
            sentence = f"Despite {option('decimal')}, the mark can only be {shown!r} in {{}}."
            self.find(sentence, quoted(name))
        mark = shown or self.decimal or "."
        if not shown and (len(commas) or len(points)):
            self.assumed.add(mark)
        if len(commas) or (mark == "," and len(points)):
            self.marks.add(mark)
            style = "1.234,5" if mark == "," else "1,234.5"
            self.find(f"Read numbers in the style {style} in {{}}.", quoted(name))
        if len(units := numbers.units_in(texts)) > 1:
            raise TableError(
                f"{place}: it mixes {' and '.join(units)}. "
                f"Use one unit, or pass {option('categorical')}."
            )
        if units:
            self.find("Read numbers without their sign, so 12% as 12, in {}.", quoted(name))
        is_named = mark == "," or len(commas) or (len(doubtful) and not shown)
        decimal, unit = mark if is_named else None, min(units, default=None)
        return replace(self.plain_notation, decimal=decimal, unit=unit)


def first_row(codes: Codes, flagged: NDArray[np.bool_]) -> int:
    """Return the first row whose distinct value is flagged."""
    return int(np.append(flagged, False)[codes].argmax())
