"""What a template is given: a plan, spelt in one language."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple

from dtree_export.codegen import layout
from dtree_export.codegen.header import Settings, header
from dtree_export.codegen.options import check_identifier
from dtree_export.codegen.plan import Condition, plan
from dtree_export.codegen.text import Namer, snake_case, upper_case
from dtree_export.errors import OptionError, option
from dtree_export.model.columns import Column, Value
from dtree_export.model.interpreter import refuses_unseen
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import counted, percent

_INLINE_VALUES = 4
_INLINE_WIDTH = 48
_LINE_WIDTH = 88


class ValueTable(NamedTuple):
    """A named set of one feature's values."""

    name: str
    feature: Column
    values: tuple[Value, ...]


class Field(NamedTuple):
    """A feature, with the names of its variable and of the tables that check it."""

    feature: Column
    name: str
    values: str | None
    aliases: str | None


class Line(NamedTuple):
    """A `layout.Statement` as text: a condition, an answer, or the number of a function."""

    kind: str
    depth: int
    text: str = ""
    remark: str = ""
    # With --proba, the place in the classes and the probability of each label that has any.
    shares: tuple[tuple[int, str], ...] = ()
    is_early: bool = False


class BaseEmitter:
    """Each language subclasses this with its rules for literals, names and comparisons."""

    title: ClassVar[str]
    indent: ClassVar[str] = "    "
    keywords: ClassVar[frozenset[str]] = frozenset()
    # Names that the template itself declares or uses.
    own_names: ClassVar[frozenset[str]] = frozenset()
    # The most comparisons, answers and probabilities in one function.
    function_size: ClassVar[float] = 400
    # Whether a cell may have any type, so that text may be an alias of a number or a boolean.
    is_dynamic: ClassVar[bool] = False
    # How to reach a field, and to write each test of `{x}` against `{y}`. A key such as
    # "string ==" is for one kind of value, and comes before "==".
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
        self._table_name = Namer(self.keywords | self.own_names | {self.name, self.proba_name})
        self._groups: dict[tuple[str, tuple[Value, ...]], str] = {}
        self._texts: dict[str, str] = {}
        # Which of `forms` the code has, so that a template can leave out idle helpers.
        self.forms_used: set[str] = set()
        # Complete once `functions` has been read.
        self.tables: list[ValueTable] = []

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
        return self.boolean(value) if isinstance(value, bool) else self.number(value)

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

    def declare_aliases(self, feature: Column) -> str:
        return self.table_name(feature, "aliases")

    def table_name(self, feature: Column, role: str) -> str:
        return self._table_name(feature.name, self.table_style, role)

    def reserved_fields(self) -> Iterable[str]:
        return self.keywords

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Every feature, by its name in the tree."""
        namer = Namer(self.reserved_fields())
        used = {feature.name for feature in self.model.used}
        fields = {}
        for feature in self.model.features:
            values = aliases = None
            if feature.name in used and self.lists_values(feature):
                values = self.declare(feature, feature.values, "values")
            if feature.name in used and self.aliases(feature):
                aliases = self.declare_aliases(feature)
            name = namer(feature.name, self.field_style)
            fields[feature.name] = Field(feature, name, values, aliases)
        return fields

    @cached_property
    def used(self) -> list[Field]:
        return [self.fields[feature.name] for feature in self.model.used]

    def lists_values(self, feature: Column) -> bool:
        """Whether the check of a feature needs its values."""
        is_complete = feature.kind == "boolean" and len(feature.values) == 2
        is_strict = refuses_unseen(feature, self.options.unseen)
        return feature.type == "category" and is_strict and not is_complete

    def aliases(self, feature: Column) -> Mapping[str, Value | None]:
        return feature.aliases if self.is_dynamic or feature.kind == "string" else {}

    @cached_property
    def functions(self) -> list[list[Line]]:
        """The lines of each function that the tree is cut into, the root's first."""
        chain = plan(self.model, self.options.unseen)
        _ = self.fields  # The checks' tables come first.
        parts = layout.functions(chain, self.function_size, self.options.proba)
        return [[self._line(statement) for statement in statements] for statements in parts]

    def _line(self, statement: layout.Statement) -> Line:
        if statement.condition:
            return Line(statement.kind, statement.depth, self.condition(statement.condition))
        if statement.node is None:
            return Line(
                statement.kind, statement.depth, str(statement.part), is_early=statement.is_early
            )
        node = statement.node
        shares = [(i, repr(share)) for i, share in self.shares(node)] if self.options.proba else []
        label = self.label(node.prediction)
        return Line(
            "answer", statement.depth, label, remark(node), tuple(shares), statement.is_early
        )

    def shares(self, node: Node) -> list[tuple[int, float]]:
        """The place in the classes and the probability of each label that has any."""
        places = self.model.target.positions
        return sorted(
            (places[label], share)
            for label, share in (self.model.probabilities(node) or {}).items()
        )

    def form(self, key: str, feature: Column, y: str = "") -> str:
        """Write one test of a feature."""
        self.forms_used.add(special := f"{feature.kind} {key}")
        pattern = self.forms.get(special) or self.forms.get(key) or self.common_forms[key]
        x = self.variable.format(self.fields[feature.name].name)
        return pattern.format(x=x, y=y, name=self.name)

    def condition(self, condition: Condition) -> str:
        feature, test = condition.feature, condition.test
        if test in ("missing", "present"):
            return self.form(test, feature)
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
            return [self.form(test, feature, self.literal(condition.threshold))]
        if len(values) > 1 and feature.kind != "boolean" and not self._is_short(values):
            key = (feature.name, values)
            if key not in self._groups:
                self._groups[key] = self.declare(feature, values, "group")
            return [self.form(test, feature, self._groups[key])]
        literals = [self.literal(value) for value in values]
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
        if len(start) + sum(len(item) + 2 for item in items) + len(end) <= _LINE_WIDTH:
            return start + ", ".join(items) + end
        margin = start[: len(start) - len(start.lstrip())]
        lines = ",\n".join(margin + self.indent + item for item in items)
        return f"{start}\n{lines}{comma}\n{margin}{end}"

    def literals(self, values: Iterable[Value]) -> list[str]:
        return [self.literal(value) for value in values]

    @property
    def class_literals(self) -> list[str]:
        return [self.label(value) for value in self.model.target.values]


def remark(node: Node) -> str:
    """Say what an answer rests on."""
    size = node.stats.size
    rows = "" if size is None else counted(size, "row")
    if node.stats.counts:
        rows = f"{node.stats.counts.get(node.prediction, 0):,} of {rows}"
    if node.stats.weights:
        share = percent((node.stats.shares or {}).get(node.prediction, 0))
        rows += f"{rows and ', '}{share} by weight"
    return f"no branch{rows and ': '}{rows}" if node.children else rows
