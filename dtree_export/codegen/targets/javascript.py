"""JavaScript: an ES module with JSDoc types, and the base of its other forms."""

from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar

from dtree_export.codegen.emitter import BaseEmitter, Line
from dtree_export.codegen.text import camel_case, escape_in_braces, quoted, word_set
from dtree_export.model.columns import tidy_number


class Emitter(BaseEmitter):
    title = "JavaScript"
    honours = word_set("leaf name proba")
    indent = "  "
    keywords = word_set(
        """arguments await break case catch class const continue debugger default delete do else
        enum eval export extends false finally for function if implements import in instanceof
        interface let new null package private protected public return static super switch this
        throw true try typeof undefined var void while with yield"""
    )
    own_names = word_set(
        """CLASSES FEATURES Form Infinity JSON MISSING MISSING_NUMBER Map NaN Number Object
        RangeError RegExp Row Rule Set String TARGET TypeError cell check decide decideLeaf
        decideProba parseNumber readCategory readNumber then trimmed"""
    )
    # Whether types are annotations, and what stands before a declaration that callers see.
    is_typed: ClassVar[bool] = False
    export: ClassVar[str] = "export "
    is_dynamic = True
    name_endings = ("Proba", "Leaf")
    infinity = "Infinity"
    pair = "[{}, {}]"
    blank = "null"
    forms: ClassVar = {
        "==": "{x} === {y}",
        "!=": "{x} !== {y}",
        "in": "{y}.has({x})",
        "not in": "!{y}.has({x})",
        "category missing": "{x} === null",
        "category present": "{x} !== null",
        "number missing": "Number.isNaN({x})",
        "number present": "!Number.isNaN({x})",
    }

    def string(self, text: str) -> str:
        return quoted(text, escape_in_braces)

    def number(self, number: float) -> str:
        return repr(tidy_number(number))

    def field_style(self, parts: list[str]) -> str:
        return camel_case(parts)

    def reserved_fields(self) -> Iterable[str]:
        # They are properties, which may be any word.
        return ()

    @cached_property
    def rules(self) -> dict[str, str]:
        """The name of the constant that says how each feature is read."""
        return {feature.name: self.table_name(feature, "rule") for feature in self.model.used}

    @property
    def exports(self) -> list[str]:
        """The names that callers see."""
        more = [self.proba_name] * self.options.proba + [self.leaf_name] * self.options.leaf
        return ["TARGET", "FEATURES", "CLASSES", self.name, *more]

    def row_name(self, lines: list[Line]) -> str:
        """Name a function's row. A lone answer reads none, and `_` tells a linter so."""
        return "_row" if all(line.kind == "answer" for line in lines) else "row"
