"""The shapes that a split of categories can have: how each is found, and how the model says it."""

from collections.abc import Callable
from typing import NamedTuple

from dtree_export.model.columns import Value
from dtree_export.model.splits import IsMissing, Split, Subset
from dtree_export.training.split import scan

Sets = list[tuple[Value, ...]]
# A split, and the order in which the grown children stand in it.
Ordered = tuple[Split, list[int]]


class CategoryShape(NamedTuple):
    scan: scan.Scan
    # Takes the feature, the branches' values, the missing values' branch or -1, and the larger one.
    build: Callable[[str, Sets, int, int], Ordered]
    is_multiway: bool = False


def _each_value(name: str, sets: Sets, missing: int, larger: int) -> Ordered:
    if missing < 0:
        return Subset(name, tuple(sets)), list(range(len(sets)))
    return Subset(name, (*sets[1:], ()), len(sets) - 1), [*range(1, len(sets)), 0]


def _one_value(name: str, sets: Sets, missing: int, larger: int) -> Ordered:
    if not all(sets):
        return IsMissing(name), [missing, 1 - missing]
    return Subset(name, (sets[0], ()), larger if missing < 0 else missing, other=1), [0, 1]


def _two_sets(name: str, sets: Sets, missing: int, larger: int) -> Ordered:
    if not all(sets):
        return IsMissing(name), [missing, 1 - missing]
    order, side = [1 - larger, larger], int(missing in (-1, larger))
    return Subset(name, (sets[1 - larger], sets[larger]), side, other=1), order


EACH_VALUE = CategoryShape(scan.each_value, _each_value, is_multiway=True)
ONE_VALUE = CategoryShape(scan.one_value, _one_value)
TWO_SETS = CategoryShape(scan.two_sets, _two_sets)
