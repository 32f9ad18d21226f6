"""Go 1.18 and later."""

import re
from pathlib import Path
from typing import ClassVar, NamedTuple

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.generate import source_text
from dtree_export.codegen.header import Settings
from dtree_export.codegen.text import (
    escape_code_point,
    pascal_case,
    quoted,
    word_set,
    words,
)
from dtree_export.errors import ExportError, OptionError, option
from dtree_export.model.columns import tidy_number
from dtree_export.model.tree import Model
from dtree_export.support.files import read_bytes

_KEYWORDS = word_set(
    """break case chan const continue default defer else fallthrough for func go goto if import
    init interface main map package range return select struct switch type var"""
)

_COMMENT_OR_STRING = re.compile(
    r'//.*|/\*(?s:.*?)\*/|`[^`]*`|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'])\''
)


class _Source(NamedTuple):
    package: str
    declared: set[str]


def _source(path: Path) -> _Source | None:
    """Read a file's package and the names that it declares, if Go builds it with the others."""
    if not path.is_file() or path.name.startswith(("_", ".")):
        return None
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    code = _COMMENT_OR_STRING.sub("", text)
    found = re.match(r"\s*package\s+(\w+)", code)
    is_ignored = re.search(r"(?m)^//(?:go:build| \+build) ignore\b", text)
    if not found or is_ignored:
        return None
    if path.name.endswith("_test.go") and found[1].endswith("_test"):
        return _Source(found[1].removesuffix("_test"), set())
    return _Source(found[1], _declared(code))


def _declared(code: str) -> set[str]:
    """Find a file's top-level names as gofmt lays them out: one to a line, or in a group."""
    declared = re.findall(r"(?m)^(?:const|func|type|var) (\w+)", code)
    for group in re.findall(r"(?ms)^(?:const|type|var) \((.*?)^\)", code):
        declared += re.findall(r"(?m)^\t(\w+)", group)
    return set(declared)


def _as_package(name: str) -> str:
    """Return the name of a package that others can import, if a file's or folder's gives one."""
    package = "".join(words(name)).lower()
    return package if package.isidentifier() and package not in _KEYWORDS else ""


class Emitter(BaseEmitter):
    title = "Go"
    honours = word_set("leaf name package proba")
    indent = "\t"
    own_names = word_set(
        """Classes Features Row Target treeCheck treeDecide treeDecideLeaf treeDecideProba treeIs
        treeMissing treePairs treeReadCategory treeSetOf treeUnseen"""
    )
    name_endings = ("Proba", "Leaf")
    infinity = "math.Inf(1)"
    forms: ClassVar = {
        "in": "{y}[{x}]",
        "not in": "!{y}[{x}]",
        "boolean ==": "treeIs({x}, {y})",
        "boolean !=": "!treeIs({x}, {y})",
        "string missing": '{x} == ""',
        "string present": '{x} != ""',
        "number missing": "math.IsNaN({x})",
        "number present": "!math.IsNaN({x})",
        "boolean missing": "{x} == nil",
        "boolean present": "{x} != nil",
    }
    types: ClassVar = {"string": "string", "number": "float64", "whole": "int64", "boolean": "bool"}

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        super().__init__(model, options, stem)
        self.package = options.package or _as_package(stem or "") or "predict"
        if "." in self.package or self.package in _KEYWORDS - {"main"} | {"_"}:
            raise OptionError(
                f"{option('package')} must be one word that Go does not need, such as scoring, "
                f"not {self.package!r}."
            )

    @property
    def unit(self) -> str:
        return self.package

    def fit_folder(self, path: Path) -> None:
        """A folder's files are one package, so this one must join it, and clash with none."""
        others = [x for x in sorted(path.parent.glob("*.go")) if x.name != path.name]
        sources = {x: source for x in others if (source := _source(x))}
        packages = [source.package for source in sources.values()]
        if packages and self.options.package not in (None, *packages):
            raise ExportError(
                f"{next(iter(sources))} is in the package {packages[0]}, and Go allows one to a "
                f"folder. Leave out {option('package')}, or write to another folder."
            )
        names = self._needed_names() if sources else set()
        for other, source in sources.items():
            if clash := source.declared & names:
                raise ExportError(
                    f"{other} declares {min(clash)}, a name that the tree's code needs. "
                    "Give the tree a folder of its own."
                )
        # A file that is exported again keeps the package by which others import it.
        packages = packages or [own.package for own in [_source(path)] if own]
        found = max(packages, key=packages.count) if packages else _as_package(path.parent.name)
        self.package = self.options.package or found or self.package

    def _needed_names(self) -> set[str]:
        """No other file of the package may declare what this one declares or imports."""
        code = source_text(self)
        return _declared(code) | set(re.findall(r'(?m)^\t"(\w+)"$', code))

    def string(self, text: str) -> str:
        return quoted(text, escape_code_point)

    def number(self, number: float) -> str:
        return repr(tidy_number(number))

    def function_style(self, name: str) -> str:
        return pascal_case(words(name))

    def field_style(self, parts: list[str]) -> str:
        name = pascal_case(parts)
        capital = name[0].upper()
        # Only a capital exports a field, and Chinese has none.
        return capital + name[1:] if capital.isupper() and len(capital) == 1 else f"X{name}"

    def table_style(self, parts: list[str]) -> str:
        # As for the template's helpers, the prefix keeps clear of the package's other files.
        return "tree" + pascal_case(parts)
