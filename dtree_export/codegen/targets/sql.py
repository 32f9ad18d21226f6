"""SQL: one expression, which reads each cell once and then has the tree as a CASE.

Given a table, it is a whole SELECT around that expression.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.header import Settings
from dtree_export.codegen.plan import Chain, Condition
from dtree_export.codegen.remarks import label_remark
from dtree_export.codegen.targets.sql_cells import Reading
from dtree_export.codegen.targets.sql_dialects import DIALECTS, Ansi
from dtree_export.codegen.targets.sql_inline import inline_reading
from dtree_export.codegen.targets.sql_select import escape_jinja, is_jinja, relation
from dtree_export.codegen.text import word_set
from dtree_export.errors import ExportError, OptionError, notice, option
from dtree_export.model.columns import Column
from dtree_export.model.interpreter import probabilities, refuses_unseen
from dtree_export.model.tree import Model
from dtree_export.predict.added_columns import added_names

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
) -> Iterator[tuple[tuple[Condition, ...], Chain]]:
    """Yield each answer with its conditions. The first whose conditions all hold is right."""
    for condition, then in chain.arms:
        yield from _flat(then, (*path, condition))
    yield path, chain


class Emitter(BaseEmitter):
    title = "SQL"
    honours = word_set("dialect leaf proba table")

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        super().__init__(model, options, stem)
        self.dialect = DIALECTS[options.dialect or "sqlite"]
        self.dialect.check_names([f.name for f in model.used], list(model.by_name))
        # With more to give than the label, the CASE gives a node's number, which finds the rest.
        self.gives_node = options.proba or options.leaf

    @classmethod
    def settled(cls, options: Settings) -> Settings:
        if options.table is None and (options.proba or options.leaf):
            raise OptionError(
                f"{option('proba' if options.proba else 'leaf', True)} adds columns, so the SQL "
                f"must be a whole SELECT. Name its table with {option('table')}."
            )
        if options.dialect is None:
            *others, last = list(DIALECTS)[1:]
            notice(
                f"The SQL is for SQLite. For {', '.join(others)} or {last}, "
                f"use {option('dialect')}."
            )
        return replace(options, dialect=options.dialect or "sqlite")

    def string(self, text: str) -> str:
        return self.dialect.string(text)

    def number(self, number: float) -> str:
        return self.dialect.number(number + 0.0)

    def boolean(self, truth: bool) -> str:
        return self.dialect.boolean(truth)

    @property
    def relation(self) -> str:
        """The table of a whole SELECT."""
        return relation(self.options.table or "", self.dialect)

    def escaped(self, sql: str) -> str:
        """Keep users' text from Jinja, if the file is a template."""
        return escape_jinja(sql) if is_jinja(self.options.table or "") else sql

    @cached_property
    def added(self) -> list[str]:
        """The columns that a whole SELECT adds. Of its table's own, it knows those of training."""
        model = self.model
        own = [*model.source_columns, *model.by_name, model.target.name]
        names = self.added_to(own)
        self.dialect.check_names(names, [*own, *names])
        return names

    def added_to(self, own: list[str]) -> list[str]:
        """Name the columns that go beside these."""
        proba, leaf, dialect = self.options.proba, self.options.leaf, self.dialect
        return added_names(
            self.model, own, proba=proba, leaf=leaf, spelt=dialect.legal, identity=dialect.folded
        )

    @property
    def answers(self) -> list[list[str]]:
        """For each node that can answer, its number, any probabilities, and its label."""
        rows = []
        for number in sorted({chain.number for _, chain in _flat(self.chain)}):
            node = self.model.nodes[number - 1]
            shares = probabilities(self.model, node) if self.options.proba else []
            rows.append([str(number), *map(self.number, shares), self.label(node.prediction)])
        return rows

    def column(self, feature: Column) -> str:
        """How the SQL refers to a feature's column."""
        return "t." * bool(self.options.table) + self.dialect.column(feature.name)

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """How each feature that the tree splits on is read, by its name."""
        return {feature.name: self._reading(feature) for feature in self.model.used}

    def _reading(self, feature: Column) -> Reading:
        rule, column = self.model.rules[feature.name], self.column(feature)
        if isinstance(self.dialect, Ansi):
            return inline_reading(rule, self.dialect, column)
        # Those are the thresholds that a column of 0 and 1 gets.
        may_be_flag = {*self.model.thresholds.get(feature.name, ())} <= {0, 0.5}
        return Reading(rule, self.dialect, column, may_be_flag)

    @property
    def names_with_capitals(self) -> list[str]:
        """The columns that PostgreSQL would not find in a table declared without quotes."""
        return [name for name in self.readings if name.encode() != name.encode().lower()]

    @cached_property
    def faults(self) -> list[str]:
        """The conditions under which the interpreter raises."""
        return [
            fault
            for reading in self.readings.values()
            for fault in reading.faults(refuses_unseen(reading.feature, self.options.unseen))
        ]

    @cached_property
    def chain(self) -> Chain:
        chain = self.planned("leaf" if self.gives_node else "label")
        if chain.answers > self.dialect.max_cases:
            raise ExportError(
                f"This tree needs a CASE of {chain.answers:,} branches, and the limit for "
                f"{self.dialect.title} is {self.dialect.max_cases:,}. "
                f"Train with {option('max_leaves')}, or export another language."
            )
        return chain

    @cached_property
    def cases(self) -> list[Case]:
        return list(self._cases(self.chain, 0))

    def _cases(self, chain: Chain, depth: int) -> Iterator[Case]:
        def answer(path: tuple[Condition, ...], end: Chain) -> Case:
            text = " AND ".join(map(self.condition, path))
            given = str(end.number) if self.gives_node else self.label(end.node.prediction)
            return Case(text, given, label_remark(end.node), depth)

        if is_flat(chain, depth):
            yield from (answer(path, end) for path, end in _flat(chain))
            return
        for condition, then in chain.arms:
            if then.arms:
                yield Case(self.condition(condition), "CASE", "", depth)
                yield from self._cases(then, depth + 1)
            else:
                yield answer((condition,), then)
        yield answer((), chain)

    def condition(self, condition: Condition) -> str:
        return self.readings[condition.feature.name].condition(condition)
