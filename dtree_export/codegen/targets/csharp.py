"""C# 9 on .NET Standard 2.0, which Unity takes too."""

from collections.abc import Iterable
from typing import ClassVar

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.header import Settings
from dtree_export.codegen.text import (
    camel_case,
    escape_code_point,
    pascal_case,
    quoted,
    word_set,
    words,
)
from dtree_export.errors import ExportError, OptionError, option
from dtree_export.model.tree import Model

# A class holds under 65,536 methods, of which a property takes two, and a row is on the stack.
MAX_FEATURES = 10_000
# An assembly's strings have 16 MiB in all. Each takes UTF-16, a length and a flag.
MAX_TEXT_BYTES = 16_000_000
_STRING_OVERHEAD = 5
# Only a namespace can clash with these, as every other name starts with a capital.
_KEYWORDS = word_set(
    """abstract as base bool break byte case catch char checked class const continue decimal
    default delegate do double else enum event explicit extern false finally fixed float for
    foreach goto if implicit in int interface internal is lock long namespace new null object
    operator out override params private protected public readonly ref return sbyte sealed
    short sizeof stackalloc static string struct switch this throw true try typeof uint ulong
    unchecked unsafe ushort using virtual void volatile while"""
)
_OBJECT_MEMBERS = word_set(
    "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString"
)
# A class or a namespace of one of these names would hide what the code means by it.
_LIBRARY_NAMES = word_set("ArgumentException FormattableString")


class Emitter(BaseEmitter):
    title = "C#"
    honours = word_set("leaf name package proba")
    own_names = (
        word_set(
            """Cells Check Classes Decide DecideLeaf DecideProba Features Main Missing ReadCategory
            Row Spaces System Target Unseen"""
        )
        | _OBJECT_MEMBERS
        | _LIBRARY_NAMES
    )
    line_width = 112
    name_endings = ("Proba", "Leaf")
    infinity = "double.PositiveInfinity"
    pair = "[{}] = {}"
    forms: ClassVar = {
        "in": "{y}.Contains({x})",
        "not in": "!{y}.Contains({x})",
        "string missing": "{x}.Length == 0",
        "string present": "{x}.Length != 0",
        "number missing": "double.IsNaN({x})",
        "number present": "!double.IsNaN({x})",
        "boolean missing": "{x} == null",
        "boolean present": "{x} != null",
    }
    types: ClassVar = {"string": "string", "number": "double", "whole": "long", "boolean": "bool"}

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        super().__init__(model, options, stem)
        if len(model.features) > MAX_FEATURES:
            raise ExportError(
                f"A C# row holds at most {MAX_FEATURES:,} features. Train on fewer columns, or "
                "export another language."
            )
        parts = (options.package or "").split(".")
        if taken := (_KEYWORDS | _LIBRARY_NAMES).intersection(parts):
            raise OptionError(f"{option('package')} cannot have {min(taken)!r}, a word of C#.")
        self._text_bytes = 0

    @property
    def unit(self) -> str:
        """The class: the file's stem, with `Tree` added if the code needs that name."""
        name = pascal_case(words(self.stem or "decision tree"))
        name = name if name.isidentifier() else f"Tree{name}"
        while name in self.function_names or name.rstrip("0123456789") in self.own_names:
            name += "Tree"
        return name

    def string(self, text: str) -> str:
        self._text_bytes += len(text.encode("utf-16-le")) + _STRING_OVERHEAD
        if self._text_bytes > MAX_TEXT_BYTES:
            raise ExportError(
                f"A C# assembly holds about {MAX_TEXT_BYTES // 2:,} characters of text, and this "
                "tree's names and values have more. Export another language."
            )
        return quoted(text, escape_code_point)

    def function_style(self, name: str) -> str:
        return pascal_case(words(name))

    def field_style(self, parts: list[str]) -> str:
        return pascal_case(parts)

    def table_style(self, parts: list[str]) -> str:
        # With this mark, no table can have the name of the class.
        return "_" + camel_case(parts)

    def reserved_fields(self) -> Iterable[str]:
        return _OBJECT_MEMBERS | {"Cells", "Row"}
