"""The immutable tree."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

Value = str | int | float | bool
Kind = Literal["string", "number", "boolean"]

MAX_DEPTH = 256
MAX_CLASSES = 1000
MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_WHOLE = 2**53


def kind_of(value: Value) -> Kind:
    """Name a value's JSON type. Python holds that `True == 1`; the format does not."""
    if isinstance(value, str):
        return "string"
    return "boolean" if isinstance(value, bool) else "number"


def as_text(value: Value) -> str:
    """Spell a value as a table or a key of `counts` does: `red`, `2.5`, `3`, `true`."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(tidy_number(value)) if isinstance(value, float) else str(value)


def tidy_number(number: float) -> int | float:
    """Return a whole float as an int, so that it prints as `3` and not as `3.0`."""
    return int(number) if abs(number) <= MAX_WHOLE and number == int(number) else number


@dataclass(frozen=True)
class Column:
    """A feature, or the target."""

    name: str
    type: Literal["category", "number"]
    values: tuple[Value, ...] = ()
    aliases: Mapping[str, Value | None] = field(default_factory=dict)
    blanks: int = 0
    # Whether the tree has something to say of missing values. `Model.by_name` works it out.
    meets_missing: bool = field(default=False, compare=False)

    @property
    def kind(self) -> Kind:
        """The type that a row must hold for this column."""
        return kind_of(self.values[0]) if self.type == "category" else "number"

    @property
    def is_complete(self) -> bool:
        """Whether no value can be unseen, as it has both booleans."""
        return self.kind == "boolean" and len(self.values) == 2

    @cached_property
    def positions(self) -> Mapping[Value, int]:
        """Each value's place in `values`. Check the kind first, as `True` finds `1` here."""
        return {value: position for position, value in enumerate(self.values)}


# Nodes and branches are tuples, which are several times as quick to make as frozen dataclasses.
class Node(NamedTuple):
    """A leaf, or a split with an answer for the rows that no branch takes."""

    predict: Value
    split: str | None = None
    branches: tuple["Branch", ...] = ()
    counts: Mapping[Value, int] | None = None
    weights: Mapping[Value, float] | None = None
    rows: int | None = None
    note: str | None = None

    @property
    def size(self) -> int | None:
        """The training rows that came here, if the tree says."""
        return self.rows if self.counts is None else sum(self.counts.values())

    @property
    def shares(self) -> dict[Value, float] | None:
        """Each label's probability, from `weights`, else `counts`. Absent labels have none."""
        amounts = self.weights or self.counts
        if not amounts:
            return None
        total = math.fsum(amounts.values())
        return {label: amount / total for label, amount in amounts.items()}


class Branch(NamedTuple):
    """A node and its condition. `values`, `at_most` and `above` are JSON's `in`, `<=` and `>`."""

    node: Node
    values: tuple[Value, ...] = ()
    at_most: float | None = None
    above: float | None = None
    other: bool = False
    missing: bool = False


def walk(root: Node) -> Iterator[tuple[Node, int]]:
    """Yield each node with its depth, parents first, in the order of the file."""
    stack = [(root, 0)]
    while stack:
        node, depth = stack.pop()
        yield node, depth
        stack.extend((branch.node, depth + 1) for branch in reversed(node.branches))


def _routes_missing(node: Node) -> bool:
    """Tell whether missing values take a branch that they would not get merely for its size."""
    taken = next((branch for branch in node.branches if branch.missing), None)
    if taken is None:
        return False
    own = _amount(taken.node)
    return not own or any(_amount(branch.node) > own * (1 + 1e-9) for branch in node.branches)


def _amount(node: Node) -> float:
    return math.fsum(node.weights.values()) if node.weights else node.size or 0


@dataclass(frozen=True)
class Model:
    """All that a `dtree/1` document says."""

    target: Column
    features: tuple[Column, ...]
    root: Node
    source: Mapping[str, Any] | None = None
    training: Mapping[str, Any] | None = None
    meta: Mapping[str, Any] | None = None
    schema: str | None = None

    @property
    def is_regression(self) -> bool:
        return self.target.type == "number"

    @property
    def source_columns(self) -> list[str]:
        """The training table's columns, unless an edit of `source` has spoilt them."""
        columns = (self.source or {}).get("columns")
        is_sound = isinstance(columns, list) and all(isinstance(x, str) and x for x in columns)
        return list(columns or ()) if is_sound else []

    @cached_property
    def by_name(self) -> Mapping[str, Column]:
        routed = {node.split for node, _ in walk(self.root) if _routes_missing(node)}
        return {
            feature.name: replace(
                feature, meets_missing=feature.blanks > 0 or feature.name in routed
            )
            for feature in self.features
        }

    @cached_property
    def used(self) -> tuple[Column, ...]:
        """The features that the tree splits on, in the order of `features`."""
        names = {node.split for node, _ in walk(self.root)}
        return tuple(feature for feature in self.by_name.values() if feature.name in names)

    @cached_property
    def thresholds(self) -> Mapping[str, list[float]]:
        """The distinct thresholds of each feature that has any, in rising order."""
        found: dict[str, set[float]] = {}
        for node, _ in walk(self.root):
            for branch in node.branches:
                if node.split is not None and branch.at_most is not None:
                    found.setdefault(node.split, set()).add(branch.at_most)
        return {name: sorted(own) for name, own in found.items()}

    @cached_property
    def leaves(self) -> int:
        return sum(not node.branches for node, _ in walk(self.root))

    @cached_property
    def depth(self) -> int:
        return max(depth for _, depth in walk(self.root))
