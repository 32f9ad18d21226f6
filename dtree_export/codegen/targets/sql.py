"""SQL: one flat CASE expression."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from dtree_export.codegen.emitter import BaseEmitter, remark
from dtree_export.codegen.header import Settings
from dtree_export.codegen.layout import flat_cases, nested_cases
from dtree_export.codegen.plan import Condition, plan
from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.errors import ExportError, option
from dtree_export.model.columns import Column, Value
from dtree_export.model.tree import Model


class Case(NamedTuple):
    """A `layout.Case` as text."""

    condition: str
    answer: str
    remark: str
    depth: int


def _among(x: str, literals: list[str], negated: bool = False) -> str:
    if len(literals) == 1:
        return f"{x} {'<>' if negated else '='} {literals[0]}"
    return f"{x} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"


class Emitter(BaseEmitter):
    """There are no variables to hold checked values, so each condition lists every spelling."""

    title = "SQL"

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        super().__init__(model, options, stem)
        self.dialect = DIALECTS[options.dialect or "sqlite"]
        self.dialect.check_names([f.name for f in model.used], list(model.by_name))
        self._other_spellings: dict[tuple[str, Value | None], list[str]] = {}
        for feature in model.used:
            if feature.kind == "string" or self.dialect.is_dynamic:
                for alias, value in feature.aliases.items():
                    self._other_spellings.setdefault((feature.name, value), []).append(alias)

    def string(self, text: str) -> str:
        return self.dialect.string(text)

    def number(self, number: float) -> str:
        return self.dialect.number(number + 0.0)

    def boolean(self, truth: bool) -> str:
        return self.dialect.boolean(truth)

    def _spellings(self, feature: Column, values: Iterable[Value]) -> list[str]:
        others = self._other_spellings
        return self.literals(s for v in values for s in (v, *others.get((feature.name, v), ())))

    @cached_property
    def _columns(self) -> dict[str, str]:
        return {feature.name: self.dialect.column(feature) for feature in self.model.used}

    def _blanks(self, feature: Column) -> list[str]:
        """What is missing, besides NULL."""
        blanks = self.literals(self._other_spellings.get((feature.name, None), ()))
        if feature.kind == "string" or self.dialect.is_dynamic:
            return ["''", *blanks]
        return [self.dialect.nan] if feature.kind == "number" else []

    @cached_property
    def faults(self) -> list[str]:
        """The conditions under which the interpreter raises."""
        faults = []
        for feature in self.model.used:
            x, blanks = self._columns[feature.name], self._blanks(feature)
            if self.dialect.is_dynamic and feature.kind == "string":
                faults.append(f"typeof({x}) NOT IN ('text', 'null')")
            elif self.dialect.is_dynamic:
                texts = _among(x, ["''", *self.literals(feature.aliases)], negated=True)
                faults.append(f"typeof({x}) IN ('text', 'blob') AND {texts}")
            known: Iterable[Value] = feature.values
            if self.dialect.is_dynamic and feature.kind == "boolean":
                known = known if self.options.unseen == "error" else (False, True)
            elif not self.lists_values(feature):
                continue
            faults.append(_among(x, self._spellings(feature, known) + blanks, negated=True))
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
        # A condition is repeated in the WHEN of each answer beneath it.
        texts: dict[int, str] = {}
        cases = []
        shape = flat_cases if chain.answers <= self.dialect.max_flat else nested_cases
        for path, node, depth in shape(chain):
            for condition in path:
                if id(condition) not in texts:
                    texts[id(condition)] = self.condition(condition)
            text = " AND ".join(texts[id(condition)] for condition in path)
            answer = (self.label(node.prediction), remark(node)) if node else ("CASE", "")
            cases.append(Case(text, *answer, depth))
        return cases

    def condition(self, condition: Condition) -> str:
        feature, test, missing = condition.feature, condition.test, condition.missing
        x, blanks = self._columns[feature.name], self._blanks(feature)
        if test in ("<=", ">"):
            text = f"{self.dialect.compared(x, condition.threshold)} {test} "
            text += self.literal(condition.threshold)
            if missing:
                return f"({text} OR {x} IS NULL OR {_among(x, blanks)})"
            # NaN, and in SQLite any text, sorts above every number.
            is_at_risk = test == ">" and missing is False
            return f"{text} AND {_among(x, blanks, negated=True)}" if is_at_risk else text
        negated = test in ("not in", "present")
        listed = self._spellings(feature, condition.values)
        if missing is not None and missing != negated:
            listed += blanks
        if not listed:
            return f"{x} IS NOT NULL" if negated else f"{x} IS NULL"
        text = _among(x, listed, negated)
        return f"({text} OR {x} IS NULL)" if missing else text
