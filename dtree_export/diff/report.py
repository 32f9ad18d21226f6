"""What `diff` found, as data and as text."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from dtree_export.diff.changes import Change
from dtree_export.model import conditions, figures
from dtree_export.model.columns import Value, as_text, kind_of, tidy_number
from dtree_export.model.value_sets import Box, Interval, ValueSet
from dtree_export.support.alignment import BOLD, Styled, aligned
from dtree_export.support.formatting import counted, percent, visible

MOST_PRINTED = 100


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

    def to_dict(self) -> dict[str, Any]:
        counts = {"rows": self.rows, "fixed": self.fixed, "broken": self.broken}
        where = {name: _value_set_part(value_set) for name, value_set in self.box.items()}
        head = {"rule": self.rule, "old": self.old, "new": self.new}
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
    # Changed rows that are in no region, because the trees read their cells differently.
    read_differently: int = 0
    accuracy_before: float | None = None
    accuracy_after: float | None = None
    mae_before: float | None = None
    mae_after: float | None = None

    def __str__(self) -> str:
        text = f"In the table, {self.changed:,} of {counted(self.rows, 'row')}"
        text += f" ({percent(self.changed / self.rows, 1)})" if self.changed else ""
        text += " change."
        if self.accuracy_before is not None and self.accuracy_after is not None:
            before, after = (percent(x, 2) for x in (self.accuracy_before, self.accuracy_after))
            text += f" Accuracy: {before} → {after}."
        if self.mae_before is not None and self.mae_after is not None:
            text += f" MAE: {figures.rounded(self.mae_before)} → {figures.rounded(self.mae_after)}."
        if self.read_differently:
            text += f"\nFor {self.read_differently:,} of them, the trees read a cell differently."
        return text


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

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as JSON data."""
        changes = [
            _given(asdict(change)) | {"added": [*change.added], "removed": [*change.removed]}
            for change in self.changes
        ]
        return {
            "equivalent": self.equivalent,
            "changes": changes,
            "incomparable": list(self.incomparable),
            **({} if self.data is None else {"data": _given(asdict(self.data))}),
            "unlisted": self.unlisted,
            "regions": [region.to_dict() for region in self.regions],
        }

    def __str__(self) -> str:
        head = [self._verdict(), *([] if self.data is None else [str(self.data)])]
        parts = (head, list(map(str, self.changes)), self._table(), self._omissions())
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def __repr__(self) -> str:
        return str(self)

    def _verdict(self) -> str:
        if self.equivalent:
            return "The trees are equivalent: they give the same answer for every row."
        if not self.regions:
            return "The trees differ in how they read a row."
        regions = counted(len(self.regions), "region")
        return f"The trees answer differently in {regions}{', and more' * bool(self.unlisted)}."

    def _table(self) -> list[str]:
        titles = ("old", "new", "rows", "fixed", "broken", "where")
        table = [[Styled(title, BOLD) for title in titles]]
        for region in self.regions[:MOST_PRINTED]:
            counts = (
                "" if n is None else f"{n:,}" for n in (region.rows, region.fixed, region.broken)
            )
            table.append([*map(Styled, (*_answers(region.old, region.new), *counts, region.rule))])
        return aligned(table, "<<>>><", capped=(0, 1)) if self.regions else []

    def _omissions(self) -> list[str]:
        lines = []
        if (rest := len(self.regions) - MOST_PRINTED) > 0:
            lines.append(f"… and {counted(rest, 'smaller region')}, which --json lists.")
        if self.unlisted:
            lines.append(f"{self.unlisted:,} more pairs of leaves disagree, and are not listed.")
        if self.incomparable:
            names = conditions.listing(self.incomparable)
            lines.append(f"No value of {names} suits both trees: only missing ones were compared.")
        if self.equivalent and any(
            c.subject in ("values", "aliases", "flags") for c in self.changes
        ):
            lines.append("That is under --unseen fallback. Code may refuse an unseen value.")
        return lines


def _answers(old: Value, new: Value) -> tuple[str, str]:
    """Write two answers as briefly as still tells them apart."""
    short = [figures.rounded(x) if isinstance(x, float) else as_text(x) for x in (old, new)]
    if short[0] == short[1]:
        short = [f'"{x}"' if isinstance(x, str) else as_text(x) for x in (old, new)]
    return visible(short[0]), visible(short[1])
