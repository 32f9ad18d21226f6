"""Finds the features that the constraints name, and puts their levels in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dtree_export.errors import OptionError, option, option_name
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column, Value, as_text, kind_of, tidy_number
from dtree_export.support.formatting import listed, named, quoted
from dtree_export.tables.columns import Categories, Numbers, Table, TypedColumn
from dtree_export.tables.names import Names
from dtree_export.training.options import TrainingOptions, parse_orders
from dtree_export.training.prepare.columns import as_categories

# By feature: 1 if the answer may only rise with it, and -1 if it may only fall.
Directions = Mapping[str, int]


def constrained(table: Table, options: TrainingOptions) -> tuple[Table, Directions]:
    """Return the table with each feature that an option names in order, and the directions."""
    features = {column.name: column for column in table.features}
    for given, levels in parse_orders(options.get("ordered") or {}).items():
        name = _feature_name(table, given, "ordered")
        features[name] = _with_levels(features[name], levels)
    directions: dict[str, int] = {}
    for keyword, names, sign in (
        ("increasing", options.get("increasing"), 1),
        ("decreasing", options.get("decreasing"), -1),
    ):
        for name in (_feature_name(table, given, keyword) for given in names or ()):
            if directions.setdefault(name, sign) != sign:
                raise OptionError(f"{name!r} cannot be both increasing and decreasing.")
            features[name] = _in_natural_order(features[name], keyword)
    return replace(table, features=tuple(features.values())), directions


def told(table: Table, target: Column, directions: Directions) -> Table:
    """Add a note that says what the directions hold, as the positive class may be a surprise."""
    answer = "The answer"
    if target.positive is not None:
        answer = f"The probability of {as_text(target.positive)}"
    parts = [
        f"never {verb} with {listed(names)}"
        for sign, verb in ((1, "falls"), (-1, "rises"))
        if (names := [name for name in directions if directions[name] == sign])
    ]
    notes = (f"{answer} {', and '.join(parts)}.",) if parts else ()
    return replace(table, notes=table.notes + notes)


def _feature_name(table: Table, given: str | int, keyword: str) -> str:
    features = [column.name for column in table.features]
    names = Names(table.source.get("columns") or [*features, table.target.name], "the table")
    name = names.all[names.resolve(given, keyword)]
    if name not in features:
        why = "is the target" if name == table.target.name else "is not among the features"
        raise OptionError(f"{option_name(keyword)}: {name!r} {why}.")
    return name


def _in_natural_order(column: TypedColumn, keyword: str) -> TypedColumn:
    if isinstance(column, Numbers):
        return replace(column, declared=True)
    if column.ordered:
        return column
    feature = column.as_feature()
    if feature.kind != "string":
        return replace(column.sorted_by(), ordered=True)
    if words := CellRule(feature).by_word:
        return replace(column.sorted_by(lambda value: value == words.get("yes")), ordered=True)
    example = option("ordered", {column.name: "<".join(map(as_text, column.values[:3]))})
    raise OptionError(
        f"{option_name(keyword)}: the values of {column.name!r} have no order. "
        f"List them all, lowest first, as in {example}."
    )


def _with_levels(column: TypedColumn, given: str | Sequence[str]) -> Categories:
    """Order a column's values. A level that no row has is a value too, and keeps its place."""
    cells = as_categories(column) if isinstance(column, Numbers) else column
    rule, levels = CellRule(cells.as_feature()), dict[Value, int]()
    start = f"{option_name('ordered')}: the order of {cells.name!r}"
    for text in _split(given, rule) if isinstance(given, str) else given:
        level = rule.read(text)
        if level is None or kind_of(level) != rule.feature.kind or level in (np.inf, -np.inf):
            raise OptionError(f"{start} has {quoted(text)}, which cannot be one of its values.")
        if level in levels:
            raise OptionError(f"{start} has {quoted(text)} twice.")
        levels[tidy_number(level) if isinstance(level, float) else level] = len(levels)
    if lacking := [as_text(value) for value in cells.values if value not in levels]:
        raise OptionError(f"{start} lacks {named(lacking)}.")
    absent = tuple(level for level in levels if level not in rule.feature.positions)
    codes = cells.codes.astype(np.int32)
    widened = replace(cells, codes=codes, values=cells.values + absent, ordered=True)
    return widened.sorted_by(levels.__getitem__)


def _split(text: str, rule: CellRule) -> Iterator[str]:
    """Split at each `<`, but for one that is part of a value, as in `<5<5 to 9<10+`."""
    pieces, at = text.split("<"), 0
    longest = 1 + max(as_text(value).count("<") for value in rule.feature.values)
    while at < len(pieces):
        joined = ("<".join(pieces[at : at + size]) for size in range(longest, 1, -1))
        level = next((x for x in joined if rule.read(x) in rule.feature.positions), pieces[at])
        at += 1 + level.count("<")
        yield level
