"""Tells a small table that ID3 should reproduce from a sample that it would learn by heart."""

import math

import numpy as np

from dtree_export.training.grow.grower import Grower

TEACHING_ROWS = 50
# What a tree may have beyond one leaf for each class. Up to here, ID3 does as well on new rows.
_SPARE_SPLITS = 4
_SPARE_LEAVES = 10
# From this many rows up, a tree that gets over a tenth of them wrong has not explained them.
_ROWS_TO_JUDGE = 20


def is_teaching_table(id3: Grower) -> bool:
    """A few splits explain it, or it is no sample: it lists every case, or counts many."""
    table, classes = id3.task.table, id3.task.target.classes
    weights = table.weights
    if weights is not None and not (weights % 1).any() and weights.sum() >= TEACHING_ROWS:
        return True
    codes = id3.splitter.binned.codes
    values = [size for own in codes if (size := len(np.unique(own))) > 1]
    if len(values) > 1 and math.prod(values) == table.rows == np.unique(codes, axis=1).shape[1]:
        return True
    tree = id3.grow()
    is_leaf = tree.child_count == 0
    return bool(
        np.count_nonzero(~is_leaf) < classes + _SPARE_SPLITS
        and np.count_nonzero(is_leaf) <= classes + _SPARE_LEAVES
        and (table.rows < _ROWS_TO_JUDGE or tree.loss[is_leaf].sum() <= table.rows / 10)
    )
