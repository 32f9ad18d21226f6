"""What a node gives a row, and when two trees give it something different."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from dtree_export.model.columns import Kind, Value, kind_of
from dtree_export.model.tree import Model, Node

# `True == 1` in Python, but they are different answers.
Answer = tuple[Kind, Value]

PROBABILITY_TOLERANCE = 0.05
# 0.55 - 0.5 is a little over 0.05 in floating point.
_ROUNDING = 1 + 1e-9


class Outcome(NamedTuple):
    """Two outcomes agree if they have one `label`, and `figures` within the tolerance."""

    answer: Answer
    # None between regression trees, whose answer is their one figure.
    label: Answer | None
    # The probabilities by class. One that is absent is 0.
    figures: Mapping[Value, float]


class Shift(NamedTuple):
    """The probability that moves furthest, where the label stays."""

    label: Value
    old: float
    new: float


@dataclass(frozen=True)
class Comparison:
    """What counts as a change between two trees."""

    by_number: bool
    by_probability: bool
    tolerance: float
    positive: Value | None

    @classmethod
    def between(cls, old: Model, new: Model, tolerance: float | None) -> "Comparison":
        by_number = old.is_regression and new.is_regression
        if tolerance is None:
            tolerance = 0 if by_number else PROBABILITY_TOLERANCE
        by_probability = old.has_probabilities and new.has_probabilities
        return cls(by_number, by_probability, tolerance, old.positive)

    @property
    def reach(self) -> float:
        return self.tolerance * _ROUNDING

    def outcome(self, model: Model, node: Node) -> Outcome:
        answer = kind_of(node.prediction), node.prediction
        if self.by_number:
            return Outcome(answer, None, {"": float(node.prediction)})
        return Outcome(answer, answer, (self.by_probability and model.probabilities(node)) or {})

    def near(self, figure: float) -> tuple[float, float]:
        """Return the least and the greatest figure that is no change from this one."""
        return figure - self.reach, figure + self.reach

    def differ(self, old: Outcome, new: Outcome) -> bool:
        if old.label != new.label:
            return True
        spans = ((key, *self.near(old.figures.get(key, 0))) for key in {*old.figures, *new.figures})
        return not all(low <= new.figures.get(key, 0) <= high for key, low, high in spans)

    def shift(self, old: Outcome, new: Outcome) -> Shift | None:
        """Say what moved between two outcomes that differ, unless it is their answer."""
        if old.answer != new.answer:
            return None
        labels = {**old.figures, **new.figures}
        shifts = [Shift(x, old.figures.get(x, 0), new.figures.get(x, 0)) for x in labels]
        # Two classes move by the same amount, and the positive one is that of interest.
        return max(shifts, key=lambda x: (round(abs(x.new - x.old), 9), x.label == self.positive))
