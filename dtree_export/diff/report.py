"""What `diff` found, as data."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from dtree_export.diff.changes import Change
from dtree_export.diff.outcomes import Shift
from dtree_export.model.columns import Value, kind_of, tidy_number
from dtree_export.model.value_sets import Box, Interval, ValueSet

# The scores that are given before and after, with their titles.
SCORES = {"accuracy": "Accuracy", "auc": "AUC", "cost": "Cost", "mae": "MAE"}


@dataclass(frozen=True, slots=True)
class Region:
    """Rows that had the answer `old` and now have `new`. No two regions share a row.

    The counts are of a table's rows: all that change here, and those now right or now wrong.
    """

    rule: str
    old: Value
    new: Value
    example: Mapping[str, Value | None]
    box: Box
    rows: int | None = None
    fixed: int | None = None
    broken: int | None = None
    # Where the answer stays, the probability that moves.
    probability: Shift | None = None
    # Whether all its rows have a missing or an unseen value.
    unusual: bool = False

    def to_dict(self) -> dict[str, Any]:
        counts = {"rows": self.rows, "fixed": self.fixed, "broken": self.broken}
        where = {name: _value_set_part(value_set) for name, value_set in self.box.items()}
        head: dict[str, Any] = {"rule": self.rule, "old": self.old, "new": self.new}
        head |= {"probability": self.probability._asdict()} if self.probability else {}
        head |= {"unusual": True} if self.unusual else {}
        return head | _given(counts) | {"where": where, "example": dict(self.example)}


def _given(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {key: part for key, part in parts.items() if part is not None}


def _value_set_part(value_set: ValueSet) -> dict[str, Any]:
    part: dict[str, Any]
    if not value_set.has_values:
        part = {"in": []}
    elif isinstance(value_set, Interval):
        bounds = {">": value_set.above, "<=": value_set.at_most}
        part = {key: tidy_number(bound) for key, bound in bounds.items() if math.isfinite(bound)}
    else:
        listed = sorted(value_set.listed, key=lambda value: (kind_of(value), value))
        part = {"not_in" if value_set.inverted else "in": listed}
    return part | {"missing": value_set.missing}


@dataclass(frozen=True)
class Impact:
    """What the change does to one table. The scores need its true answers."""

    rows: int
    changed: int
    # Further rows, which keep their answer and have a probability move.
    shifted: int = 0
    # Changed rows that are in no region, because the trees read their cells differently.
    read_differently: int = 0
    accuracy_before: float | None = None
    accuracy_after: float | None = None
    auc_before: float | None = None
    auc_after: float | None = None
    cost_before: float | None = None
    cost_after: float | None = None
    mae_before: float | None = None
    mae_after: float | None = None

    @property
    def share(self) -> float:
        """The share of the rows whose answer or probability changes."""
        return (self.changed + self.shifted) / (self.rows or 1)


@dataclass(frozen=True, repr=False)
class Diff:
    """How two trees differ. The most important region comes first."""

    equivalent: bool
    regions: tuple[Region, ...]
    changes: tuple[Change, ...] = ()
    # Pairs of leaves that disagree, beyond those that `regions` has room for.
    unlisted: int = 0
    # Features whose type changed so that no value suits both trees.
    incomparable: tuple[str, ...] = ()
    data: Impact | None = None
    max_changed: float | None = None
    # None if only labels could be compared, as it is where a tree is `stale`.
    tolerance: float | None = None
    stale: bool = False

    @property
    def ok(self) -> bool:
        """Whether the trees are equivalent or, under `max_changed`, few enough rows change."""
        if self.max_changed is None or self.data is None:
            return self.equivalent
        return self.data.share <= self.max_changed

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as JSON data."""
        changes = [
            _given(asdict(change)) | {"added": [*change.added], "removed": [*change.removed]}
            for change in self.changes
        ]
        return {
            "equivalent": self.equivalent,
            "ok": self.ok,
            "tolerance": self.tolerance,
            "changes": changes,
            "incomparable": list(self.incomparable),
            **({} if self.data is None else {"data": _given(asdict(self.data))}),
            "unlisted": self.unlisted,
            "regions": [region.to_dict() for region in self.regions],
        }

    def to_markdown(self) -> str:
        """Return the findings as a comment for a pull request."""
        from dtree_export.diff.text import as_markdown

        return as_markdown(self)

    def __str__(self) -> str:
        from dtree_export.diff.text import as_plain_text

        return as_plain_text(self)

    def __repr__(self) -> str:
        return str(self)
