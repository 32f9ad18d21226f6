"""Sends a level's rows to its children, and finds the gap that each threshold lies in."""

from dataclasses import dataclass

import numpy as np

from dtree_export.training import scan
from dtree_export.training.arrays import Floats, Ints, changes, step_lookup
from dtree_export.training.count import Block, count
from dtree_export.training.encode import Coded
from dtree_export.training.goal import Sample
from dtree_export.training.impurity import Summary
from dtree_export.training.search import Searcher
from dtree_export.training.splits import Splits

# Fine codes: 0 for missing, this for all lower bins, then each number, and last all higher bins.
_LOWER = 1


@dataclass(frozen=True)
class Division:
    """The outcome of splitting each node of a sample. The arrays are as in `Cut`."""

    children: Sample
    missing: Ints
    low: Floats
    high: Floats


def divide(searcher: Searcher, sample: Sample, summary: Summary, splits: Splits) -> Division:
    """Apply one split to each node."""
    coded = searcher.coded
    places = (splits.feature * coded.codes.shape[1]).take(sample.node)
    places += sample.rows
    codes = coded.codes.take(places)
    child = splits.children(sample.node, codes, coded.widths.take(splits.feature))
    missing = splits.missing.copy()
    low_code, high_code = splits.gaps()
    low, high = coded.top(splits.feature, low_code), coded.top(splits.feature, high_code)
    is_rough = coded.is_binned.take(splits.feature) & (low_code > 0)
    if is_rough.any():
        rough = is_rough.nonzero()[0]
        places = is_rough.take(sample.node).nonzero()[0]
        node = (is_rough.cumsum() - 1).take(sample.node.take(places))
        part = Sample(sample.goal, sample.rows.take(places), node, len(rough))
        bins = splits.feature[rough], low_code[rough].astype(int), high_code[rough].astype(int)
        fine = _fine_codes(coded, part, codes.take(places), *bins)
        sharp = _sharpen(searcher, part, summary.take(rough), fine, *bins)
        child[places] = splits.first_child[rough].take(node) + (sharp.children.node & 1)
        missing[rough], low[rough], high[rough] = sharp.missing, sharp.low, sharp.high
    children = Sample(sample.goal, sample.rows, child, int(splits.ways.sum()))
    return Division(children, missing, low, high)


@dataclass(frozen=True)
class _Fine:
    """Codes that tell apart the numbers in the two bins beside each node's threshold."""

    codes: Ints  # (n,)
    bits: int
    numbers: Floats  # the distinct numbers of one node after another
    starts: Ints  # (nodes,), in `numbers`

    def number(self, codes: Ints) -> Floats:
        return self.numbers.take(self.starts + codes - _LOWER - 1, mode="clip")


def _fine_codes(
    coded: Coded, sample: Sample, codes: Ints, feature: Ints, low_bin: Ints, high_bin: Ints
) -> _Fine:
    width = int(coded.widths.take(feature).max()) + 1
    offsets = np.arange(sample.nodes) * width
    zones = np.column_stack([offsets, offsets + 1, offsets + low_bin, offsets + high_bin + 1])
    marks = np.tile(np.array([0, _LOWER, _LOWER + 1, -1], np.int32), sample.nodes)
    fine = step_lookup(zones.ravel(), marks, sample.node * width + codes, sample.nodes * width)
    near = (fine > _LOWER).nonzero()[0]
    node = sample.node.take(near)
    numbers = coded.numbers(feature.take(node), sample.rows.take(near))
    order = np.lexsort((numbers, node))
    near, node, numbers = near.take(order), node.take(order), numbers.take(order)
    is_first = changes(node)
    is_new = is_first | changes(numbers)
    rank = is_new.cumsum() - 1
    within = rank - rank[is_first].take(node)
    fine[near] += within.astype(np.int32)
    bits = int(within.max() + _LOWER + 2).bit_length()
    fine &= (1 << bits) - 1
    return _Fine(fine, bits, numbers[is_new], rank[is_first])


def _sharpen(
    searcher: Searcher,
    sample: Sample,
    summary: Summary,
    fine: _Fine,
    feature: Ints,
    low_bin: Ints,
    high_bin: Ints,
) -> Division:
    """Move each threshold from the edge of a bin to the best number near it."""
    own = Sample(
        sample.goal.take(sample.rows), np.arange(len(sample.rows)), sample.node, sample.nodes
    )
    cells = count(Block(feature[:1], fine.codes[None], fine.bits), own)
    best = scan.thresholds(cells, searcher.gauge(sample, summary), searcher.min_leaf)
    splits = Splits(feature, cells.groups.of, cells.code, best.branch)
    child = splits.children(sample.node, fine.codes, np.full(sample.nodes, 1 << fine.bits))
    below, above = splits.gaps()
    coded = searcher.coded
    low = np.where(below == _LOWER, coded.top(feature, low_bin - 1), fine.number(below))
    beyond = np.nextafter(coded.top(feature, high_bin), np.inf)
    high = np.where(above == (1 << fine.bits) - 1, beyond, fine.number(above))
    children = Sample(sample.goal, sample.rows, child, 2 * sample.nodes)
    return Division(children, splits.missing, np.where(below == 0, np.nan, low), high)
