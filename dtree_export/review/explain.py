"""Why a row got its answer."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from dtree_export.model.interpreter import Unseen, check_row, choose
from dtree_export.model.tree import Column, Model, Value, as_text, tidy_number
from dtree_export.phrases import counted, percent, visible
from dtree_export.review import words
from dtree_export.review.outline import Place, children
from dtree_export.tables.options import TableOptions

Checked = Mapping[str, Value | None]
Cause = Literal["value", "missing", "unseen"]


@dataclass(frozen=True, slots=True)
class Step:
    """One split on a row's path. `condition` is None if no branch took the row."""

    feature: str
    value: Value | None
    condition: str | None
    cause: Cause = "value"

    def __str__(self) -> str:
        fact = _fact(self.feature, self.value, self.cause)
        if self.condition is None:
            return f"{fact}: no branch takes it, so this node answers"
        if self.condition == fact:
            return fact
        return f"{fact}: {'' if self.cause == 'value' else 'goes with '}{self.condition}"


@dataclass(frozen=True, slots=True)
class Explanation:
    """An answer, the splits that led to it, and those splits merged into one `rule`.

    `rows` and `purity` describe the training rows of the answering node, if the tree has them.
    """

    target: str
    answer: Value
    steps: tuple[Step, ...]
    rule: str
    rows: int | None = None
    purity: float | None = None

    def __str__(self) -> str:
        figures = [] if self.rows is None else [counted(self.rows, "training row")]
        figures += [] if self.purity is None else [f"purity {percent(self.purity)}"]
        head = visible(f"{self.target} = {as_text(self.answer)}")
        head += f" ({', '.join(figures)})" if figures else ""
        return "\n".join([head, *(f"  {step}" for step in self.steps)])


def _fact(name: str, value: Value | None, cause: Cause) -> str:
    if value is None:
        return f"{visible(name)} is missing"
    return f"{visible(name)} = {words.spell(value)}{' (unseen)' * (cause == 'unseen')}"


def _cause(feature: Column, value: Value | None) -> Cause:
    if value is None:
        return "missing"
    return "unseen" if feature.values and value not in feature.positions else "value"


class Explainer:
    """Follows rows down one tree. What it works out for a node serves all later rows."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._root = Place(model.root, {})
        # By the id of the branch that the interpreter chooses, which is None for rows that stop.
        self._below: dict[Place, dict[int, Place]] = {}
        self._chosen: dict[tuple[Place, Value | None], Place] = {}
        self._worded: dict[tuple[Place, str], str] = {}
        self._conditions: dict[Place, str] = {}

    def trail(self, row: Checked) -> list[Place]:
        """Return the places that a checked row passes, from the root on."""
        places = [self._root]
        while not (place := places[-1]).is_end:
            feature = self._model.by_name[place.node.split or ""]
            value = row[feature.name]
            if feature.type == "number":
                places.append(self._next(place, value))
                continue
            # The interpreter searches a category's branches one by one, and they can be many.
            if (place, value) not in self._chosen:
                self._chosen[place, value] = self._next(place, value)
            places.append(self._chosen[place, value])
        return places

    def _next(self, place: Place, value: Value | None) -> Place:
        if place not in self._below:
            takers = [*map(id, place.node.branches), id(None)]
            below = children(self._model, place, every_stop=True)
            self._below[place] = dict(zip(takers, below, strict=True))
        return self._below[place][id(choose(place.node, value))]

    def sentence(self, row: Checked) -> str:
        """Return the merged conditions that a checked row met, on one line."""
        return self._rule(self.trail(row)[-1], row)

    def _rule(self, end: Place, row: Checked) -> str:
        parts = []
        for name, cells in end.box.items():
            feature = self._model.by_name[name]
            if (cause := _cause(feature, row[name])) != "value":
                parts.append(_fact(name, row[name], cause))
                continue
            if (end, name) not in self._worded:
                self._worded[end, name] = words.condition(feature, cells._replace(missing=False))
            parts.append(self._worded[end, name])
        rule = " and ".join(parts) or "always"
        if end.is_stop and end.feature:
            return f"{rule}; no branch takes this {visible(end.feature.name)}"
        return rule

    def explanation(self, row: Checked) -> Explanation:
        places = self.trail(row)
        node = places[-1].node
        shares = node.shares
        return Explanation(
            self._model.target.name,
            node.predict,
            tuple(self._step(place, place.feature, row) for place in places if place.feature),
            self._rule(places[-1], row),
            node.size,
            shares.get(node.predict, 0.0) if shares else None,
        )

    def _step(self, place: Place, feature: Column, row: Checked) -> Step:
        value = row[feature.name]
        if place not in self._conditions:
            self._conditions[place] = place.condition
        return Step(
            feature.name,
            tidy_number(value) if isinstance(value, float) else value,
            None if place.is_stop else self._conditions[place],
            _cause(feature, value),
        )


def explain(
    model: Model, data: Any, unseen: Unseen | None, options: TableOptions
) -> Explanation | list[Explanation]:
    """Explain one row, or each row of a table."""
    explainer = Explainer(model)
    if _is_one_row(data):
        return explainer.explanation(check_row(model, data, unseen or "error"))
    from dtree_export.tables.batch import checked_rows

    rows = checked_rows(model, data, unseen or "fallback", options)
    return [explainer.explanation(row) for row in rows]


def _is_one_row(data: Any) -> bool:
    if isinstance(data, str | bytes | os.PathLike) or not hasattr(data, "__len__"):
        return False
    if len(getattr(data, "shape", ())) > 1:
        return False
    if isinstance(data, Mapping):
        return not (data and all(map(_is_collection, data.values())))
    return not all(map(_is_collection, data))


def _is_collection(cell: Any) -> bool:
    return hasattr(cell, "__len__") and not isinstance(cell, str | bytes)
