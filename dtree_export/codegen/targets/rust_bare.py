"""Bare Rust, for `no_std`: `f32` and enums."""

import re
from typing import ClassVar

from dtree_export.codegen.bare import Enum, EnumEmitter
from dtree_export.codegen.targets import rust
from dtree_export.codegen.text import Namer, pascal_case, snake_case, word_set
from dtree_export.model.columns import Column, Value


def _type_style(parts: list[str]) -> str:
    """An underscore keeps `1-5` from reading as 15."""
    spelt = snake_case(rust.spelt_out(parts))
    name = pascal_case(re.split(r"(?<!\d)_|_(?!\d)", spelt) if spelt else ["value"])
    return f"Value{name}" if name[0].isdigit() else name


class Emitter(EnumEmitter, rust.Emitter):
    own_names = word_set(
        """CLASSES Class Clone Copy Debug Default Eq None Option PartialEq Row Some row"""
    )
    infinity = "f32::INFINITY"
    forms: ClassVar = {
        "==": "{x} == Some({y})",
        "!=": "{x} != Some({y})",
        "in": "{y}({x})",
        "not in": "!{y}({x})",
        "category missing": "{x}.is_none()",
        "category present": "{x}.is_some()",
        "number missing": "{x}.is_nan()",
        "number present": "!{x}.is_nan()",
    }

    def _members(self, column: Column) -> dict[Value, str]:
        namer = Namer(["Self", "Unseen"])
        return self.members(column, lambda parts: namer.of_words(parts, _type_style))

    def class_enum(self) -> Enum:
        return Enum("Class", self.model.target, self._members(self.model.target))

    def enum(self, column: Column, has_unseen: bool) -> Enum:
        name = self.namer(column.name, _type_style)
        return Enum(name, column, self._members(column), unseen="Unseen" * has_unseen)

    def table_style(self, parts: list[str]) -> str:
        return snake_case(rust.spelt_out(parts))

    def member(self, feature: Column, value: Value) -> str:
        enum = self.enums[feature.name]
        return f"{enum.name}::{enum.members[value]}"

    def label(self, value: Value) -> str:
        return f"Class::{self.classes.members[value]}" if self.classes else self.literal(value)
