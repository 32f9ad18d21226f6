"""PMML's fields, expressions and predicates, each as a function of one raw cell.

A term can be evaluated, and it knows its marks: the few cells at which its value may jump. To find
the split that some predicates make, it is then enough to try a cell at each mark and between them.
"""

import math
import operator
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

from dtree_export.formats.pmml.markup import Refusal
from dtree_export.model.columns import Column, Value
from dtree_export.support.floats import equivalent_double, last_double, single
from dtree_export.support.formatting import named, quoted

# In the order in which arithmetic widens them.
NUMBER_TYPES = ("boolean", "integer", "float", "double")
ORDERINGS = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
}
ON_RAW_COLUMNS = "Compute such a field before training, so that the tree splits on raw columns."

_TRUTHS = {"true": True, "false": False}


class Undefined(Exception):
    """PMML gives an error for this cell."""


class StandIn(Enum):
    """What stands in for the categories that are no term's marks."""

    DECLARED = "a value of the field"
    UNSEEN = "any other"


class Shape(IntEnum):
    """What a term does between two of its marks, unless it is constant there."""

    STEPS = 0
    RAW = 1
    # The raw number, rounded to 32 bits.
    SINGLE = 2
    # It rises, or it falls.
    MONOTONE = 3


@dataclass(eq=False)
class Source:
    """A column of the raw row."""

    column: Column
    # Whether a category that is not declared reaches the predicates as it is.
    takes_any: bool = False
    # Such categories that the predicates name.
    named: dict[Value, None] = field(default_factory=dict)


class Term(NamedTuple):
    """`at` gives its value for a cell, and None stands for a missing one.

    The marks of a number are thresholds, and those of a category are values.
    """

    source: Source | None
    type: str
    at: Callable[[Any], Any]
    marks: frozenset[Any] = frozenset()
    shape: Shape = Shape.STEPS
    # The values of an ordinal field, by rank.
    ranks: Mapping[Value, int] | None = None

    @property
    def is_on_category(self) -> bool:
        return self.source is not None and self.source.column.type == "category"


def parse(text: str, type_name: str) -> Any:
    """Read a value of a PMML type. Comparisons take any number, even with an integer field."""
    if type_name == "string":
        return text
    word = text.strip().lower()
    try:
        number = float(_TRUTHS.get(word, word))
    except ValueError:
        number = math.nan
    if math.isnan(number) or type_name not in NUMBER_TYPES:
        raise Refusal(f"it has {quoted(text)} where a value of the type {type_name} belongs")
    if type_name == "boolean" and number in (0, 1):
        return bool(number)
    if type_name != "float":
        return number
    below, above = single(just_below(number)), single(math.nextafter(number, math.inf))
    if below < above < math.inf and number == (below + above) / 2:
        # Rounding twice would decide a tie that the digits do not have.
        excess = Decimal(word).compare(Decimal(number))
        return single(number) if not excess else above if excess > 0 else below
    return single(number)


def just_below(number: float) -> float:
    """`x < number` is `x <=` this."""
    return math.nextafter(number, -math.inf)


def constant(value: Any, type_name: str) -> Term:
    return Term(None, type_name, lambda _: value)


def widest(terms: Iterable[Term]) -> str:
    types = {term.type for term in terms}
    if len(types) > 1 and not types.issubset(NUMBER_TYPES):
        raise Refusal("one of its expressions mixes text and numbers", ON_RAW_COLUMNS)
    return max(types, key=lambda name: name in NUMBER_TYPES and NUMBER_TYPES.index(name))


def combined(
    terms: Sequence[Term], type_name: str, at: Callable[[Any], Any], what: str = "an expression"
) -> Term:
    """Return a term that, between the marks of some others, is constant or is one of them."""
    sources = list(dict.fromkeys(term.source for term in terms if term.source))
    if len(sources) > 1:
        names = named([source.column.name for source in sources])
        raise Refusal(f"it has {what} on several fields, {names}", ON_RAW_COLUMNS)
    shapes = {term.shape for term in terms} - {Shape.STEPS} or {Shape.STEPS}
    marks = frozenset().union(*[term.marks for term in terms])
    shape = shapes.pop() if len(shapes) == 1 else Shape.MONOTONE
    return Term(sources[0] if sources else None, type_name, at, marks, shape)


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    def at(cell: Any) -> Any:
        holds = test.at(cell)
        return None if holds is None else (then if holds else otherwise).at(cell)

    return combined([test, then, otherwise], widest([then, otherwise]), at)


def filled(term: Term, text: str | None) -> Term:
    """Replace a missing value, if there is a text to replace it with."""
    if text is None:
        return term
    own, filler = term.at, parse(text, term.type)
    return term._replace(at=lambda cell: filler if (value := own(cell)) is None else value)


def is_missing(term: Term, wanted: bool = True) -> Term:
    own = term.at
    return Term(term.source, "boolean", lambda cell: (own(cell) is None) == wanted, term.marks)


def _through(term: Term, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Apply a function to a term's value, unless that is missing."""
    own = term.at
    return lambda cell: None if (value := own(cell)) is None else function(value)


def monotone(term: Term, function: Callable[[Any], Any], type_name: str) -> Term:
    """Apply a function that rises or falls, at least between the term's marks."""
    term = _enumerated(term)
    shape = Shape.MONOTONE if term.shape else Shape.STEPS
    return Term(term.source, type_name, _through(term, function), term.marks, shape)


def steps(
    term: Term, function: Callable[[Any], Any], type_name: str, bounds: Iterable[float]
) -> Term:
    """Apply a function that changes only from one of the bounds to the next number above it."""
    term = _enumerated(term)
    marks = term.marks.union([cut for bound in bounds for cut in _crossings(term, bound)])
    return Term(term.source, type_name, _through(term, function), marks)


def lookup(term: Term, table: Mapping[Any, Any], default: Any, type_name: str) -> Term:
    def function(value: Any) -> Any:
        return table.get(value, default)

    if term.source is None or not term.shape:
        return Term(term.source, type_name, _through(term, function), term.marks)
    if not term.is_on_category:
        return steps(term, function, type_name, [*table, *map(just_below, table)])
    source, declared = term.source, term.source.column.positions
    if source.takes_any:
        source.named.update(dict.fromkeys(key for key in table if key not in declared))
    marks = term.marks.union([key for key in table if source.takes_any or key in declared])
    return Term(source, type_name, _through(term, function), marks)


def membership(term: Term, values: Iterable[Any], wanted: bool = True) -> Term:
    return lookup(term, dict.fromkeys(values, wanted), not wanted, "boolean")


def comparison(term: Term, name: str, value: Any) -> Term:
    if name in ("equal", "notEqual"):
        return membership(term, [value], name == "equal")
    if name not in ORDERINGS:
        raise Refusal(f"it has the unknown operator {quoted(name)}")
    holds, ranks = ORDERINGS[name], term.ranks
    if ranks and value in ranks:
        term, value = _enumerated(term, is_ranked=True), ranks[value]
        term = term._replace(at=_through(term, lambda x: _rank(ranks, x)))
    elif term.type == "string":
        raise Refusal(f"it asks what is {name} {quoted(value)}, which has no place in an order")
    bound = just_below(value) if name in ("lessThan", "greaterOrEqual") else value
    return steps(term, lambda x: holds(x, value), "boolean", [bound])


def _rank(ranks: Mapping[Value, int], value: Value) -> int:
    if value not in ranks:
        raise Undefined
    return ranks[value]


def cast(term: Term, type_name: str) -> Term:
    """Convert to another type. A fraction stays as it is, where PMML refuses it as an integer."""
    if type_name == term.type:
        return term
    if type_name == "string" and term.type in ("integer", "boolean") and _is_discrete(term):
        return monotone(term, _spelt_whole if term.type == "integer" else _spelt_truth, "string")
    if type_name in NUMBER_TYPES and term.type == "string":
        return monotone(term, lambda text: _number(text, type_name), type_name)
    if type_name not in NUMBER_TYPES or term.type not in NUMBER_TYPES:
        raise Refusal(f"it casts {term.type} to {quoted(type_name)}", ON_RAW_COLUMNS)
    if type_name != "float" or (term.is_on_category and term.type != "double"):
        return term._replace(type=type_name, ranks=None)
    rounded = monotone(term, single, "float")
    is_raw = rounded.shape and term.shape in (Shape.RAW, Shape.SINGLE)
    return rounded._replace(shape=Shape.SINGLE) if is_raw else rounded


def _is_discrete(term: Term) -> bool:
    return term.is_on_category or not term.shape


def _spelt_whole(number: float) -> str:
    return f"{number:.0f}"


def _spelt_truth(truth: bool) -> str:
    return "true" if truth else "false"


def _number(text: str, type_name: str) -> Any:
    try:
        return parse(text, type_name)
    except Refusal:
        raise Undefined from None


def _enumerated(term: Term, *, is_ranked: bool = False) -> Term:
    """Make every value of a category a mark, for a function that may tell any of them apart."""
    if term.source is None or not term.shape or not term.is_on_category:
        return term
    column = term.source.column
    if term.source.takes_any and not is_ranked:
        raise Refusal(
            f"it computes with {quoted(column.name)}, a category that may have any value",
            'Give its DataField optype="continuous", or declare its values.',
        )

    def known(value: Any) -> Any:
        if isinstance(value, StandIn):
            raise Undefined
        return value

    return Term(term.source, term.type, _through(term, known), term.marks.union(column.values))


def _crossings(term: Term, bound: float) -> list[float]:
    """Return the thresholds on the raw number at which the term may pass a bound."""
    if not term.shape or math.isinf(bound):
        return []
    if term.shape != Shape.MONOTONE:
        cut = bound if term.shape == Shape.RAW else equivalent_double(bound)
        return [cut] if math.isfinite(cut) else []

    def is_low(cell: float) -> bool:
        value = term.at(cell)
        return value is not None and value <= bound

    cuts = []
    for above, end in pairwise([-math.inf, *sorted(term.marks), sys.float_info.max]):
        start = math.nextafter(above, math.inf)
        if start < end and (side := is_low(start)) != is_low(end):
            cuts.append(last_double(is_low if side else lambda x: not is_low(x), start, end))
    return cuts
