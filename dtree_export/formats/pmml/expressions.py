"""Reads derived fields and predicates as terms."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from dtree_export.formats.pmml import terms
from dtree_export.formats.pmml.arithmetic import (
    ARITHMETIC,
    calculated,
    normalised,
    numeric,
    refuse_derivation,
)
from dtree_export.formats.pmml.fields import binned, listed, type_of
from dtree_export.formats.pmml.markup import MAX_NESTING, Refusal, parts, required
from dtree_export.formats.pmml.terms import ORDERINGS, Term
from dtree_export.model.columns import as_text
from dtree_export.support.floats import single
from dtree_export.support.formatting import quoted

PREDICATES = {"SimplePredicate", "SimpleSetPredicate", "CompoundPredicate", "True", "False"}

# What an ordering becomes when its arguments change sides.
_MIRRORED = {
    "lessThan": "greaterThan",
    "lessOrEqual": "greaterOrEqual",
    "greaterThan": "lessThan",
    "greaterOrEqual": "lessOrEqual",
}
# Within quotes, a backslash escapes a quote and nothing else. A no-break space is no separator.
_ARRAY_ITEM = re.compile(r'"((?:\\"|[^"])*+)"?|((?:[^\s"]|[\x85\xa0\u2007\u202f])+)')


class Scope:
    """The fields that a model can name. Each is read when it is first asked for."""

    def __init__(
        self, inputs: Mapping[str, Callable[[], Term]], derived: Mapping[str, Element]
    ) -> None:
        self.inputs, self.derived = inputs, derived
        # Each field that was read, with the levels of nesting within it.
        self.fields: dict[str, tuple[Term, int]] = {}
        self.nesting = self.deepest = 0

    def field(self, name: str) -> Term:
        if name not in self.fields:
            outer, self.deepest = self.deepest, self.nesting
            self.fields[name] = self._read_field(name), self.deepest - self.nesting
            self.deepest = outer
        term, height = self.fields[name]
        self._note_nesting(self.nesting + height)
        return term

    def _note_nesting(self, nesting: int) -> None:
        self.deepest = max(self.deepest, nesting)
        if nesting > MAX_NESTING:
            raise Refusal(f"an expression refers to itself, or is nested past {MAX_NESTING} levels")

    def _nested(self, read: Callable[[Element], Term], elements: Sequence[Element]) -> list[Term]:
        self.nesting += 1
        self._note_nesting(self.nesting)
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
        # Without a cache, a chain of fields that each name the last twice takes exponential time.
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
                refuse_derivation("MapValues of several fields, or with an outside table")
            given = self.field(required(pairs[0], "field"))
            table = _table(element, required(pairs[0], "column"), given.type, type_name)
            term = terms.lookup(given, table, _default(element, type_name), type_name)
        elif element.tag == "NormDiscrete":
            given = self.field(required(element, "field"))
            table = {terms.parse(required(element, "value"), given.type): 1.0}
            term = terms.lookup(given, table, 0.0, "double")
        elif element.tag == "Discretize":
            given = numeric(self.field(required(element, "field")))
            bins = [
                (interval, terms.parse(required(each, "binValue"), type_name))
                for each in element.findall("DiscretizeBin")
                for interval in each.findall("Interval")
            ]
            term = binned(given, bins, _default(element, type_name), type_name)
        elif element.tag == "NormContinuous":
            given = numeric(self.field(required(element, "field")))
            term = normalised(given, element)
        else:
            refuse_derivation(element.tag)
        if (text := element.get("mapMissingTo")) is None:
            return term
        filler = terms.constant(terms.parse(text, term.type), term.type)
        return terms.choice(terms.is_missing(given), filler, term)

    def _apply(self, function: str, elements: list[Element], wanted: str) -> Term:
        arguments = self._nested(lambda element: self.expression(element, wanted), elements)
        count = len(arguments)
        if function == "if" and count in (2, 3):
            otherwise = arguments[2] if count == 3 else terms.constant(None, arguments[1].type)
            return terms.choice(arguments[0], arguments[1], otherwise)
        if function in ("isMissing", "isNotMissing") and count == 1:
            return terms.is_missing(arguments[0], function == "isMissing")
        if function == "not" and count == 1:
            return terms.membership(arguments[0], [False])
        if function in ("and", "or"):
            return _compound(function, arguments)
        is_test = function in (*ORDERINGS, "equal", "notEqual")
        is_listing = function in ("isIn", "isNotIn") and count > 1
        if not is_listing and not (count == 2 and (is_test or function in ARITHMETIC)):
            refuse_derivation(f"the function {quoted(function)}")
        is_mirrored = not is_listing and arguments[0].source is None
        term, *others = arguments[::-1] if is_mirrored else arguments
        if any(other.source for other in others):
            refuse_derivation(f"the function {quoted(function)} of two fields")
        values: list[Any]
        if term.type == "string" and function not in ARITHMETIC:
            if arguments[0].type == "float":
                refuse_derivation("a comparison of a float with text")
            written = elements[:1] if is_mirrored else elements[1:]
            values = [
                element.text or "" if element.tag == "Constant" else other.at(None)
                for element, other in zip(written, others, strict=True)
            ]
        else:
            values = [numeric(other).at(None) for other in others]
        if None in values:
            refuse_derivation(f"the function {quoted(function)} of a missing constant")
        if function not in ARITHMETIC and arguments[0].type == "float":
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
        return calculated(function, numeric(term), values[0], type_name, is_mirrored)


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
        if name == "xor":
            return None if None in truths else sum(truths) % 2 == 1
        if decisive in truths:
            return decisive
        return None if None in truths else not decisive

    return terms.combined(members, "boolean", at, "a compound predicate")
