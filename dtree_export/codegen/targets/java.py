"""Java 17."""

import re
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.header import Settings
from dtree_export.codegen.reading import Pairs
from dtree_export.codegen.text import camel_case, pascal_case, quoted, word_set, words
from dtree_export.errors import ExportError, OptionError, option
from dtree_export.model.columns import Column, Value
from dtree_export.model.tree import Model

# A method, a class's initializer included, and a string each hold 65,535 bytes.
MAX_FEATURES = 5000
MAX_USED_FEATURES = 2000
MAX_TEXT = 65535 // 3
_ITEMS_IN_A_CLASS = 4000
# Keywords only where a type may stand, so that a package may have them.
_NOT_FOR_CLASSES = word_set("permits record sealed var yield")


class Constant(NamedTuple):
    """A declaration, as the start, the items and the end of a list."""

    start: str
    items: list[str]
    end: str


def _escape(character: str) -> str:
    units = character.encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)


class Emitter(BaseEmitter):
    title = "Java"
    honours = word_set("leaf name package proba")
    keywords = word_set(
        """abstract assert boolean break byte case catch char class const continue default do
        double else enum extends false final finally float for goto if implements import
        instanceof int interface long native new null package permits private protected public
        record return sealed short static strictfp super switch synchronized this throw throws
        transient true try var void volatile while yield"""
    )
    own_names = word_set(
        """Arrays Boolean CLASSES Double FEATURES HashMap IllegalArgumentException
        IllegalStateException LeafPart List Long MISSING Map Object Part ProbaPart Row Set String
        TARGET Tables check decide decideLeaf decideProba java join pairs readCategory unseen"""
    )
    name_endings = ("Proba", "Leaf")
    infinity = "Double.POSITIVE_INFINITY"
    # HotSpot does not compile a method of over 8,000 bytes, and each of these takes up to 16.
    function_size = 400
    forms: ClassVar = {
        "string ==": "{x}.equals({y})",
        "string !=": "!{x}.equals({y})",
        "boolean ==": "Boolean.valueOf({y}).equals({x})",
        "boolean !=": "!Boolean.valueOf({y}).equals({x})",
        "in": "{y}.contains({x})",
        "not in": "!{y}.contains({x})",
        "string missing": "{x}.isEmpty()",
        "string present": "!{x}.isEmpty()",
        "number missing": "Double.isNaN({x})",
        "number present": "!Double.isNaN({x})",
        "boolean missing": "{x} == null",
        "boolean present": "{x} != null",
    }
    types: ClassVar = {
        "string": "String",
        "number": "double",
        "whole": "long",
        "boolean": "boolean",
    }

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        super().__init__(model, options, stem)
        self.check_name(self.unit, "The file's name, which Java's class must have,")
        if len(model.features) > MAX_FEATURES or len(model.used) > MAX_USED_FEATURES:
            raise ExportError(
                f"A Java class holds at most {MAX_FEATURES:,} features, and splits on at most "
                f"{MAX_USED_FEATURES:,}. Train on fewer columns, or export another language."
            )
        self.package = options.package or ""
        if taken := self.keywords.intersection(self.package.split(".")) - _NOT_FOR_CLASSES:
            raise OptionError(f"{option('package')} cannot have {min(taken)!r}, a word of Java.")
        # The constants of the class itself, then of as many nested classes as they need.
        self.holders: list[list[Constant]] = [[]]
        self._items = len(model.features) + len(model.target.values)

    @property
    def unit(self) -> str:
        return self.stem or pascal_case(words(self.name))

    def fit_folder(self, path: Path) -> None:
        """Below `src/main/java`, the folders name the package, as Maven and Gradle have it."""
        folders = path.parent.resolve().parts
        found = re.search(r".*/src/\w+/java/([\w/]+)$", "/".join(("", *folders)), re.ASCII)
        if found and not self.package:
            self.package = found[1].replace("/", ".")

    @cached_property
    def is_ascii(self) -> bool:
        """javac 17 reads the locale's encoding. Escapes are safe in any, but names need UTF-8."""
        return all("".join(words(name)).isascii() for name in self.model.by_name)

    def string(self, text: str) -> str:
        if len(text.encode("utf-16-be")) > 2 * MAX_TEXT:
            raise ExportError(
                f"A Java string holds at most {MAX_TEXT:,} characters, so it cannot hold "
                f"{text[:40]!r}. Shorten that text, or export another language."
            )
        literal = quoted(text, _escape)
        return "".join(_escape(c) if self.is_ascii and not c.isascii() else c for c in literal)

    def label(self, value: Value) -> str:
        return super().label(value) + ("L" if self.label_kind == "whole" else "")

    def field_style(self, parts: list[str]) -> str:
        return camel_case(parts)

    def declare(self, feature: Column, values: tuple[Value, ...], role: str) -> str:
        self.forms_used.add("Set")
        return self._constant("Set<?> {} = Set.of(", feature, role, self.literals(values))

    def declare_pairs(self, feature: Column, pairs: Pairs, role: str) -> str:
        self.forms_used.add("Map")
        return self._constant(
            "Map<String, String> {} = pairs(", feature, role, self.pairs(pairs), 2
        )

    def _constant(
        self, start: str, feature: Column, role: str, items: list[str], width: int = 1
    ) -> str:
        most = _ITEMS_IN_A_CLASS // width
        if len(items) > most:
            self.forms_used.add("join")
            pieces = [
                self._place("Object[] {} = {{", feature, role, items[at : at + most], "};", width)
                for at in range(0, len(items), most)
            ]
            return self._place(f"{start}join(", feature, role, pieces, "));", 1)
        return self._place(start, feature, role, items, ");", width)

    def _place(
        self, start: str, feature: Column, role: str, items: list[str], end: str, width: int
    ) -> str:
        size = len(items) * width + 1
        if self._items + size > _ITEMS_IN_A_CLASS:
            self.holders.append([])
            self._items = 0
        self._items += size
        name = self.table_name(feature, role)
        self.holders[-1].append(Constant(start.format(name), items, end))
        return name if len(self.holders) == 1 else f"Tables{len(self.holders) - 1}.{name}"
