"""Go 1.18 and later."""

from typing import ClassVar

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.text import (
    camel_case,
    escape_code_point,
    pascal_case,
    quoted,
    word_set,
    words,
)
from dtree_export.model.columns import tidy_number

_KEYWORDS = word_set(
    """break case chan const continue default defer else fallthrough for func go goto if import
    init interface main map package range return select struct switch type var"""
)


class Emitter(BaseEmitter):
    title = "Go"
    honours = word_set("leaf name proba")
    indent = "\t"
    own_names = word_set("Classes Features Row Target")
    infinity = "math.Inf(1)"
    forms: ClassVar = {
        "in": "{y}[{x}]",
        "not in": "!{y}[{x}]",
        "boolean ==": "is({x}, {y})",
        "boolean !=": "!is({x}, {y})",
        "string missing": '{x} == ""',
        "string present": '{x} != ""',
        "number missing": "math.IsNaN({x})",
        "number present": "!math.IsNaN({x})",
        "boolean missing": "{x} == nil",
        "boolean present": "{x} != nil",
    }
    types: ClassVar = {"string": "string", "number": "float64", "whole": "int64", "boolean": "bool"}

    def check_name(self, name: str, what: str) -> None:
        super().check_name(name, what)
        super().check_name(self.name, what)

    @property
    def name(self) -> str:
        return pascal_case(words(self.options.name))

    @property
    def proba_name(self) -> str:
        return f"{self.name}Proba"

    @property
    def unit(self) -> str:
        """The file's stem where that can name a package for others to import."""
        package = "".join(words(self.stem or "")).lower()
        return package if package.isidentifier() and package not in _KEYWORDS else "predict"

    def string(self, text: str) -> str:
        return quoted(text, escape_code_point)

    def number(self, number: float) -> str:
        return repr(tidy_number(number))

    def field_style(self, parts: list[str]) -> str:
        name = pascal_case(parts)
        capital = name[0].upper()
        # Only a capital exports a field, and Chinese has none.
        return capital + name[1:] if capital.isupper() and len(capital) == 1 else f"X{name}"

    def table_style(self, parts: list[str]) -> str:
        return camel_case(parts)
