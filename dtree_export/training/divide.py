"""Sends a level's rows to its children, and finds the gap that each threshold lies in."""

from dataclasses import dataclass

import numpy as np

from dtree_export.tables.columns import Numbers
from dtree_export.training import scan
from dtree_export.training.arrays import Floats, Ints, changes, step_lookup
from dtree_export.training.count import Block, count
from dtree_export.training.goal import Sample
from dtree_export.training.impurity import Summary
from dtree_export.training.search import Searcher
from dtree_export.training.splits import Splits, split_codes


@dataclass(frozen=True)
class Division:
    """The outcome of splitting each node of a sample."""

    children: Sample
    missing: Ints  # (nodes,), the branch of the missing values, or -1 where there were none
    low: Floats  # (nodes,), the largest number on the left; NaN for "is missing"
    high: Floats  # (nodes,), the smallest number on the right


def divide(searcher: Searcher, sample: Sample, summary: Summary, splits: Splits) -> Division:
    """Apply one split to each node."""
    coded = searcher.coded
    codes = split_codes(coded, sample, splits)
    low_code, high_code = splits.gaps()
    offsets = coded.offsets.take(splits.feature)
    low = coded.tops.take(offsets + low_code)
    high = coded.tops.take(offsets + high_code, mode="clip")
    child = splits.children(sample.node, codes, coded.widths.take(splits.feature))
    children = Sample(sample.goal, sample.rows, child, int(splits.ways.sum()))
    division = Division(children, splits.missing.copy(), low, high)
    rough = (coded.is_binned.take(splits.feature) & (low_code > 0)).nonzero()[0]
    if len(rough):
        _sharpen(searcher, sample, summary, splits, codes, rough, division)
    return division


def _sharpen(
    searcher: Searcher,
    sample: Sample,
    summary: Summary,
    splits: Splits,
    codes: Ints,
    rough: Ints,
    division: Division,
) -> None:
    """Search each distinct number in the two bins beside a threshold, and move it to the best."""
    coded = searcher.coded
    is_rough = np.zeros(sample.nodes, bool)
    is_rough[rough] = True
    places = is_rough.take(sample.node).nonzero()[0]
    node = (is_rough.cumsum() - 1).take(sample.node.take(places))
    part = Sample(sample.goal, sample.rows.take(places), node, len(rough))
    feature = splits.feature[rough]
    low_code, high_code = (code[rough].astype(int) for code in splits.gaps())

    # New codes: missing, all below the two bins, each number within them, all above.
    zones = np.column_stack([0 * rough, 0 * rough + 1, low_code, high_code + 1])
    zones += np.arange(len(rough))[:, None] << 8
    values = np.tile(np.array([0, 1, 2, -1], np.int32), len(rough))
    fine = step_lookup(zones.ravel(), values, (node << 8) + codes.take(places), len(rough) << 8)
    near = (fine == 2).nonzero()[0]
    numbers = np.empty(len(near))
    near_node = node.take(near)
    near_feature = feature.take(near_node)
    for index in np.unique(feature):
        column = coded.columns[index]
        assert isinstance(column, Numbers)
        own = near_feature == index
        numbers[own] = np.maximum(column.cells.take(part.rows.take(near[own])), np.finfo(float).min)
    order = np.lexsort((numbers, near_node))
    near, near_node, numbers = near[order], near_node[order], numbers[order]
    is_first = changes(near_node)
    is_new = is_first | changes(numbers)
    rank = is_new.cumsum() - 1
    first_rank = rank[is_first]
    fine[near] = 2 + rank - first_rank.take(near_node)
    bits = int(fine.max() + 1).bit_length()
    fine &= (1 << bits) - 1

    local = Sample(part.goal, np.arange(len(node)), node, part.nodes)
    vars(local).update(labels=part.labels, measures=part.measures)
    cells = count(Block(feature[:1], fine[None], bits), local)
    best = scan.thresholds(cells, searcher.gauge(part, summary.take(rough)), searcher.min_leaf)
    sharp = Splits(feature, cells.groups.of, cells.code, best.branch)
    first_child = (splits.ways.cumsum() - splits.ways)[rough]
    child = sharp.children(node, fine, np.full(len(rough), 1 << bits))
    division.children.node[places] = first_child.take(node) + (child & 1)
    division.missing[rough] = sharp.missing
    below, above = sharp.gaps()
    distinct = numbers[is_new]
    offsets = coded.offsets[feature]
    low = np.where(
        below == 1,
        coded.tops[offsets + low_code - 1],
        distinct.take(first_rank + below - 2, mode="clip"),
    )
    division.low[rough] = np.where(below == 0, np.nan, low)
    division.high[rough] = np.where(
        above == (1 << bits) - 1,
        np.nextafter(coded.tops[offsets + high_code], np.inf),
        distinct.take(first_rank + above - 2, mode="clip"),
    )
