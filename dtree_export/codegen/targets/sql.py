"""SQL: one expression, which reads each cell once and then has the tree as a CASE."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from dtree_export.codegen.emitter import BaseEmitter, remark
from dtree_export.codegen.header import Settings
from dtree_export.codegen.plan import Chain, Condition, plan
from dtree_export.codegen.targets.sql_cells import Reading
from dtree_export.codegen.targets.sql_dialects import DIALECTS, among
from dtree_export.errors import ExportError, option
from dtree_export.model.interpreter import refuses_unseen
from dtree_export.model.tree import Model, Node

# A flat CASE reads as a list of rules, but tries them in turn.
_FLAT_ANSWERS = 16
# SQLite's parser takes little more.
_DEEPEST = 9


class Case(NamedTuple):
    """A WHEN or, with no condition, an ELSE. The answer `CASE` opens one that is deeper."""

    condition: str
    answer: str
    remark: str
    depth: int


def is_flat(chain: Chain, depth: int) -> bool:
    """Whether a CASE at some depth has a WHEN for each of its answers, and no CASE within it."""
    return chain.answers <= _FLAT_ANSWERS if depth == 0 else depth == _DEEPEST


def _flat(
    chain: Chain, path: tuple[Condition, ...] = ()
) -> Iterator[tuple[tuple[Condition, ...], Node]]:
    """Yield each answer with its conditions. The first whose conditions all hold is right."""
    for condition, then in chain.arms:
        yield from _flat(then, (*path, condition))
    yield path, chain.node


class Emitter(BaseEmitter):
    title = "SQL"

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        super().__init__(model, options, stem)
        self.dialect = DIALECTS[options.dialect or "sqlite"]
        self.dialect.check_names([f.name for f in model.used], list(model.by_name))

    def string(self, text: str) -> str:
        return self.dialect.string(text)

    def number(self, number: float) -> str:
        return self.dialect.number(number + 0.0)

    def boolean(self, truth: bool) -> str:
        return self.dialect.boolean(truth)

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """How each feature that the tree splits on is read, by its name."""
        thresholds = self.model.thresholds
        # Those are the thresholds that a column of 0 and 1 gets.
        return {
            f.name: Reading(
                self.model.rules[f.name], self.dialect, {*thresholds.get(f.name, ())} <= {0, 0.5}
            )
            for f in self.model.used
        }

    @property
    def names_with_capitals(self) -> list[str]:
        """The columns that PostgreSQL would not find in a table declared without quotes."""
        return [name for name in self.readings if name.encode() != name.encode().lower()]

    @cached_property
    def faults(self) -> list[str]:
        """The conditions under which the interpreter raises."""
        faults = []
        for reading in self.readings.values():
            feature, x = reading.feature, reading.variable
            if feature.values and not refuses_unseen(feature, self.options.unseen):
                continue
            if feature.values and feature.kind == "number":
                faults.append(among(x, map(reading.literal, feature.values), negated=True))
            else:
                faults.append(f"{x} = {reading.stranger}")
        return faults

    @cached_property
    def cases(self) -> list[Case]:
        chain = plan(self.model, self.options.unseen)
        if chain.answers > self.dialect.max_cases:
            raise ExportError(
                f"This tree needs a CASE of {chain.answers:,} branches, and the limit for "
                f"{self.dialect.title} is {self.dialect.max_cases:,}. "
                f"Train with {option('max_leaves')}, or export another language."
            )
        return list(self._cases(chain, 0))

    def _cases(self, chain: Chain, depth: int) -> Iterator[Case]:
        def answer(path: tuple[Condition, ...], node: Node) -> Case:
            text = " AND ".join(map(self.condition, path))
            return Case(text, self.label(node.prediction), remark(node), depth)

        if is_flat(chain, depth):
            yield from (answer(path, node) for path, node in _flat(chain))
            return
        for condition, then in chain.arms:
            if then.arms:
                yield Case(self.condition(condition), "CASE", "", depth)
                yield from self._cases(then, depth + 1)
            else:
                yield answer((condition,), then.node)
        yield answer((), chain.node)

    def condition(self, condition: Condition) -> str:
        reading, test = self.readings[condition.feature.name], condition.test
        x = reading.variable
        if test in ("missing", "present"):
            return f"{x} IS NULL" if test == "missing" else f"{x} IS NOT NULL"
        if test in ("<=", ">"):
            text = f"{x} {test} {self.literal(condition.threshold)}"
        else:
            text = among(x, map(reading.literal, condition.values), negated=test == "not in")
        return f"({text} OR {x} IS NULL)" if condition.missing else text
