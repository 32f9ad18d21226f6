"""Says a column in PMML: its type, its values, and how its cells are read.

The reader uses this too. Where a file has just what this module writes for the column in its
Extension, those elements are known to be the cell rule, and need not be worked out.
"""

import string
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, product
from typing import NamedTuple
from xml.etree.ElementTree import Element

from dtree_export.formats.dtree.document import column_part
from dtree_export.formats.pmml.extension import extension
from dtree_export.formats.pmml.markup import make
from dtree_export.model.cells import SPACES, CellRule
from dtree_export.model.columns import Column, Value, as_text

_NUMBER = r"^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"
_SPACE = r"[ \t\r\n]"
_LOWER_CASE = "lowercaseAscii"


class Written(NamedTuple):
    """A feature's elements."""

    data: Element
    mining: Element
    derived: list[Element]
    # The field that predicates test.
    tested: str


def data_type(column: Column) -> str:
    return "double" if column.kind == "number" else column.kind


def target_field(target: Column) -> Element:
    is_whole = target.kind == "number" and all(
        float(label).is_integer() and abs(float(label)) < 2**31 for label in target.values
    )
    return _data_field(target, "integer" if is_whole and target.values else data_type(target))


def _data_field(column: Column, type_name: str, markers: Iterable[str] = ()) -> Element:
    return make(
        "DataField",
        extension(column_part(column)),
        *(make("Value", value=as_text(value)) for value in column.values),
        *(make("Value", value=marker, property="missing") for marker in markers),
        name=column.name,
        optype="categorical" if column.values else "continuous",
        dataType=type_name,
    )


def takes_text(feature: Column) -> bool:
    """Whether its field is a string. Only a string can be looked up before it is parsed."""
    return feature.kind != "number" or any(x is not None for x in feature.aliases.values())


def free_prefix(names: Sequence[str]) -> str:
    """Return a run of underscores that no name starts with."""
    return "_" * (1 + max((len(name) - len(name.lstrip("_")) for name in names), default=0))


def write_feature(feature: Column, prefix: str, *, is_used: bool) -> Written:
    """Names of derived fields start with `prefix`, which no column's name does."""
    rule, name = CellRule(feature), feature.name
    if not is_used:
        mining = make("MiningField", name=name, usageType="supplementary")
        return Written(_data_field(feature, data_type(feature)), mining, [], name)
    markers = {*rule.markers, *map(as_text, rule.missing_numbers), *feature.aliases}
    markers = {marker for marker in markers if rule.read(marker) is None}
    as_is = make("MiningField", name=name, invalidValueTreatment="asIs")
    if not takes_text(feature):
        mining = as_is if feature.open else make("MiningField", name=name)
        return Written(_data_field(feature, "double", sorted(markers)), mining, [], name)
    tries = (n - 0.5 if feature.kind == "number" else "unseen" + "_" * n for n in count())
    unseen = next(value for value in tries if rule.is_unseen(rule.read(value)))
    derived = _text_rule(rule, markers, prefix, unseen)
    return Written(_data_field(feature, "string"), as_is, derived, prefix + name)


def _text_rule(rule: CellRule, markers: set[str], prefix: str, unseen: Value) -> list[Element]:
    """Return the lookups of `CellRule.read`, for a cell that comes as text, as derived fields."""
    feature, name = rule.feature, rule.feature.name
    trimmed, folded, number = (f"{prefix * 2}{x} {name}" for x in ("trimmed", "folded", "number"))
    spaces = _text(f"^{_SPACE}+|(?<!{_SPACE}){_SPACE}+\\z")
    fields = [_derived(trimmed, _apply("replace", _field(name), spaces, _text("")))]
    if not feature.keep_case:
        fields.append(_derived(folded, _apply(_LOWER_CASE, _field(trimmed))))
    key = fields[-1].attrib["name"]
    words = {spelt: x for word, x in rule.by_word.items() for spelt in _cases(word, feature)}
    table = words | dict(rule.folded)
    value = _lookup(key, table, as_text(unseen))
    if feature.kind == "number":
        is_number = _apply("matches", _field(trimmed), _text(_NUMBER))
        spelt = _apply("if", is_number, _field(trimmed), _text(as_text(unseen)))
        fields.append(_derived(number, spelt, "double"))
        values = {as_text(x): x for x in feature.values}
        found = _lookup(number, values, as_text(unseen))
        if numbers := [as_text(x) for x in sorted(rule.missing_numbers) if rule.read(x) is None]:
            found = _unless(_is_in(_field(number), numbers, "double"), found)
        value = _apply("if", _is_in(_field(key), table), value, found) if table else found
    # Some values differ only by their case, or by the spaces at their ends.
    padded = {text: x for text, x in rule.exact.items() if text != text.strip(SPACES)}
    cased = {
        text: x
        for text, x in rule.exact.items()
        if text not in padded and x is not None and rule.folded.get(rule.fold(text)) != x
    }
    if cased:
        value = _apply("if", _is_in(_field(trimmed), cased), _lookup(trimmed, cased), value)
    value = _unless(_is_in(_field(trimmed), sorted(markers - padded.keys())), value)
    if padded:
        value = _apply("if", _is_in(_field(name), padded), _lookup(name, padded), value)
    value = _apply("if", _apply("isNotMissing", _field(name)), value)
    type_name = "double" if feature.kind == "number" else "string"
    return [*fields, _derived(prefix + name, value, type_name)]


def _derived(name: str, expression: Element, type_name: str = "string") -> Element:
    return make("DerivedField", expression, name=name, optype="categorical", dataType=type_name)


def _unless(test: Element, value: Element) -> Element:
    """An `if` with no `else` gives a missing value."""
    return _apply("if", _apply("not", test), value)


def _cases(word: str, feature: Column) -> Iterable[str]:
    """Yes and no are read in any case, even where the other values are not."""
    letters = ((x, x.upper()) if feature.keep_case else (x,) for x in word)
    return map("".join, product(*letters))


def lower_case_function() -> Element:
    """PMML's own `lowercase` would also fold `É`, which the cell rule does not."""
    ascii_only = _field("text")
    for letter in string.ascii_uppercase:
        ascii_only = _apply("replace", ascii_only, _text(letter), _text(letter.lower()))
    has_others = _apply("matches", _field("text"), _text("[^ -~]"))
    return make(
        "DefineFunction",
        make("ParameterField", name="text", optype="categorical", dataType="string"),
        _apply("if", has_others, ascii_only, _apply("lowercase", _field("text"))),
        name=_LOWER_CASE,
        optype="categorical",
        dataType="string",
    )


def needs_function(written: Written) -> bool:
    return any(field[0].get("function") == _LOWER_CASE for field in written.derived)


def _apply(function: str, *arguments: Element) -> Element:
    return make("Apply", *arguments, function=function)


def _field(name: str) -> Element:
    return make("FieldRef", field=name)


def _text(text: str, type_name: str = "string") -> Element:
    return make("Constant", text=text, dataType=type_name)


def _is_in(field: Element, texts: Iterable[str], type_name: str = "string") -> Element:
    return _apply("isIn", field, *(_text(text, type_name) for text in texts))


def _lookup(field: str, table: Mapping[str, Value | None], default: str = "") -> Element:
    """A text that is not in the table, or means missing, gets the default or else is missing."""
    rows = [
        make("row", make("text", text=text), make("value", text=as_text(value)))
        for text, value in table.items()
        if value is not None
    ]
    if not rows:
        # A table must have a row.
        return _text(default) if default else make("Constant", dataType="string", missing="true")
    pair = make("FieldColumnPair", field=field, column="text")
    inline = make("InlineTable", *rows)
    given = {"defaultValue": default} if default else {}
    return make("MapValues", pair, inline, outputColumn="value", dataType="string", **given)
