"""Bare C99 and C++, for microcontrollers: floats and enums, and no call of any library."""

import unicodedata
from collections.abc import Iterable
from typing import ClassVar

from dtree_export.codegen.bare import Enum, EnumEmitter
from dtree_export.codegen.emitter import Answer, Line
from dtree_export.codegen.layout import Statement
from dtree_export.codegen.targets import c
from dtree_export.codegen.text import escape_code_point, upper_case, word_set, words
from dtree_export.model.columns import Column, Value

_LARGEST_MEMBER = 2**31 - 3


def _portable(name: str) -> str:
    """Arduino's GCC takes no UTF-8 in a name, so drop a Latin accent and escape the rest."""

    def spell(letter: str) -> str:
        base = unicodedata.normalize("NFD", letter)[0].replace("ß", "ss")
        return base if base.isascii() else escape_code_point(letter)

    return "".join(map(spell, name))


class Emitter(EnumEmitter, c.Emitter):
    # With what every Arduino sketch has.
    own_names = c.Emitter.own_names | word_set(
        """bit boolean byte cli constrain degrees delay init interrupts loop map max micros millis
        min radians sei setup sq tone word yield"""
    )
    float_suffix = "f"
    infinity = "INFINITY"
    forms: ClassVar = {
        "in": "{y}({x})",
        "not in": "!{y}({x})",
        "missing": "{x} != {x}",
        "present": "{x} == {x}",
        # NaN fails every comparison, so no call is needed to find it.
        "<= or missing": "!({x} > {y})",
        "> or missing": "!({x} <= {y})",
    }

    def needs_missing_guard(self, feature: Column) -> bool:
        return False

    def reserved_fields(self) -> Iterable[str]:
        # A field that has markers gives its name to a local variable.
        return self.keywords | {"row", "proba"}

    def field_style(self, parts: list[str]) -> str:
        return _portable(super().field_style(parts))

    def table_style(self, parts: list[str]) -> str:
        return _portable(super().table_style(parts))

    def _member_name(self, parts: list[str]) -> str:
        return _portable(f"{self.name.upper()}_{upper_case(parts or ['value'])}")

    def class_enum(self) -> Enum:
        for part in ("class", "label", "row"):
            self.namer.of_words([part], self.table_style)
        for parts in (["class", "count"], ["text"]):
            self.namer.of_words(parts, self._member_name)
        target = self.model.target
        members = self.members(target, lambda parts: self.namer.of_words(parts, self._member_name))
        return Enum(f"{self.name}_class", target, members)

    def enum(self, column: Column, has_unseen: bool) -> Enum:
        own = words(column.name) or ["column"]

        def name(parts: list[str]) -> str:
            return self.namer.of_words([*own, *(parts or ["value"])], self._member_name)

        missing, unseen = name(["missing"]), name(["unseen"])
        kind = self.namer.of_words([*own, "value"], self.table_style)
        return Enum(kind, column, self.members(column, name), missing, unseen * has_unseen)

    def is_own_number(self, column: Column) -> bool:
        """Whether each member can equal its value. C lets a caller write 3 for `CYLINDERS_3`."""
        return all(
            not isinstance(x, str) and x == int(x) and abs(x) <= _LARGEST_MEMBER
            for x in column.values
        )

    def enumerators(self, enum: Enum) -> list[tuple[str, str]]:
        """Return the declaration of each member, and the value that it stands for."""
        if not self.is_own_number(enum.column):
            # A field that is left at 0 is then missing.
            listed = [(name, self.literal(value)) for value, name in enum.members.items()]
            return [x for x in [(enum.missing, ""), *listed, (enum.unseen, "")] if x[0]]
        numbers = {name: int(value) for value, name in enum.members.items()}
        spare = min(0, *numbers.values())
        numbers |= {enum.missing: spare - 1} | {enum.unseen: spare - 2}
        return [(f"{name} = {number}", "") for name, number in numbers.items() if name]

    def member(self, feature: Column, value: Value) -> str:
        return self.enums[feature.name].members[value]

    def label(self, value: Value) -> str:
        return self.classes.members[value] if self.classes else self.literal(value)

    def line(self, statement: Statement, answer: Answer) -> Line:
        """Nobody can read an escaped name, so a comment repeats the line without escapes."""
        line = super().line(statement, answer)
        if "\\" not in line.text:
            return line
        plain = line.text.encode().decode("unicode_escape")
        return line._replace(remark=": ".join(filter(None, (plain, line.remark))))

    def reach(self, feature: Column) -> str:
        has_local = feature.name in self.marker_tests
        return self.fields[feature.name].name if has_local else super().reach(feature)

    def form(self, key: str, feature: Column, y: str = "") -> str:
        if feature.type == "category" and key in ("missing", "present"):
            key, y = "==" if key == "missing" else "!=", self.enums[feature.name].missing
        return super().form(key, feature, y)
