"""Bare Python: functions with named arguments and no import, which MicroPython runs too."""

from collections.abc import Iterable
from typing import ClassVar

from dtree_export.codegen.bare import BareEmitter
from dtree_export.codegen.floats import spelling_error
from dtree_export.codegen.targets import python
from dtree_export.codegen.text import word_set, words
from dtree_export.model.columns import Column, Value


def _clear_digits(number: float) -> str | None:
    """Return more digits, if the shortest are almost halfway to the next double.

    MicroPython rounds twice as it reads a number, and may then get that other double.
    """
    return f"{number:#.18g}" if spelling_error(number) > 0.495 else None


class Emitter(BareEmitter, python.Emitter):
    own_names = word_set("ValueError const float l proba repr unused")
    # MicroPython cannot jump over more than 16 KB of bytecode.
    function_size = 800
    infinity = 'float("inf")'
    forms: ClassVar = {
        "in": "{x} in {y}",
        "not in": "{x} not in {y}",
        "in list": "{x} in ({y})",
        "not in list": "{x} not in ({y})",
        "missing": "{x} is None",
        "present": "{x} is not None",
        "number missing": "{x} is None or {x} != {x}",
        "number present": "{x} is not None and {x} == {x}",
        "<= or missing": "{x} is None or not {x} > {y}",
        "> or missing": "{x} is None or not {x} <= {y}",
        "<= and present": "{x} is not None and {x} <= {y}",
        "> and present": "{x} is not None and {x} > {y}",
        "or": " or ",
        "and": " and ",
    }

    def naming_order(self) -> Iterable[Column]:
        """`predict(**row)` must not pass the feature `a_b` as the argument for `a-b`."""
        return sorted(self.model.features, key=lambda x: self.field_style(words(x.name)) != x.name)

    def number(self, number: float) -> str:
        return _clear_digits(number) or super().number(number)

    def label(self, value: Value) -> str:
        return (isinstance(value, float) and _clear_digits(value)) or super().label(value)

    def share(self, probability: float) -> str:
        return _clear_digits(probability) or super().share(probability)

    def declare(self, feature: Column, values: tuple[Value, ...], role: str) -> str:
        """A tuple in place keeps the function whole, for pasting, and is built only once."""
        return self.as_tuple(values)

    def as_tuple(self, values: Iterable[Value]) -> str:
        literals = self.literals(values)
        return f"({', '.join(literals)}{',' * (len(literals) == 1)})"
