"""A tree's features and target, and the values that they hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Value = str | int | float | bool
Kind = Literal["string", "number", "boolean"]

# Up to here, a 64-bit float holds every whole number.
MAX_WHOLE = 2**53


def kind_of(value: Value) -> Kind:
    """Name a value's JSON type. Python holds that `True == 1`; the format does not."""
    if isinstance(value, str):
        return "string"
    return "boolean" if isinstance(value, bool) else "number"


def as_text(value: Value) -> str:
    """Spell a value as a table or a key of `counts` does: `red`, `2.5`, `3`, `true`."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(tidy_number(value)) if isinstance(value, float) else str(value)


def tidy_number(number: float) -> int | float:
    """Return a whole float as an int, so that it prints as `3` and not as `3.0`."""
    return int(number) if abs(number) <= MAX_WHOLE and number == int(number) else number


@dataclass(frozen=True)
class Column:
    """A feature, or the target."""

    name: str
    type: Literal["category", "number"]
    values: tuple[Value, ...] = ()
    aliases: Mapping[str, Value | None] = field(default_factory=dict)
    # Training's missing cells. None in an imported tree, until `refit` counts them.
    blanks: int | None = 0
    # How its cells are read: see `CellRule`.
    missing: tuple[str | float, ...] = ()
    keep_case: bool = False
    decimal: str | None = None
    unit: str | None = None
    # Whether more values are to be expected, so that an unseen one is ordinary.
    open: bool = False
    ordered: bool = False
    range: tuple[float, float] | None = None
    # For the target: of two classes the one of interest, and the cost of missing each class.
    positive: Value | None = None
    costs: Mapping[Value, float] = field(default_factory=dict)
    # Whether conditions say where missing values go. `Model.by_name` sets it if training had
    # blanks, or if missing values somewhere take a branch other than the largest.
    shows_missing: bool = field(default=False, compare=False)
    # The thresholds that conditions do not round, as another on their path would then look alike.
    # `Model.by_name` sets these too.
    exact_thresholds: frozenset[float] = field(default=frozenset(), compare=False)

    @property
    def kind(self) -> Kind:
        """The type of its values."""
        return kind_of(self.values[0]) if self.type == "category" else "number"

    @cached_property
    def positions(self) -> Mapping[Value, int]:
        """Each value's place in `values`. Check the kind first, as `True` finds `1` here."""
        return {value: position for position, value in enumerate(self.values)}
