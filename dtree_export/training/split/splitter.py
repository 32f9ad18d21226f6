"""Finds the best split of every feature in every node of a level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.support.arrays import TIE, Flags, Floats, Ints, ranges
from dtree_export.support.threads import thread_map
from dtree_export.training.prepare.binning import BinnedFeatures
from dtree_export.training.prepare.sample import NodeStatistics, Sample
from dtree_export.training.split import mdl
from dtree_export.training.split.bin_splits import BinSplits
from dtree_export.training.split.criterion import Criterion
from dtree_export.training.split.histogram import (
    Block,
    bins_of_histograms,
    count_bins,
)
from dtree_export.training.split.kept_histograms import (
    Bundle,
    HistogramSubtraction,
    bundled,
    kept_histograms,
)
from dtree_export.training.split.scan import BestSplits, Scan
from dtree_export.training.split.shapes import CategoryShape

_FULL_BLOCK = 1 << 18
_SMALL_BLOCK = 1 << 14
_BATCH_SLOTS = 1 << 17


@dataclass(frozen=True)
class _ScannedBlock:
    features: Ints  # (columns,)
    starts: Ints  # (groups,)
    sizes: Ints  # (groups,)
    code: Ints  # (bins,)
    best: BestSplits


@dataclass(frozen=True)
class SplitCandidates:
    """Each feature's best split in each node. The arrays are (nodes, features)."""

    gain: Floats  # -inf where the feature cannot split the node
    split_information: Floats
    bin_count: Ints
    is_ranked: Flags  # (features,)
    criterion: type[Criterion]
    statistics: NodeStatistics
    blocks: list[_ScannedBlock]
    histograms: list[Ints | None]  # for each of the splitter's blocks that kept one

    @cached_property
    def naming_bits(self) -> Floats:
        return mdl.naming_bits(self.bin_count, self.is_ranked)

    def mdl_gain(self, nodes: Ints, features: Ints) -> Floats:
        """Return the bits that each of these splits saves, less the bits that describe it."""
        own = self.statistics.take(nodes)
        rows = np.maximum(own.effective_rows - self.criterion.free_rows, TIE)
        bits = self.criterion.bits_in_node(self.gain[nodes, features], own.impurity, own.classes)
        return bits * rows - self.split_bits(nodes, features)

    def split_bits(self, nodes: Ints, features: Ints) -> Floats:
        naming, classes = self.naming_bits[nodes, features], self.statistics.classes[nodes]
        return mdl.split_bits(naming, classes, features=len(self.is_ranked))

    def splits(self, nodes: Ints, features: Ints) -> BinSplits:
        """Return the splits of these pairs of node and feature, numbered in the order given."""
        parts = []
        for scanned in self.blocks:
            columns = np.full(self.gain.shape[1], -1)
            columns[scanned.features] = np.arange(len(scanned.features))
            column = columns.take(features)
            pairs = (column >= 0).nonzero()[0]
            if len(pairs):
                groups = nodes.take(pairs) * len(scanned.features) + column.take(pairs)
                sizes = scanned.sizes.take(groups)
                bins = ranges(scanned.starts.take(groups), sizes)
                parts.append((pairs.repeat(sizes), scanned.code[bins], scanned.best.branch[bins]))
        pair, code, branch = map(np.concatenate, zip(*parts, strict=True))
        order = pair.argsort(kind="stable")
        return BinSplits(features, pair.take(order), code.take(order), branch.take(order))


@dataclass(frozen=True)
class Splitter:
    """Searches a table's features, with one scan for numbers and one for categories."""

    binned: BinnedFeatures
    criterion: type[Criterion]
    scan_numbers: Scan
    category_shape: CategoryShape
    min_leaf: int
    whole_thresholds: bool = False
    directions: Ints | None = None  # (features,), as in `Criterion`

    @cached_property
    def blocks(self) -> list[Block]:
        """Features of one type and of similar width, with enough cells to be worth a call."""
        binned = self.binned
        rows = binned.codes.shape[1]
        members: list[list[int]] = []
        for feature in np.lexsort((binned.widths, binned.is_ranked)).tolist():
            last = members[-1] if members else []
            if (
                not last
                or binned.is_ranked[feature] != binned.is_ranked[last[0]]
                or len(last) * rows >= _FULL_BLOCK
                or (
                    len(last) * rows >= _SMALL_BLOCK
                    and binned.widths[feature] > 8 * binned.widths[last[0]]
                )
            ):
                members.append([])
            members[-1].append(feature)
        return [
            Block(
                np.array(features),
                binned.codes[features] if len(features) > 1 else binned.codes[features[0], None],
                int(binned.widths[features[-1]] - 1).bit_length(),
            )
            # The widest are the slowest, so they start first.
            for features in reversed(members)
        ]

    @cached_property
    def _bundles(self) -> list[Bundle]:
        return bundled(self.blocks)

    def criterion_for(self, statistics: NodeStatistics, features: Ints) -> Criterion:
        """Set the criterion up for these nodes, whose groups' features are (nodes, columns)."""
        columns = features.shape[1]
        direction = None if self.directions is None else self.directions.take(features).ravel()
        return self.criterion(
            weight=statistics.weight.repeat(columns),
            impurity=statistics.impurity.repeat(columns),
            unit=statistics.unit,
            effective_rows=statistics.effective_rows.repeat(columns),
            leaders=statistics.leaders.repeat(columns, axis=0),
            min_leaf=self.min_leaf,
            direction=direction if direction is not None and direction.any() else None,
        )

    def search(
        self, sample: Sample, statistics: NodeStatistics, subtraction: HistogramSubtraction | None
    ) -> SplitCandidates:
        shape = (sample.nodes, len(self.binned.columns))
        histograms = kept_histograms(self.blocks, self._bundles, sample, subtraction)
        if any(counted is None for counted in histograms):
            sample.prepare()

        def scan(batch: list[int]) -> _ScannedBlock:
            blocks = [self.blocks[index] for index in batch]
            counted = [(self.blocks[at], x) for at in batch if (x := histograms[at]) is not None]
            if counted:
                bins = bins_of_histograms(sample.target, counted)
            else:
                bins = count_bins(blocks[0], sample)
            features = np.concatenate([block.features for block in blocks])
            is_ranked = self.binned.is_ranked[features[0]]
            criterion = self.criterion_for(
                statistics, np.broadcast_to(features, (sample.nodes, len(features)))
            )
            best = (self.scan_numbers if is_ranked else self.category_shape.scan)(bins, criterion)
            return _ScannedBlock(features, bins.groups.starts, bins.groups.sizes, bins.code, best)

        scanned = thread_map(scan, self._batches(histograms), len(sample.rows) * shape[1])
        gain, information, bin_count = np.empty(shape), np.empty(shape), np.empty(shape, int)
        for part in scanned:
            gain[:, part.features] = part.best.gain.reshape(sample.nodes, -1)
            information[:, part.features] = part.best.information.reshape(sample.nodes, -1)
            bin_count[:, part.features] = part.sizes.reshape(sample.nodes, -1)
        return SplitCandidates(
            gain=gain,
            split_information=information,
            bin_count=bin_count,
            is_ranked=self.binned.is_ranked,
            criterion=self.criterion,
            statistics=statistics,
            blocks=scanned,
            histograms=histograms,
        )

    def _batches(self, histograms: list[Ints | None]) -> list[list[int]]:
        """Group the blocks to scan together, as a small histogram's scan is mostly overhead."""
        batches: list[list[int]] = []
        room, bits, was_ranked = 0, 0, None
        for index, (block, counted) in enumerate(zip(self.blocks, histograms, strict=True)):
            is_ranked = self.binned.is_ranked[block.features[0]]
            # In a batch, every column takes as many slots as the first, which is the widest.
            columns = _BATCH_SLOTS if counted is None else counted.size >> block.bits
            if columns << bits > room or is_ranked != was_ranked:
                batches.append([])
                room, bits, was_ranked = _BATCH_SLOTS, block.bits, is_ranked
            batches[-1].append(index)
            room -= columns << bits
        return batches
