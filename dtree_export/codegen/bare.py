"""What the bare forms share: one function for each answer, on values that need no reading."""

import math
import re
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar, NamedTuple

from dtree_export.codegen import floats, reading
from dtree_export.codegen.emitter import BaseEmitter, Line
from dtree_export.codegen.fields import Field
from dtree_export.codegen.text import words
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.model.interpreter import refuses_unseen
from dtree_export.support.floats import single

# Without these, `<=50K` and `>50K` would get one name, as would -1 and 1, and `A+` and `A-`.
_SIGNS = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "+": "plus", "-": "minus", ".": "point"}
_SIGN = re.compile(r"[<>]=?|\+|(?<!\w)-|-(?!\w)|(?<=\d)\.(?=\d)")


class BareEmitter(BaseEmitter):
    function_size = math.inf
    is_dynamic = False

    def with_tables(self, field: Field) -> Field:
        feature = field.feature
        is_strict = feature.type == "category" and refuses_unseen(feature, self.options.unseen)
        return field._replace(refuses=is_strict)


class Enum(NamedTuple):
    """The type of a category, or of the classes."""

    name: str
    column: Column
    # The name of each value, in order.
    members: dict[Value, str]
    # The name for a missing value, and for an unseen one where that gets an answer.
    missing: str = ""
    unseen: str = ""


class EnumEmitter(BareEmitter):
    """A compiled language, with 32-bit floats for numbers and enums for categories and classes."""

    float_suffix: ClassVar[str] = ""

    def enum(self, column: Column, has_unseen: bool) -> Enum:
        """Name a feature's type and its members."""
        raise NotImplementedError

    def class_enum(self) -> Enum:
        raise NotImplementedError

    @cached_property
    def classes(self) -> Enum | None:
        return None if self.model.is_regression else self.class_enum()

    @cached_property
    def enums(self) -> dict[str, Enum]:
        """The type of each category that the tree splits on, by the feature's name."""
        _ = self.classes  # They have the first choice of names.
        fields = (field for field in self.used if field.feature.type == "category")
        return {x.feature.name: self.enum(x.feature, not x.refuses) for x in fields}

    def members(self, column: Column, name: Callable[[list[str]], str]) -> dict[Value, str]:
        spelt = (_SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", as_text(x)) for x in column.values)
        return dict(zip(column.values, (name(words(text)) for text in spelt), strict=True))

    def own_label(self, value: Value) -> str:
        """Write a label as itself, and not as a member of the classes' enum."""
        return super().label(value)

    def is_tested(self, field: Field, lines: list[Line]) -> bool:
        """Whether a function has a condition on a field. A compiler warns of an idle variable."""
        x = re.escape(self.reach(field.feature))
        return any(re.search(rf"(?<![\w.>]){x} ", line.text) for line in lines)

    def float_literal(self, number: float) -> str:
        """Write a number that a 32-bit float holds."""
        if math.isinf(number):
            return self.literal(number)
        return floats.digits(number) + self.float_suffix

    def bound(self, threshold: float) -> str:
        return self.float_literal(floats.floor(threshold))

    @cached_property
    def markers(self) -> dict[str, dict[float, float]]:
        """For each feature of numbers, the marker that a float stands for, if it does."""
        found = {}
        for feature in (field.feature for field in self.numbers):
            markers = reading.missing_numbers(self.model.rules[feature.name])
            pairs = ((single(marker), marker) for marker in markers)
            # One that is too small or too large for a float must not take the place of 0 or inf.
            found[feature.name] = {x: y for x, y in pairs if x == y or 0 < abs(x) < math.inf}
        return found

    @cached_property
    def marker_tests(self) -> dict[str, str]:
        tests = {}
        for name, markers in self.markers.items():
            x = self.variable.format(self.fields[name].name)
            tests[name] = " || ".join(f"{x} == {self.float_literal(marker)}" for marker in markers)
        return {name: test for name, test in tests.items() if test}
