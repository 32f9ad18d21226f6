"""Finds the classes that the options name: the one of interest, and the cost of missing each."""

from dataclasses import replace

import numpy as np

from dtree_export.errors import OptionError, option, option_name
from dtree_export.model.classes import named_class
from dtree_export.model.columns import Column, Value, tidy_number
from dtree_export.support.formatting import counted, named
from dtree_export.tables.columns import Categories, Numbers, Table
from dtree_export.training.options import TrainingOptions, parse_costs


def target_column(table: Table, options: TrainingOptions) -> Column:
    """Describe the target as the tree's file does."""
    cells = table.target
    if isinstance(cells, Numbers):
        for name in ("cost", "class_weight", "positive"):
            if name in options:
                raise OptionError(
                    f"{option(name)} needs classes, and {cells.name!r} is a number to predict. "
                    f"Leave it out, or use {option('task', 'classification')}."
                )
        return Column(cells.name, "number")
    target = Column(cells.name, "category", cells.values)
    if asks := [x for x in ("positive", "increasing", "decreasing") if dict(options).get(x)]:
        target = replace(target, positive=_positive(table, cells, options, asks[0]))
    costs = _balanced(table, cells) if options.get("class_weight") else {}
    given = parse_costs(options.get("cost") or {})
    labels = [named_class(cells.as_feature(), text, "cost") for text in given]
    if len(set(labels)) < len(labels):
        raise OptionError(f"{option('cost')} names a class twice: {named(list(given))}.")
    costs |= {x: costs.get(x, 1) * cost for x, cost in zip(labels, given.values(), strict=True)}
    if not all(0 < cost < np.inf for cost in costs.values()):
        raise OptionError("The classes' costs or weights are too far apart to compare.")
    # Twelve digits drop the noise of float arithmetic.
    tidy = {x: tidy_number(float(f"{costs[x]:.12g}")) for x in cells.values if x in costs}
    return replace(target, costs=tidy)


def _positive(table: Table, cells: Categories, options: TrainingOptions, keyword: str) -> Value:
    """The default is that of `Model.positive`. It is settled here, so that no fold turns it."""
    if len(cells.values) != 2:
        classes = counted(len(cells.values), "class", "classes")
        raise OptionError(
            f"{option_name(keyword)} is about one of two classes, and {cells.name!r} has {classes}."
        )
    if "positive" in options:
        return named_class(cells.as_feature(), str(options["positive"]), "positive")
    return max(reversed(cells.values), key=_balanced(table, cells).__getitem__)


def _balanced(table: Table, cells: Categories) -> dict[Value, float]:
    """Return costs under which each class counts the same, and the whole as much as before."""
    codes, weights = cells.codes, table.weights
    if weights is not None:
        # Adding in a fixed order gives the same last digit for a shuffled table.
        order = weights.argsort()
        codes, weights = codes[order], weights[order]
    totals = np.bincount(codes, weights, len(cells.values))
    # A saved tree may have a class that this table lacks.
    mean, pairs = float(totals[totals > 0].mean()), zip(cells.values, totals.tolist(), strict=True)
    return {x: mean / total for x, total in pairs if total}
