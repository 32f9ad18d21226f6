"""Counts rows into cells: with a histogram where it would be well filled, and else with a sort."""

from dataclasses import dataclass

import numpy as np

from dtree_export.training.arrays import Floats, Ints, changes, lengths
from dtree_export.training.cells import Cells, Entries, Grid, Groups
from dtree_export.training.goal import Goal, Sample

# A slot of a histogram or a grid costs about this many times less than a sorted item.
_SPARSENESS = 4
# Rows are counted in pieces that fit the processor's cache.
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Block:
    """Features that are counted together, so that a small table needs few NumPy calls."""

    features: Ints  # (columns,)
    codes: Ints  # (columns, the table's rows)
    bits: int  # enough for any of the codes

    @property
    def slots(self) -> int:
        """The slots that one node has in a histogram, for each class."""
        return len(self.codes) << self.bits

    def keys(self, rows: Ints, node: Ints) -> Ints:
        """Return each row's slot for each column, as (columns, n)."""
        keys: Ints = self.codes.take(rows, axis=1) + node * self.slots
        if len(keys) > 1:
            keys += (np.arange(len(keys), dtype=keys.dtype) << self.bits)[:, None]
        return keys

    def fill(self, sample: Sample) -> float:
        """How many values would be counted into each slot of a histogram."""
        return len(sample.rows) / (sample.nodes * sample.goal.classes << self.bits)


def count(block: Block, sample: Sample) -> Cells:
    """Count a level's rows. Group `node * columns + column` comes in that place."""
    if block.fill(sample) * _SPARSENESS >= 1:
        return cells_of_histogram(block, sample.goal, histogram(block, sample))
    return _count_by_sort(block, sample)


def histogram(block: Block, sample: Sample) -> Ints:
    """Return the rows and then each measure, as (1 + measures, classes, nodes, slots)."""
    shape = (1 + len(sample.measures), sample.goal.classes, sample.nodes, block.slots)
    size = shape[1] * shape[2] * shape[3]
    sums = np.zeros((shape[0], size), np.int64)
    chunk = max(_CHUNK, 2 * size) // len(block.codes) + 1
    for start in range(0, len(sample.rows), chunk):
        part = slice(start, start + chunk)
        keys = block.keys(sample.rows[part], sample.class_and_node[part]).ravel()
        sums[0] += np.bincount(keys, minlength=size)
        for total, measure in zip(sums[1:], sample.measures, strict=True):
            total += np.bincount(keys, np.tile(measure[part], len(block.codes)), size).astype(int)
    return sums.reshape(shape)


def cells_of_histogram(block: Block, goal: Goal, sums: Ints) -> Cells:
    """Keep the slots that hold rows."""
    sums = sums.reshape(len(sums), goal.classes, -1)
    slots = sums[0].any(axis=0).nonzero()[0]
    sums = sums.take(slots, axis=2)
    rows = sums[0].sum(axis=0)
    weight = rows if goal.weights is None else sums[1].sum(axis=0)
    return _cells(block, slots, rows, weight, Grid(sums[-1]))


def _count_by_sort(block: Block, sample: Sample) -> Cells:
    goal = sample.goal
    class_bits = (goal.classes - 1).bit_length()
    size = sample.nodes * block.slots << class_bits
    keys = block.keys(sample.rows, sample.node.astype(np.int32 if size < 2**31 else np.int64))
    if class_bits:
        keys <<= class_bits
        keys |= sample.labels
    entries, sums = _sum_by_key(keys, size, sample.measures)
    if not class_bits:
        weight = sums[goal.weights is not None]
        return _cells(block, entries, sums[0], weight, Grid(sums[-1][None]))
    slots = entries >> class_bits
    is_new = changes(slots)
    starts = is_new.nonzero()[0]
    cell = is_new.cumsum() - 1
    label = entries & ((1 << class_bits) - 1)
    classes: Grid | Entries = Entries(cell, label, sums[-1], len(starts))
    if goal.classes * len(starts) <= _SPARSENESS * 2 * len(entries):
        classes = Grid(np.zeros((goal.classes, len(starts)), np.int64))
        classes.amounts.ravel()[label * np.int64(len(starts)) + cell] = sums[-1]
        weight = classes.amounts.sum(axis=0)
    else:
        weight = np.add.reduceat(sums[-1], starts)
    rows = weight if goal.weights is None else np.add.reduceat(sums[0], starts)
    return _cells(block, slots.take(starts), rows, weight, classes)


def _sum_by_key(keys: Ints, size: int, measures: list[Floats]) -> tuple[Ints, list[Ints]]:
    """Return the distinct keys of a (columns, n) array, with their counts and measures' sums."""
    rows = keys.shape[1]
    row_bits = rows.bit_length()
    if not measures:
        keys = keys.ravel()
        keys.sort()
    elif size << row_bits < 2**63:
        # Sorting keys with their row packed in beats an argsort several times over.
        packed = ((keys.astype(np.int64) << row_bits) | np.arange(rows)).ravel()
        packed.sort()
        keys, order = packed >> row_bits, packed & ((1 << row_bits) - 1)
    else:
        order = keys.argsort(axis=None)
        keys, order = keys.take(order), order % rows
    starts = changes(keys).nonzero()[0]
    sums = [np.add.reduceat(measure.astype(int).take(order), starts) for measure in measures]
    return keys.take(starts), [lengths(starts, len(keys)), *sums]


def _cells(block: Block, slots: Ints, rows: Ints, weight: Ints, classes: Grid | Entries) -> Cells:
    group = (slots >> block.bits).astype(np.intp, copy=False)
    code = (slots & ((1 << block.bits) - 1)).astype(block.codes.dtype)
    return Cells(Groups(group, changes(group).nonzero()[0]), code, rows, weight, classes)
