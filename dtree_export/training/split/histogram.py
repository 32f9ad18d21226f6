"""Counts rows into bins: by histogram where that would be well filled, and else by sorting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtree_export.support.arrays import Floats, Ints, is_run_start, run_lengths
from dtree_export.support.threads import PIECE, pieces
from dtree_export.training.prepare.sample import Sample, Target
from dtree_export.training.split.bin_statistics import BinStatistics, Dense, Groups, Sparse

# A slot of a dense array costs about this many times less than a sorted item.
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
        keys: Ints = (node * self.slots)[None]
        if not one:
            keys = keys + (np.arange(len(taken), dtype=keys.dtype) << self.bits)[:, None]
        keys += taken
        return keys

    def fill(self, sample: Sample) -> float:
        """How many values would be counted into each slot of a histogram."""
        return len(sample.rows) / (sample.nodes * sample.target.classes << self.bits)


def count_bins(block: Block, sample: Sample) -> BinStatistics:
    """Return a level's bins. Groups go by node, and then by column."""
    target = sample.target
    if block.fill(sample) * _SPARSENESS >= 1:
        return _bins_of_histogram(target, block.bits, histogram(block, sample))
    size = sample.nodes * block.slots << _class_bits(target)
    slots = block.keys(sample.rows, sample.node.astype(np.int32 if size < 2**31 else np.int64))
    entries, sums = _sum_by_key(_with_labels(target, slots, sample.labels), size, sample.measures)
    return _bins_of_sorted(target, block.bits, entries, sums)


def histogram(block: Block, sample: Sample) -> Ints:
    """Return the rows and then each measure, as (1 + measures, classes, nodes, slots)."""
    shape = (1 + len(sample.measures), sample.target.classes, sample.nodes, block.slots)
    sums = np.zeros((shape[0], math.prod(shape[1:])), np.int64)
    for part in pieces(len(sample.rows), PIECE // len(block.codes) + 1):
        keys = block.keys(sample.rows[part], sample.class_and_node[part]).ravel()
        # Unlike `bincount`, this reads the keys once, and lets other threads run meanwhile.
        np.add.at(sums[0], keys, 1)
        for total, measure in zip(sums[1:], sample.measures, strict=True):
            np.add.at(total, keys, np.tile(measure[part].astype(np.int64), len(block.codes)))
    return sums.reshape(shape)


def bins_of_histograms(target: Target, counted: Sequence[tuple[Block, Ints]]) -> BinStatistics:
    """Return the bins of some blocks' histograms, as if they were one block."""
    bits = max(block.bits for block, _ in counted)
    if len(counted) == 1:
        return _bins_of_histogram(target, bits, counted[0][1])
    outer, columns = counted[0][1].shape[:3], sum(len(block.codes) for block, _ in counted)
    joined, first = np.zeros((*outer, columns, 1 << bits), np.int64), 0
    for block, sums in counted:
        own = slice(first, first := first + len(block.codes))
        joined[..., own, : 1 << block.bits] = sums.reshape(*outer, -1, 1 << block.bits)
    return _bins_of_histogram(target, bits, joined)


def _bins_of_histogram(target: Target, bits: int, sums: Ints) -> BinStatistics:
    """Keep the slots that hold rows."""
    sums = sums.reshape(len(sums), target.classes, -1)
    rows = sums[0].sum(axis=0)
    slots = (rows > 0).nonzero()[0]
    sums, rows = sums.take(slots, axis=2), rows.take(slots)
    weight = rows if target.weights is None else sums[1].sum(axis=0)
    return _bins(bits, slots, rows, weight, Dense(sums[-1]))


def bins_of_entries(
    target: Target, bits: int, slots: Ints, labels: Ints, sums: list[Floats]
) -> BinStatistics:
    """Merge entries that each have a slot, a label, a number of rows and then the measures."""
    keys = _with_labels(target, slots, labels)
    entries, merged = _sum_by_key(keys[None], int(keys.max()) + 1, sums)
    return _bins_of_sorted(target, bits, entries, merged[1:])


def _class_bits(target: Target) -> int:
    return (target.classes - 1).bit_length()


def _with_labels(target: Target, slots: Ints, labels: Ints) -> Ints:
    if target.classes > 1:
        slots <<= _class_bits(target)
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
    starts = is_run_start(keys).nonzero()[0]
    counts = run_lengths(starts, len(keys))
    lasts = starts + counts - 1
    # Whole numbers wrap round, so differences of their running sum are exact.
    running = (measure.astype(int).take(order).cumsum().take(lasts) for measure in measures)
    return keys.take(starts), [counts, *(np.diff(sums, prepend=0) for sums in running)]


def _bins_of_sorted(target: Target, bits: int, entries: Ints, sums: list[Ints]) -> BinStatistics:
    if target.classes == 1:
        return _bins(
            bits, entries, sums[0], sums[target.weights is not None], Dense(sums[-1][None])
        )
    slots = entries >> _class_bits(target)
    is_new = is_run_start(slots)
    starts = is_new.nonzero()[0]
    index = is_new.cumsum() - 1
    label = entries & ((1 << _class_bits(target)) - 1)
    classes: Dense | Sparse = Sparse(index, label, sums[-1], len(starts))
    if target.classes * len(starts) <= _SPARSENESS * 2 * len(entries):
        classes = Dense(np.zeros((target.classes, len(starts)), np.int64))
        classes.amounts.ravel()[label * np.int64(len(starts)) + index] = sums[-1]
        weight = classes.amounts.sum(axis=0)
    else:
        weight = np.add.reduceat(sums[-1], starts)
    rows = weight if target.weights is None else np.add.reduceat(sums[0], starts)
    return _bins(bits, slots.take(starts), rows, weight, classes)


def _bins(
    bits: int, slots: Ints, rows: Ints, weight: Ints, classes: Dense | Sparse
) -> BinStatistics:
    group = (slots >> bits).astype(np.intp, copy=False)
    code = (slots & ((1 << bits) - 1)).astype(np.min_scalar_type((1 << bits) - 1))
    groups = Groups(group, is_run_start(group).nonzero()[0])
    return BinStatistics(groups, code, rows, weight, classes)
