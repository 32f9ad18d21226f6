"""The training options."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import partial
from numbers import Real
from typing import Annotated, Any, Literal, TypedDict

from dtree_export.errors import OptionError, option, option_name
from dtree_export.model.cells import plain
from dtree_export.model.columns import Value, as_text, tidy_number
from dtree_export.support.options import Option

AlgorithmName = Literal["auto", "id3", "c45", "cart", "compact"]
TaskName = Literal["classification", "regression"]
PrunerName = Literal["none", "pessimistic", "cv"]
Goal = Literal["probability", "label"]

_shaping = partial(Option, is_recorded=True, is_in_estimators=True)
_of_classes = partial(_shaping, needs_classes=True)


def _share(share: object) -> float:
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise OptionError(
            f"{option('holdout')} must be a share between 0 and 1, such as 0.3, not {share!r}."
        )
    return float(share)


def _spelt(value: object) -> str:
    """Spell a class or a level as a table would."""
    cell = value if isinstance(value, int) else plain(value)
    return as_text(cell) if isinstance(cell, Value) else str(value)


def parse_costs(given: Sequence[str] | Mapping[Any, float]) -> dict[str, float]:
    """Return each class's cost by its spelling, from a dict or from texts such as `bad=10`."""
    pairs = given.items() if isinstance(given, Mapping) else (x.rpartition("=")[::2] for x in given)
    costs: dict[str, float] = {}
    for label, amount in pairs:
        try:
            name, cost = _spelt(label).strip(), float(amount)
        except (TypeError, ValueError, OverflowError):
            name, cost = "", 0
        if not name or not 0 < cost < math.inf:
            raise OptionError(
                f"{option_name('cost')} takes a class and a number above 0, as in "
                f"{option('cost', {'bad': 10})}, not {given!r}."
            )
        if name in costs:
            raise OptionError(f"{option_name('cost')} names {name!r} twice.")
        costs[name] = tidy_number(cost)
    return costs


def parse_orders(given: Sequence[str] | Mapping[Any, Any]) -> dict[str, str | list[str]]:
    """Return each column's levels. A text is split only later, as a level may have a `<`."""
    pairs = given.items() if isinstance(given, Mapping) else (x.partition("=")[::2] for x in given)
    orders: dict[str, str | list[str]] = {}
    for column, levels in pairs:
        is_text = isinstance(levels, str)
        is_list = not is_text and isinstance(levels, Iterable) and not isinstance(levels, Set)
        if not (is_list or (is_text and "<" in levels)) or (name := str(column).strip()) in orders:
            raise OptionError(
                f"{option_name('ordered')} takes each column once, with its levels, as in "
                f"{option('ordered', {'grade': 'low<mid<high'})}, not {given!r}."
            )
        orders[name] = levels if is_text else list(map(_spelt, levels))
    return orders


class TrainingOptions(TypedDict, total=False):
    """What the user asked for. An absent option is left to the algorithm or the table."""

    algorithm: Annotated[
        AlgorithmName | None,
        Option(
            "Default: auto, which is id3 for a small table that a few splits explain, and "
            "otherwise compact.",
            is_in_estimators=True,
        ),
    ]
    task: Annotated[
        TaskName | None, Option("What to predict. Default: worked out from the target.")
    ]
    goal: Annotated[
        Goal | None,
        _of_classes(
            "Keep the splits that change the probability, or only those that change the label. "
            "Default: probability, but label for id3, c45 and cart."
        ),
    ]
    max_depth: Annotated[int | None, _shaping("The most splits on any path.", least=0)]
    max_leaves: Annotated[int | None, _shaping("Keep the best pruning of this size.", least=1)]
    min_leaf: Annotated[int | None, _shaping("The fewest rows that a branch may have.", least=1)]
    prune: Annotated[PrunerName | None, _shaping("How to prune. Default: only compact is pruned.")]
    split: Annotated[
        str | None,
        Option("Pin the root's split, such as 'age <= 45'.", metavar="CONDITION", parse=str),
    ]
    weight: Annotated[
        str | int | None,
        Option("The column of each row's weight.", metavar="COLUMN", is_recorded=True),
    ]
    cost: Annotated[
        Sequence[str] | Mapping[Any, float] | None,
        _of_classes(
            "What it costs to miss a row of a class, such as bad=10. The others cost 1.",
            metavar="CLASS=COST",
            parse=parse_costs,
        ),
    ]
    class_weight: Annotated[
        Literal["balanced"] | None,
        Option("Set costs by which each class counts alike.", is_recorded=True),
    ]
    positive: Annotated[
        str | float | bool | None,
        _of_classes(
            "Of two classes, the one of interest. Default: the rarer.",
            metavar="CLASS",
            parse=_spelt,
        ),
    ]
    increasing: Annotated[
        Sequence[str | int] | None,
        _shaping(
            "Features with which the positive class's probability, or the answer, never falls.",
            metavar="COLUMNS",
        ),
    ]
    decreasing: Annotated[
        Sequence[str | int] | None,
        _shaping("Features with which it never rises.", metavar="COLUMNS"),
    ]
    ordered: Annotated[
        Sequence[str] | Mapping[Any, Any] | None,
        _shaping(
            "A category's levels, which no split scrambles, such as 'grade=low<mid<high'.",
            metavar="COLUMN=LEVELS",
            parse=parse_orders,
        ),
    ]
    sample: Annotated[
        int | None,
        Option(
            "Grow the tree on this many rows, and then count them all. Default: only if the table "
            "would not fit in memory.",
            metavar="N",
            least=1,
            is_recorded=True,
        ),
    ]
    cv: Annotated[
        int | None, Option("Also report the score on this many folds.", metavar="K", least=2)
    ]
    holdout: Annotated[
        float | None,
        Option(
            "Set this share of the rows aside, and score the tree on them.",
            metavar="SHARE",
            parse=_share,
            is_recorded=True,
        ),
    ]
    sizes: Annotated[
        bool, Option("Report the cross-validated score of each size of tree.", default=False)
    ]
    trace: Annotated[
        bool, Option("Report each node's impurity and every feature's score.", default=False)
    ]
