"""Why a row got its answer."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from dtree_export.model import conditions, interpreter
from dtree_export.model.columns import Column, Value, as_text, tidy_number
from dtree_export.model.interpreter import Checked, Unseen, check_row
from dtree_export.model.paths import NodePath, children
from dtree_export.model.tree import Model, Stats
from dtree_export.support.formatting import counted, percent, visible
from dtree_export.tables.options import TableOptions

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

    `rows` and `purity` describe the training rows of the answering node, if the tree has them
    and they are not stale.
    """

    target: str
    answer: Value
    steps: tuple[Step, ...]
    rule: str
    rows: int | None = None
    purity: float | None = None
    # The answering node's number.
    node: int = 1

    def __str__(self) -> str:
        figures = [] if self.rows is None else [counted(self.rows, "training row")]
        figures += [] if self.purity is None else [f"purity {percent(self.purity)}"]
        head = visible(f"{self.target} = {as_text(self.answer)}")
        head += f" ({', '.join([f'node {self.node}', *figures])})"
        return "\n".join([head, *(f"  {step}" for step in self.steps)])


def _fact(name: str, value: Value | None, cause: Cause) -> str:
    if value is None:
        return f"{visible(name)} is missing"
    return f"{visible(name)} = {conditions.spell(value)}{' (unseen)' * (cause == 'unseen')}"


def _cause(feature: Column, value: Value | None) -> Cause:
    if value is None:
        return "missing"
    return "unseen" if feature.values and value not in feature.positions else "value"


class Explainer:
    """Follows rows down one tree. What it works out for a node serves all later rows."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._root = NodePath(model.root, {})
        self._below: dict[NodePath, list[NodePath]] = {}
        self._worded: dict[tuple[NodePath, str], str] = {}
        self._conditions: dict[NodePath, str] = {}

    def trail(self, row: Checked) -> list[NodePath]:
        """Return the path to each node that a checked row passes, from the root on."""
        paths = [self._root]
        for node, child in interpreter.path(self._model.root, row):
            if node.split:
                if (path := paths[-1]) not in self._below:
                    self._below[path] = children(self._model, path, every_stop=True)
                # The rows that no child takes come last.
                paths.append(self._below[path][-1 if child is None else child])
        return paths

    def sentence(self, row: Checked) -> str:
        """Return the merged conditions that a checked row met, on one line."""
        return self._rule(self.trail(row)[-1], row)

    def _rule(self, end: NodePath, row: Checked) -> str:
        parts = []
        for name, value_set in end.box.items():
            feature = self._model.by_name[name]
            if (cause := _cause(feature, row[name])) != "value":
                parts.append(_fact(name, row[name], cause))
                continue
            if (exact := conditions.for_value(feature, value_set, row[name])) is not feature:
                parts.append(conditions.condition(exact, value_set._replace(missing=False)))
                continue
            if (end, name) not in self._worded:
                self._worded[end, name] = conditions.condition(
                    feature, value_set._replace(missing=False)
                )
            parts.append(self._worded[end, name])
        rule = " and ".join(parts) or "always"
        if end.is_stop and end.feature:
            return f"{rule}; no branch takes this {visible(end.feature.name)}"
        return rule

    def explanation(self, row: Checked) -> Explanation:
        paths = self.trail(row)
        node = paths[-1].node
        stats = Stats() if self._model.is_stale else node.stats
        shares = stats.shares
        return Explanation(
            self._model.target.name,
            node.prediction,
            tuple(self._step(path, path.feature, row) for path in paths if path.feature),
            self._rule(paths[-1], row),
            stats.size,
            shares.get(node.prediction, 0.0) if shares else None,
            node=self._model.number(node),
        )

    def _step(self, path: NodePath, feature: Column, row: Checked) -> Step:
        value = row[feature.name]
        if path not in self._conditions:
            self._conditions[path] = path.condition
        condition = self._conditions[path]
        if (exact := conditions.for_value(feature, path.value_set, value)) is not feature:
            condition = conditions.condition(exact, path.value_set)
        return Step(
            feature.name,
            tidy_number(value) if isinstance(value, float) else value,
            None if path.is_stop else condition,
            _cause(feature, value),
        )


def explain(
    model: Model, data: Any, unseen: Unseen | None, options: TableOptions
) -> Explanation | list[Explanation]:
    """Explain one row, or each row of a table."""
    explainer = Explainer(model)
    if _is_one_row(data):
        return explainer.explanation(check_row(model, data, unseen or "auto"))
    from dtree_export.predict.batch import checked_rows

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
