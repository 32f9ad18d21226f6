"""Sends a level's rows to its children, and finds the gap that each threshold lies in."""

from dataclasses import dataclass

import numpy as np

from dtree_export.support.arrays import Floats, Ints, step_function
from dtree_export.support.threads import fill_in_pieces
from dtree_export.training.grow.refine_threshold import ZONES, sharpen
from dtree_export.training.prepare.binning import Coded
from dtree_export.training.prepare.target import Sample
from dtree_export.training.split.criterion import Summary
from dtree_export.training.split.level_splits import Splits
from dtree_export.training.split.splitter import Searcher


@dataclass(frozen=True)
class Division:
    """The outcome of splitting each node of a sample. The arrays are as in `Cut`."""

    children: Sample
    missing: Ints
    low: Floats
    high: Floats


def divide(searcher: Searcher, sample: Sample, summary: Summary, splits: Splits) -> Division:
    """Apply one split to each node."""
    coded, children = searcher.coded, int(splits.ways.sum())
    low_code, high_code = splits.gaps()
    missing = splits.missing.copy()
    low, high = coded.top(splits.feature, low_code), coded.top(splits.feature, high_code)
    node, code, place = splits.steps()
    is_rough = coded.is_binned.take(splits.feature) & (low_code > 0)
    if not is_rough.any():
        child = _route(coded, sample, splits.feature, node, code, place)
        return Division(Sample(sample.goal, sample.rows, child, children), missing, low, high)

    # Where a threshold lies between bins, rows go first to zones, which come before the children.
    rough, kept = is_rough.nonzero()[0], ~is_rough.take(node)
    bins = low_code[rough].astype(int), high_code[rough].astype(int)
    zones = ZONES * len(rough)
    zone_codes = np.column_stack([0 * rough, 0 * rough + 1, bins[0], bins[1] + 1]).ravel()
    node = np.append(rough.repeat(ZONES), node[kept])
    order = node.argsort(kind="stable")
    code, place = (
        np.append(zone_codes, code[kept]),
        np.append(np.arange(zones), place[kept] + zones),
    )
    slot = _route(coded, sample, splits.feature, node[order], code[order], place[order])
    zoned = Sample(sample.goal, sample.rows, slot, zones + children)
    sharp = sharpen(searcher, zoned, summary.take(rough), splits.feature[rough], *bins)
    first_child = splits.first_child[rough]
    child_of = np.append(first_child.repeat(ZONES) + sharp.zone_branch, np.arange(children))
    near_child = child_of.take(slot.take(sharp.near)) + sharp.near_branch
    child = fill_in_pieces(slot, lambda part: child_of.take(slot[part]))
    child[sharp.near] = near_child
    missing[rough], low[rough], high[rough] = sharp.missing, sharp.low, sharp.high
    return Division(Sample(sample.goal, sample.rows, child, children), missing, low, high)


def _route(
    coded: Coded, sample: Sample, feature: Ints, node: Ints, code: Ints, place: Ints
) -> Ints:
    """Give each row the place of its node's last step whose code is not above its own."""
    widths = coded.widths.take(feature) + 1
    offsets = widths.cumsum() - widths
    place_of = step_function(offsets.take(node) + code, place, widths.sum(), len(sample.rows))
    columns = feature * coded.codes.shape[1]

    def places(part: slice) -> Ints:
        nodes = sample.node[part]
        codes = coded.codes.take(columns.take(nodes) + sample.rows[part])
        return place_of(offsets.take(nodes) + codes)

    return fill_in_pieces(np.empty(len(sample.rows), np.intp), places)
