"""The third layer of an emitter: a plan's conditions, as a language writes them."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import ClassVar

from dtree_export.codegen import reading
from dtree_export.codegen.fields import FieldWriter
from dtree_export.codegen.header import Settings
from dtree_export.codegen.plan import Condition
from dtree_export.model.columns import Column, Value
from dtree_export.model.tree import Model

# A set of more values, or of longer ones, is declared as a table.
_INLINE_VALUES = 4
_INLINE_WIDTH = 48
_COMMON_FORMS = {
    "<=": "{x} <= {y}",
    ">": "{x} > {y}",
    "==": "{x} == {y}",
    "!=": "{x} != {y}",
    "or": " || ",
    "and": " && ",
}


class ConditionWriter(FieldWriter):
    # How to reach a field, and to write each test of `{x}` against `{y}`. A key such as
    # "category ==" is for one type of feature, "string ==" for one kind of value, and "==" for all.
    variable: ClassVar[str] = "row.{}"
    forms: ClassVar[Mapping[str, str]] = {}

    def __init__(self, model: Model, options: Settings, reserved: Iterable[str]) -> None:
        super().__init__(model, options, reserved)
        self._groups: dict[tuple[str, tuple[Value, ...]], str] = {}

    def bound(self, threshold: float) -> str:
        return self.literal(threshold)

    def member(self, feature: Column, value: Value) -> str:
        """Write one of a feature's values."""
        return self.literal(value)

    def reach(self, feature: Column) -> str:
        """Write the variable that has a feature's value."""
        return self.variable.format(self.fields[feature.name].name)

    def form(self, key: str, feature: Column, y: str = "") -> str:
        """Write one test of a feature."""
        by_type, by_kind = f"{feature.type} {key}", f"{feature.kind} {key}"
        special = by_type if by_type in self.forms else by_kind
        self.forms_used.add(special)
        pattern = self.forms.get(special) or self._pattern(key)
        return pattern.format(x=self.reach(feature), y=y, name=self.options.name)

    def _pattern(self, key: str) -> str:
        return self.forms.get(key) or _COMMON_FORMS[key]

    def needs_missing_guard(self, feature: Column) -> bool:
        """Whether a missing value could pass `<=`, `>` or `==`, and so needs a test of its own."""
        return False

    def condition(self, condition: Condition) -> str:
        feature, test = condition.feature, condition.test
        if test in ("missing", "present"):
            return self.form(test, feature)
        # A language may have one form for both, such as "<= or missing".
        joint = f"{test} {'or missing' if condition.missing else 'and present'}"
        if condition.missing is not None and joint in self.forms:
            return self.form(joint, feature, self.bound(condition.threshold))
        either, both = self._pattern("or"), self._pattern("and")
        terms = self._terms(condition)
        text = (both if test == "not in" else either).join(terms)
        if condition.missing and (test != "not in" or self.needs_missing_guard(feature)):
            text = f"({text})" if test == "not in" and len(terms) > 1 else text
            return self.form("missing", feature) + either + text
        if condition.missing is False and (test == "not in" or self.needs_missing_guard(feature)):
            text = f"({text})" if test == "in" and len(terms) > 1 else text
            return self.form("present", feature) + both + text
        return text

    def _terms(self, condition: Condition) -> list[str]:
        feature, test, values = condition.feature, condition.test, condition.values
        if not values:
            return [self.form(test, feature, self.bound(condition.threshold))]
        if len(values) > 1 and feature.kind != "boolean" and not self._is_short(values):
            key = (feature.name, values)
            if key not in self._groups:
                self._groups[key] = self.declare(feature, values, "group")
            return [self.form(test, feature, self._groups[key])]
        literals = [self.member(feature, value) for value in values]
        if len(values) > 1 and f"{test} list" in self.forms:
            return [self.form(f"{test} list", feature, ", ".join(literals))]
        return [self.form("==" if test == "in" else "!=", feature, text) for text in literals]

    def _is_short(self, values: tuple[Value, ...]) -> bool:
        is_few = len(values) <= _INLINE_VALUES
        return is_few and sum(len(self.literal(value)) for value in values) <= _INLINE_WIDTH

    def unseen_test(self, feature: Column) -> str:
        """Write the test that a value is present, and is not one of the feature's."""
        if feature.kind == "boolean":
            return self.form("==", feature, self.literal(not feature.values[0]))
        table = self.fields[feature.name].values or ""
        both = self._pattern("and")
        return self.form("present", feature) + both + self.form("not in", feature, table)

    @cached_property
    def marker_tests(self) -> dict[str, str]:
        """Where fields have types, the test that a number means missing, by the feature's name."""
        tests = {}
        for feature in () if self.is_dynamic else self.model.used:
            numbers = reading.missing_numbers(self.model.rules[feature.name])
            if numbers and feature.kind == "number":
                tests[feature.name] = self.condition(Condition(feature, "in", values=numbers))
        return tests

    @property
    def tests_missing_numbers(self) -> bool:
        return not self.forms_used.isdisjoint({"number missing", "number present"})
