"""The rows that `verify` derives from a tree."""

import math
import random
from collections.abc import Iterator
from itertools import chain, count

from dtree_export.codegen.header import Settings
from dtree_export.model.columns import Column, Value
from dtree_export.model.interpreter import choose
from dtree_export.model.splits import Subset, Threshold
from dtree_export.model.tree import Model, Node
from dtree_export.model.value_sets import Interval, ValueSet, contains
from dtree_export.verify.mutation_rows import mutation_boxes

# A key is absent only where a row is meant to be refused for it.
Row = dict[str, Value | None]

_RANDOM_ROWS = 200


def derived_rows(model: Model, options: Settings) -> list[Row]:
    """Return distinct rows, the plainest first. Some are such that the tree refuses them."""
    candidates = {feature.name: _Candidates(feature) for feature in model.used}
    base: Row = {
        name: cell.feature.values[0] if cell.feature.values else 0.0
        for name, cell in candidates.items()
    }
    rows = chain(
        [base],
        _at_each_split(model.root, base, candidates),
        _mutation_rows(model, options, candidates),
        _each_spelling(base, candidates),
        _random_rows(model, candidates),
    )
    # Python holds that True == 1.0, and that NaN is not itself.
    return list({repr(row): row for row in rows}.values())


class _Candidates:
    """The values worth trying in one feature."""

    def __init__(self, feature: Column) -> None:
        self.feature = feature
        self.blanks: list[Value | None] = [None, ""]
        self.blanks += [math.nan] if feature.kind == "number" else []
        self.blanks += [alias for alias, value in feature.aliases.items() if value is None]
        self.unseen = self._unseen() if feature.values else []

    def _unseen(self) -> list[Value]:
        feature = self.feature
        if feature.kind == "boolean":
            return [truth for truth in (False, True) if truth not in feature.positions]
        tries = (f"unseen {n}" if feature.kind == "string" else n + 0.25 for n in count())
        return [next(v for v in tries if v not in feature.positions and v not in feature.aliases)]

    def within(self, domain: ValueSet) -> list[Value | None]:
        """Return one value of a domain or, if it has only the missing one, its spellings."""
        if not domain.has_values:
            return self.blanks
        if isinstance(domain, Interval):
            return [min(max(0.0, domain.least), domain.at_most)]
        if not domain.inverted:
            return [min(domain.listed, key=self.feature.positions.__getitem__)]
        return [next(x for x in chain(self.feature.values, self.unseen) if contains(domain, x))]


def _beside(threshold: float) -> list[Value | None]:
    return [threshold, math.nextafter(threshold, math.inf), math.nextafter(threshold, -math.inf)]


def _at_each_split(node: Node, row: Row, candidates: dict[str, _Candidates]) -> Iterator[Row]:
    """Follow the tree itself and not its plan, so that a fault of the planner would show."""
    split = node.split
    if split is None:
        return
    cell = candidates[split.feature]
    values = [row[split.feature]]
    if isinstance(split, Threshold):
        values += _beside(split.threshold)
    elif isinstance(split, Subset):
        values += split.child_of
    values += [*cell.feature.values[: len(values) + 20], *cell.unseen, None]
    entered = set()
    for value in dict.fromkeys(values):
        changed = row | {split.feature: value}
        yield changed
        if (child := choose(split, value)) is not None and child not in entered:
            entered.add(child)
            yield from _at_each_split(node.children[child], changed, candidates)


def _mutation_rows(
    model: Model, options: Settings, candidates: dict[str, _Candidates]
) -> Iterator[Row]:
    for region in mutation_boxes(model, options):
        choices = {name: candidates[name].within(domain) for name, domain in region.items()}
        row = {name: values[0] for name, values in choices.items()}
        yield row
        for name, values in choices.items():
            yield from (row | {name: value} for value in values[1:])


def _each_spelling(base: Row, candidates: dict[str, _Candidates]) -> Iterator[Row]:
    """Each value and alias, each kind of blank, each wrong type, and each absent key."""
    for name, cell in candidates.items():
        feature = cell.feature
        strays: list[Value | None] = ["3.5", 1.0, -0.0, math.inf, -math.inf, True]
        for value in chain(feature.values, feature.aliases, cell.blanks, strays):
            yield base | {name: value}
        yield {key: value for key, value in base.items() if key != name}


def _random_rows(model: Model, candidates: dict[str, _Candidates]) -> Iterator[Row]:
    rng = random.Random(0)
    pools: dict[str, list[Value | None]] = {
        name: [*cell.feature.values, *cell.feature.aliases] for name, cell in candidates.items()
    }
    for split in model.splits:
        if isinstance(split, Threshold):
            pools[split.feature] += [*_beside(split.threshold), split.threshold * rng.uniform(0, 2)]

    def draw(name: str) -> Value | None:
        # About one row in two has an odd cell, however many features there are.
        is_odd = rng.random() * len(candidates) < 0.5 or not pools[name]
        return rng.choice(
            [*candidates[name].blanks, *candidates[name].unseen] if is_odd else pools[name]
        )

    for _ in range(_RANDOM_ROWS):
        yield {name: draw(name) for name in candidates}
