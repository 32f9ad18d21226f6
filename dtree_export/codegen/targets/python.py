"""Python 3.8 and later."""

import keyword
import math
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.text import escape_code_point, quoted, upper_case, word_set
from dtree_export.model.columns import MAX_WHOLE, Column, Value, tidy_number


class Emitter(BaseEmitter):
    title = "Python"
    keywords = frozenset(keyword.kwlist)
    own_names = word_set(
        """Any CLASSES Container Decimal FEATURES Mapping OverflowError Real TARGET TypeError
        ValueError annotations bool bytes dict float frozenset getattr hasattr int isinstance l len
        math object row str tuple type zip"""
    )
    # One function, as its local variables are much of its speed.
    function_size = math.inf
    is_dynamic = True
    variable = "{}"
    forms: ClassVar = {
        "in": "{x} in {y}",
        "not in": "{x} not in {y}",
        "in list": "{x} in {{{y}}}",
        "not in list": "{x} not in {{{y}}}",
        "boolean ==": "{x} is {y}",
        "boolean !=": "{x} is not {y}",
        "missing": "{x} is None",
        "present": "{x} is not None",
        "number missing": "_is_missing({x})",
        "number present": "not _is_missing({x})",
        "or": " or ",
        "and": " and ",
    }

    def string(self, text: str) -> str:
        return quoted(text, escape_code_point)

    def number(self, number: float) -> str:
        return repr(tidy_number(number))

    def boolean(self, truth: bool) -> str:
        return repr(truth)

    def label(self, value: Value) -> str:
        # `1` stays an int and `1.0` a float, as the interpreter returns them.
        return repr(value) if self.model.target.kind == "number" else self.literal(value)

    def table_style(self, parts: list[str]) -> str:
        return "_" + upper_case(parts)

    def reserved_fields(self) -> Iterable[str]:
        return self.keywords | self.own_names | {self.name, self.proba_name}

    def lists_values(self, feature: Column) -> bool:
        # A value found among them needs no other check.
        return feature.type == "category"

    @property
    def label_type(self) -> str:
        if all(type(label) is int for label in self.model.target.values or [0.0]):
            return "int"
        return {"string": "str", "boolean": "bool"}.get(self.label_kind, "float")

    @cached_property
    def takes_ints(self) -> bool:
        """Whether every int compares with the tree's numbers as its nearest double does."""
        numbers = [number for own in self.model.thresholds.values() for number in own]
        return all(abs(number) < MAX_WHOLE for number in numbers)
