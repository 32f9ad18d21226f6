"""The rows that `verify` derives from a tree."""

import math
import random
from collections.abc import Iterator
from itertools import chain, count

from dtree_export.codegen.domains import Domain, Span
from dtree_export.codegen.options import Options
from dtree_export.codegen.witnesses import witnesses
from dtree_export.model.interpreter import choose
from dtree_export.model.tree import Column, Model, Node, Value, walk

# A key is absent only where a row is meant to be refused for it.
Row = dict[str, Value | None]

_RANDOM_ROWS = 200


def probes(model: Model, options: Options) -> list[Row]:
    """Return distinct rows, the plainest first. Some are such that the tree refuses them."""
    cells = {feature.name: _Cells(feature) for feature in model.used}
    base: Row = {
        name: cell.feature.values[0] if cell.feature.values else 0.0 for name, cell in cells.items()
    }
    rows = chain(
        [base],
        _at_each_split(model.root, base, cells),
        _witness_rows(model, options, cells),
        _each_spelling(base, cells),
        _random_rows(model, cells),
    )
    # Python holds that True == 1.0, and that NaN is not itself.
    return list({repr(row): row for row in rows}.values())


class _Cells:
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

    def within(self, domain: Domain) -> list[Value | None]:
        """Return one value of a domain or, if it has only the missing one, its spellings."""
        if not domain.has_values:
            return self.blanks
        if isinstance(domain, Span):
            return [min(max(0.0, domain.low), domain.high)]
        return [next(chain(domain.known(), self.unseen))]


def _beside(threshold: float) -> list[Value | None]:
    return [threshold, math.nextafter(threshold, math.inf), math.nextafter(threshold, -math.inf)]


def _at_each_split(node: Node, row: Row, cells: dict[str, _Cells]) -> Iterator[Row]:
    """Follow the tree itself and not its plan, so that a fault of the planner would show."""
    if node.split is None:
        return
    cell = cells[node.split]
    values = [row[node.split]]
    for branch in node.branches:
        values += branch.values if branch.at_most is None else _beside(branch.at_most)
    values += [*cell.feature.values[: len(values) + 20], *cell.unseen, None]
    # `choose` would be slow on each value of a split with thousands of branches.
    listing = {value: branch for branch in node.branches for value in branch.values}
    entered = set()
    for value in dict.fromkeys(values):
        changed = row | {node.split: value}
        yield changed
        taken = (value is not None and listing.get(value)) or choose(node, value)
        if taken and id(taken) not in entered:
            entered.add(id(taken))
            yield from _at_each_split(taken.node, changed, cells)


def _witness_rows(model: Model, options: Options, cells: dict[str, _Cells]) -> Iterator[Row]:
    for region in witnesses(model, options):
        choices = {name: cells[name].within(domain) for name, domain in region.items()}
        row = {name: values[0] for name, values in choices.items()}
        yield row
        for name, values in choices.items():
            yield from (row | {name: value} for value in values[1:])


def _each_spelling(base: Row, cells: dict[str, _Cells]) -> Iterator[Row]:
    """Each value and alias, each kind of blank, each wrong type, and each absent key."""
    for name, cell in cells.items():
        feature = cell.feature
        strays: list[Value | None] = ["3.5", 1.0, -0.0, math.inf, -math.inf, True]
        for value in chain(feature.values, feature.aliases, cell.blanks, strays):
            yield base | {name: value}
        yield {key: value for key, value in base.items() if key != name}


def _random_rows(model: Model, cells: dict[str, _Cells]) -> Iterator[Row]:
    rng = random.Random(0)
    pools: dict[str, list[Value | None]] = {
        name: [*cell.feature.values, *cell.feature.aliases] for name, cell in cells.items()
    }
    for node, _ in walk(model.root):
        for branch in node.branches:
            if node.split is not None and branch.at_most is not None:
                pools[node.split] += [*_beside(branch.at_most), branch.at_most * rng.uniform(0, 2)]

    def draw(name: str) -> Value | None:
        # About one row in two has an odd cell, however many features there are.
        is_odd = rng.random() * len(cells) < 0.5 or not pools[name]
        return rng.choice([*cells[name].blanks, *cells[name].unseen] if is_odd else pools[name])

    for _ in range(_RANDOM_ROWS):
        yield {name: draw(name) for name in cells}
