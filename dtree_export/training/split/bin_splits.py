"""Splits as the splitter finds them: the branch that each bin takes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_export.model.columns import Value
from dtree_export.support.arrays import Ints, is_run_start


@dataclass(frozen=True)
class BinSplits:
    """One split for each node of a sample."""

    feature: Ints  # (nodes,)
    node: Ints  # (bins,), rising
    code: Ints  # (bins,), rising within a node
    branch: Ints  # (bins,)

    @cached_property
    def starts(self) -> Ints:
        return is_run_start(self.node).nonzero()[0]

    @cached_property
    def child_count(self) -> Ints:
        counts: Ints = np.maximum.reduceat(self.branch, self.starts).astype(int) + 1
        return counts

    @cached_property
    def first_child(self) -> Ints:
        """Each split's first child, numbered across all the splits."""
        return np.append(0, self.child_count[:-1].cumsum())

    @cached_property
    def missing(self) -> Ints:
        """The branch of the missing values, or -1 where the node has none."""
        return np.where(self.code.take(self.starts) == 0, self.branch.take(self.starts), -1)

    @cached_property
    def _lists(self) -> tuple[list[int], list[int], list[int]]:
        return [*self.starts.tolist(), len(self.node)], self.code.tolist(), self.branch.tolist()

    def value_sets(self, node: int, values: tuple[Value, ...]) -> list[tuple[Value, ...]]:
        """Return the categories that go down each branch of one node's split."""
        bounds, codes, branches = self._lists
        bins = slice(bounds[node], bounds[node + 1])
        sets: list[list[Value]] = [[] for _ in range(max(branches[bins]) + 1)]
        for code, branch in zip(codes[bins], branches[bins], strict=True):
            if code:
                sets[branch].append(values[code - 1])
        return list(map(tuple, sets))

    def gap_codes(self) -> tuple[Ints, Ints]:
        """Return the codes on both sides of each threshold. The lower is 0 for "is missing"."""
        low = np.maximum.reduceat(self.code * (self.branch == 0), self.starts)
        above = (self.branch != 0) & (self.code != 0)
        return low, np.minimum.reduceat(np.where(above, self.code, self.code.max()), self.starts)

    def runs(self) -> tuple[Ints, Ints, Ints]:
        """Return the node, the first code and the child of each run of codes that go one way."""
        child = self.first_child.take(self.node) + self.branch
        code = self.code.copy()
        code[self.starts] = 0
        runs = is_run_start(child).nonzero()[0]
        return self.node.take(runs), code.take(runs), child.take(runs)
