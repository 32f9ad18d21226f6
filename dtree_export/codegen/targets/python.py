"""Python 3.8 and later."""

import keyword
import math
import re
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.reading import Pairs, has_letters
from dtree_export.codegen.text import escape_code_point, quoted, upper_case, word_set
from dtree_export.model.cells import SPACES, CellRule, lower_case
from dtree_export.model.columns import MAX_WHOLE, Column, Value, tidy_number


class Emitter(BaseEmitter):
    title = "Python"
    honours = word_set("bare leaf name proba")
    keywords = frozenset(keyword.kwlist)
    own_names = word_set(
        """Any CLASSES Decimal FEATURES ImportError Integral Number OverflowError Real TARGET
        TypeError ValueError abs bool bytes dict float getattr hasattr int isinstance l len math
        object range re row str type zip"""
    )
    # One function, as its local variables are much of its speed.
    function_size = math.inf
    is_dynamic = True
    infinity = "math.inf"
    pair = "{}: {}"
    blank = "None"
    variable = "{}"
    forms: ClassVar = {
        "in": "{x} in {y}",
        "not in": "{x} not in {y}",
        "in list": "{x} in {{{y}}}",
        "not in list": "{x} not in {{{y}}}",
        "boolean ==": "{x} is {y}",
        "boolean !=": "{x} is not {y}",
        "category missing": "{x} is None",
        "category present": "{x} is not None",
        "number missing": "_is_missing({x})",
        "number present": "not _is_missing({x})",
        # NaN fails every comparison. This is several times as quick as a call.
        "<= or missing": "not {x} > {y}",
        "> or missing": "not {x} <= {y}",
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
        return self.keywords | self.own_names | self.function_names

    def folded(self, feature: Column) -> Pairs | None:
        """None stands for the values themselves, which is all that most need."""
        pairs = super().folded(feature) or []
        if self.tells_booleans_apart:
            pairs = [(str(key) if isinstance(key, bool) else key, value) for key, value in pairs]
        else:
            pairs = [pair for pair in pairs if not isinstance(pair[0], bool)]
        # The keys that would find a value, if the values were looked up in place of a table.
        found = {
            value: value
            for value in feature.values
            if not isinstance(value, str)
            or value in ("True", "False")
            or (value == lower_case(value).strip(SPACES) and has_letters(value))
        }
        return None if dict(pairs) == found else pairs

    @cached_property
    def tells_booleans_apart(self) -> bool:
        """Whether some category takes True otherwise than 1, which to a dict is the same key."""

        def read(rule: CellRule, cell: Value) -> Value | None:
            return "" if rule.is_unseen(value := rule.read(cell)) else value

        rules = [self.model.rules[x.name] for x in self.model.used if x.values]
        return any(read(rule, x) != read(rule, float(x)) for rule in rules for x in (False, True))

    @cached_property
    def has_long_codes(self) -> bool:
        """Whether some text may stand for an int that has more digits than a float holds."""
        rules = (self.model.rules[x.name] for x in self.model.used if x.kind != "number")
        texts = (text for rule in rules for text in (*rule.exact, *rule.markers))
        return any(re.search(r"\d{16}|\de\+?\d", text, re.IGNORECASE) for text in texts)

    @cached_property
    def needs_floats(self) -> bool:
        """Whether numbers must be made floats. Whole ones find their key whatever their type."""
        keys = [key for table in self.lookups for key, _ in table.pairs if isinstance(key, float)]
        is_whole = all(isinstance(tidy_number(key), int) for key in keys)
        return bool(self.number_forms) or self.has_long_codes or not is_whole

    @property
    def negates_comparisons(self) -> bool:
        return not self.forms_used.isdisjoint({"number <= or missing", "number > or missing"})

    def has_missing_numbers(self, feature: Column) -> bool:
        return bool(self.model.rules[feature.name].missing_numbers)

    @property
    def label_type(self) -> str:
        if all(type(label) is int for label in self.model.target.values or [0.0]):
            return "int"
        return {"string": "str", "boolean": "bool"}.get(self.label_kind, "float")

    @cached_property
    def takes_ints(self) -> bool:
        """Whether every int compares with the tree's numbers as its nearest double does."""
        numbers = [number for own in self.model.thresholds.values() for number in own]
        numbers += [
            x for used in self.model.used for x in self.model.rules[used.name].missing_numbers
        ]
        return all(abs(number) < MAX_WHOLE for number in numbers)
