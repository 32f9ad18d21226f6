"""Turns splits of bins into the model's splits, for the tree and for the trace."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dtree_export.model.splits import IsMissing, Split, Subset, Threshold
from dtree_export.support.arrays import Floats, Ints
from dtree_export.tables.columns import Numbers
from dtree_export.training.build.thresholds import thresholds_between
from dtree_export.training.grow.tree_arrays import LevelSplits
from dtree_export.training.split.splitter import Splitter


def model_splits(
    splitter: Splitter,
    levels: Sequence[LevelSplits],
    wanted: Ints,
    first_child: Ints,
    weight: Floats,
) -> Iterator[tuple[Split, list[int]]]:
    """Yield each wanted split, and the order in which its grown children stand in the model.

    `wanted` counts through the splits of all the levels. `first_child` indexes `weight`.
    """
    gaps = zip(*(level.gaps for level in levels), strict=True)
    missing, low, high = (np.concatenate(parts).take(wanted) for parts in gaps)
    larger = (weight[first_child + 1] > weight[first_child]).astype(int)
    sources = [(level.splits, at) for level in levels for at in range(len(level.nodes))]
    features = np.concatenate([level.splits.feature for level in levels]).take(wanted)
    whole = splitter.whole_thresholds and splitter.binned.is_whole[features] & (
        low == np.floor(low)
    )
    facts = (wanted, missing, larger, thresholds_between(low, high, whole))
    for index, missing, larger, threshold in zip(*(x.tolist() for x in facts), strict=True):
        splits, at = sources[index]
        column = splitter.binned.columns[splits.feature[at]]
        if not splitter.binned.is_ranked[splits.feature[at]]:
            assert not isinstance(column, Numbers)
            sets = splits.value_sets(at, column.values)
            yield splitter.category_shape.build(column.name, sets, missing, larger)
        elif math.isnan(threshold):
            yield IsMissing(column.name), [0, 1]
        elif isinstance(column, Numbers):
            yield Threshold(column.name, threshold, larger if missing < 0 else missing), [0, 1]
        else:
            # Levels that the node did not see go by their rank too.
            cut = math.floor(threshold) + 1
            groups = column.values[:cut], column.values[cut:]
            yield Subset(column.name, groups, larger if missing < 0 else missing, larger), [0, 1]
