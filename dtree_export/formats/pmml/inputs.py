"""Gathers a model's input fields: those of any tool, and those that we wrote ourselves."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element

from dtree_export.formats.pmml import columns
from dtree_export.formats.pmml.expressions import Scope
from dtree_export.formats.pmml.extension import extension_column
from dtree_export.formats.pmml.fields import TYPES, Input, as_value, type_of
from dtree_export.formats.pmml.markup import Refusal, is_same, required
from dtree_export.formats.pmml.terms import Shape, Source, Term
from dtree_export.model.columns import Column
from dtree_export.support.formatting import quoted


class Inputs:
    """A model's fields. `scope` reads the predicates that name them."""

    def __init__(self, document: Element, tree: Element) -> None:
        found = document.iterfind("DataDictionary/DataField")
        self.data = {required(field, "name"): field for field in found}
        self.mining = {required(x, "name"): x for x in tree.iterfind("MiningSchema/MiningField")}
        if stray := next((name for name in self.mining if name not in self.data), None):
            raise Refusal(f"its DataDictionary lacks the field {quoted(stray)}")
        derived = [
            *document.iterfind("TransformationDictionary/DerivedField"),
            *tree.iterfind("LocalTransformations/DerivedField"),
        ]
        self._derived = {required(field, "name"): field for field in derived}
        function = document.find("TransformationDictionary/DefineFunction")
        self._has_function = function is not None and is_same(
            function, columns.lower_case_function()
        )
        self._prefix = columns.free_prefix(list(self.data))
        self._sources: list[Source] = []
        self._terms: dict[str, Callable[[], Term]] = {}
        for name, field in self.data.items():
            if name in self.mining and not self._add_own(field, self.mining[name]):
                self._add(name, field, self.mining[name])
        self.scope = Scope(self._terms, self._derived)

    def _add(self, name: str, field: Element, mining: Element) -> None:
        if mining.get("usageType", "active") != "active":
            return
        if type_of(field) in TYPES:
            read = Input(field, mining)
            self._sources.append(read.source)
            self._terms[name] = read.term
        else:
            self._terms[name] = partial(_refuse_type, name, type_of(field))

    def _add_own(self, field: Element, mining: Element) -> bool:
        """Take the column in a field's Extension, if its elements are just what we write for it."""
        column = None if _is_target(mining) else extension_column(field)
        if column is None:
            return False
        is_used = mining.get("usageType") is None
        written = columns.write_feature(column, self._prefix, is_used=is_used)
        pairs = [(written.data, field), (written.mining, mining)]
        pairs += [(x, self._derived.get(x.attrib["name"], Element(""))) for x in written.derived]
        if not all(is_same(*pair) for pair in pairs) or (
            columns.needs_function(written) and not self._has_function
        ):
            if written.tested in self._derived:
                raise Refusal(
                    f"the fields that tidy {quoted(column.name)} were edited after the export",
                    "Make the change in the tree's JSON, and export it again.",
                )
            return False
        source = Source(column)
        self._sources.append(source)
        type_name = "string" if column.kind == "string" else columns.data_type(column)
        if is_used:
            term = Term(source, type_name, lambda cell: cell, shape=Shape.RAW)
            self._terms[written.tested] = lambda: term
        return True

    def target(self) -> Element:
        """Return the target's DataField. A model need not name one."""
        names = [name for name, field in self.mining.items() if _is_target(field)]
        if len(names) > 1:
            raise Refusal("it has several targets", "Train a tree for each.")
        return self.data[names[0]] if names else Element("DataField", name="target")

    def features(self, used: set[str]) -> tuple[Column, ...]:
        """Call this once all predicates are read, as they may name values that no field lists."""
        found = []
        for source in self._sources:
            column = source.column
            if column.type == "category":
                named = (x for x in map(as_value, source.named) if x not in column.aliases)
                values = tuple(value for value in (*column.values, *named) if value != "")
                if not values and column.name not in used:
                    continue
                # A category needs a value, even if the tree only asks whether it is missing.
                column = replace(column, values=values or ((0,) if column.missing else ("any",)))
            found.append(column)
        return tuple(found)


def _is_target(mining: Element) -> bool:
    return mining.get("usageType") in ("target", "predicted")


def _refuse_type(name: str, type_name: str) -> Term:
    raise Refusal(
        f"it splits on {quoted(name)}, of the type {quoted(type_name)}",
        "Train it on a number, such as a count of days.",
    )
