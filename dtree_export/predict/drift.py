"""Notices a feature whose cells are far from those that the tree was trained on."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from dtree_export.model.columns import Column, as_text, tidy_number
from dtree_export.model.tree import Model
from dtree_export.support.arrays import Floats
from dtree_export.support.formatting import percent, quoted
from dtree_export.tables.columns import Numbers, TypedColumn

# A share is far off if it differs by this much, and by so many standard errors.
_LEAST_GAP = 0.1
_LEAST_ERRORS = 4
# A few rows are seldom a fair sample.
_FEWEST_ROWS = 20


def rounded_range(numbers: Floats) -> tuple[float, float] | None:
    """Return the least and the greatest finite number, rounded outward to two digits."""
    ends = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if not np.isfinite(np.array(ends)).all():
        finite = numbers[np.isfinite(numbers)]
        return rounded_range(finite) if len(finite) else None
    low, high = (
        float(Context(2, way).create_decimal(repr(float(end))))
        for end, way in zip(ends, (ROUND_FLOOR, ROUND_CEILING), strict=True)
    )
    return (tidy_number(low), tidy_number(high)) if math.isfinite(high - low) else None


class DriftWatch:
    """Counts each used feature's blank cells, and its strays: those out of range, or unseen."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._rows = 0
        self._blanks: Counter[str] = Counter()
        self._strays: Counter[str] = Counter()

    def add(self, columns: Mapping[str, TypedColumn], rows: int) -> None:
        self._rows += rows
        for feature in self._model.used:
            column = columns[feature.name]
            if isinstance(column, Numbers):
                low, high = feature.range or (-math.inf, math.inf)
                blanks, strays = (
                    np.isnan(column.cells),
                    (column.cells < low) | (column.cells > high),
                )
            else:
                blanks, strays = column.codes < 0, column.codes >= len(feature.values)
            self._blanks[feature.name] += int(np.count_nonzero(blanks))
            self._strays[feature.name] += int(np.count_nonzero(strays))

    def reports(self) -> Iterator[str]:
        trained = self._model.root.stats.size
        if trained and self._rows >= _FEWEST_ROWS:
            for feature in self._model.used:
                if findings := list(self._findings(feature, trained)):
                    yield f"Drift in {quoted(feature.name)}: {'; '.join(findings)}."

    def _findings(self, feature: Column, trained: int) -> Iterator[str]:
        rows = self._rows
        blanks, before = self._blanks[feature.name] / rows, min((feature.blanks or 0) / trained, 1)
        if feature.blanks is not None and _is_far(blanks, rows, before, trained):
            yield f"{percent(blanks)} of its cells are blank, against {percent(before)} in training"
        strays = self._strays[feature.name] / rows
        # A new row is the least or the greatest of n + 1 with a chance of 2 / (n + 1). An open
        # feature's chance of a new value is at most its values' share of its rows.
        expected = min((len(feature.values) if feature.open else 2) / (trained + 1), 1)
        if strays > expected and _is_far(strays, rows, expected, trained):
            what = "values that the tree has not seen"
            if feature.range:
                what = "outside its training range, {} to {}".format(*map(as_text, feature.range))
            yield f"{percent(strays)} of its cells are {what}"


def _is_far(share: float, rows: int, before: float, trained: int) -> bool:
    """The two-proportion z-test, with a least gap so that a huge table does not cry wolf."""
    pooled = (share * rows + before * trained) / (rows + trained)
    error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / rows + 1 / trained))
    return abs(share - before) >= max(_LEAST_GAP, _LEAST_ERRORS * error)
