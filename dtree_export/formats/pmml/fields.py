"""Reads an input field: its column, and what its MiningField makes of a raw cell."""

import math
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

from dtree_export.formats.pmml import terms
from dtree_export.formats.pmml.markup import Refusal, required
from dtree_export.formats.pmml.terms import Shape, Source, StandIn, Term
from dtree_export.model.cells import NUMBER_MARKERS, as_marker
from dtree_export.model.columns import Column, Value, tidy_number
from dtree_export.support.formatting import quoted

TYPES = ("string", *terms.NUMBER_TYPES)


def as_value(value: Any) -> Value:
    """Spell a category or a label as a tree holds it."""
    own: Value = tidy_number(value) if type(value) is float else value
    return own


def listed(field: Element, kind: str = "valid") -> list[str]:
    """Return the texts of a field's valid, invalid or missing values."""
    values = field.findall("Value")
    return [required(value, "value") for value in values if value.get("property", "valid") == kind]


def type_of(field: Element) -> str:
    """Before PMML 3.1, a field could leave out its type."""
    return field.get("dataType") or ("double" if field.get("optype") == "continuous" else "string")


def bounds(interval: Element) -> tuple[float, float]:
    """Return the numbers with `above < x <= at_most` that an Interval holds."""
    closure = required(interval, "closure")
    above = terms.parse(interval.get("leftMargin", "-inf"), "double")
    at_most = terms.parse(interval.get("rightMargin", "inf"), "double")
    return (
        terms.just_below(above) if closure.startswith("closed") else above,
        at_most if closure.endswith("Closed") or at_most == math.inf else terms.just_below(at_most),
    )


def binned(term: Term, bins: list[tuple[Element, Any]], default: Any, type_name: str) -> Term:
    """Give a number the value of the last Interval that holds it, as JPMML does."""
    spans = [(*bounds(interval), value) for interval, value in reversed(bins)]

    def value_of(number: float) -> Any:
        return next((x for above, at_most, x in spans if above < number <= at_most), default)

    return terms.steps(term, value_of, type_name, [end for span in spans for end in span[:2]])


class Input:
    """A DataField of one of `TYPES`, with its MiningField."""

    def __init__(self, data: Element, mining: Element) -> None:
        self.data, self.mining = data, mining
        self.name, self.type = required(data, "name"), type_of(data)
        self.optype = mining.get("optype") or data.get("optype")
        self.valid = listed(data)
        self.is_category = self.type in ("string", "boolean") or (
            self.optype == "categorical" or (self.optype == "ordinal" and bool(self.valid))
        )
        if self.is_category and self.type == "float":
            # So that the category 0.1 is the 0.1 of a table.
            self.type = "double"
        treatment = mining.get("invalidValueTreatment", "returnInvalid")
        self.replacement = mining.get("invalidValueReplacement")
        self.replaces = treatment == "asMissing" or self.replacement is not None
        self.passes = not self.replaces and treatment != "returnInvalid"
        self.source = self._category() if self.is_category else Source(self._number())

    def values(self, texts: list[str]) -> list[Any]:
        """Text that is no value of the field's type can match no number."""
        found = []
        for text in texts:
            with suppress(Refusal):
                found.append(terms.parse(text, self.type))
        return list(dict.fromkeys(found))

    def _markers(self) -> tuple[str | float, ...]:
        texts = (text for text in listed(self.data, "missing") if text.strip())
        return tuple(as_marker(text) for text in texts if text not in NUMBER_MARKERS)

    def _number(self) -> Column:
        ends = [
            terms.parse(interval.get(margin, "inf"), "double")
            for interval in self.data.findall("Interval")
            for margin in ("leftMargin", "rightMargin")
        ]
        span = (min(ends), max(ends)) if ends and all(map(math.isfinite, ends)) else None
        return Column(self.name, "number", blanks=None, missing=self._markers(), range=span)

    def _category(self) -> Source:
        is_truth = self.type == "boolean"
        valid = self.values(self.valid) or [False, True] * is_truth
        invalid = self.values(listed(self.data, "invalid")) * self.replaces
        values = tuple(map(as_value, dict.fromkeys([*valid, *invalid])))
        is_open = not is_truth and (not valid or self.passes or self.replaces)
        is_text = self.type == "string"
        blanks = [text for text in listed(self.data, "missing") if text and text not in values]
        column = Column(
            self.name,
            "category",
            values,
            aliases=dict.fromkeys(blanks * is_text),
            blanks=None,
            missing=() if is_text else self._markers(),
            # PMML answers for `RED` as for any unseen value, and not as for `red`.
            keep_case=is_open and is_text,
            open=is_open,
            ordered=self.optype == "ordinal",
        )
        return Source(column, takes_any=is_open and (not valid or self.passes))

    def term(self) -> Term:
        """Where an invalid value is an error, it goes on as it is: a tree answers every row."""
        term = self._category_term() if self.is_category else self._number_term()
        return terms.filled(term, self.mining.get("missingValueReplacement"))

    def _replacement(self) -> Any:
        return None if self.replacement is None else terms.parse(self.replacement, self.type)

    def _category_term(self) -> Term:
        column = self.source.column
        changed = dict.fromkeys(self.values(listed(self.data, "missing")))
        if self.replaces:
            invalid = self.values(listed(self.data, "invalid"))
            invalid += [StandIn.UNSEEN] * bool(self.valid)
            changed |= dict.fromkeys(invalid, self._replacement())
        marks = frozenset(value for value in changed if value in column.positions)
        ranks = column.positions if column.ordered else None
        return Term(self.source, self.type, lambda x: changed.get(x, x), marks, Shape.RAW, ranks)

    def _number_term(self) -> Term:
        raw = Term(self.source, "double", lambda cell: cell, shape=Shape.RAW)
        raw = terms.cast(raw, self.type)
        term = self._without_outliers(raw)
        if self.replaces and self.type == "integer":
            raise Refusal(
                f"it replaces fractions in the integer field {quoted(self.name)}",
                'Give that DataField dataType="double".',
            )
        if not self.replaces and not (self.passes and term is not raw):
            return term
        treated = terms.constant(self._replacement(), self.type) if self.replaces else raw
        if intervals := self.data.findall("Interval"):
            is_valid = binned(raw, [(each, True) for each in intervals], False, "boolean")
            term = terms.choice(is_valid, term, treated)
        elif self.valid:
            term = terms.choice(terms.membership(raw, self.values(self.valid)), term, treated)
        if invalid := self.values(listed(self.data, "invalid")):
            term = terms.choice(terms.membership(raw, invalid), treated, term)
        return term

    def _without_outliers(self, raw: Term) -> Term:
        treatment, term = self.mining.get("outliers", "asIs"), raw
        for attribute, beyond in (("lowValue", "lessThan"), ("highValue", "greaterThan")):
            if treatment != "asIs" and (text := self.mining.get(attribute)) is not None:
                limit = terms.parse(text, self.type)
                is_outlier = terms.comparison(raw, beyond, limit)
                value = limit if treatment == "asExtremeValues" else None
                term = terms.choice(is_outlier, terms.constant(value, self.type), term)
        return term
