"""The one wording of a value, a condition and a rule, for every view."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dtree_export.model.columns import Column, Value, as_text
from dtree_export.model.rounding import are_crowded, misleads, shown
from dtree_export.model.value_sets import (
    Box,
    CategorySet,
    Interval,
    ValueSet,
    count_known,
    is_empty,
    known,
)
from dtree_export.support.formatting import visible

MOST_VALUES = 30

# What would read as part of the condition around it.
_AMBIGUOUS = re.compile(r'[,{}"]|^\s|\s$| (and|or) |^(missing|unseen)$')


def spell(value: Value) -> str:
    """Write a category as it stands in a condition."""
    text = as_text(value)
    if _AMBIGUOUS.search(text):
        text = '"' + text.replace('"', '\\"') + '"'
    return visible(text)


def listing(values: Sequence[Value], most: int = MOST_VALUES) -> str:
    """Write values with commas between, and count those that there is no room for."""
    if len(values) <= most + 1:
        return ", ".join(map(spell, values))
    return ", ".join([*map(spell, values[:most]), f"… {len(values) - most:,} more"])


def sides(feature: Column, value_set: CategorySet) -> tuple[bool, list[Value]]:
    """Return whether a set reads better by the values that it lacks, and the values to name."""
    inside = count_known(feature, value_set)
    outside = len(feature.values) - inside
    if value_set.inverted and outside and inside > max(outside + 1, 3):
        return True, known(feature, value_set._replace(inverted=False))
    return False, known(feature, value_set)


def is_any_value(feature: Column, value_set: ValueSet) -> bool:
    """Say whether a set has every value that is not missing."""
    if isinstance(value_set, Interval):
        return value_set.is_unbounded
    return value_set.inverted and not value_set.listed


def condition(feature: Column, value_set: ValueSet) -> str:
    """Write a set as a condition: `30 < age <= 45`, `home in {own, rent} or missing`."""
    name = visible(feature.name)
    if not value_set.has_values:
        return f"{name} is missing"
    if is_any_value(feature, value_set):
        return f"{name} is anything" if value_set.missing else f"{name} is not missing"
    text = (
        _bounds(name, feature, value_set)
        if isinstance(value_set, Interval)
        else _membership(name, feature, value_set)
    )
    return text + " or missing" if says_missing(feature, value_set) else text


def says_missing(feature: Column, value_set: ValueSet) -> bool:
    """Missing values are worth words if the tree routes them, or the set has no declared value."""
    if not value_set.missing:
        return False
    return feature.shows_missing or (
        isinstance(value_set, CategorySet) and not count_known(feature, value_set)
    )


def _bounds(name: str, feature: Column, value_set: Interval) -> str:
    (over, least), (under, most) = _ends(feature, value_set)
    if value_set.at_most == math.inf:
        return f"{name} {over} {least}"
    lower = "" if value_set.above == -math.inf else f"{least} {over.replace('>', '<')} "
    return f"{lower}{name} {under} {most}"


def _ends(feature: Column | None, numbers: Interval) -> tuple[tuple[str, str], tuple[str, str]]:
    """Return the sign and the number of an interval's lower end, and of its upper end."""
    above, at_most = ends = numbers.above, numbers.at_most
    exact = ends if are_crowded(*ends) else feature.exact_thresholds if feature else ()
    least, most = (end if end in exact else shown(end) for end in ends)
    return (
        (">=" if least > above else ">", as_text(least)),
        ("<" if most > at_most else "<=", as_text(most)),
    )


def for_value(feature: Column, value_set: ValueSet, value: Value | None) -> Column:
    """Return the feature to word a set by, beside a value that rounding must not seem to move."""
    if not isinstance(value_set, Interval) or not isinstance(value, float):
        return feature
    ends = [end for end in (value_set.above, value_set.at_most) if misleads(end, value)]
    return in_full(feature, ends) if ends else feature


def in_full(feature: Column, thresholds: Iterable[float]) -> Column:
    """Return the feature to word a set by, so that these thresholds are not rounded."""
    return replace(feature, exact_thresholds=feature.exact_thresholds.union(thresholds))


def any_other(numbers: Interval) -> str:
    """Name the numbers of an interval as one more category, beside those that are declared."""
    lower, upper = map(" ".join, _ends(None, numbers))
    bounds = [lower] * (numbers.above > -math.inf) + [upper] * (numbers.at_most < math.inf)
    return f"any other {' & '.join(bounds)}".rstrip()


def _membership(name: str, feature: Column, value_set: CategorySet) -> str:
    negated, values = sides(feature, value_set)
    if not values:
        return f"{name} is unseen"
    if len(values) == 1:
        return f"{name} {'!=' if negated else '='} {spell(values[0])}"
    return f"{name} {'not in' if negated else 'in'} {{{listing(values)}}}"


def edge(feature: Column, value_set: ValueSet) -> str:
    """Write a step's condition for under the feature's name: `≤ 45`, `own, rent or missing`."""
    if not value_set.has_values:
        return "missing"
    if is_any_value(feature, value_set):
        return "anything" if value_set.missing else "not missing"
    if isinstance(value_set, Interval):
        lower, upper = map(" ".join, _ends(feature, value_set))
        text = (
            lower.replace(">=", "≥") if value_set.at_most == math.inf else upper.replace("<=", "≤")
        )
    else:
        negated, values = sides(feature, value_set)
        text = listing(values) or "unseen"
        if negated:
            text = f"not {text}" if len(values) == 1 else f"none of {text}"
    if not says_missing(feature, value_set):
        return text
    # After a negation, a plain "or missing" would read as one more thing ruled out.
    return text + (
        "; or missing" if isinstance(value_set, CategorySet) and negated else " or missing"
    )


def conjunction(conditions: Iterable[str]) -> str:
    """Join conditions with `and`. One that has an `or` of its own gets brackets."""
    parts = list(conditions)
    if len(parts) < 2:
        return parts[0] if parts else "always"
    return " and ".join(map(bracketed, parts))


def bracketed(condition: str) -> str:
    return f"({condition})" if condition.endswith(" or missing") else condition


class RuleWriter:
    """Words boxes as rules. A condition that many of them share is worded once."""

    def __init__(self, features: Mapping[str, Column]) -> None:
        self._features = features
        self._worded: dict[tuple[str, ValueSet], str | None] = {}

    def conditions(self, box: Box) -> list[str]:
        """Return a condition for each feature that the box narrows."""
        if any(map(is_empty, box.values())):
            return ["never: the conditions above it contradict each other"]
        for key in box.items():
            if key not in self._worded:
                feature, value_set = self._features[key[0]], key[1]
                is_free = value_set.missing and is_any_value(feature, value_set)
                self._worded[key] = None if is_free else condition(feature, value_set)
        return [text for key in box.items() if (text := self._worded[key])]

    def rule(self, box: Box) -> str:
        return conjunction(self.conditions(box))
