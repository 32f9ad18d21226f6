"""Counts rows into cells: with a histogram where it would be well filled, and else with a sort."""

from dataclasses import dataclass

import numpy as np

from dtree_export.support.arrays import Floats, Ints, changes, lengths
from dtree_export.support.threads import PIECE, pieces
from dtree_export.training.prepare.target import Goal, Sample
from dtree_export.training.split.bin_statistics import Cells, Entries, Grid, Groups

# A slot of a histogram or a grid costs about this many times less than a sorted item.
_SPARSENESS = 4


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
        # Only the plain form of `take` lets other threads run.
        one = len(self.codes) == 1
        taken = self.codes[0].take(rows)[None] if one else self.codes.take(rows, axis=1)
        keys: Ints = taken.astype(node.dtype)
        keys += node * self.slots
        if len(keys) > 1:
            keys += (np.arange(len(keys), dtype=keys.dtype) << self.bits)[:, None]
        return keys

    def fill(self, sample: Sample) -> float:
        """How many values would be counted into each slot of a histogram."""
        return len(sample.rows) / (sample.nodes * sample.goal.classes << self.bits)


def count(block: Block, sample: Sample) -> Cells:
    """Count a level's rows. Group `node * columns + column` comes in that place."""
    goal = sample.goal
    if block.fill(sample) * _SPARSENESS >= 1:
        return cells_of_histogram(block, goal, histogram(block, sample))
    size = sample.nodes * block.slots << _class_bits(goal)
    slots = block.keys(sample.rows, sample.node.astype(np.int32 if size < 2**31 else np.int64))
    entries, sums = _sum_by_key(_with_labels(goal, slots, sample.labels), size, sample.measures)
    return _cells_of_sorted(goal, block.bits, entries, sums)


def histogram(block: Block, sample: Sample) -> Ints:
    """Return the rows and then each measure, as (1 + measures, classes, nodes, slots)."""
    shape = (1 + len(sample.measures), sample.goal.classes, sample.nodes, block.slots)
    size = shape[1] * shape[2] * shape[3]
    sums = np.zeros((shape[0], size), np.int64)
    for part in pieces(len(sample.rows), max(PIECE, 2 * size) // len(block.codes) + 1):
        keys = block.keys(sample.rows[part], sample.class_and_node[part]).ravel()
        sums[0] += np.bincount(keys, minlength=size)
        for total, measure in zip(sums[1:], sample.measures, strict=True):
            total += np.bincount(keys, np.tile(measure[part], len(block.codes)), size).astype(int)
    return sums.reshape(shape)


def cells_of_histogram(block: Block, goal: Goal, sums: Ints) -> Cells:
    """Keep the slots that hold rows."""
    sums = sums.reshape(len(sums), goal.classes, -1)
    rows = sums[0].sum(axis=0)
    slots = (rows > 0).nonzero()[0]
    sums, rows = sums.take(slots, axis=2), rows.take(slots)
    weight = rows if goal.weights is None else sums[1].sum(axis=0)
    return _cells(block.bits, slots, rows, weight, Grid(sums[-1]))


def cells_of_entries(goal: Goal, bits: int, slots: Ints, labels: Ints, sums: list[Floats]) -> Cells:
    """Merge entries that each have a slot, a label, a number of rows and then the measures."""
    keys = _with_labels(goal, slots, labels)
    entries, merged = _sum_by_key(keys[None], int(keys.max()) + 1, sums)
    return _cells_of_sorted(goal, bits, entries, merged[1:])


def _class_bits(goal: Goal) -> int:
    return (goal.classes - 1).bit_length()


def _with_labels(goal: Goal, slots: Ints, labels: Ints) -> Ints:
    if goal.classes > 1:
        slots <<= _class_bits(goal)
        slots |= labels
    return slots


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
    counts = lengths(starts, len(keys))
    lasts = starts + counts - 1
    # Whole numbers wrap round, so differences of their running sum are exact.
    running = (measure.astype(int).take(order).cumsum().take(lasts) for measure in measures)
    return keys.take(starts), [counts, *(np.diff(sums, prepend=0) for sums in running)]


def _cells_of_sorted(goal: Goal, bits: int, entries: Ints, sums: list[Ints]) -> Cells:
    if goal.classes == 1:
        return _cells(bits, entries, sums[0], sums[goal.weights is not None], Grid(sums[-1][None]))
    slots = entries >> _class_bits(goal)
    is_new = changes(slots)
    starts = is_new.nonzero()[0]
    cell = is_new.cumsum() - 1
    label = entries & ((1 << _class_bits(goal)) - 1)
    classes: Grid | Entries = Entries(cell, label, sums[-1], len(starts))
    if goal.classes * len(starts) <= _SPARSENESS * 2 * len(entries):
        classes = Grid(np.zeros((goal.classes, len(starts)), np.int64))
        classes.amounts.ravel()[label * np.int64(len(starts)) + cell] = sums[-1]
        weight = classes.amounts.sum(axis=0)
    else:
        weight = np.add.reduceat(sums[-1], starts)
    rows = weight if goal.weights is None else np.add.reduceat(sums[0], starts)
    return _cells(bits, slots.take(starts), rows, weight, classes)


def _cells(bits: int, slots: Ints, rows: Ints, weight: Ints, classes: Grid | Entries) -> Cells:
    group = (slots >> bits).astype(np.intp, copy=False)
    code = (slots & ((1 << bits) - 1)).astype(np.min_scalar_type((1 << bits) - 1))
    return Cells(Groups(group, changes(group).nonzero()[0]), code, rows, weight, classes)
