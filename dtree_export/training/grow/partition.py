"""Sends a level's rows to its children, and finds the gap that each threshold lies in."""

import numpy as np

from dtree_export.support.arrays import Ints, step_function
from dtree_export.support.threads import fill_in_pieces
from dtree_export.training.grow.refine_threshold import NEAR, ZONES, refine_thresholds
from dtree_export.training.grow.tree_arrays import Gaps
from dtree_export.training.prepare.sample import NodeStatistics, Sample
from dtree_export.training.split.bin_splits import BinSplits
from dtree_export.training.split.splitter import Splitter


def partition(
    splitter: Splitter, sample: Sample, statistics: NodeStatistics, splits: BinSplits
) -> tuple[Sample, Gaps]:
    """Apply one split to each node, and return the sample of their children."""
    binned, children = splitter.binned, int(splits.child_count.sum())
    low_code, high_code = splits.gap_codes()
    low, high = (binned.upper_edge(splits.feature, code) for code in (low_code, high_code))
    gaps = Gaps(splits.missing.copy(), low, high)
    node, code, child = splits.runs()

    def route(node: Ints, code: Ints, destination: Ints) -> Ints:
        """Look each row's destination up, given the node and the first code of each run."""
        widths = binned.widths.take(splits.feature) + 1
        offsets = widths.cumsum() - widths
        size = int(widths.sum())
        look_up = step_function(offsets[node] + code, destination, size, len(sample.rows))
        columns = splits.feature * binned.codes.shape[1]

        def destinations(part: slice) -> Ints:
            nodes = sample.node[part]
            cells, keys = columns.take(nodes), offsets.take(nodes)
            cells += sample.rows[part]
            keys += binned.codes.take(cells)
            return look_up(keys)

        return fill_in_pieces(np.empty(len(sample.rows), np.intp), destinations)

    is_rough = binned.is_quantized.take(splits.feature) & (low_code > 0)
    if not is_rough.any():
        return Sample(sample.target, sample.rows, route(node, code, child), children), gaps

    # Rows whose threshold is still to be refined go first to zones, numbered before the children.
    rough, exact = is_rough.nonzero()[0], ~is_rough.take(node)
    bins = low_code[rough].astype(int), high_code[rough].astype(int)
    zones = ZONES * len(rough)
    zone_codes = np.column_stack([0 * rough, 0 * rough + 1, bins[0], bins[1] + 1]).ravel()
    node, code = np.append(rough.repeat(ZONES), node[exact]), np.append(zone_codes, code[exact])
    order = node.argsort(kind="stable")
    slot = route(node[order], code[order], np.append(np.arange(zones), child[exact] + zones)[order])
    zoned = Sample(sample.target, sample.rows, slot, zones + children)
    zone_branch, near, near_branch, refined = refine_thresholds(
        splitter, zoned, statistics.take(rough), features=splits.feature[rough], bins=bins
    )
    child_of = np.append(splits.first_child[rough].repeat(ZONES) + zone_branch, np.arange(children))
    near_child = child_of.take(slot.take(near)) + near_branch
    # The zones' totals, with those of the near rows, save another pass over all the rows.
    totals = Sample(sample.target, sample.rows.take(near), near_child, children).totals
    is_far = np.ones(zoned.nodes, bool)
    is_far[NEAR:zones:ZONES] = False
    np.add.at(totals.T, child_of[is_far], zoned.totals.T[is_far])
    child = fill_in_pieces(slot, lambda part: child_of.take(slot[part]))
    child[near] = near_child
    gaps.missing[rough], gaps.low[rough], gaps.high[rough] = refined
    return Sample(sample.target, sample.rows, child, children, totals), gaps
