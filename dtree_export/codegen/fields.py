"""The second layer of an emitter: each feature's variable, and the tables that read its cells."""

from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar, NamedTuple

from dtree_export.codegen import reading
from dtree_export.codegen.header import Settings
from dtree_export.codegen.literals import LiteralWriter
from dtree_export.codegen.reading import NumberForm, Pairs
from dtree_export.codegen.text import Namer, snake_case, upper_case
from dtree_export.model.columns import Column, Value
from dtree_export.model.interpreter import refuses_unseen
from dtree_export.model.tree import Model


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


class FieldWriter(LiteralWriter):
    keywords: ClassVar[frozenset[str]] = frozenset()
    # Whether a cell may have any type, so that a number may come as text and text as a number.
    is_dynamic: ClassVar[bool] = False

    def __init__(self, model: Model, options: Settings, reserved: Iterable[str]) -> None:
        super().__init__(model)
        self.options = options
        # For all that is declared at the top of the file.
        self.namer = Namer(reserved)
        # Conditions add to these, so they are complete only once `functions` has been read.
        self.tables: list[ValueTable] = []
        self.lookups: list[PairTable] = []
        self.number_forms: dict[NumberForm, str] = {}

    def field_style(self, parts: list[str]) -> str:
        return snake_case(parts)

    def table_style(self, parts: list[str]) -> str:
        return upper_case(parts)

    def reserved_fields(self) -> Iterable[str]:
        return self.keywords

    def naming_order(self) -> Iterable[Column]:
        """Of features that would get one name, the first gets it and the rest get a number."""
        return self.model.features

    def table_name(self, feature: Column, role: str) -> str:
        return self.namer(feature.name, self.table_style, role)

    def declare(self, feature: Column, values: tuple[Value, ...], role: str) -> str:
        """Add a table, and return how code refers to it."""
        self.tables.append(ValueTable(self.table_name(feature, role), feature, values))
        return self.tables[-1].name

    def declare_pairs(self, feature: Column, pairs: Pairs, role: str) -> str:
        """Add a lookup, and return how code refers to it."""
        self.lookups.append(PairTable(self.table_name(feature, role), pairs))
        return self.lookups[-1].name

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Every feature, by its name in the tree."""
        namer = Namer(self.reserved_fields())
        names = {x.name: namer(x.name, self.field_style) for x in self.naming_order()}
        used = {feature.name for feature in self.model.used}
        fields = {}
        for feature in self.model.features:
            field = Field(feature, names[feature.name])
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
            refuses = self._may_refuse(feature)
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

    def _may_refuse(self, feature: Column) -> bool:
        """Whether a value of the feature's own type may have to be refused."""
        is_complete = feature.kind == "boolean" and len(feature.values) == 2
        is_strict = refuses_unseen(feature, self.options.unseen)
        return feature.type == "category" and is_strict and not is_complete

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
        """Whether any of `categories` sets this attribute of `Field`, so that code needs it."""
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
