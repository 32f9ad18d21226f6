"""Finds the run of rows at the top or the bottom of a table that are not data.

One rule serves both ends: none of such a row's words recurs further in, and its numbers, if it has
any, sum up their columns.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from dtree_export.support.arrays import Floats
from dtree_export.tables.layout.header import figures, is_blank, is_figure
from dtree_export.tables.layout.rows import COMMENTS, Record, fits, is_rule
from dtree_export.tables.layout.totals import NAMES_SUMMARY, Figure, is_summary
from dtree_export.tables.types.numbers import marks_of, parse

Kind = Literal["a rule", "a note", "units", "a further header", "totals"]

MOST_ROWS = 40
_MOST_HEADERS, _MANY_COLUMNS, _FEWEST_WORDS = 5, 20, 4
_MOST_BELOW_TOTAL = 8
# The chances that a row of data looks like a header, below which it is left out or asked about.
_UNLIKELY, _DOUBTFUL = 0.01, 0.05
_HEADING = re.compile(r".*[?？:：)\]}]$")
_FOOTER = re.compile(r"(?i)(?:sources?|notes?|page|end|exported|generated|printed|updated)\b")
_PROSE = re.compile(r"(?s)^[(\[*]|\S\s+\S|[:：]")


class Edge:
    """Some rows of a table, from one end inward."""

    def __init__(
        self,
        rows: Sequence[Record],
        width: int,
        header: Sequence[str] | None,
        *,
        is_top: bool,
        is_all: bool = True,
        decimal: str = ".",
        numbers: Callable[[int], pl.Series] | None = None,
    ) -> None:
        """`numbers` gives more of a column than `rows` hold, and `is_all` says that it is all."""
        self.rows, self.width, self.header = rows, width, header
        self.is_top, self.is_all, self.decimal = is_top, is_all, decimal
        self._longer = numbers
        self._even = [row.cells if fits(row.cells, width) else [""] * width for row in rows]
        self._innermost = cache(lambda at: {row[at]: n for n, row in enumerate(self._even)})
        self._has_figures = cache(lambda at: bool(figures(row[at] for row in self._even[::-1])))
        self._numbers = cache(self._parsed)

    def run(self, most: int = MOST_ROWS) -> list[Kind]:
        """Say what each row of the longest run holds."""
        for count in range(min(most, MOST_ROWS, len(self.rows) - 1), 0, -1):
            if not self.kind(count - 1, count):
                continue
            # Rows below a true total, such as a target or a difference, need only a new label.
            is_near = not self.is_top and count <= _MOST_BELOW_TOTAL
            is_closed = is_near and self._is_grand_total(count - 1, count)
            kinds = [
                self.kind(at, count) or ("a note" if is_closed and self._is_new(at) else None)
                for at in range(count)
            ]
            if all(kinds):
                return list(filter(None, kinds))
        return []

    def kind(self, at: int, count: int) -> Kind | None:
        """Say what a row holds if it is not data, given that the data starts after `count` rows."""
        cells = self.rows[at].cells
        if is_rule(cells):
            return "a rule"
        if not fits(cells, self.width):
            return "a note" if self._is_loose_note(at, count) else None
        if self.header and cells[: self.width] == self.header:
            return "a further header"
        filled = [place for place in range(self.width) if not is_blank(cells[place])]
        numbers: list[int] = []
        for place in filled:
            if is_figure(cells[place]) and self._has_figures(place):
                numbers.append(place)
            elif self._recurs(cells[place], place, count):
                return None
            # Spare a wide table the rest, if a full row starts with numbers that sum up nothing.
            is_wide = len(numbers) == place + 1 == _MANY_COLUMNS and len(filled) == self.width
            if is_wide and not self._are_totals(at, count, numbers, numbers):
                return None
        if not filled:
            # A dash stands for a number that has no unit.
            return "units" if self.is_top and set(cells) == {"", "-"} else None
        if numbers and self._are_totals(at, count, filled, numbers):
            return "totals"
        if not self.is_top and any(self._counts_words(at, place, count) for place in filled[1:]):
            return "totals"
        first, has_gap = cells[filled[0]], len(filled) < self.width
        if first.endswith((":", "：")) and (has_gap or not numbers) and not self.is_top:
            return "a note"
        if any(marks_of(cells[place]) for place in numbers) or is_figure(first):
            return None
        if self.is_top and not numbers and (heading := self._heading(at, count, filled)):
            return heading
        is_lone = len(filled) == 1 and (self.is_top or not filled[0]) and not first[0].isdigit()
        is_remark = _PROSE.search(first) and 2 * len(filled) <= self.width
        # A rare class may well come last, so new values alone are not enough there.
        is_footer = _FOOTER.match(first) and not self.is_top and self.chance(at, count) < _DOUBTFUL
        return "a note" if is_lone or is_remark or is_footer or (numbers and has_gap) else None

    def _is_new(self, at: int) -> bool:
        """Tell whether a row has words, and no other row has any of them in the same column."""
        words = [(x, place) for place, x in enumerate(self._even[at]) if x and not is_figure(x)]
        uses = (sum(row[place] == word for row in self._even) for word, place in words)
        return bool(words) and all(rows == 1 for rows in uses)

    def _is_grand_total(self, at: int, count: int) -> bool:
        cells = self._even[at]
        numbers = (place for place, cell in enumerate(cells) if marks_of(cell))
        is_named = any(map(NAMES_SUMMARY.search, cells))
        return is_named and any(self._figure(at, count, place).is_sum() for place in numbers)

    def _counts_words(self, at: int, place: int, count: int) -> bool:
        """Tell whether a number stands below a column that has none, as a count of its rows."""
        column = [row[place] for row in self._even[count:] if not is_blank(row[place])]
        is_number = marks_of(self._even[at][place]) and len(column) >= _FEWEST_WORDS
        return bool(is_number) and not any(map(is_figure, column))

    def _recurs(self, cell: str, place: int, count: int) -> bool:
        return bool(self._innermost(place).get(cell, -1) >= count)

    def _is_loose_note(self, at: int, count: int) -> bool:
        """A row of the wrong length is a note, unless it may be a row that was cut off."""
        first = next(filter(None, self.rows[at].cells))
        if first.startswith(COMMENTS) and not self._recurs(first, 0, count):
            return True
        inner = self.rows[count]
        is_apart = not self.is_top and self.rows[count - 1].line > inner.end + 1
        if is_figure(first) or self._recurs(first, 0, count):
            return False
        is_alone = len(self.rows[at].cells) == 1 or self._has_figures(0) or ":" in first
        return is_apart or bool(is_alone and _PROSE.search(first))

    def _parsed(self, place: int) -> Floats:
        cells = pl.Series([row[place] for row in self._even], dtype=pl.String)
        cells = self._longer(place) if self._longer else cells
        if cells.dtype != pl.String:
            return cells.cast(pl.Float64).to_numpy()
        return parse(cells.fill_null("").str.strip_chars(), self.decimal)[0]

    def _are_totals(self, at: int, count: int, filled: list[int], numbers: list[int]) -> bool:
        cells = self.rows[at].cells
        words = sorted(set(filled) - set(numbers))
        label = " ".join(dict.fromkeys(cells[place] for place in words))
        has_gap = len(filled) < self.width or any(map(self._has_figures, words))
        each = (self._figure(at, count, place) for place in numbers)
        with np.errstate(all="ignore"):
            return is_summary(label, each, len(numbers), has_gap)

    def _figure(self, at: int, count: int, place: int) -> Figure:
        column = self._numbers(place)
        others = column[count:]
        return Figure(float(column[at]), others[np.isfinite(others)], self.is_all)

    def _heading(self, at: int, count: int, filled: list[int]) -> Kind | None:
        cells = [self.rows[at].cells[place] for place in filled]
        if at >= _MOST_HEADERS or len(self.rows) - count < 2:
            return None
        is_plain = all(map(self._has_figures, filled)) and (len(filled) > 1 or self.width > 2)
        may_be_units = any(map(self._has_figures, filled)) and not any(
            x[0].isdigit() for x in cells
        )
        if may_be_units and (is_plain or all(cell[0] in "([" for cell in cells)):
            return "units"
        # One such row makes the next likelier.
        is_unlikely = self.chance(at, count) < (_UNLIKELY if at == 0 else 10 * _UNLIKELY)
        return "a further header" if is_unlikely else None

    def chance(self, at: int, count: int) -> float:
        """Estimate how often a row of data has a new value in each cell, by Good–Turing."""
        cells, chances = self.rows[at].cells, []
        is_worded = any(map(_HEADING.match, cells))
        for place in (place for place in range(self.width) if not is_blank(cells[place])):
            column = [row[place] for row in self._even]
            if column.count(cells[place]) > 1 or marks_of(cells[place]):
                return 1
            below = Counter(cell for cell in column[count:] if not is_blank(cell))
            once = [cell for cell, rows in below.items() if rows == 1]
            once = [x for x in once if not is_figure(x)] if self._has_figures(place) else once
            chances.append((len(once) + 1) / (below.total() + 1))
        # A new name, as in `Ann,tbd,tbd`, is just what a row of data has.
        if len(chances) < 2 or (max(chances) > 0.5 and not is_worded):
            return 1
        return math.prod(chances) * (0.1 if is_worded else 1)

    def is_doubtful(self) -> bool:
        """Tell whether the first row may be a header, as no other has a value that occurs once."""
        if len(self.rows) < 2 or not fits(self.rows[0].cells, self.width):
            return False
        columns = zip(*(row[: self.width] for row in self._even[1:]), strict=True)
        return self.chance(0, 1) < _DOUBTFUL and all(min(Counter(x).values()) > 1 for x in columns)
