"""The cell rule over whole columns, and the further tidying that only a table gets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import TableError, UnseenValueError, WrongTypeError, option
from dtree_export.model.cells import ANY_UNIT, CellRule
from dtree_export.model.columns import Value, tidy_number
from dtree_export.model.interpreter import unseen_problem
from dtree_export.predict.match_numbers import NumberTexts
from dtree_export.support.arrays import Flags, Floats
from dtree_export.support.formatting import counted, listed, quoted
from dtree_export.tables.columns import Categories, Numbers, TypedColumn
from dtree_export.tables.source import (
    Chunk,
    Codes,
    Percent,
    Source,
    cell_text,
    code_type,
    count_codes,
    factorize,
    floats,
    is_text,
    per_row,
)
from dtree_export.tables.types.mixed import refuse_nested
from dtree_export.tables.types.spelling import by_folded, fold

Lines = NDArray[np.int64]

_MOST_NAMED, _MOST_COUNTED = 5, 1000


class Matched(NamedTuple):
    """A column's values, and which rows generated code would read otherwise, if any."""

    column: TypedColumn
    tidied: Flags | None = None
    refused: Flags | None = None


@dataclass
class Matcher:
    """Reads one column, a chunk at a time, and counts the values that the tree has not seen."""

    rule: CellRule
    place: int
    source: Source
    numbers: NumberTexts
    refuses_unseen: bool = False
    # A cell that needed more tidying than the rule does, if there was one.
    untidy: str | None = None
    _unseen: Counter[Value] = field(default_factory=Counter)
    _unseen_rows: int = 0

    @property
    def plain_type(self) -> type[pl.DataType]:
        """The type to which polars can cast text and get the rule's own numbers."""
        is_point = self.rule.decimal == "." and not self.numbers.suggests_other_mark
        return pl.Float64 if is_point else pl.Int64

    def match(self, chunk: Chunk) -> Matched:
        """A category's `values` are the tree's, followed by those that it has not seen."""
        cells, feature = chunk[self.place], self.rule.feature
        refuse_nested(feature.name, cells, self.source, "pick one value for each row")
        if feature.unit == "%" and self.source.hides_formats and not is_text(cells):
            raise TableError(
                f"{self.source.name}, column {quoted(feature.name)}: the tree takes percentages, "
                "and this kind of workbook does not tell 12% from 0.12. Save it as .xlsx."
            )
        if cells.dtype.base_type() in (pl.Date, pl.Datetime, pl.Time, pl.Null):
            cells = cells.cast(pl.String)
        elif cells.dtype == pl.Object:
            cells = self._as_shown(cells)
        read = self._numbers if feature.type == "number" else self._categories
        return read(cells, chunk.lines)

    def can_match(self, chunk: Chunk) -> bool:
        """Tell whether some cells can be read, and count nothing."""
        try:
            replace(self, numbers=replace(self.numbers), _unseen=Counter()).match(chunk)
        except (TableError, UnseenValueError):
            return False
        return True

    def report(self) -> str | None:
        """Say which unseen values there were, if any."""
        if not self._unseen_rows:
            return None
        return unseen_report(self.rule.feature.name, self._unseen, self._unseen_rows)

    def _as_shown(self, cells: pl.Series) -> pl.Series:
        """A workbook's 12% is 0.12, unless the feature was written with that sign, or is text."""
        feature, objects = self.rule.feature, cells.to_list()
        if feature.unit == "%":
            objects = [x.points if isinstance(x, Percent) else x for x in objects]
        elif feature.unit == ANY_UNIT and Percent in map(type, objects):
            self.source.note(
                f"Read 12% as 0.12 in {quoted(feature.name)}, as the tree does not say which unit "
                'it had. If it was trained on text such as 12%, set its "unit" to "%".'
            )
        elif feature.kind == "string":
            objects = [cell_text(x) if isinstance(x, Percent) else x for x in objects]
        return pl.Series(objects, dtype=pl.Object)

    def _numbers(self, cells: pl.Series, lines: Lines) -> Matched:
        if cells.dtype == pl.String:
            cast = cells.cast(self.plain_type, strict=False)
            cells = cast if cast.null_count() == cells.null_count() else cells
        tidied = None
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            numbers = floats(cells)
        elif is_text(cells):
            numbers, tidied = self._numbers_of_texts(cells, lines)
        else:
            numbers, tidied = self._numbers_of_objects(cells.to_list(), lines)
        if self.rule.missing_numbers:
            numbers = np.where(np.isin(numbers, list(self.rule.missing_numbers)), np.nan, numbers)
        return Matched(Numbers(self.rule.feature.name, numbers), tidied, refused=tidied)

    def _numbers_of_texts(self, cells: pl.Series, lines: Lines) -> tuple[Floats, Flags | None]:
        codes, texts = factorize(cells)
        parsed, is_tidied, is_bad = self.numbers.read(texts)
        if is_bad.any():
            row = int(per_row(is_bad, codes, False).argmax())
            raise self._wrong(lines[row], cells[row])
        return per_row(parsed, codes, np.nan), self._rows(is_tidied, codes, texts)

    def _numbers_of_objects(self, cells: list[Any], lines: Lines) -> tuple[Floats, Flags | None]:
        texts = pl.Series([x if isinstance(x, str) else None for x in cells], dtype=pl.String)
        numbers, tidied = self._numbers_of_texts(texts, lines)
        for row, cell in enumerate(cells):
            try:
                if not isinstance(cell, str) and (number := self.rule.read(cell)) is not None:
                    numbers[row] = number
            except WrongTypeError:
                raise self._wrong(lines[row], cell) from None
        return numbers, tidied

    def _wrong(self, line: int, cell: object) -> TableError:
        return self.source.error(
            line,
            f"{quoted(cell)} in column {quoted(self.rule.feature.name)} is not {self.rule.wanted}. "
            f"Mend it, or name it with {option('missing')} if it means missing.",
        )

    def _categories(self, cells: pl.Series, lines: Lines) -> Matched:
        feature = self.rule.feature
        codes: Codes = np.arange(len(cells))
        distinct = cells
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean or is_text(cells):
            codes, distinct = factorize(cells.fill_nan(None) if cells.dtype.is_float() else cells)
        by_rule = list(map(self.rule.read, distinct.to_list()))
        values = self._tidied(by_rule)
        known = feature.positions
        strange = dict.fromkeys(filter(self.rule.is_unseen, values))
        extra = {value: place for place, value in enumerate(strange, len(known))}
        places = [-1 if value is None else known.get(value, extra.get(value)) for value in values]
        by_row = per_row(np.array(places, code_type(len(known) + len(extra))), codes, -1)
        unseen = tuple(
            tidy_number(x) if isinstance(x, float) else x for x in extra if x is not None
        )
        column = Categories(feature.name, by_row, feature.values + unseen)
        if extra:
            self._count_unseen(column, lines)
        is_unseen = np.array(list(map(self.rule.is_unseen, by_rule)), bool)
        if not is_unseen.any():
            return Matched(column)
        is_tidied = np.array([a != b for a, b in zip(by_rule, values, strict=True)])
        refused = None if feature.open else per_row(is_unseen, codes, False)
        return Matched(column, self._rows(is_tidied, codes, distinct), refused)

    def _rows(self, is_tidied: Flags, codes: Codes, distinct: pl.Series) -> Flags | None:
        """Return the rows whose cells were tidied, and keep one of those cells to show."""
        if not is_tidied.any():
            return None
        self.untidy = self.untidy or str(distinct[int(is_tidied.argmax())])
        rows: Flags = per_row(is_tidied, codes, False)
        return rows

    def _tidied(self, values: list[Value | None]) -> list[Value | None]:
        """Look again at each unseen text, past Unicode's forms and spaces, and a final stop."""
        rule = self.rule
        texts = [x for x in values if isinstance(x, str) and rule.is_unseen(x)]
        better: dict[Value | None, Value | None] = {}
        for text in texts:
            key = fold(text, rule.feature.keep_case)
            better[text] = self._alike[key] if key in self._alike else rule.read(text.strip())
        if texts and rule.feature.kind == "number":
            numbers, is_tidied, _ = self.numbers.read(pl.Series(texts))
            better |= {texts[at]: rule.read(numbers[at]) for at in np.flatnonzero(is_tidied)}
        better = {text: value for text, value in better.items() if not rule.is_unseen(value)}
        return [better.get(value, value) for value in values]

    @cached_property
    def _alike(self) -> dict[str, Value]:
        return by_folded(self.rule)

    def _count_unseen(self, column: Categories, lines: Lines) -> None:
        known = len(self.rule.feature.values)
        if self.refuses_unseen:
            row = int((column.codes >= known).argmax())
            problem = unseen_problem(self.rule.feature, column.values[column.codes[row]])
            raise UnseenValueError(str(self.source.error(lines[row], problem)))
        rows = count_codes(column.codes, len(column.values))[known:].tolist()
        self._unseen_rows += sum(rows)
        self._unseen.update(dict(zip(column.values[known:], rows, strict=True)))
        # A column of identifiers must not make memory grow with the file.
        self._unseen = Counter(dict(self._unseen.most_common(_MOST_COUNTED)))


def unseen_report(name: str, unseen: Mapping[Value, int], total: int) -> str:
    """Tell of a feature's unseen values, given the rows of each and of all."""
    ranked = sorted(unseen.items(), key=lambda item: (-item[1], str(item[0])))
    values = [f"{quoted(value)} ({counted(rows, 'row')})" for value, rows in ranked]
    more = " or so" if len(values) >= _MOST_COUNTED else ""
    return (
        f"{quoted(name)} has values that the tree has not seen, in "
        f"{counted(total, 'row')}: {listed(values, _MOST_NAMED)}{more}."
    )
