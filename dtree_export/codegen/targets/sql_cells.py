"""The cell rule in SQL: for each feature, an expression that reads a column of any type.

A feature of numbers is read as a double, and any other as text. A missing value is NULL.
Each reading has only the steps that can change a cell of its feature, with clean cells first.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from dtree_export.codegen import reading
from dtree_export.codegen.plan import Condition
from dtree_export.codegen.targets.sql_dialects import Dialect, SQLite, among
from dtree_export.model.cells import OTHER_MARK, SPACES, CellRule, lower_case
from dtree_export.model.columns import MAX_WHOLE, Value, as_text

# A name may have a line break in it, so lines are kept apart until they have their indent.
Lines = list[str]
# A condition, and what the cell is read as if it is the first to hold.
Step = tuple[str | Lines, str | Lines]

# With more values than this to lead to, spellings are looked up and not tried in turn.
_FEW_VALUES = 2
_LINE_WIDTH = 92


def _after(words: str, part: str | Lines) -> Lines:
    first, *rest = [part] if isinstance(part, str) else part
    return [words + first, *rest]


def _case(steps: Iterable[Step], otherwise: str | Lines) -> Lines:
    lines = []
    for condition, result in steps:
        when, then = _after("WHEN ", condition), _after("THEN ", result)
        if len(when) == 1 and (len(then) > 1 or len(when[0] + then[0]) <= _LINE_WIDTH):
            lines += _after(f"{when[0]} ", then)
        else:
            lines += [*when, *(f"  {line}" for line in then)]
    return ["CASE", *(f"  {line}" for line in [*lines, *_after("ELSE ", otherwise)]), "END"]


class TextLookups(NamedTuple):
    """The lookups of `reading`, one for each form of a text. The first that has it decides."""

    as_it_is: Mapping[str, Value | None]
    trimmed: Mapping[str, Value | None]
    in_lower_case: Mapping[str, Value | None]


def text_lookups(rule: CellRule) -> TextLookups:
    feature = rule.feature
    in_lower_case = {str(key): value for key, value in reading.folded(rule)}
    aliases = [str(text) for text, _ in reading.aliases(rule)]
    values = [] if feature.kind == "number" else list(map(as_text, feature.values))
    as_it_is = [*values, *(text for text in aliases if text != text.strip(SPACES))]
    trimmed = [x for x in (*sorted(rule.usual_markers), *values, *aliases) if x == x.strip(SPACES)]
    return TextLookups(
        {text: rule.read(text) for text in as_it_is},
        # A spelling is left to the last lookup if that gives the same.
        {
            text: value
            for text in trimmed
            if (value := rule.read(text)) is None or in_lower_case.get(lower_case(text)) != value
        },
        in_lower_case,
    )


class Reading:
    """How one feature's column is read, and how its values are spelt afterwards."""

    def __init__(
        self, rule: CellRule, dialect: Dialect, column: str, may_be_flag: bool = False
    ) -> None:
        """`may_be_flag` says that a number feature may well be stored as a boolean."""
        self.rule, self.feature, self.dialect = rule, rule.feature, dialect
        self.variable = dialect.variable(self.feature.name)
        self._column = column
        self._text = dialect.as_text.format(self._column)
        self._trimmed = dialect.trimmed.format(self._text)
        self._takes_any_type = may_be_flag or self.feature.type == "category"
        form = (self._takes_any_type and dialect.any_as_number) or dialect.as_number
        self._number = form.format(self._column)

    def literal(self, value: Value | None) -> str:
        """Spell what `CellRule.read` gave."""
        if value is None:
            return "NULL"
        if self.rule.is_unseen(value):
            return self.stranger
        if self.feature.kind == "number":
            return self._double(float(value))
        return self.dialect.string(as_text(value))

    @cached_property
    def stranger(self) -> str:
        """What an unseen category, or a number feature's cell that is no number, is read as."""
        if self.feature.kind == "number":
            return self.dialect.not_a_number
        text = "(unseen)"
        while text in self.feature.positions:
            text = f"({text})"
        return self.dialect.string(text)

    def condition(self, condition: Condition) -> str:
        x, test = self.variable, condition.test
        if test in ("missing", "present"):
            return f"{x} IS NULL" if test == "missing" else f"{x} IS NOT NULL"
        if test in ("<=", ">"):
            text = f"{x} {test} {self._double(condition.threshold)}"
        else:
            text = among(x, map(self.literal, condition.values), negated=test == "not in")
        return f"({text} OR {x} IS NULL)" if condition.missing else text

    def faults(self, refuses_unseen: bool) -> list[str]:
        """The conditions under which a row gets no answer."""
        x, values = self.variable, self.feature.values
        if values and not refuses_unseen:
            return []
        if values and self.feature.kind == "number":
            return [among(x, map(self.literal, values), negated=True)]
        return [f"{x} = {self.stranger}"]

    @property
    def lines(self) -> Lines:
        if self.feature.kind == "number":
            return self._of_numbers()
        typed = [*self._boolean_steps(), *self._number_steps()]
        return _case([*typed, *self._text_steps()], self.stranger)

    def _of_numbers(self) -> Lines:
        dialect, column = self.dialect, self._column
        is_number = dialect.is_number if self.feature.values else dialect.is_convertible
        if isinstance(dialect, SQLite) and self._reads_digits_plainly():
            # The comparison turns text into a number, if the whole of it is one.
            is_number = "{0} = CAST({0} AS NUMERIC)"
        steps: list[Step] = [
            (is_number.format(column), self._unless_missing(self._number, dialect.nan))
        ]
        # Elsewhere, a number feature's first step has taken booleans.
        if self.feature.values or (self._takes_any_type and dialect.any_as_number):
            steps += self._boolean_steps()
        steps += self._text_steps()
        if isinstance(dialect, SQLite):
            return _case(steps, self._parsed_without_pattern())
        steps.append((dialect.matches(self._trimmed, self.rule.pattern), self._parsed()))
        return _case(steps, self.stranger)

    def _reads_digits_plainly(self) -> bool:
        """Whether a text such as `2.5` always means what the number 2.5 does."""
        rule = self.rule
        numbers = {text: rule.parse(text.strip(SPACES)) for text in (*rule.exact, *rule.markers)}
        return rule.decimal == "." and all(
            number is None or rule.read(text) == rule.read(number)
            for text, number in numbers.items()
        )

    def _boolean_steps(self) -> list[Step]:
        """As text, a boolean is `true` or `false`, and mostly the later steps would do."""
        rule, dialect = self.rule, self.dialect
        yes, no = (self.literal(rule.read(truth)) for truth in (True, False))
        is_idle = self.feature.type == "category" and all(
            self.literal(rule.read(word)) == own and own in (self.stranger, dialect.string(word))
            for word, own in (("true", yes), ("false", no))
        )
        if is_idle or not dialect.has_booleans:
            return []
        value = f"CASE {self._text} WHEN 'true' THEN {yes} WHEN 'false' THEN {no} END"
        return [(dialect.is_boolean.format(self._column), value)]

    def _number_steps(self) -> list[Step]:
        """For a category of text or booleans, in a column of numbers."""
        rule, dialect = self.rule, self.dialect
        spelt = {text: rule.parse(text.strip(SPACES)) for text in rule.exact}
        numbers = {text: number for text, number in spelt.items() if number is not None}
        if not (numbers or rule.by_number or rule.missing_numbers or "nan" in rule.folded):
            return []
        large = {text: number for text, number in numbers.items() if abs(number) >= MAX_WHOLE}
        # A double loses the last digits of so long a code, so it is left to be read as text.
        codes = [abs(large.pop(text)) for text in list(large) if text.strip("-" + SPACES).isdigit()]
        keys = sorted({*rule.by_number, *rule.missing_numbers, *large.values()})
        table = {self._double(number): self.literal(rule.read(number)) for number in keys}
        table |= {dialect.nan: "NULL"} if dialect.nan else {}
        condition = dialect.is_number.format(self._column)
        if codes:
            least, greatest = self._double(min(codes)), self._double(max(codes))
            condition += f" AND abs({self._number}) NOT BETWEEN {least} AND {greatest}"
        steps = self._lookup_steps(self._number, table)
        if not isinstance(dialect, SQLite):
            # The type is the column's, and says nothing of the cell.
            steps.append((f"{self._column} IS NULL", "NULL"))
        return [(condition, _case(steps, self.stranger) if steps else self.stranger)]

    def _text_steps(self) -> list[Step]:
        """Look the text up as it is, then trimmed, then in lower case."""
        as_it_is, trimmed, in_lower_case = text_lookups(self.rule)

        def steps(key: str, table: Mapping[str, Value | None]) -> list[Step]:
            literals = {self.dialect.string(text): self.literal(x) for text, x in table.items()}
            return self._lookup_steps(self.dialect.exactly.format(key), literals)

        return [
            *steps(self._text, as_it_is),
            (f"{self._column} IS NULL", "NULL"),
            *steps(self._trimmed, trimmed),
            *steps(self.dialect.lowered(self._trimmed, in_lower_case), in_lower_case),
        ]

    def _lookup_steps(self, key: str, table: Mapping[str, str]) -> list[Step]:
        """`table` holds literals."""
        by_result = defaultdict(list)
        for spelling, result in table.items():
            by_result[key if spelling == result else result].append(spelling)
        plain = [
            (self.dialect.is_key(key, by_result.pop(x)), x) for x in (key, "NULL") if x in by_result
        ]
        if len(by_result) <= _FEW_VALUES:
            return [
                *plain,
                *((self.dialect.is_key(key, keys), result) for result, keys in by_result.items()),
            ]
        rest = {spelling: result for result, keys in by_result.items() for spelling in keys}
        return [*plain, (self.dialect.is_key(key, rest), self.dialect.lookup(key, rest))]

    def _double(self, number: float) -> str:
        if math.isinf(number):
            return ("-" if number < 0 else "") + self.dialect.infinity
        return self.dialect.number(number + 0.0)

    def _unless_missing(self, number: str, nan: str | None = None) -> str:
        literals = [*map(self._double, reading.missing_numbers(self.rule)), *([nan] if nan else [])]
        if len(literals) > 1:
            return f"CASE WHEN {self.dialect.is_key(number, literals)} THEN NULL ELSE {number} END"
        return f"nullif({number}, {literals[0]})" if literals else number

    def _parsed(self) -> str:
        """The number in a text that fits the rule's pattern."""
        rule = self.rule
        digits = self.dialect.translated(self._trimmed, rule.decimal + rule.dropped, ".")
        return self._unless_missing(self.dialect.parse(digits))

    def _parsed_without_pattern(self) -> Lines:
        """SQLite has no regular expressions, so this checks the rule's pattern part by part.

        In `-$1,250.5`, the body is `1,250.5`, the digits are `1250.5` and the frame is `-$0`.
        """
        point, group, units = self.rule.decimal, OTHER_MARK[self.rule.decimal], self.rule.units
        digits, grouped = f"replace(body, '{group}', '')", "printf('%,d.*', digits)"
        if point == ",":
            digits = f"replace({digits}, ',', '.')"
            grouped = "replace(printf('%,d', digits), ',', '.') || ',*'"
        checks = ["frame IN ('0', '+0', '-0')"]
        if units:
            unit = f"[{units}]"
            starts = ["", f"[-+{units}]", f"{unit}[-+ ]", f"{unit} [-+]", f"[-+]{unit}"]
            starts.append(f"[-+]{unit} ")
            checks = [
                "(" + " OR ".join(f"frame GLOB '{start}0*'" for start in starts) + ")",
                "(" + " OR ".join(f"frame GLOB '*0{end}'" for end in ("", unit, f" {unit}")) + ")",
            ]
        checks += [
            "digits NOT GLOB '*[^-+.0-9eE]*' AND digits = CAST(digits AS NUMERIC)",
            f"(body NOT GLOB '*{group}*' OR body || '{point}' GLOB {grouped}"
            f" AND body NOT GLOB '*{point}*[^0-9]*')",
        ]
        number = "CAST(digits AS REAL) * CASE WHEN frame GLOB '*-*' THEN -1 ELSE 1 END"
        valid = [checks[0], *(f"  AND {check}" for check in checks[1:])]
        *choice, end = _case([(valid, self._unless_missing(number))], self.stranger)
        digits = f"CASE WHEN lower(body) IN ('inf', 'infinity') THEN '9e999' ELSE {digits} END"
        around = self.dialect.string("+-" + (f" {units}" if units else ""))
        return [
            *_after("(SELECT ", choice),
            f"{end} FROM (",
            "  SELECT body, replace(cell, body, '0') AS frame,",
            f"    {digits} AS digits",
            f"  FROM (SELECT cell, trim(cell, {around}) AS body",
            f"    FROM (SELECT {self._trimmed} AS cell))",
            "))",
        ]
