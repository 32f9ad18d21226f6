"""One space of rows for two trees, which may read the same cell in different ways."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count, pairwise

from dtree_export.model.cells import ANY_UNIT, CellRule
from dtree_export.model.columns import Column, Value, as_text, tidy_number
from dtree_export.model.conditions import any_other
from dtree_export.model.rounding import shown
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import CategorySet, Interval, ValueSet, contains, known


@dataclass(frozen=True)
class Axis:
    """A feature that either tree splits on. `column` has the values of both."""

    column: Column
    whole: ValueSet
    # Declared values that both trees know come first here, as they make the best examples.
    usual: tuple[Value, ...] = ()
    # Cells that the two trees read as different values.
    disputed: tuple[Value, ...] = ()
    # Where the trees' sets cannot be compared, the axis is a few named classes of cells, in each
    # of which both trees do one thing. This has a cell from each.
    samples: Mapping[Value, Value] = field(default_factory=dict)
    # No value suits both trees, so only missing cells can be compared.
    is_clash: bool = False

    def translate(self, own: CellRule, value_set: ValueSet) -> ValueSet:
        """Turn a set of values, which a tree reads by the rule `own`, into this axis's."""
        if self.samples or self.is_clash:
            pairs = self.samples.items()
            listed = (name for name, cell in pairs if contains(value_set, own.read(cell)))
            return CategorySet(frozenset(listed), False, value_set.missing)
        if isinstance(value_set, Interval) or not self.disputed:
            return value_set
        flipped = {
            cell
            for cell in self.disputed
            if contains(value_set, own.read(cell)) != contains(value_set, cell)
        }
        return value_set._replace(listed=value_set.listed ^ flipped)

    def example(self, value_set: ValueSet) -> Value | None:
        """Return a cell from a set: a usual one if it has any, and else a missing or unseen one."""
        if isinstance(value_set, Interval):
            return _number_in(value_set) if value_set.has_values else None
        is_short = value_set.inverted or len(self.usual) < 50
        candidates = self.usual if is_short else known(self.column, value_set)
        value = next((value for value in candidates if contains(value_set, value)), None)
        if value is not None:
            cell = self.samples.get(value, value)
            return _for_json(cell) if isinstance(cell, float) else cell
        return None if value_set.missing else _unseen_cell(self.column)


def _unseen_cell(column: Column) -> Value:
    rule = CellRule(column)
    tries = count(2) if column.kind == "number" else ("unseen" + "!" * n for n in count())
    return next(cell for cell in tries if rule.is_unseen(rule.read(cell)))


def _number_in(span: Interval) -> int | float:
    if span.at_most < math.inf:
        short = shown(span.at_most)
        return tidy_number(short if contains(span, short) else span.at_most)
    if span.above == -math.inf:
        return 0
    step = 1 if abs(span.above) < 2**52 else abs(span.above)
    return _for_json(float(math.floor(span.above)) + step)


def _for_json(number: float) -> int | float:
    """JSON has no infinity, but a whole number too large for a float reads as one."""
    return 10**309 if number == math.inf else tidy_number(number)


def axes(old: Model, new: Model) -> dict[str, Axis]:
    """Return an axis for each feature that either tree splits on."""
    first, second = ({x.name: model.rules[x.name] for x in model.used} for model in (old, new))
    found = {}
    for name, rule in (first | second).items():
        rules = first.get(name, rule), second.get(name, rule)
        one, other = (each.feature for each in rules)
        column = replace(
            one,
            blanks=max(one.blanks or 0, other.blanks or 0),
            shows_missing=one.shows_missing or other.shows_missing,
            exact_thresholds=one.exact_thresholds | other.exact_thresholds,
        )
        markers = rules[0].missing_numbers ^ rules[1].missing_numbers
        if one.type == other.type == "category":
            found[name] = _categories(column, *rules)
        elif one.kind != other.kind:
            column = replace(column, type="category", values=("",))
            found[name] = Axis(column, CategorySet(inverted=False), is_clash=True)
        elif one.type != other.type or markers:
            thresholds = {x for model in (old, new) for x in model.thresholds.get(name, ())}
            named = [*one.values, *other.values, *map(tidy_number, sorted(markers))]
            found[name] = _sampled(column, _number_samples(named, sorted(thresholds)))
        else:
            found[name] = Axis(column, Interval())
    return found


def _categories(column: Column, one: CellRule, other: CellRule) -> Axis:
    features = one.feature, other.feature
    cells = [cell for x in features for cell in (*x.values, *x.aliases, *x.missing)]
    if one.feature.keep_case != other.feature.keep_case:
        cells += [cell.swapcase() for cell in cells if isinstance(cell, str)]
    if bool(one.by_word) != bool(other.by_word):
        cells += ["true", "false"]
    declared = [value for feature in features for value in feature.values]
    if one.feature.kind != other.feature.kind:
        texts = [
            *map(as_text, declared),
            *(x for x in map(as_text, cells) if _differ(one, other, x)),
        ]
        unseen = _unseen_cell(replace(column, values=tuple(texts)))
        samples: dict[Value, Value] = {text: text for text in texts}
        return _sampled(column, samples | {"any other": unseen})
    disputed = tuple(cell for cell in dict.fromkeys(cells) if _differ(one, other, cell))
    values = tuple(dict.fromkeys([*declared, *disputed]))
    usual = sorted(values, key=lambda value: sum(value not in x.positions for x in features))
    return Axis(replace(column, values=values), CategorySet(), tuple(usual), disputed)


def _differ(one: CellRule, other: CellRule, cell: Value) -> bool:
    return one.read(cell) != other.read(cell)


def _sampled(column: Column, samples: Mapping[Value, Value]) -> Axis:
    column = replace(column, type="category", values=tuple(samples), aliases={})
    whole = CategorySet(frozenset(samples), inverted=False)
    return Axis(column, whole, column.values, samples=samples)


def _number_samples(named: list[Value], thresholds: list[float]) -> dict[Value, Value]:
    """Between two thresholds, all numbers but the named ones go the same way in both trees."""
    samples: dict[Value, Value] = {value: float(value) for value in named}
    taken = set(map(float, named))
    for above, at_most in pairwise([-math.inf, *thresholds, math.inf]):
        number = min(at_most, max(2 * above, 2 * max(taken), 0) + 1)
        while number in taken:
            number = math.nextafter(number, -math.inf)
        if number > above:
            samples[any_other(Interval(above, at_most))] = number
    return samples


def reads_numbers_differently(old: Model, new: Model) -> bool:
    """Tell whether a number that comes as text means one thing to one tree, and not the other."""
    shared = {x.name for x in old.used} & {x.name for x in new.used}
    return any(
        one.decimal != other.decimal
        or (one.units != other.units and ANY_UNIT not in (one.feature.unit, other.feature.unit))
        for one, other in ((old.rules[name], new.rules[name]) for name in shared)
    )
