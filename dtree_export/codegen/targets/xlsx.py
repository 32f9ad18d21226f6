"""A spreadsheet: each row's formulas read its cells, find its leaf, and look the leaf's answer up.

A formula depends only on working columns to its left, and the results depend on the last of them.
So a row that was not filled down in full shows an error, and never another answer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from openpyxl.utils import get_column_letter

from dtree_export.codegen import layout
from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.header import Settings
from dtree_export.codegen.plan import Condition
from dtree_export.codegen.targets.xlsx_cells import (
    MISSING_NUMBER,
    MISSING_PLACE,
    CellFormulas,
    Lookups,
    steps,
)
from dtree_export.codegen.targets.xlsx_formulas import comparison, first_of
from dtree_export.codegen.text import word_set
from dtree_export.errors import ExportError, option
from dtree_export.model.columns import Value, as_text
from dtree_export.model.conditions import RuleWriter
from dtree_export.model.interpreter import refuses_unseen
from dtree_export.model.paths import NodePath, outline
from dtree_export.support import xlsx
from dtree_export.support.names import unused

RULES = "Rules"
# This leaves `verify` room for columns of its own.
MAX_COLUMNS = 15_000
_INLINE_VALUES = 4
_OK = '"ok"'


class SheetColumn(NamedTuple):
    """A column of the first sheet. Any formula is that of row 2."""

    heading: str
    role: Literal["input", "idle", "result", "working"]
    formula: str = ""


class Emitter(BaseEmitter):
    title = "spreadsheet"
    honours = word_set("leaf proba")
    # At most 39 conditions: well within Excel's 64 levels and 8,192 characters.
    function_size = 80

    @classmethod
    def settled(cls, options: Settings) -> Settings:
        return replace(options, leaf=True)

    @cached_property
    def lookups_sheet(self) -> Lookups:
        """Complete once `columns` has been read."""
        return Lookups()

    @cached_property
    def _parts(self) -> list[list[layout.Statement]]:
        return layout.functions(self.planned("leaf"), self.function_size, proba=False)

    @cached_property
    def results(self) -> list[str]:
        """What the tree says of a row. The columns are named as `predict` names them."""
        names = ["prediction"] + ["probability"] * self._has_probability
        names += [
            f"probability_{as_text(x)}" for x in self.model.target.values if self.options.proba
        ]
        return [*names, "leaf", "rule"]

    @cached_property
    def _has_probability(self) -> bool:
        return not self.model.is_regression and self.model.has_probabilities

    @cached_property
    def rules(self) -> dict[int, dict[str, Value | None]]:
        """The `results` and figures of each node that answers, by its number."""
        answers = {line.number for part in self._parts for line in part if line.kind == "answer"}
        writer = RuleWriter(self.model.by_name)
        paths = (path for path in outline(self.model, every_stop=True) if path.is_end)
        numbered = ((self.model.number(path.node), path) for path in paths)
        return {n: self._rule(n, path, writer) for n, path in numbered if n in answers}

    def _rule(self, number: int, path: NodePath, writer: RuleWriter) -> dict[str, Value | None]:
        model, node = self.model, path.node
        rule: dict[str, Value | None] = {"leaf": number, "prediction": node.prediction}
        if self._has_probability:
            shares = model.probabilities(node) or {}
            rule["probability"] = shares.get(node.prediction, 0.0)
            for label in model.target.values if self.options.proba else ():
                rule[f"probability_{as_text(label)}"] = shares.get(label, 0.0)
        words = writer.rule(path.box) + " (no branch)" * path.is_stop
        if xlsx.text_length(words) > xlsx.MAX_TEXT:
            words = words[: xlsx.MAX_TEXT // 2] + "…"
        return rule | {
            "rule": words,
            "training rows": None if model.is_stale else path.rows,
            "spread": None if model.is_stale else node.stats.spread,
            "note": node.note,
        }

    @cached_property
    def rule_headings(self) -> list[str]:
        rules = self.rules.values()
        return [x for x in next(iter(rules)) if any(rule[x] is not None for rule in rules)]

    @cached_property
    def _working(self) -> dict[tuple[str, str], str]:
        """The address in row 2 of each working cell, by its step and any feature's name."""
        used = self.model.used
        keys = [("filled", "")]
        keys += [(step, x.name) for x in used for step in steps(self.model.rules[x.name])]
        keys += [*(("value", x.name) for x in used), ("check", "")]
        keys += [(f"step {number}", "") for number in range(1, len(self._parts) + 1)]
        first = len(self.model.features) + len(self.results) + 1
        if (needed := first + len(keys)) > MAX_COLUMNS:
            raise ExportError(
                f"This tree needs {needed:,} columns, and the limit for a spreadsheet is "
                f"{MAX_COLUMNS:,}. Train on fewer columns or with {option('max_leaves')}."
            )
        return {key: f"{get_column_letter(place)}2" for place, key in enumerate(keys, first)}

    @property
    def last_letter(self) -> str:
        return next(reversed(self._working.values())).removesuffix("2")

    @cached_property
    def columns(self) -> list[SheetColumn]:
        formulas = self._working_formulas()
        used = {feature.name for feature in self.model.used}
        columns = [SheetColumn(x, "input" if x in used else "idle") for x in self.model.by_name]
        added = [SheetColumn(name, "result", self._result(name)) for name in self.results]
        for step, name in self._working:
            heading = f"{name[:100]}: {step}" if name else step
            added.append(SheetColumn(heading, "working", formulas[step, name]))
        taken = set(self.model.by_name)
        for column in added:
            columns.append(column._replace(heading=unused(column.heading, taken)))
            taken.add(columns[-1].heading)
        return columns

    def rows_within(self, cells: int, characters: int) -> int:
        """Return how many rows have at most so many cells and characters of formulas, or 1.

        A program holds a copy of each cell's formula, so its memory grows with both.
        """
        length = sum(len(column.formula) for column in self.columns)
        return max(min(cells // len(self.columns), characters // length), 1)

    def _working_formulas(self) -> dict[tuple[str, str], str]:
        model, cells = self.model, self._working
        letters = dict(zip(model.by_name, xlsx.letters(len(model.features)), strict=True))
        formulas: dict[tuple[str, str], str] = {}
        for feature in model.used:
            name, rule = feature.name, model.rules[feature.name]
            own = {step: cells[step, name] for step in steps(rule)}
            thresholds = model.thresholds.get(name, ())
            refuses = refuses_unseen(feature, self.options.unseen)
            reading = CellFormulas(
                rule, letters[name], own, self.lookups_sheet, thresholds, refuses
            )
            formulas |= {(step, name): reading.formula(step) for step in [*own, "value"]}
        formulas["check", ""] = self._check()
        formulas = {x: first_of(f'{cells["filled", ""]}=""', '""', y) for x, y in formulas.items()}
        # A step gives a leaf's number, or minus the number of the step that goes on.
        before, wanted = cells["check", ""], _OK
        for number, part in enumerate(self._parts, 1):
            tree = self._tree(line for line in part if line.kind not in ("else", "end"))
            key = (f"step {number}", "")
            formulas[key] = first_of(f"{before}={wanted}", tree, before if number > 1 else '""')
            before, wanted = cells[key], str(-number - 1)
        inputs = f"INDEX($A:${get_column_letter(len(letters) or 1)},ROW(),0)"
        filled = first_of(f"COUNTBLANK({inputs})=COLUMNS({inputs})", '""', '"yes"')
        return formulas | {("filled", ""): filled if letters else '"yes"'}

    def _check(self) -> str:
        """Give the first value that is a message, if any is."""
        own = [self._working["value", feature.name] for feature in self.model.used]
        if not own:
            return _OK
        values = f"{own[0]}:{own[-1]}"
        is_bad = f"(1-ISNUMBER({values})-EXACT({values},{MISSING_NUMBER}))"
        # Excel 2007 has no MINIFS, so find the bad value that is farthest from the last column.
        from_end = f"SUMPRODUCT(MAX({is_bad}*(COLUMN({own[-1]})+1-COLUMN({values}))))"
        return first_of(f"{from_end}=0", _OK, f"INDEX({values},1,{len(own) + 1}-{from_end})")

    def _tree(self, lines: Iterator[layout.Statement]) -> str:
        line = next(lines)
        if line.condition:
            return first_of(self.condition(line.condition), self._tree(lines), self._tree(lines))
        return str(line.number if line.kind == "answer" else -line.number - 1)

    def condition(self, condition: Condition) -> str:
        feature, test = condition.feature, condition.test
        x = self._working["value", feature.name]
        is_missing = f"ISTEXT({x})" if feature.type == "number" else f"{x}={MISSING_PLACE}"
        if test in ("missing", "present"):
            return is_missing if test == "missing" else f"NOT({is_missing})"
        if test in ("<=", ">"):
            text = comparison(x, test, condition.threshold)
            if condition.missing is None:
                return text
            return first_of(is_missing, str(condition.missing).upper(), text)
        places = [feature.positions[value] + 1 for value in condition.values]
        places += [MISSING_PLACE] * (condition.missing is (test == "in"))
        text = self._among(x, places)
        return text if test == "in" else f"NOT({text})"

    def _among(self, x: str, places: Sequence[int]) -> str:
        if len(places) > _INLINE_VALUES:
            return f"ISNUMBER(MATCH({x},{self.lookups_sheet.listing('places', places)},0))"
        tests = ",".join(f"{x}={place}" for place in places)
        return tests if len(places) == 1 else f"OR({tests})"

    def _result(self, name: str) -> str:
        last, check = f"{self.last_letter}2", self._working["check", ""]
        letter = get_column_letter(self.rule_headings.index(name) + 1)
        found = f"INDEX({RULES}!${letter}:${letter},MATCH({last},{RULES}!$A:$A,0))"
        unfilled = '"Fill down every column of formulas, as far as the last grey one."'
        return first_of(
            *(f"ISNUMBER({last})", last if name == "leaf" else found),
            *(f"ISBLANK({last})", unfilled if name == "rule" else "NA()"),
            *(f'{self._working["filled", ""]}=""', '""'),
            check if name == "rule" else "NA()",
        )
