"""What a template is given: a plan, spelt in one language."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from dtree_export.codegen import layout, reading
from dtree_export.codegen.header import Settings, header
from dtree_export.codegen.options import check_identifier
from dtree_export.codegen.plan import Chain, Condition, plan
from dtree_export.codegen.reading import NumberForm, Pairs
from dtree_export.codegen.text import Namer, snake_case, upper_case
from dtree_export.errors import OptionError, option
from dtree_export.model.cells import MARKERS, NUMBER_MARKERS
from dtree_export.model.columns import Column, Value
from dtree_export.model.interpreter import refuses_unseen
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import counted, percent

_INLINE_VALUES = 4
_INLINE_WIDTH = 48

# What a function gives.
Answer = Literal["label", "proba", "leaf"]


class ValueTable(NamedTuple):
    """A named set of one feature's values."""

    name: str
    feature: Column
    values: tuple[Value, ...]


class PairTable(NamedTuple):
    """A named lookup from the spellings of one feature's values."""

    name: str
    pairs: Pairs


class Field(NamedTuple):
    """A feature, with the names of its variable and of the tables that read it, if it has them."""

    feature: Column
    name: str
    # Whether its unseen values are errors.
    refuses: bool = False
    values: str | None = None
    # See `reading`.
    folded: str | None = None
    aliases: str | None = None
    # Where a number may come as text: how it is written, and a number feature's own markers.
    form: str | None = None
    markers: str | None = None


class Line(NamedTuple):
    """A `layout.Statement` as text: a condition, an answer, or the number of a function."""

    kind: str
    depth: int
    text: str = ""
    remark: str = ""
    # Where it gives probabilities, the place in the classes and the share of each that has any.
    shares: tuple[tuple[int, str], ...] = ()
    is_early: bool = False


class Functions(NamedTuple):
    """The functions that give the label, probabilities and node's number. The root's is first."""

    label: list[list[Line]]
    proba: list[list[Line]]
    leaf: list[list[Line]]


class BaseEmitter:
    """Each language subclasses this with its rules for literals, names and comparisons."""

    title: ClassVar[str]
    # Which of `CodeOptions` it takes, besides `unseen`. For `bare`, see `Settings.target`.
    honours: ClassVar[frozenset[str]] = frozenset({"name", "proba"})
    indent: ClassVar[str] = "    "
    line_width: ClassVar[int] = 88
    keywords: ClassVar[frozenset[str]] = frozenset()
    # Names that the template itself declares or uses.
    own_names: ClassVar[frozenset[str]] = frozenset()
    # The most comparisons, answers and probabilities in one function.
    function_size: ClassVar[float] = 400
    # Whether a cell may have any type, so that a number may come as text and text as a number.
    is_dynamic: ClassVar[bool] = False
    infinity: ClassVar[str]
    # How to write an entry of a lookup, and a missing category in it.
    pair: ClassVar[str] = "{}, {}"
    blank: ClassVar[str] = '""'
    # How to reach a field, and to write each test of `{x}` against `{y}`. A key such as
    # "category ==" is for one type of feature, "string ==" for one kind of value, and "==" for all.
    variable: ClassVar[str] = "row.{}"
    forms: ClassVar[Mapping[str, str]] = {}
    common_forms: ClassVar[Mapping[str, str]] = {
        "<=": "{x} <= {y}",
        ">": "{x} > {y}",
        "==": "{x} == {y}",
        "!=": "{x} != {y}",
        "or": " || ",
        "and": " && ",
    }

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        self.model = model
        self.options = options
        self.stem = stem
        self.check_name(options.name, option("name"))
        # For all that is declared at the top of the file.
        self.namer = Namer(self.keywords | self.own_names | self.function_names)
        self._groups: dict[tuple[str, tuple[Value, ...]], str] = {}
        self._texts: dict[str, str] = {}
        # Which of `forms` the code has, so that a template can leave out idle helpers.
        self.forms_used: set[str] = set()
        # Complete once `functions` has been read.
        self.tables: list[ValueTable] = []
        self.lookups: list[PairTable] = []
        self.number_forms: dict[NumberForm, str] = {}

    @classmethod
    def settled(cls, options: Settings) -> Settings:
        """Fill in the language's own defaults, and refuse options that do not go together."""
        return options

    def fit_folder(self, path: Path) -> None:
        """Take what depends on where the file will be, such as its package."""

    @property
    def template(self) -> str:
        return f"{self.options.target}/code.jinja"

    def check_name(self, name: str, what: str) -> None:
        """Refuse a name that the user chose, if the language would not take it."""
        check_identifier(name, what)
        if name in self.keywords or self.own_names & {name, name.rstrip("0123456789")}:
            raise OptionError(f"{what} cannot be {name!r}: the {self.title} code needs that word.")

    @property
    def name(self) -> str:
        return self.options.name

    @property
    def proba_name(self) -> str:
        return f"{self.name}_proba"

    @property
    def leaf_name(self) -> str:
        """It follows the style of `proba_name`."""
        return self.proba_name[:-5] + ("Leaf" if self.proba_name.endswith("Proba") else "leaf")

    @property
    def function_names(self) -> set[str]:
        return {self.name, self.proba_name, self.leaf_name}

    @property
    def unit(self) -> str:
        """The name of the class or package, in a language that has one."""
        return ""

    @property
    def header(self) -> list[str]:
        return header(self.model, self.options)

    def string(self, text: str) -> str:
        raise NotImplementedError

    def number(self, number: float) -> str:
        return repr(number + 0.0)  # Adding turns -0.0, which boxes and hashes apart, into 0.0.

    def boolean(self, truth: bool) -> str:
        return "true" if truth else "false"

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            if value not in self._texts:
                self._texts[value] = self.string(value)
            return self._texts[value]
        if isinstance(value, bool):
            return self.boolean(value)
        if math.isinf(value):
            # Only a marker can be infinite.
            self.forms_used.add("infinity")
            return "-" * (value < 0) + self.infinity
        return self.number(value)

    def bound(self, threshold: float) -> str:
        return self.literal(threshold)

    def member(self, feature: Column, value: Value) -> str:
        """Write one of a feature's values."""
        return self.literal(value)

    def reach(self, feature: Column) -> str:
        """Write the variable that has a feature's value."""
        return self.variable.format(self.fields[feature.name].name)

    @cached_property
    def label_kind(self) -> str:
        """`string`, `boolean`, `number`, or `whole` if every label is a whole number."""
        target = self.model.target
        if target.kind != "number" or self.model.is_regression:
            return target.kind
        return "whole" if all(label == int(label) for label in target.values) else "number"

    def label(self, value: Value) -> str:
        return str(int(value)) if self.label_kind == "whole" else self.literal(value)

    def field_style(self, parts: list[str]) -> str:
        return snake_case(parts)

    def table_style(self, parts: list[str]) -> str:
        return upper_case(parts)

    def declare(self, feature: Column, values: tuple[Value, ...], role: str) -> str:
        """Add a table, and return how code refers to it."""
        self.tables.append(ValueTable(self.table_name(feature, role), feature, values))
        return self.tables[-1].name

    def declare_pairs(self, feature: Column, pairs: Pairs, role: str) -> str:
        """Add a lookup, and return how code refers to it."""
        self.lookups.append(PairTable(self.table_name(feature, role), pairs))
        return self.lookups[-1].name

    def table_name(self, feature: Column, role: str) -> str:
        return self.namer(feature.name, self.table_style, role)

    def reserved_fields(self) -> Iterable[str]:
        return self.keywords

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Every feature, by its name in the tree."""
        namer = Namer(self.reserved_fields())
        used = {feature.name for feature in self.model.used}
        fields = {}
        for feature in self.model.features:
            field = Field(feature, namer(feature.name, self.field_style))
            fields[feature.name] = self.with_tables(field) if feature.name in used else field
        return fields

    def with_tables(self, field: Field) -> Field:
        """Declare what is needed to read a feature that the tree splits on."""
        feature = field.feature
        rule = self.model.rules[feature.name]
        if self.is_dynamic and feature.kind == "number":
            form = reading.number_form(rule)
            if form not in self.number_forms:
                self.number_forms[form] = self.namer("number form", self.table_style)
            field = field._replace(form=self.number_forms[form])
        if feature.type == "number":
            markers = reading.own_markers(rule) if self.is_dynamic else ()
            return field._replace(
                markers=self.declare(feature, markers, "markers") if markers else None
            )
        if not self.is_dynamic and feature.kind != "string":
            refuses = self.lists_values(feature)
            has_table = refuses and feature.kind == "number"
            values = self.declare(feature, feature.values, "values") if has_table else None
            return field._replace(refuses=refuses, values=values)
        values = self.declare(feature, feature.values, "values")
        folded, aliases = self.folded(feature), reading.aliases(rule)
        return field._replace(
            refuses=refuses_unseen(feature, self.options.unseen),
            values=values,
            folded=None if folded is None else self.declare_pairs(feature, folded, "folded"),
            aliases=self.declare_pairs(feature, aliases, "aliases") if aliases else None,
        )

    def folded(self, feature: Column) -> Pairs | None:
        """Return the lookup by lower case, if one is needed. It takes numbers and booleans too."""
        rule = self.model.rules[feature.name]
        return reading.folded(rule) + (reading.scalars(rule) if self.is_dynamic else []) or None

    @cached_property
    def used(self) -> list[Field]:
        return [self.fields[feature.name] for feature in self.model.used]

    @cached_property
    def categories(self) -> list[Field]:
        """The fields whose spellings are looked up."""
        kinds = ("string", "number", "boolean") if self.is_dynamic else ("string",)
        return [x for x in self.used if x.feature.values and x.feature.kind in kinds]

    @cached_property
    def numbers(self) -> list[Field]:
        return [field for field in self.used if field.feature.type == "number"]

    def has(self, part: str) -> bool:
        """Whether any of `categories` has such a part of a `Field`, so that the code needs it."""
        return any(getattr(field, part) for field in self.categories)

    @property
    def parts(self) -> list[str]:
        """The tables that the function which reads a category takes."""
        return [part for part in ("values", "folded", "aliases") if self.has(part)]

    @property
    def refusal(self) -> str | None:
        """What the code refuses, for a comment, or None if it answers for any category."""
        if not any(field.refuses for field in self.used):
            return None
        is_mixed = self.options.unseen == "auto" and any(x.open for x in self.model.used)
        return "an unseen category" + ", unless its feature is open" * is_mixed

    @property
    def usual_markers(self) -> list[str]:
        return self.literals(["", *sorted(MARKERS)])

    @property
    def usual_number_markers(self) -> list[str]:
        return self.literals(["", *sorted(NUMBER_MARKERS)])

    @cached_property
    def marker_tests(self) -> dict[str, str]:
        """Where fields have types, the test that a number means missing, by the feature's name."""
        tests = {}
        for feature in () if self.is_dynamic else self.model.used:
            numbers = reading.missing_numbers(self.model.rules[feature.name])
            if numbers and feature.kind == "number":
                tests[feature.name] = self.condition(Condition(feature, "in", values=numbers))
        return tests

    def lists_values(self, feature: Column) -> bool:
        """Whether a value of the feature's own type may have to be refused."""
        is_complete = feature.kind == "boolean" and len(feature.values) == 2
        is_strict = refuses_unseen(feature, self.options.unseen)
        return feature.type == "category" and is_strict and not is_complete

    @cached_property
    def functions(self) -> Functions:
        """The lines of each function that the tree is cut into."""
        _ = self.fields, self.marker_tests  # The checks' tables come first.
        return Functions(
            self._functions("label"),
            self._functions("proba") if self.options.proba else [],
            self._functions("leaf") if self.options.leaf else [],
        )

    def planned(self, answer: Answer) -> Chain:
        return plan(self.model, self.options.unseen, every_split=answer != "label")

    def _functions(self, answer: Answer) -> list[list[Line]]:
        parts = layout.functions(self.planned(answer), self.function_size, answer == "proba")
        return [[self.line(statement, answer) for statement in part] for part in parts]

    def line(self, statement: layout.Statement, answer: Answer) -> Line:
        kind, depth, condition, node, number, is_early = statement
        if condition:
            return Line(kind, depth, self.condition(condition))
        line = Line(kind, depth, str(number), is_early=is_early)
        if node is None:
            return line
        if answer == "label":
            return line._replace(text=self.label(node.prediction), remark=remark(node))
        if answer == "leaf":
            return line._replace(remark=_size(node))
        shares = tuple((place, self.share(share)) for place, share in self.shares(node))
        return line._replace(text="", shares=shares, remark=_size(node))

    def share(self, probability: float) -> str:
        return repr(probability)

    def shares(self, node: Node) -> list[tuple[int, float]]:
        """The place in the classes and the probability of each label that has any."""
        places = self.model.target.positions
        return sorted(
            (places[label], share)
            for label, share in (self.model.probabilities(node) or {}).items()
        )

    def form(self, key: str, feature: Column, y: str = "") -> str:
        """Write one test of a feature."""
        keys = (f"{feature.type} {key}", f"{feature.kind} {key}")
        self.forms_used.add(special := keys[0] if keys[0] in self.forms else keys[1])
        pattern = self.forms.get(special) or self.forms.get(key) or self.common_forms[key]
        return pattern.format(x=self.reach(feature), y=y, name=self.name)

    @property
    def tests_missing_numbers(self) -> bool:
        return not self.forms_used.isdisjoint({"number missing", "number present"})

    def condition(self, condition: Condition) -> str:
        feature, test = condition.feature, condition.test
        if test in ("missing", "present"):
            return self.form(test, feature)
        # A language may have one form for both, such as "<= or missing".
        joint = f"{test} {'or missing' if condition.missing else 'and present'}"
        if condition.missing is not None and joint in self.forms:
            return self.form(joint, feature, self.bound(condition.threshold))
        either, both = (self.forms.get(key) or self.common_forms[key] for key in ("or", "and"))
        terms = self._terms(condition)
        text = (both if test == "not in" else either).join(terms)
        if condition.missing and (test != "not in" or self.needs_missing_guard(feature)):
            text = f"({text})" if test == "not in" and len(terms) > 1 else text
            return self.form("missing", feature) + either + text
        if condition.missing is False and (test == "not in" or self.needs_missing_guard(feature)):
            text = f"({text})" if test == "in" and len(terms) > 1 else text
            return self.form("present", feature) + both + text
        return text

    def unseen_test(self, feature: Column) -> str:
        """Write the test that a value is present, and is not one of the feature's."""
        if feature.kind == "boolean":
            return self.form("==", feature, self.literal(not feature.values[0]))
        table = self.fields[feature.name].values or ""
        both = self.forms.get("and") or self.common_forms["and"]
        return self.form("present", feature) + both + self.form("not in", feature, table)

    def needs_missing_guard(self, feature: Column) -> bool:
        """Whether a missing value could pass `<=`, `>` or `==`, and so needs a test of its own."""
        return False

    def _terms(self, condition: Condition) -> list[str]:
        feature, test, values = condition.feature, condition.test, condition.values
        if not values:
            return [self.form(test, feature, self.bound(condition.threshold))]
        if len(values) > 1 and feature.kind != "boolean" and not self._is_short(values):
            key = (feature.name, values)
            if key not in self._groups:
                self._groups[key] = self.declare(feature, values, "group")
            return [self.form(test, feature, self._groups[key])]
        literals = [self.member(feature, value) for value in values]
        if len(values) > 1 and f"{test} list" in self.forms:
            return [self.form(f"{test} list", feature, ", ".join(literals))]
        return [self.form("==" if test == "in" else "!=", feature, text) for text in literals]

    def _is_short(self, values: tuple[Value, ...]) -> bool:
        is_few = len(values) <= _INLINE_VALUES
        return is_few and sum(len(self.literal(value)) for value in values) <= _INLINE_WIDTH

    def listing(self, start: str, items: Iterable[str], end: str, comma: str = ",") -> str:
        """Write a list on one line if it fits, and otherwise with an item on each.

        `comma` follows the last item of a list that is broken over lines.
        """
        items = list(items)
        if len(start) + sum(len(item) + 2 for item in items) + len(end) <= self.line_width:
            return start + ", ".join(items) + end
        return self._broken(start, items, end, comma)

    def _broken(self, start: str, lines: list[str], end: str, comma: str) -> str:
        margin = start[: len(start) - len(start.lstrip())]
        body = ",\n".join(margin + self.indent + line for line in lines)
        return f"{start}\n{body}{comma}\n{margin}{end}"

    def packed(self, start: str, items: Iterable[str], end: str, comma: str = ",") -> str:
        """Write a list that nobody reads down, with as many items on a line as fit."""
        margin = start[: len(start) - len(start.lstrip())] + self.indent
        items, lines = list(items), list[str]()
        if len(start) + len(", ".join(items)) + len(end) <= self.line_width:
            return start + ", ".join(items) + end
        for item in items:
            if lines and len(margin + lines[-1] + item) + 3 <= self.line_width:
                lines[-1] += f", {item}"
            else:
                lines.append(item)
        return self._broken(start, lines, end, comma)

    def pairs(self, pairs: Pairs) -> list[str]:
        """Write each entry of a lookup."""
        return [
            self.pair.format(
                self.literal(key), self.blank if value is None else self.literal(value)
            )
            for key, value in pairs
        ]

    def literals(self, values: Iterable[Value]) -> list[str]:
        return [self.literal(value) for value in values]

    @property
    def class_literals(self) -> list[str]:
        return [self.label(value) for value in self.model.target.values]


def _size(node: Node) -> str:
    """Say how many rows a node has."""
    rows = "" if node.stats.size is None else counted(node.stats.size, "row")
    return _noting_stop(node, rows)


def _noting_stop(node: Node, rows: str) -> str:
    return f"no branch{rows and ': '}{rows}" if node.children else rows


def remark(node: Node) -> str:
    """Say what an answer rests on."""
    size = node.stats.size
    rows = "" if size is None else counted(size, "row")
    if node.stats.counts:
        rows = f"{node.stats.counts.get(node.prediction, 0):,} of {rows}"
    if node.stats.weights:
        share = percent((node.stats.shares or {}).get(node.prediction, 0))
        rows += f"{rows and ', '}{share} by weight"
    return _noting_stop(node, rows)
