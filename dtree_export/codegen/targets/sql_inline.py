"""The cell rule in ANSI SQL, where each condition tests the column itself.

Databases share no way to name a value within an expression, to ask for a column's type, or to
parse a number. So numbers must be in a column of numbers, and a cell that cannot be read for
certain gets no answer.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from dtree_export.codegen import reading
from dtree_export.codegen.plan import Condition
from dtree_export.codegen.targets.sql_cells import Reading, text_lookups
from dtree_export.codegen.targets.sql_dialects import Dialect, among
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Value, as_text

Lookup = Mapping[str, Value | None]


def inline_reading(rule: CellRule, dialect: Dialect, column: str) -> Reading:
    return (_Numbers if rule.feature.kind == "number" else _Texts)(rule, dialect, column)


def is_certain(rule: CellRule, cell: Value | None) -> bool:
    """Whether ANSI SQL is sure to read a cell that has its feature's own type."""
    if not isinstance(cell, str):
        return cell is None or math.isfinite(cell)
    if cell in rule.exact:
        return True
    text = cell.strip(" ")
    may_be_number = bool(_numbers(rule)) and "." in text and text.endswith("0")
    is_doubtful = may_be_number or text in _doubtful(rule)
    return not (_is_odd(cell) or (is_doubtful and rule.is_unseen(rule.read(cell))))


def _is_odd(cell: str) -> bool:
    """Whether TRIM or LOWER may do otherwise than the rule does."""
    text = cell.strip(" ")
    is_padded = any(end < " " or end.isspace() for end in text[:1] + text[-1:])
    return is_padded or text.lower().upper() != text.upper()


def _numbers(rule: CellRule) -> list[float]:
    """The numbers that mean something to a category of text."""
    return [*rule.by_number, *sorted(rule.missing_numbers)]


def _doubtful(rule: CellRule) -> list[str]:
    """The unseen texts that may have been something else.

    A code's number may come from a column of numbers, and the feature's name from a database that
    takes a name in double quotes for text.
    """
    texts = [rule.feature.name.strip(" "), *map(as_text, _numbers(rule))]
    return [text for text in dict.fromkeys(texts) if rule.is_unseen(rule.read(text))]


def _loosely(text: str) -> str:
    """What texts share if some database's TRIM and LOWER could make them one."""
    return text.strip().lower().replace("\N{COMBINING DOT ABOVE}", "")


def _any(tests: Iterable[str]) -> str:
    given = [test for test in tests if test]
    return f"({' OR '.join(given)})" if len(given) > 1 else "".join(given)


class _Numbers(Reading):
    def __init__(self, rule: CellRule, dialect: Dialect, column: str) -> None:
        super().__init__(rule, dialect, column)
        markers = [self._double(x) for x in reading.missing_numbers(rule) if math.isfinite(x)]
        self.variable = (
            f"CASE WHEN {among(column, markers)} THEN NULL ELSE {column} END" if markers else column
        )

    def faults(self, refuses_unseen: bool) -> list[str]:
        x, most = self._column, repr(sys.float_info.max)
        return [
            # NaN is above all numbers, and in SQLite so is text, once a sign drops its affinity.
            f"+{x} NOT BETWEEN -{most} AND {most}",
            # A column of text makes these two into text, and MySQL would take 'NA' for 0.
            f"COALESCE(NULLIF({x}, {x}), 10) < COALESCE(NULLIF({x}, {x}), 9)",
            *(super().faults(refuses_unseen) if self.feature.values else ()),
        ]


class _Texts(Reading):
    """Booleans are read by their text too."""

    def __init__(self, rule: CellRule, dialect: Dialect, column: str) -> None:
        super().__init__(rule, dialect, column)
        _, trimmed, lowered = text_lookups(rule)
        self._as_it_is = {x: rule.read(x) for x in rule.exact if x != x.strip() or _is_odd(x)}
        self._exact = {x: value for x, value in lowered.items() if not reading.has_letters(x)}
        self._exact |= trimmed
        # Some databases ignore the spaces at the end of a text, so a mark follows them.
        self._marked = f"{self._text} || '.'"
        self._lowered = {x: value for x, value in lowered.items() if reading.has_letters(x)}

    def condition(self, condition: Condition) -> str:
        values, test = condition.values, condition.test
        if test in ("missing", "present"):
            return ("" if test == "missing" else "NOT ") + self._is_any([None])
        if test == "in":
            return self._is_any([*values, None] if condition.missing else values)
        if condition.missing:
            return f"({self._column} IS NULL OR NOT {self._is_any(values)})"
        return "NOT " + self._is_any(values if condition.missing is None else [*values, None])

    def faults(self, refuses_unseen: bool) -> list[str]:
        text = self._trimmed
        # Some databases trim other spaces too.
        odd = [f"REPLACE({text}, ' ', '') <> REPLACE({self._text}, ' ', '')"]
        # LOWER makes i of İ, and k of the kelvin sign.
        if keys := [key for key in self._lowered if {"i", "k"} & {*key}]:
            # With no TRIM between the two, Spark would drop the LOWER as idle.
            odd.append(
                f"UPPER(TRIM(LOWER({self._text}))) <> UPPER({text}) AND {self._is_like(keys)}"
            )
        if own := self._among(self._marked, [f"{x}." for x in self._as_it_is]):
            odd = [f"{test} AND NOT {own}" for test in odd]
        ignores_case = f"{text} || 'a' = {text} || 'A'"
        unseen = "NOT " + self._is_any([*self.feature.values, None])
        if not refuses_unseen:
            # TRIM leaves tabs and line breaks, which sort before a space.
            ends = (f"NULLIF(SUBSTR({text}, {at}, 1), '') < ' '" for at in (1, f"LENGTH({text})"))
            # A column of numbers may print 7 as 7.00.
            zeros = f"{text} LIKE '%.%0'" if _numbers(self.rule) else ""
            unseen += f" AND {_any([*ends, zeros, self._among(text, _doubtful(self.rule))])}"
        return [ignores_case, *odd, unseen]

    def _is_any(self, values: Collection[Value | None]) -> str:
        """Test that the cell is read as one of these values, of which None is the missing one."""
        wanted = set(values)

        def before(later: str, key: str, lookup: Lookup, reach: set[str], end: str = "") -> str:
            """Put a lookup before the later ones, which would accept the texts in `reach`."""
            own = [x + end for x, value in lookup.items() if value in wanted]
            others = [x for x, value in lookup.items() if value not in wanted]
            barred = [x + end for x in others if _loosely(x) in reach]
            if barred and later:
                later = f"({later} AND NOT {self._among(key, barred)})"
            return _any([self._among(key, own), later])

        keys = [key for key, value in self._lowered.items() if value in wanted]
        test, reach = self._is_like(keys), set(map(_loosely, keys))
        test = before(test, self._trimmed, self._exact, reach)
        reach |= {_loosely(key) for key, value in self._exact.items() if value in wanted}
        test = before(test, self._marked, self._as_it_is, reach, ".")
        return _any([f"{self._column} IS NULL" if None in wanted else "", test])

    def _is_like(self, keys: Iterable[str]) -> str:
        """Test a text against keys, whatever the case of its ASCII letters."""
        lowered, by_pattern = f"LOWER({self._trimmed})", defaultdict(list)
        for key in keys:
            # LOWER may change other letters too, so a pattern pins those.
            pattern = "" if key.isascii() else "".join("_" if x.isascii() else x for x in key)
            by_pattern[pattern].append(key)
        tests = [self._among(lowered, by_pattern.pop("", []))]
        for pattern, own in by_pattern.items():
            is_key = among(lowered, (f"LOWER({self.dialect.string(key)})" for key in own))
            tests.append(f"({is_key} AND {self._trimmed} LIKE {self.dialect.string(pattern)})")
        return _any(tests)

    def _among(self, key: str, texts: Collection[str]) -> str:
        return among(key, map(self.dialect.string, texts)) if texts else ""
