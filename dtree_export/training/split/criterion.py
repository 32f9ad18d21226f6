"""The criteria: how impure a node is, and how much of that a split removes, which is its gain."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

import numpy as np

from dtree_export.support.arrays import TIE, Floats, Ints
from dtree_export.training.split.bin_statistics import BinStatistics, Dense, Sweep, Term

_TABLE_SIZE = 1 << 16


def x_log_x(amounts: Ints | Floats) -> Floats:
    """Return x·log2(x), which is 0 at 0. Amounts are whole."""
    if amounts.dtype.kind == "i" and amounts.size > _TABLE_SIZE // 64:
        terms: Floats = _table().take(amounts.astype(np.intp, copy=False), mode="clip")
        if amounts.max() >= _TABLE_SIZE:
            is_large = amounts >= _TABLE_SIZE
            terms[is_large] = x_log_x(amounts[is_large].astype(float))
        return terms
    floats = np.maximum(amounts, 1, dtype=float)
    floats *= np.log2(floats)
    return floats


@cache
def _table() -> Floats:
    """Looking a count up is several times as quick as a logarithm."""
    return x_log_x(np.arange(_TABLE_SIZE, dtype=float))


@dataclass(frozen=True)
class Criterion(ABC):
    """Judges the splits of some groups of bins. The arrays describe each group's node."""

    name: ClassVar[str]
    # The rows that any split fits exactly, and that so are no evidence for it.
    free_rows: ClassVar[int] = 0

    weight: Floats
    impurity: Floats
    leaders: Ints
    unit: float
    min_leaf: int
    # 1 or -1 where the first class's share, or the mean, must rise or fall from left to right.
    direction: Ints | None = None
    # These pass the rows themselves only in a sample that has kept a rare class.
    effective_rows: Floats | int = 0

    @abstractmethod
    def gains(self, bins: BinStatistics, sweep: Sweep, left: Ints, right: Ints) -> Floats:
        """Return each candidate's gain, given the weights of its sides. Empty sides give NaN."""

    @staticmethod
    def bits_per_row(gain: Floats) -> Floats:
        """Convert gains for MDL. Those in entropy are bits already."""
        return gain

    @classmethod
    def bits_in_node(cls, gain: Floats, impurity: Floats, classes: Ints) -> Floats:
        """Do the same for a criterion that must also know the node."""
        return cls.bits_per_row(gain)

    @staticmethod
    def impurity_after(impurity: Floats, gain: Floats) -> Floats:
        return impurity - gain


class ClassCriterion(Criterion):
    """An impurity that follows from the sum, over the classes, of a `term` of each one's weight."""

    term: ClassVar[Term]

    @staticmethod
    @abstractmethod
    def weighted_impurity(weight: Ints | Floats, terms: Floats) -> Floats: ...

    @classmethod
    def impurity_of(cls, amounts: Floats) -> Floats:
        """Return each node's impurity, given its classes' weights as (classes, nodes)."""
        weight: Floats = amounts.sum(axis=0)
        return cls.weighted_impurity(weight, cls.term(amounts).sum(axis=0)) / weight

    def gains(self, bins: BinStatistics, sweep: Sweep, left: Ints, right: Ints) -> Floats:
        left_terms, right_terms = bins.classes.side_terms(type(self).term, sweep)
        after = self.weighted_impurity(left, left_terms)
        after += self.weighted_impurity(right, right_terms)
        return self.impurity.take(bins.groups.of) - after / self.weight.take(bins.groups.of)

    def multiway_gains(self, bins: BinStatistics) -> Floats:
        """Return each group's gain, with a branch for each bin."""
        after = self.weighted_impurity(bins.weight, bins.classes.terms(type(self).term))
        return self.impurity - np.add.reduceat(after, bins.groups.starts) / self.weight


class Entropy(ClassCriterion):
    name, term = "entropy", x_log_x

    @staticmethod
    def weighted_impurity(weight: Ints | Floats, terms: Floats) -> Floats:
        return x_log_x(weight) - terms


class Gini(ClassCriterion):
    name, term = "Gini", partial(np.square, dtype=float)

    @staticmethod
    def weighted_impurity(weight: Ints | Floats, terms: Floats) -> Floats:
        return weight - terms / weight

    @classmethod
    def bits_in_node(cls, gain: Floats, impurity: Floats, classes: Ints) -> Floats:
        """Go by way of the chi-squared statistic of Light and Margolin."""
        return gain / impurity * (classes - 1) / math.log(4)


class SquaredError(Criterion):
    """A gain is the share of the node's squared error that the split removes."""

    name, free_rows = "variance", 2

    def gains(self, bins: BinStatistics, sweep: Sweep, left: Ints, right: Ints) -> Floats:
        assert isinstance(bins.classes, Dense)
        left_sum, right_sum = sweep.sides(bins.classes.amounts[0])
        # The gap between the means does not lose digits, as a difference of errors would.
        gap = left_sum / left - right_sum / right
        factor = (self.unit / self.weight) ** 2 / self.impurity
        return gap * gap * left * right * factor.take(bins.groups.of)

    @staticmethod
    def bits_per_row(gain: Floats) -> Floats:
        """Return the fall in the entropy of normal residuals."""
        return -0.5 * np.log2(np.maximum(1 - gain, TIE))

    @staticmethod
    def impurity_after(impurity: Floats, gain: Floats) -> Floats:
        return impurity * (1 - gain)
