"""Moves a threshold from the edge of a bin to the best number in the two bins beside it."""

import numpy as np

from dtree_export.support.arrays import Ints, is_run_start
from dtree_export.support.threads import where_in_pieces
from dtree_export.training.grow.tree_arrays import Gaps
from dtree_export.training.prepare.sample import NodeStatistics, Sample
from dtree_export.training.split import scan
from dtree_export.training.split.bin_splits import BinSplits
from dtree_export.training.split.histogram import bins_of_entries
from dtree_export.training.split.splitter import Splitter

# A node's rows are missing, in lower bins, in the two near bins, or in higher bins.
ZONES = 4
_MISSING, _LOWER, NEAR, _HIGHER = range(ZONES)


def refine_thresholds(
    splitter: Splitter,
    zoned: Sample,
    statistics: NodeStatistics,
    *,
    features: Ints,
    bins: tuple[Ints, Ints],
) -> tuple[Ints, Ints, Ints, Gaps]:
    """Search the two near `bins` of some nodes, whose zones are the first nodes of the sample.

    Return the zones' branches (0 for a near zone), the near rows' places in the sample, those
    rows' branches, and the exact gaps.
    """
    binned, nodes = splitter.binned, len(features)
    is_near = np.zeros(zoned.nodes, bool)
    is_near[NEAR : nodes * ZONES : ZONES] = True
    near = where_in_pieces(len(zoned.rows), lambda part: is_near.take(zoned.node[part]))
    node = zoned.node.take(near) // ZONES
    numbers = binned.numbers(features.take(node), zoned.rows.take(near))
    order = numbers.argsort()
    order = order.take(node.take(order).astype(np.min_scalar_type(nodes)).argsort(kind="stable"))
    near, node, numbers = near.take(order), node.take(order), numbers.take(order)

    # New codes: the missing and lower zones, then each near number, and last the higher zone.
    is_new = is_run_start(node) | is_run_start(numbers)
    rank = is_new.cumsum() - 1
    first_rank = rank[is_run_start(node)]
    code = NEAR + rank - first_rank.take(node)
    bits = int(code.max() + 1).bit_length()
    higher = (1 << bits) - 1

    totals = zoned.totals[:, :, : nodes * ZONES] * ~is_near[: nodes * ZONES]
    label, zone = totals[0].nonzero()
    zone_slot = (zone // ZONES << bits) + np.where(zone % ZONES == _HIGHER, higher, zone % ZONES)
    singles = Sample(zoned.target, zoned.rows.take(near), node, nodes)
    sums = np.hstack([totals[:, label, zone], [np.ones(len(near)), *singles.measures]])
    slots, labels = np.append(zone_slot, (node << bits) + code), np.append(label, singles.labels)
    fine = bins_of_entries(zoned.target, bits, slots, labels, list(sums))

    best = scan.thresholds(fine, splitter.criterion_for(statistics, features[:, None]))
    splits = BinSplits(features, fine.groups.of, fine.code, best.branch)
    below, above = (codes.astype(int) for codes in splits.gap_codes())
    distinct = numbers[is_new]
    low, high = (distinct.take(first_rank + codes - NEAR, mode="clip") for codes in (below, above))
    low = np.where(below == _LOWER, binned.upper_edge(features, bins[0] - 1), low)
    next_up = np.nextafter(binned.upper_edge(features, bins[1]), np.inf)
    high = np.where(above == higher, next_up, high)
    zone_branch = np.column_stack([splits.missing, below < _LOWER, 0 * below, below < higher])
    near_branch = (code > below.take(node)).astype(int)
    low[below == _MISSING] = np.nan
    return zone_branch.ravel(), near, near_branch, Gaps(splits.missing, low, high)
