"""How each split's feature is spread over the rows that come to it."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtree_export.evaluate.scoring import Routed
from dtree_export.model.columns import Column, as_text
from dtree_export.model.conditions import condition, edge
from dtree_export.model.figures import rounded
from dtree_export.model.rounding import shown
from dtree_export.model.splits import Split, Subset, Threshold
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import Interval
from dtree_export.support.arrays import Floats, Ints

# Only so many splits get one, those with the most rows, so that a page stays small.
MOST_SPLITS = 2000
_BINS = 20
_MOST_VALUES = 12
# So much of each end is gathered into the outer bins, lest one stray number flatten the rest.
_TAIL = 0.005


class Bin(NamedTuple):
    name: str
    # The rows by their class's place among the labels. A regression has them all under 0.
    rows: Mapping[int, int]
    # A regression's mean true answer.
    mean: float | None = None
    # For a category, the child that takes it.
    child: int | None = None


class Distribution(NamedTuple):
    """A histogram, with missing cells last. Numbers' bins are closed at the top, as splits are."""

    bins: list[Bin]
    # For numbers: where the first bin starts and the last ends, and the bins below the threshold.
    ends: tuple[str, str] | None = None
    below: int | None = None
    has_missing: bool = False


def distributions(routed: Routed, cells: Mapping[str, NDArray[Any]]) -> dict[int, Distribution]:
    """Return one for each split that rows come to, by its number. Categories come as codes."""
    model, order = routed.model, routed.stops.argsort(kind="stable")
    # Nodes are in pre-order, so the rows under a node are one run of the sorted stops.
    starts = routed.stops[order].searchsorted(np.arange(len(model.nodes) + 1)).tolist()
    splits = ((at, node) for at, node in enumerate(model.nodes) if node.children)
    runs = {at: (starts[at], starts[model.last_number(node)]) for at, node in splits}
    found = {}
    for at in sorted(runs, key=lambda at: (runs[at][0] - runs[at][1], at))[:MOST_SPLITS]:
        split, rows = model.nodes[at].split, order[slice(*runs[at])]
        if split and len(rows):
            feature, truth = model.by_name[split.feature], routed.truth[rows]
            found[at + 1] = _distribution(model, feature, split, cells[feature.name][rows], truth)
    return found


def _distribution(
    model: Model, feature: Column, split: Split, cells: NDArray[Any], truth: NDArray[Any]
) -> Distribution:
    is_missing = cells < 0 if feature.values else np.isnan(cells)
    present = cells[~is_missing]
    if feature.values:
        places, empty = _by_value(feature, split, present)
    else:
        threshold = split.threshold if isinstance(split, Threshold) else None
        places, empty = _by_range(feature, threshold, present)
    bins = [*empty.bins, *[Bin("missing", {}, child=split.missing)] * bool(is_missing.any())]
    place = np.full(len(cells), len(bins) - 1)
    place[~is_missing] = places
    if model.is_regression:
        sizes = np.bincount(place, minlength=len(bins))
        means = np.bincount(place, truth / sizes[place], len(bins))
        bins = [
            each._replace(rows={0: size}, mean=mean) if size else each
            for each, size, mean in zip(bins, sizes.tolist(), means.tolist(), strict=True)
        ]
    else:
        classes = int(truth.max()) + 1
        table = np.bincount(place * classes + truth, minlength=len(bins) * classes)
        bins = [
            each._replace(rows={label: rows for label, rows in enumerate(row) if rows})
            for each, row in zip(bins, table.reshape(-1, classes).tolist(), strict=True)
        ]
    return empty._replace(bins=bins, has_missing=bool(is_missing.any()))


def _by_value(feature: Column, split: Split, codes: Ints) -> tuple[Ints, Distribution]:
    """The most common values get a bin each, and the rest one a branch. No unseen one is named."""
    unseen = len(feature.values)
    met, place, sizes = np.unique(
        np.minimum(codes, unseen, dtype=np.intp), return_inverse=True, return_counts=True
    )
    common = set(met[np.argsort(-sizes, kind="stable")[:_MOST_VALUES]].tolist())
    keys = []
    for code in met.tolist():
        value = feature.values[code] if code < unseen else None
        if isinstance(split, Subset):
            child = split.other if value is None else split.child_of.get(value, split.other)
        else:
            child = int(not split.missing)
        if value is None or code in common:
            keys.append((child, code, "(unseen)" if value is None else as_text(value)))
        else:
            # A branch for each value would leave as many bins as before.
            is_fan = isinstance(split, Subset) and len(split.groups) > _MOST_VALUES
            keys.append((None if is_fan else child, unseen + 1, "(other values)"))
    ranked = sorted(set(keys), key=lambda key: (key[0] is None, key))
    bins = [Bin(name, {}, child=child) for child, _, name in ranked]
    return np.array([ranked.index(key) for key in keys], int)[place], Distribution(bins)


def _by_range(
    feature: Column, threshold: float | None, numbers: Floats
) -> tuple[Ints, Distribution]:
    """Bins of one round width, laid so that the threshold is an edge."""
    finite, anchor = numbers[np.isfinite(numbers)], threshold or 0.0
    tails = np.quantile(finite, [_TAIL, 1 - _TAIL], method="nearest") if len(finite) else [anchor]
    marks = [*map(float, tails), *[anchor] * (threshold is not None)]
    low, high = min(marks), max(marks)
    width = _round_width(max(high / _BINS - low / _BINS, max(-low, high) * 1e-9, 1e-300))
    if low == high or (width < 10 and (finite == finite.round()).all()):
        width = max(math.ceil(width), 1)
    if abs(shown(anchor) - anchor) < width / 2:
        anchor = shown(anchor)
    first = math.ceil(low / width - anchor / width) - 1
    last = math.ceil(high / width - anchor / width)
    if threshold is not None:
        first, last = min(first, -1), max(last, 1)
    largest = float(np.finfo(float).max)
    edges = [min(max(anchor + n * width, -largest), largest) for n in range(first, last + 1)]
    worded = [float(rounded(x, 10)) for x in edges]
    if threshold is not None:
        edges[-first] = worded[-first] = threshold
    lowest, highest = Interval(-math.inf, worded[1], False), Interval(worded[-2], math.inf, False)
    spans = [Interval(start, end, False) for start, end in pairwise(worded)]
    if len(spans) > 1:
        spans[0], spans[-1] = lowest, highest
    below = None if threshold is None else -first
    ends = edge(feature, lowest), edge(feature, highest)
    empty = Distribution([Bin(condition(feature, span), {}) for span in spans], ends, below)
    return np.searchsorted(edges[1:-1], numbers), empty


def _round_width(least: float) -> float:
    unit = 10.0 ** math.floor(math.log10(least))
    return next((unit * step for step in (1, 2, 2.5, 5) if unit * step >= least), unit * 10)
