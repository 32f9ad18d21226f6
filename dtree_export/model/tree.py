"""The immutable tree."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any, Literal, NamedTuple

from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column, Value
from dtree_export.model.rounding import are_crowded
from dtree_export.model.splits import Split, Threshold

MAX_DEPTH = 256
MAX_CLASSES = 1000
MAX_FILE_BYTES = 64 * 1024 * 1024

# `Model.counted` where the counts are known to be those of these very rules.
CURRENT = "current"
# The same where they are taken as they stand, even if they do not add up.
UNCHECKED = "unchecked"


# Nodes and their statistics are tuples, which are several times as quick to make as dataclasses.
class Stats(NamedTuple):
    """The training rows that came to a node: by label, by weight, or in a regression in all."""

    counts: Mapping[Value, int] | None = None
    weights: Mapping[Value, float] | None = None
    rows: int | None = None
    # A regression node's standard deviation.
    spread: float | None = None

    @property
    def size(self) -> int | None:
        """The number of rows, if the tree says."""
        return self.rows if self.counts is None else sum(self.counts.values())

    @property
    def weight(self) -> float:
        """The rows' weight, or else their number, or else 0."""
        return math.fsum(self.weights.values()) if self.weights else self.size or 0

    @property
    def shares(self) -> dict[Value, float] | None:
        """Each label's share of `weights`, else of `counts`. Absent labels have none."""
        amounts = self.weights or self.counts
        if not amounts:
            return None
        total = math.fsum(amounts.values())
        return {label: amount / total for label, amount in amounts.items()}


class Node(NamedTuple):
    """A leaf, or a split whose `prediction` answers for the rows that no child takes."""

    prediction: Value
    stats: Stats = Stats()
    split: Split | None = None
    children: tuple["Node", ...] = ()
    note: str | None = None
    # Whether a retrain keeps its split.
    # "leaf" keeps a leaf from growing, and lets its answer follow its rows.
    pinned: bool | Literal["leaf"] = False

    @property
    def leaves(self) -> int:
        return sum(not node.children for node, _ in walk(self))


def walk(root: Node) -> Iterator[tuple[Node, int]]:
    """Yield each node with its depth, in pre-order, which is the order of the file."""
    stack = [(root, 0)]
    while stack:
        node, depth = stack.pop()
        yield node, depth
        if node.children:
            stack += [(child, depth + 1) for child in reversed(node.children)]


def _m_estimate(
    stats: Stats, prior: Mapping[Value, float] | None, m: float
) -> dict[Value, float] | None:
    """Add m rows that are shared out as the prior is. Weights share out the node's own rows."""
    shares = stats.shares
    if not shares and stats.size == 0:
        return dict(prior) if prior else None
    if not shares or not prior or not m:
        return shares
    rows = stats.size or stats.weight
    own = {x: shares[x] * rows for x in shares} if stats.weights else stats.counts or {}
    return {x: (own.get(x, 0) + m * prior.get(x, 0)) / (rows + m) for x in {**prior, **shares}}


def _routes_missing(node: Node) -> bool:
    """Tell whether missing values go to a child other than the largest, which is the default."""
    if node.split is None or node.split.missing is None:
        return False
    own = node.children[node.split.missing].stats.weight
    return not own or any(child.stats.weight > own * (1 + 1e-9) for child in node.children)


def _crowded_thresholds(root: Node) -> dict[str, set[float]]:
    """Find each feature's thresholds that rounding would merge with another on the same path."""
    found: dict[str, set[float]] = {}
    path: list[Split | None] = []
    for node, depth in walk(root):
        path[depth:] = [split := node.split]
        if not isinstance(split, Threshold):
            continue
        for above in path[:-1]:
            if not isinstance(above, Threshold) or above.feature != split.feature:
                continue
            if are_crowded(above.threshold, split.threshold):
                found.setdefault(split.feature, set()).update((above.threshold, split.threshold))
    return found


@dataclass(frozen=True)
class Model:
    """All that a document says. No `Node` object may stand in two places of the tree."""

    target: Column
    features: tuple[Column, ...]
    root: Node
    source: Mapping[str, Any] | None = None
    training: Mapping[str, Any] | None = None
    meta: Mapping[str, Any] | None = None
    schema: str | None = None
    # The m of the m-estimate by which a node's probabilities lean to its parent's.
    smoothing: float = 0
    # CURRENT, UNCHECKED, or the digest of other rules, which the counts were made for.
    counted: str | None = None
    # False for nested dicts, whose features stand as they were met. It is not saved.
    has_order: bool = field(default=True, compare=False)

    @property
    def is_regression(self) -> bool:
        return self.target.type == "number"

    @property
    def is_stale(self) -> bool:
        """Whether the rules have been edited since the rows were counted."""
        return self.counted not in (None, CURRENT, UNCHECKED)

    @cached_property
    def positive(self) -> Value | None:
        """Of two classes, the one of interest: the target's `positive`, else the rarer."""
        labels, shares = self.target.values, self.root.stats.shares or {}
        if len(labels) != 2 or self.target.positive is not None:
            return self.target.positive
        return min(reversed(labels), key=lambda label: shares.get(label, 0))

    @property
    def source_columns(self) -> list[str]:
        """The training table's columns, unless an edit of `source` has spoilt them."""
        columns = (self.source or {}).get("columns")
        is_sound = isinstance(columns, list) and all(isinstance(x, str) and x for x in columns)
        return list(columns or ()) if is_sound else []

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """The nodes in the order of the file. Node number n is `nodes[n - 1]`."""
        return tuple(node for node, _ in walk(self.root))

    @cached_property
    def _numbers(self) -> Mapping[int, int]:
        # By identity, as two leaves may well be equal.
        return {id(node): number for number, node in enumerate(self.nodes, 1)}

    def number(self, node: Node) -> int:
        """Return a node's number: 1 for the root, and on in the order of the file."""
        return self._numbers[id(node)]

    def last_number(self, node: Node) -> int:
        """Return the last number in a node's subtree, whose numbers are one run from its own."""
        while node.children:
            node = node.children[-1]
        return self.number(node)

    @cached_property
    def splits(self) -> tuple[Split, ...]:
        return tuple(node.split for node in self.nodes if node.split)

    @cached_property
    def by_name(self) -> Mapping[str, Column]:
        routed = {node.split.feature for node in self.nodes if node.split and _routes_missing(node)}
        pairs = (pair for own in self.thresholds.values() for pair in pairwise(own))
        crowded = _crowded_thresholds(self.root) if any(starmap(are_crowded, pairs)) else {}
        return {
            feature.name: replace(
                feature,
                shows_missing=bool(feature.blanks) or feature.name in routed,
                exact_thresholds=frozenset(crowded.get(feature.name, ())),
            )
            for feature in self.features
        }

    @cached_property
    def used(self) -> tuple[Column, ...]:
        """The features that the tree splits on, in the order of `features`."""
        names = {split.feature for split in self.splits}
        return tuple(feature for feature in self.by_name.values() if feature.name in names)

    @cached_property
    def rules(self) -> Mapping[str, CellRule]:
        """How each feature's cells are read."""
        return {name: CellRule(feature) for name, feature in self.by_name.items()}

    @cached_property
    def has_probabilities(self) -> bool:
        """A node that no row reached has its parent's."""
        has_all = all(x.stats.weights or x.stats.counts is not None for x in self.nodes)
        return has_all and not self.is_stale and bool(self.root.stats.shares)

    def probabilities(self, node: Node) -> Mapping[Value, float] | None:
        """Return the probability of each label that has any, if the counts can tell."""
        if self.is_stale:
            return None
        is_plain = not self.smoothing and node.stats.size != 0
        return node.stats.shares if is_plain else self._smoothed[id(node)]

    @cached_property
    def _smoothed(self) -> Mapping[int, Mapping[Value, float] | None]:
        found = {id(self.root): self.root.stats.shares}
        for node in self.nodes:
            for child in node.children:
                found[id(child)] = _m_estimate(child.stats, found[id(node)], self.smoothing)
        return found

    @cached_property
    def thresholds(self) -> Mapping[str, list[float]]:
        """The distinct thresholds of each feature that has any, in rising order."""
        found: dict[str, set[float]] = {}
        for split in self.splits:
            if isinstance(split, Threshold):
                found.setdefault(split.feature, set()).add(split.threshold)
        return {name: sorted(own) for name, own in found.items()}

    @cached_property
    def leaf_answers(self) -> list[float]:
        """A regression tree's distinct answers at its leaves, in rising order."""
        return sorted({float(node.prediction) for node in self.nodes if not node.children})

    @property
    def leaves(self) -> int:
        return len(self.nodes) - len(self.splits)

    @cached_property
    def depth(self) -> int:
        return max(depth for _, depth in walk(self.root))
