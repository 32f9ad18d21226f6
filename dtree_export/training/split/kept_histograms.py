"""Counts the well-filled histograms of a large level, which are kept for the level below."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.support.arrays import Flags, Ints
from dtree_export.support.threads import thread_map
from dtree_export.training.prepare.sample import Sample
from dtree_export.training.split.histogram import Block, histogram

# A histogram is kept, or two are counted as one, only while it is small beside its rows.
_LEAST_FILL = 2
_LEAST_ROWS = 4096


@dataclass(frozen=True)
class HistogramSubtraction:
    """Counts only the smaller of two siblings. The larger's histogram is the parent's less that."""

    histograms: list[Ints | None]  # the level above's, for each block that kept one
    parents: Ints  # (pairs,), each pair's node in those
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

    def completed(self, of_smaller: Ints, above: Ints) -> Ints:
        """Return a block's histogram of the level, from those of `smaller` and the level above."""
        pair = self.searched // 2
        sums = of_smaller.take(pair, axis=2)
        larger = (~self.is_smaller[self.searched]).nonzero()[0]
        sums[:, :, larger] = above.take(self.parents[pair[larger]], axis=2) - sums[:, :, larger]
        return sums


@dataclass(frozen=True)
class Bundle:
    """One block, or two of one column each. Two can be counted in one pass over the rows."""

    blocks: dict[int, Block]  # by their places in the splitter's

    @cached_property
    def _joint(self) -> Block:
        first, second = self.blocks.values()
        bits = first.bits + second.bits
        codes = first.codes.astype(np.min_scalar_type((1 << bits) - 1))
        codes <<= second.bits
        codes |= second.codes
        return Block(first.features, codes, bits)

    def histograms(self, samples: Sequence[Sample | None]) -> dict[int, Ints]:
        """Count each block on the sample in its place, if there is one."""
        wanted = {at: sample for at in self.blocks if (sample := samples[at])}
        if len(wanted) == 2:
            (first, second), (sample, other) = self.blocks.values(), wanted.values()
            if sample is other and first.fill(sample) >= _LEAST_FILL * second.slots:
                # Each block's histogram is a margin of their joint histogram.
                sums = histogram(self._joint, sample)
                sums = sums.reshape(*sums.shape[:3], first.slots, second.slots)
                return dict(zip(wanted, (sums.sum(axis=4), sums.sum(axis=3)), strict=True))
        return {at: histogram(self.blocks[at], sample) for at, sample in wanted.items()}


def bundled(blocks: Sequence[Block]) -> list[Bundle]:
    """Pair off the blocks of one column. Neighbours are of similar width."""
    singles = [at for at, block in enumerate(blocks) if len(block.codes) == 1]
    groups = [[at] for at, block in enumerate(blocks) if len(block.codes) > 1]
    groups += [singles[at : at + 2] for at in range(0, len(singles), 2)]
    return [Bundle({at: blocks[at] for at in group}) for group in groups]


def kept_histograms(
    blocks: Sequence[Block],
    bundles: Sequence[Bundle],
    sample: Sample,
    subtraction: HistogramSubtraction | None,
) -> list[Ints | None]:
    """Return each block's histogram, or None where it is not worth keeping."""
    above = subtraction.histograms if subtraction else [None] * len(blocks)
    samples: list[Sample | None] = [None] * len(blocks)
    cells = 0
    for at, block in enumerate(blocks if len(sample.rows) >= _LEAST_ROWS else ()):
        if block.fill(sample) >= _LEAST_FILL:
            own = subtraction.smaller if subtraction and above[at] is not None else sample
            samples[at] = own
            own.prepare()
            cells += len(own.rows) * len(block.codes)

    def count(bundle: Bundle) -> dict[int, Ints]:
        counted = bundle.histograms(samples)
        for at, sums in counted.items():
            if subtraction and (parents := above[at]) is not None:
                counted[at] = subtraction.completed(sums, parents)
        return counted

    found = {at: sums for own in thread_map(count, bundles, cells) for at, sums in own.items()}
    return list(map(found.get, range(len(blocks))))
