"""Moves a threshold from the edge of a bin to the best number in the two bins beside it."""

from dataclasses import dataclass

import numpy as np

from dtree_export.support.arrays import Floats, Ints, changes
from dtree_export.support.threads import where_in_pieces
from dtree_export.training.prepare.target import Sample
from dtree_export.training.split import scan
from dtree_export.training.split.criterion import Summary
from dtree_export.training.split.histogram import cells_of_entries
from dtree_export.training.split.level_splits import Splits
from dtree_export.training.split.splitter import Searcher

# A node's rows are missing, in lower bins, in the two near bins, or in higher bins.
ZONES = 4
_MISSING, _LOWER, _NEAR, _HIGHER = range(ZONES)


@dataclass(frozen=True)
class Sharp:
    """Exact splits. `missing`, `low` and `high` are as in `Cut`."""

    zone_branch: Ints  # (nodes * ZONES,), 0 for the near zones
    near: Ints  # the near rows' places in the sample
    near_branch: Ints
    missing: Ints
    low: Floats
    high: Floats


def sharpen(
    searcher: Searcher,
    zoned: Sample,
    summary: Summary,
    feature: Ints,
    low_bin: Ints,
    high_bin: Ints,
) -> Sharp:
    """The sample's first nodes are the zones of the nodes that `summary` describes."""
    coded, nodes = searcher.coded, len(feature)
    is_near = np.zeros(zoned.nodes, bool)
    is_near[_NEAR : nodes * ZONES : ZONES] = True
    near = where_in_pieces(len(zoned.rows), lambda part: is_near.take(zoned.node[part]))
    node = zoned.node.take(near) // ZONES
    numbers = coded.numbers(feature.take(node), zoned.rows.take(near))
    order = numbers.argsort()
    order = order.take(node.take(order).astype(np.min_scalar_type(nodes)).argsort(kind="stable"))
    near, node, numbers = near.take(order), node.take(order), numbers.take(order)

    # New codes: the missing and lower zones, then each near number, and last the higher zone.
    is_new = changes(node) | changes(numbers)
    rank = is_new.cumsum() - 1
    first_rank = rank[changes(node)]
    code = _NEAR + rank - first_rank.take(node)
    bits = int(code.max() + 1).bit_length()
    higher = (1 << bits) - 1

    totals = zoned.totals[:, :, : nodes * ZONES] * ~is_near[: nodes * ZONES]
    label, zone = totals[0].nonzero()
    zone_slot = (zone // ZONES << bits) + np.where(zone % ZONES == _HIGHER, higher, zone % ZONES)
    singles = Sample(zoned.goal, zoned.rows.take(near), node, nodes)
    sums = np.hstack([totals[:, label, zone], [np.ones(len(near)), *singles.measures]])
    slots, labels = np.append(zone_slot, (node << bits) + code), np.append(label, singles.labels)
    cells = cells_of_entries(zoned.goal, bits, slots, labels, list(sums))

    best = scan.thresholds(cells, searcher.gauge(zoned, summary), searcher.min_leaf)
    splits = Splits(feature, cells.groups.of, cells.code, best.branch)
    below, above = (codes.astype(int) for codes in splits.gaps())
    distinct = numbers[is_new]
    low, high = (distinct.take(first_rank + codes - _NEAR, mode="clip") for codes in (below, above))
    low = np.where(below == _LOWER, coded.top(feature, low_bin - 1), low)
    high = np.where(above == higher, np.nextafter(coded.top(feature, high_bin), np.inf), high)
    zone_branch = np.column_stack([splits.missing, below < _LOWER, 0 * below, below < higher])
    near_branch = (code > below.take(node)).astype(int)
    low[below == _MISSING] = np.nan
    return Sharp(zone_branch.ravel(), near, near_branch, splits.missing, low, high)
