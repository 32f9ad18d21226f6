"""Finds the best split of every feature in every node of a level."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from dtree_export.support.arrays import Flags, Floats, Ints, ranges
from dtree_export.support.threads import spread
from dtree_export.training.prepare.binning import Coded
from dtree_export.training.prepare.target import Sample
from dtree_export.training.split import scan
from dtree_export.training.split.bin_statistics import Cells
from dtree_export.training.split.criterion import Criterion, Gauge, Summary
from dtree_export.training.split.histogram import Block, cells_of_histogram, count, histogram
from dtree_export.training.split.level_splits import Splits
from dtree_export.training.split.mdl import naming_bits

Shape = Literal["each value", "one value", "two sets"]

_FULL_BLOCK = 1 << 18
_SMALL_BLOCK = 1 << 14
# A histogram is kept for the next level only while it is small beside the rows that it saves.
_KEPT_FILL = 2
_KEPT_ROWS = 4096


@dataclass(frozen=True)
class Halves:
    """How a level came from the last by two-way splits.

    Only each smaller half need be counted: the larger is what that leaves of its parent.
    """

    last: "Found"
    parents: Ints  # (pairs,), each pair's node in the last level
    children: Sample  # all of them, in pairs
    sizes: Ints  # (children,)
    searched: Ints  # (nodes,), the children that make up this level

    @cached_property
    def is_smaller(self) -> Flags:
        first = self.sizes[::2] <= self.sizes[1::2]
        return np.column_stack([first, ~first]).ravel()

    @cached_property
    def smaller(self) -> Sample:
        return self.children.of_nodes(self.is_smaller.nonzero()[0])

    def histogram(self, block: Block, last: Ints) -> Ints:
        """Return the level's histogram for a block, given the last level's."""
        pair = self.searched // 2
        sums = histogram(block, self.smaller).take(pair, axis=2)
        larger = (~self.is_smaller[self.searched]).nonzero()[0]
        sums[:, :, larger] = last.take(self.parents[pair[larger]], axis=2) - sums[:, :, larger]
        return sums


@dataclass(frozen=True)
class _Scanned:
    block: Block
    starts: Ints  # (groups,)
    sizes: Ints  # (groups,)
    code: Ints  # (cells,)
    best: scan.Best
    kept: Ints | None


@dataclass(frozen=True)
class Found:
    """Each feature's best split in each node. The arrays are (nodes, features)."""

    gain: Floats  # -inf where the feature cannot split the node
    information: Floats
    values: Ints  # the distinct codes
    is_number: Flags  # (features,)
    summary: Summary
    scanned: list[_Scanned]

    @cached_property
    def naming(self) -> Floats:
        """The bits that name each split."""
        return naming_bits(self.values, self.is_number)

    def splits(self, nodes: Ints, features: Ints) -> Splits:
        """Return the splits of these pairs of node and feature, numbered in the order given."""
        parts = []
        for scanned in self.scanned:
            columns = np.full(self.gain.shape[1], -1)
            columns[scanned.block.features] = np.arange(len(scanned.block.features))
            column = columns.take(features)
            pairs = (column >= 0).nonzero()[0]
            if len(pairs):
                groups = nodes.take(pairs) * len(scanned.block.features) + column.take(pairs)
                sizes = scanned.sizes.take(groups)
                cells = ranges(scanned.starts.take(groups), sizes)
                parts.append((pairs.repeat(sizes), scanned.code[cells], scanned.best.branch[cells]))
        pair, code, branch = map(np.concatenate, zip(*parts, strict=True))
        order = pair.argsort(kind="stable")
        return Splits(features, pair.take(order), code.take(order), branch.take(order))


@dataclass(frozen=True)
class Searcher:
    """A coded table, and the kind of split that is wanted from it."""

    coded: Coded
    criterion: Criterion
    shape: Shape
    min_leaf: int
    # Whether a number is cut in the middle where no threshold gains the bits that name it.
    halves_noise: bool = False

    @cached_property
    def blocks(self) -> list[Block]:
        """Features of one type and of similar width, with enough cells to be worth a call."""
        coded = self.coded
        rows = coded.codes.shape[1]
        members: list[list[int]] = []
        for feature in np.lexsort((coded.widths, coded.is_number)).tolist():
            last = members[-1] if members else []
            if (
                not last
                or coded.is_number[feature] != coded.is_number[last[0]]
                or len(last) * rows >= _FULL_BLOCK
                or (
                    len(last) * rows >= _SMALL_BLOCK
                    and coded.widths[feature] > 8 * coded.widths[last[0]]
                )
            ):
                members.append([])
            members[-1].append(feature)
        return [
            Block(
                np.array(features),
                coded.codes[features] if len(features) > 1 else coded.codes[features[0], None],
                int(coded.widths[features[-1]] - 1).bit_length(),
            )
            # The widest are the slowest, so they start first.
            for features in reversed(members)
        ]

    def gauge(self, sample: Sample, summary: Summary, columns: int = 1) -> Gauge:
        weight, impurity = summary.weight.repeat(columns), summary.impurity.repeat(columns)
        return Gauge(self.criterion, weight, impurity, sample.goal.unit)

    def search(self, sample: Sample, summary: Summary, halves: Halves | None = None) -> Found:
        """Search a level, with help from the last one's histograms if it is given."""

        blocks, shape = self.blocks, (sample.nodes, len(self.coded.columns))
        keeps = [b.fill(sample) >= _KEPT_FILL and len(sample.rows) >= _KEPT_ROWS for b in blocks]
        earlier = [
            halves.last.scanned[index].kept if halves and keep else None
            for index, keep in enumerate(keeps)
        ]
        if halves and any(last is not None for last in earlier):
            halves.smaller.prepare()
        if any(last is None for last in earlier):
            sample.prepare()

        def work(index: int) -> _Scanned:
            block, last, kept = blocks[index], earlier[index], None
            if halves and last is not None:
                kept = halves.histogram(block, last)
            elif keeps[index]:
                kept = histogram(block, sample)
            cells = (
                count(block, sample)
                if kept is None
                else cells_of_histogram(block, sample.goal, kept)
            )
            best = self._scan(block, cells, sample, summary)
            return _Scanned(block, cells.groups.starts, cells.groups.sizes, cells.code, best, kept)

        scanned = spread(work, range(len(blocks)), len(sample.rows) * shape[1])
        arrays = np.empty(shape), np.empty(shape), np.empty(shape, int)
        found = Found(*arrays, self.coded.is_number, summary, scanned)
        for part in scanned:
            features = part.block.features
            found.gain[:, features] = part.best.gain.reshape(sample.nodes, -1)
            found.information[:, features] = part.best.information.reshape(sample.nodes, -1)
            found.values[:, features] = part.sizes.reshape(sample.nodes, -1)
        return found

    def _scan(self, block: Block, cells: Cells, sample: Sample, summary: Summary) -> scan.Best:
        columns = len(block.features)
        gauge = self.gauge(sample, summary, columns)
        if self.coded.is_number[block.features[0]]:
            return scan.thresholds(cells, gauge, self.min_leaf, self.halves_noise)
        if self.shape == "each value":
            return scan.each_value(cells, gauge, self.min_leaf)
        if self.shape == "one value":
            return scan.one_value(cells, gauge, self.min_leaf)
        leaders = summary.leaders[:, :1] if sample.goal.classes == 2 else summary.leaders
        return scan.two_sets(cells, gauge, self.min_leaf, leaders.repeat(columns, axis=0))
