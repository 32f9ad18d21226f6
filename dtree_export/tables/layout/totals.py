"""Tells a row of totals, averages or the like from a row of data, by its label and its numbers."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from dtree_export.support.arrays import Floats

_SUMMARY = (
    "(?:sub-?)?tota(?:le?s?|al)|sum(?:me|a|ma)?|gesamt|insgesamt|razem|итого|всего|averages?|avg"
    "|mean|median|mittelwert|durchschnitt|moyenne|promedio|среднее|合计|总计|合計|小计|平均值?"
)
NAMES_SUMMARY = re.compile(rf"(?i)^\W*(?:{_SUMMARY})\b|\b(?:{_SUMMARY})\W*$")
# These labels may be a person's name or a value, so the numbers must bear them out.
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    "min(?:imum)?": np.min,
    "max(?:imum)?": np.max,
    "count|n|rows|records": len,
    "sd|std?.? ?(?:dev)?|standard deviation": lambda cells: np.std(cells, ddof=1),
}
_ROUNDED_TERMS, _SAMPLED_MEAN = 0.01, 0.1
_FEWEST_TERMS, _MANY_TERMS = 4, 8


class Figure(NamedTuple):
    """A number of the row, and the rest of its column."""

    value: float
    others: Floats
    # Otherwise `others` are only some of the rest.
    is_all: bool

    def equals(self, number: float, slack: float = 1e-9) -> bool:
        """Tell whether it is this number, as rounded to its own digits."""
        digits = len(f"{self.value:.9f}".rstrip("0").partition(".")[2])
        return bool(abs(self.value - number) <= max(0.5 * 10**-digits, slack * abs(number)))

    def is_sum(self, slack: float = 1e-9) -> bool:
        total = float(self.others.sum())
        if np.count_nonzero(self.others) < 2 or not total:
            return False
        if self.is_all:
            return self.equals(total, slack)
        return self.value > total and float(self.others.min()) >= 0

    def is_mean(self, slack: float = 1e-9) -> bool:
        return len(self.others) > 1 and self.equals(float(self.others.mean()), slack)


def is_summary(label: str, figures: Iterable[Figure], count: int, has_gap: bool) -> bool:
    """Judge a row of `count` numbers. `label` is its other text, none of which recurs."""
    if NAMES_SUMMARY.search(label):
        return has_gap or any(map(_bears_out_label, figures))
    for name, statistic in _STATISTICS.items():
        if re.fullmatch(rf"(?i)(?:{name})\W*", label) and count + has_gap > 1:
            return all(
                len(x.others) > 1 and (x.equals(statistic(x.others)) or (has_gap and not x.is_all))
                for x in figures
            )
    # Without such a label, each number must fit, and chance must be unlikely to explain it.
    for x in figures:
        if len(x.others) < _FEWEST_TERMS:
            return False
        is_long = x.is_all and np.count_nonzero(x.others) >= _MANY_TERMS
        if x.is_sum() and count + has_gap + is_long > 1:
            continue
        is_odd = x.value not in x.others and (has_gap or x.value % 1)
        if not (x.is_mean() and is_odd and (count > 1 or not label)):
            return False
    return True


def _bears_out_label(x: Figure) -> bool:
    if x.is_sum(_ROUNDED_TERMS) or x.is_mean(1e-9 if x.is_all else _SAMPLED_MEAN):
        return True
    return len(x.others) > 1 and x.equals(float(np.median(x.others)))
