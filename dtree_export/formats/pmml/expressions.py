"""Reads derived fields and predicates as terms."""

import functools
import math
import operator
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn
from xml.etree.ElementTree import Element

from dtree_export.formats.pmml import terms
from dtree_export.formats.pmml.fields import binned, listed, type_of
from dtree_export.formats.pmml.markup import MAX_NESTING, Refusal, parts, required
from dtree_export.formats.pmml.terms import ON_RAW_COLUMNS, ORDERINGS, Term
from dtree_export.model.columns import as_text
from dtree_export.support.floats import single
from dtree_export.support.formatting import quoted

PREDICATES = {"SimplePredicate", "SimpleSetPredicate", "CompoundPredicate", "True", "False"}

# Each gives the same double in Java and here. `ln`, `exp` and `pow` do not.
_ARITHMETIC: Mapping[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": min,
    "max": max,
}
_MIRRORED = dict(zip(ORDERINGS, [*ORDERINGS][2:] + [*ORDERINGS][:2], strict=True))
# Within quotes, a backslash escapes a quote and nothing else. A no-break space parts nothing.
_ARRAY_ITEM = re.compile(r'"((?:\\"|[^"])*+)"?|((?:[^\s"]|[\x85\xa0\u2007\u202f])+)')


class Scope:
    """The fields that a model can name. Each is read when it is first asked for."""

    def __init__(
        self, inputs: Mapping[str, Callable[[], Term]], derived: Mapping[str, Element]
    ) -> None:
        self.inputs, self.derived = inputs, derived
        self.fields: dict[str, tuple[Term, int]] = {}
        self.nesting = self.deepest = 0

    def field(self, name: str) -> Term:
        if name not in self.fields:
            outer, self.deepest = self.deepest, self.nesting
            self.fields[name] = self._read_field(name), self.deepest - self.nesting
            self.deepest = outer
        term, height = self.fields[name]
        self._reach(self.nesting + height)
        return term

    def _reach(self, nesting: int) -> None:
        self.deepest = max(self.deepest, nesting)
        if nesting > MAX_NESTING:
            raise Refusal(f"an expression refers to itself, or is nested past {MAX_NESTING} levels")

    def _nested(self, read: Callable[[Element], Term], elements: Sequence[Element]) -> list[Term]:
        self.nesting += 1
        self._reach(self.nesting)
        found = [read(element) for element in elements]
        self.nesting -= 1
        return found

    def _read_field(self, name: str) -> Term:
        if name in self.inputs:
            return self.inputs[name]()
        if name not in self.derived:
            raise Refusal(f"it tests {quoted(name)}, which is no input or derived field")
        field = self.derived[name]
        body = [part for part in parts(field) if part.tag not in ("Value", "Interval")]
        if len(body) != 1:
            raise Refusal(f"its derived field {quoted(name)} does not have one expression")
        type_name = type_of(field)
        (term,) = self._nested(lambda part: self.expression(part, type_name), body)
        term = terms.cast(term, type_name)
        if field.get("optype") != "ordinal":
            term = term._replace(ranks=None)
        elif texts := listed(field):
            term = term._replace(ranks={terms.parse(x, type_name): n for n, x in enumerate(texts)})
        # A field that others name twice, and so on up, would take exponential time.
        return term._replace(at=functools.lru_cache(maxsize=1)(term.at))

    def predicate(self, element: Element) -> Term:
        """Its value is true, false, or None for unknown."""
        if element.tag == "SimplePredicate":
            term, name = self.field(required(element, "field")), required(element, "operator")
            if name in ("isMissing", "isNotMissing"):
                return terms.is_missing(term, name == "isMissing")
            return terms.comparison(term, name, terms.parse(required(element, "value"), term.type))
        if element.tag == "SimpleSetPredicate":
            found = _ARRAY_ITEM.findall(element.findtext("Array", ""))
            texts = (bare or within.replace('\\"', '"') for within, bare in found)
            is_in = required(element, "booleanOperator") == "isIn"
            return self._listing(required(element, "field"), texts, is_in)
        if element.tag == "CompoundPredicate":
            return self._compound(required(element, "booleanOperator"), list(parts(element)))
        if element.tag not in PREDICATES:
            raise Refusal(f"it has a {element.tag} element where a predicate belongs")
        return terms.constant(element.tag == "True", "boolean")

    def _compound(self, name: str, elements: list[Element]) -> Term:
        """Some tools spell a set as `or` of many `equal`, which would be tried one by one."""
        listing = {"or": "equal", "and": "notEqual"}.get(name, "")
        sets: defaultdict[str, list[str]] = defaultdict(list)
        others = []
        for element in elements:
            if listing and element.get("operator") == listing:
                sets[required(element, "field")].append(required(element, "value"))
            else:
                others.append(element)
        members = [self._listing(field, texts, name == "or") for field, texts in sets.items()]
        return _compound(name, members + self._nested(self.predicate, others))

    def _listing(self, field: str, texts: Iterable[str], wanted: bool) -> Term:
        term = self.field(field)
        return terms.membership(term, [terms.parse(text, term.type) for text in texts], wanted)

    def expression(self, element: Element, wanted: str = "string") -> Term:
        """`wanted` is the type of a table's or a bin's values, where they do not say."""
        type_name = element.get("dataType", wanted)
        if element.tag == "Constant":
            return _constant(element)
        if element.tag == "Apply":
            term = self._apply(required(element, "function"), list(parts(element)), wanted)
            term = terms.filled(term, element.get("mapMissingTo"))
            return terms.filled(term, element.get("defaultValue"))
        if element.tag == "FieldRef":
            return terms.filled(self.field(required(element, "field")), element.get("mapMissingTo"))
        if element.tag == "MapValues":
            pairs = element.findall("FieldColumnPair")
            if len(pairs) != 1 or element.find("InlineTable") is None:
                _refuse("MapValues of several fields, or with an outside table")
            given = self.field(required(pairs[0], "field"))
            table = _table(element, required(pairs[0], "column"), given.type, type_name)
            term = terms.lookup(given, table, _default(element, type_name), type_name)
        elif element.tag == "NormDiscrete":
            given = self.field(required(element, "field"))
            table = {terms.parse(required(element, "value"), given.type): 1.0}
            term = terms.lookup(given, table, 0.0, "double")
        elif element.tag == "Discretize":
            given = _numeric(self.field(required(element, "field")))
            bins = [
                (interval, terms.parse(required(each, "binValue"), type_name))
                for each in element.findall("DiscretizeBin")
                for interval in each.findall("Interval")
            ]
            term = binned(given, bins, _default(element, type_name), type_name)
        elif element.tag == "NormContinuous":
            given = _numeric(self.field(required(element, "field")))
            term = _normalised(given, element)
        else:
            _refuse(element.tag)
        if (text := element.get("mapMissingTo")) is None:
            return term
        filler = terms.constant(terms.parse(text, term.type), term.type)
        return terms.choice(terms.is_missing(given), filler, term)

    def _apply(self, function: str, elements: list[Element], wanted: str) -> Term:
        arguments = self._nested(lambda element: self.expression(element, wanted), elements)
        count = len(arguments)
        if function == "if" and count in (2, 3):
            return terms.choice(*[*arguments, terms.constant(None, arguments[1].type)][:3])
        if function in ("isMissing", "isNotMissing") and count == 1:
            return terms.is_missing(arguments[0], function == "isMissing")
        if function == "not" and count == 1:
            return terms.membership(arguments[0], [False])
        if function in ("and", "or"):
            return _compound(function, arguments)
        is_test = function in (*ORDERINGS, "equal", "notEqual")
        is_listing = function in ("isIn", "isNotIn") and count > 1
        if not is_listing and not (count == 2 and (is_test or function in _ARITHMETIC)):
            _refuse(f"the function {quoted(function)}")
        is_mirrored = not is_listing and arguments[0].source is None
        term, *others = arguments[::-1] if is_mirrored else arguments
        if any(other.source for other in others):
            _refuse(f"the function {quoted(function)} of two fields")
        values: list[Any]
        if term.type == "string" and function not in _ARITHMETIC:
            if arguments[0].type == "float":
                _refuse("a comparison of a float with text")
            written = elements[:1] if is_mirrored else elements[1:]
            values = [
                element.text or "" if element.tag == "Constant" else other.at(None)
                for element, other in zip(written, others, strict=True)
            ]
        else:
            values = [_numeric(other).at(None) for other in others]
        if None in values:
            _refuse(f"the function {quoted(function)} of a missing constant")
        if function not in _ARITHMETIC and arguments[0].type == "float":
            # A test is made in the type of its first argument.
            term, values = terms.cast(term, "float"), list(map(single, values))
        if is_listing:
            # Unlike a predicate, the function takes a missing value to be in no list.
            is_in = terms.membership(term, values, function == "isIn")
            return terms.filled(is_in, as_text(function != "isIn"))
        if is_test:
            name = _MIRRORED.get(function, function) if is_mirrored else function
            return terms.comparison(term._replace(ranks=None), name, values[0])
        type_name = terms.widest(arguments)
        return _arithmetic(function, _numeric(term), values[0], type_name, is_mirrored)


def _refuse(what: str) -> NoReturn:
    raise Refusal(f"a field that it splits on is derived with {what}", ON_RAW_COLUMNS)


def _numeric(term: Term) -> Term:
    if term.type == "string":
        _refuse("arithmetic on text")
    return term


def _constant(element: Element) -> Term:
    text, type_name = element.text or "", element.get("dataType")
    if type_name is None:
        is_number = re.fullmatch(r"\s*[-+]?(\d++\.?\d*+|\.\d+)([eE][-+]?\d+)?\s*", text)
        type_name = ("double" if re.search("[.eE]", text) else "integer") if is_number else "string"
    is_missing = element.get("missing") == "true" or (not text and type_name != "string")
    return terms.constant(None if is_missing else terms.parse(text, type_name), type_name)


def _default(element: Element, type_name: str) -> Any:
    text = element.get("defaultValue")
    return None if text is None else terms.parse(text, type_name)


def _table(element: Element, column: str, key_type: str, value_type: str) -> dict[Any, Any]:
    names = [name.rpartition(":")[2] for name in (column, required(element, "outputColumn"))]
    table = {}
    for row in element.iterfind("InlineTable/row"):
        cells = {cell.tag: cell.text or "" for cell in row}
        if not cells.keys() >= set(names):
            raise Refusal("a row of one of its InlineTable elements lacks a cell")
        table[terms.parse(cells[names[0]], key_type)] = terms.parse(cells[names[1]], value_type)
    return table


def _arithmetic(function: str, term: Term, other: float, type_name: str, is_mirrored: bool) -> Term:
    if (function == "/" and (is_mirrored or not other)) or math.isinf(other):
        _refuse("a division by a field or by zero, or an infinite constant")
    calculate = _ARITHMETIC[function]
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


def _normalised(term: Term, element: Element) -> Term:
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


def _compound(name: str, members: list[Term]) -> Term:
    """Join truths in three-valued logic."""
    if name not in ("and", "or", "xor", "surrogate") or not members:
        raise Refusal(f"it has an empty or unknown compound predicate, {quoted(name)}")
    if name == "surrogate" and len({member.source for member in members} - {None}) > 1:
        raise Refusal(
            "it has surrogate splits, which ask another field where one is missing",
            "Train it without them: `maxsurrogate = 0` in rpart, and 0 surrogates in SPSS or SAS.",
        )
    tests, decisive = [member.at for member in members], name == "or"

    def at(cell: Any) -> bool | None:
        if name == "surrogate":
            return next((truth for test in tests if (truth := test(cell)) is not None), None)
        truths = [test(cell) for test in tests]
        if name != "xor" and decisive in truths:
            return decisive
        return None if None in truths else sum(truths) % 2 == 1 if name == "xor" else not decisive

    return terms.combined(members, "boolean", at, "a compound predicate")
