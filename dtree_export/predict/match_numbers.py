"""Reads a column of text as a tree's numbers. No other column lends it a decimal mark."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from dtree_export.errors import TableError, option
from dtree_export.model.cells import OTHER_MARK, SPACES, UNITS, CellRule
from dtree_export.support.arrays import Flags, Floats
from dtree_export.support.formatting import quoted
from dtree_export.tables.types import numbers

# One mark before three digits may stand before decimals or thousands.
_EITHER_MARK = "^[^.,0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^.,0-9]*$"


@dataclass
class NumberTexts:
    """Follows the cell rule, and also takes such forms as `(3)`, `1 234` or the other decimal mark.

    It never gives a cell another number than the rule does. Where the file suggests that it
    should, as `1.125` among `0.5`s for a tree with decimal commas, it refuses.
    """

    rule: CellRule
    table: str
    # Whether the rest of the file points to the decimal mark that the tree does not have.
    suggests_other_mark: bool = False
    # The decimal marks that cells have shown so far, and a cell whose number depends on the mark.
    _shown: frozenset[str] = frozenset()
    _doubtful: str | None = None

    def read(self, cells: pl.Series) -> tuple[Floats, Flags, Flags]:
        """Return each text's number or NaN, whether the rule would refuse it, and whether we do."""
        rule, texts = self.rule, cells.str.strip_chars()
        is_blank = texts.is_in(list(rule.markers)).to_numpy()
        parsed, shown = numbers.parse(texts.set(pl.Series(is_blank), ""), rule.decimal)
        if others := [sign for sign in UNITS + "％" if sign not in rule.units]:
            parsed[texts.str.contains_any(others).to_numpy()] = np.nan
        trimmed = cells.str.strip_chars(SPACES)
        by_rule = trimmed.str.contains(f"^(?:{rule.pattern})$") | trimmed.is_in(list(rule.markers))
        self._check_mark(texts.filter(~np.isnan(parsed)), shown)
        is_bad = np.isnan(parsed) & ~is_blank
        return parsed, ~by_rule.to_numpy() & ~is_bad, is_bad

    def _check_mark(self, texts: pl.Series, shown: str | None) -> None:
        own, other = self.rule.decimal, OTHER_MARK[self.rule.decimal]
        self._shown |= {shown} if shown else set()
        if self._doubtful is None:
            either = texts.filter(texts.str.contains(_EITHER_MARK))
            self._doubtful = either[0] if len(either) else None
        is_other_likely = other in self._shown or (self.suggests_other_mark and not self._shown)
        if self._doubtful and is_other_likely:
            raise TableError(
                f"{self.table}, column {quoted(self.rule.feature.name)}: the tree has the decimal "
                f"mark {own!r}, and this file seems to have {other!r}, so {quoted(self._doubtful)} "
                f"could be two numbers. Name the file's mark: {option('decimal', other)} or "
                f"{option('decimal', own)}"
            )
