"""What two trees declare differently: their target, classes, features and values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dtree_export.model import conditions
from dtree_export.model.columns import Column, Value, kind_of
from dtree_export.model.tree import Model
from dtree_export.support.formatting import visible

_WORDS = {
    "target": ("Target now", "Target was"),
    "classes": ("Classes added", "Classes removed"),
    "features": ("Features added", "Features removed"),
    "order": ("Features now in the order", "Features were in the order"),
    "splits": ("Now splits on", "No longer splits on"),
    "type": ("Type of {} now", "Type of {} was"),
    "values": ("Values of {} added", "Values of {} removed"),
    "aliases": ("Aliases of {} added", "Aliases of {} removed"),
    "missing": ("Missing markers of {} added", "Missing markers of {} removed"),
    "decimal": ("Decimal mark of {} now", "Decimal mark of {} was"),
    "unit": ("Unit of {} now", "Unit of {} was"),
    "flags": ("{} is now", "{} is no longer"),
}


@dataclass(frozen=True)
class Change:
    """What the new tree has and the old one lacks, and the reverse."""

    subject: str
    added: tuple[Value, ...]
    removed: tuple[Value, ...]
    feature: str | None = None

    def __str__(self) -> str:
        name = visible(self.feature or "")
        return "\n".join(
            f"{title.format(name)}: {conditions.listing(values)}"
            for title, values in zip(_WORDS[self.subject], (self.added, self.removed), strict=True)
            if values
        )


def changes(old: Model, new: Model) -> tuple[Change, ...]:
    return tuple(change for change in _compared(old, new) if change.added or change.removed)


def _compared(old: Model, new: Model) -> Iterator[Change]:
    yield _change("target", [old.target.name], [new.target.name])
    yield _change("type", [old.target.type], [new.target.type], new.target.name)
    yield _change("classes", old.target.values, new.target.values)
    yield _change("features", list(old.by_name), list(new.by_name))
    shared = [(one, new.by_name[one.name]) for one in old.features if one.name in new.by_name]
    names = {one.name for one, _ in shared}
    orders = [tuple(name for name in model.by_name if name in names) for model in (new, old)]
    if orders[0] != orders[1]:
        # A row given as a sequence, and a struct's fields, follow this order.
        yield Change("order", orders[0], orders[1])
    before, after = ([f.name for f in model.used if f.name in names] for model in (old, new))
    yield _change("splits", before, after)
    for one, other in shared:
        yield _change("type", [_type(one)], [_type(other)], one.name)
        if _type(one) == _type(other):
            yield _change("values", one.values, other.values, one.name)
            yield _change("aliases", list(one.aliases), list(other.aliases), one.name)
            yield _change("missing", one.missing, other.missing, one.name)
            yield _change("decimal", [one.decimal or "."], [other.decimal or "."], one.name)
            yield _change("unit", _unit(one), _unit(other), one.name)
            yield _change("flags", _flags(one), _flags(other), one.name)


def _flags(feature: Column) -> list[str]:
    return [key for key in ("open", "ordered", "keep_case") if getattr(feature, key)]


def _unit(feature: Column) -> list[str]:
    return [feature.unit] if feature.unit else []


def _type(feature: Column) -> str:
    return "number" if feature.type == "number" else f"category of {feature.kind}s"


def _change(
    subject: str, old: Sequence[Value], new: Sequence[Value], feature: str | None = None
) -> Change:
    def lacking(values: Sequence[Value], others: Sequence[Value]) -> tuple[Value, ...]:
        present = {(kind_of(value), value) for value in others}
        return tuple(value for value in values if (kind_of(value), value) not in present)

    return Change(subject, lacking(new, old), lacking(old, new), feature)
