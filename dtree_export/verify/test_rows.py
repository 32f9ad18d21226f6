"""The rows that `verify` derives from a tree."""

import math
import random
from collections.abc import Iterator
from itertools import chain, count, product

from dtree_export.codegen.header import Settings
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Value, kind_of
from dtree_export.model.interpreter import choose
from dtree_export.model.splits import Subset, Threshold
from dtree_export.model.tree import Model, Node
from dtree_export.model.value_sets import Interval, ValueSet, contains
from dtree_export.verify.mutation_rows import mutation_boxes
from dtree_export.verify.spellings import odd_cells, spellings

# A key is absent only where a row is meant to be refused for it.
Row = dict[str, Value | None]

_RANDOM_ROWS = 200
_RESPELT_ROWS = 200


def derived_rows(model: Model, options: Settings) -> list[Row]:
    """Return distinct rows, the plainest first. Some are such that the tree refuses them."""
    candidates = {feature.name: _Candidates(model.rules[feature.name]) for feature in model.used}
    base: Row = {
        name: cell.feature.values[0] if cell.feature.values else 0.0
        for name, cell in candidates.items()
    }
    telling = list(_mutation_rows(model, options, candidates))
    rows = chain(
        [base],
        _at_each_split(model.root, base, candidates),
        telling,
        _each_spelling(model, base, candidates),
        _respelt(model, telling),
        _random_rows(model, candidates),
    )
    # Python holds that True == 1.0, and that NaN is not itself.
    return list({repr(row): row for row in rows}.values())


class _Candidates:
    """The values worth trying in one feature."""

    def __init__(self, rule: CellRule) -> None:
        self.feature = feature = rule.feature
        self.blanks: list[Value | None] = [None, ""]
        self.blanks += [math.nan] if feature.kind == "number" else []
        self.blanks += [alias for alias, value in feature.aliases.items() if value is None]
        self.blanks += [marker for marker in feature.missing if rule.read(marker) is None]
        self.unseen = _unseen(rule) if feature.values else []

    def within(self, domain: ValueSet) -> list[Value | None]:
        """Return one value of a domain or, if it has only the missing one, its spellings."""
        if not domain.has_values:
            return self.blanks
        if isinstance(domain, Interval):
            return [min(max(0.0, domain.least), domain.at_most)]
        if not domain.inverted:
            return [min(domain.listed, key=self.feature.positions.__getitem__)]
        return [next(x for x in chain(self.feature.values, self.unseen) if contains(domain, x))]


def _unseen(rule: CellRule) -> list[Value]:
    """Return a value that the feature does not have, of its own type if there is one."""
    kind = rule.feature.kind
    tries: Iterator[Value] = (n + 0.25 if kind == "number" else f"unseen {n}" for n in count())
    tries = chain((False, True) if kind == "boolean" else (), tries)
    return [next(cell for cell in tries if rule.is_unseen(rule.read(cell)))]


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


def _each_spelling(model: Model, base: Row, candidates: dict[str, _Candidates]) -> Iterator[Row]:
    """Each value and alias, each kind of blank, each wrong type, and each absent key."""
    # Features that are read alike share their code, so the first of them tries the odd cells.
    tried = set()
    for name, cell in candidates.items():
        feature, rule = cell.feature, model.rules[name]
        strays: list[Value | None] = ["3.5", 1.0, -0.0, math.inf, -math.inf, True]
        strays += [f" {text.swapcase()}" for text in rule.exact]
        strays += [*rule.by_word, *rule.by_number, *rule.by_truth, *sorted(rule.missing_numbers)]
        if (way := (feature.type, feature.kind, rule.pattern)) not in tried:
            tried.add(way)
            strays += odd_cells(rule)
        for value in chain(feature.values, feature.aliases, cell.blanks, strays):
            yield base | {name: value}
        yield {key: value for key, value in base.items() if key != name}


def _respelt(model: Model, rows: list[Row]) -> Iterator[Row]:
    """Spell untidily some of the rows on which a cell that is misread would change the answer."""
    rng = random.Random(0)
    chosen = rng.sample(rows, min(len(rows), _RESPELT_ROWS))
    for keeps_types, row in product((False, True), chosen):
        untidy: Row = {}
        for name, value in row.items():
            rule = model.rules[name]
            cells = spellings(rule, rule.read(value))
            if keeps_types:
                cells = [cell for cell in cells if kind_of(cell) == rule.feature.kind]
            untidy[name] = rng.choice(cells) if cells else value
        yield untidy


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
