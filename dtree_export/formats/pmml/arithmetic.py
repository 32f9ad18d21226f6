"""Applies PMML's arithmetic to a term, bit for bit as Java does."""

import math
import operator
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any, NoReturn
from xml.etree.ElementTree import Element

from dtree_export.formats.pmml import terms
from dtree_export.formats.pmml.markup import Refusal, required
from dtree_export.formats.pmml.terms import ON_RAW_COLUMNS, Term
from dtree_export.support.floats import single

# Each gives the same double in Java and here. `ln`, `exp` and `pow` do not.
ARITHMETIC: Mapping[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": min,
    "max": max,
}


def refuse_derivation(what: str) -> NoReturn:
    raise Refusal(f"a field that it splits on is derived with {what}", ON_RAW_COLUMNS)


def numeric(term: Term) -> Term:
    if term.type == "string":
        refuse_derivation("arithmetic on text")
    return term


def calculated(function: str, term: Term, other: float, type_name: str, is_mirrored: bool) -> Term:
    if (function == "/" and (is_mirrored or not other)) or math.isinf(other):
        refuse_derivation("a division by a field or by zero, or an infinite constant")
    calculate = ARITHMETIC[function]
    if type_name == "float":
        term, other = terms.cast(term, "float"), single(other)

    def result(number: float) -> float:
        exact = calculate(other, number) if is_mirrored else calculate(number, other)
        if type_name == "integer" and function == "/":
            return math.modf(exact)[1]
        return single(exact) if type_name == "float" else exact

    found = terms.monotone(term, result, type_name)
    # These two leave out a missing argument.
    return terms.filled(found, repr(other)) if function in ("min", "max") else found


def normalised(term: Term, element: Element) -> Term:
    """Interpolate between the LinearNorm elements."""
    knots = element.findall("LinearNorm")
    xs, ys = ([terms.parse(required(k, key), "double") for k in knots] for key in ("orig", "norm"))
    if len(xs) < 2 or xs != sorted(set(xs)):
        raise Refusal("one of its NormContinuous elements does not have rising points")
    outliers = element.get("outliers", "asIs")

    def result(x: float) -> Any:
        if outliers != "asIs" and not xs[0] <= x <= xs[-1]:
            return None if outliers == "asMissingValues" else ys[0] if x < xs[0] else ys[-1]
        at = bisect_left(xs, x, 1, len(xs) - 1) - 1
        return ys[at] + (x - xs[at]) / (xs[at + 1] - xs[at]) * (ys[at + 1] - ys[at])

    pieces = terms.steps(term, result, "double", [terms.just_below(xs[0]), *xs[1:]])
    return terms.monotone(term, result, "double")._replace(marks=pieces.marks)
