"""The cell rule as spreadsheet formulas."""

import math
import string
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from dtree_export.codegen import reading
from dtree_export.codegen.reading import Pairs
from dtree_export.codegen.targets.xlsx_formulas import (
    LARGEST,
    SMALLEST,
    equal,
    first_of,
    is_in_range,
    lower_case,
    text_after,
    text_before,
    trim,
    without,
)
from dtree_export.model.cells import OTHER_MARK, SPACES, CellRule
from dtree_export.model.columns import Value
from dtree_export.support.xlsx import MAX_DIGITS

MAX_EXPONENT = 260
_INFINITY = 2 * LARGEST

# A category is read as its place in the feature's values, from 1, or as one of these.
MISSING_PLACE, UNSEEN_PLACE = -1, 0
MISSING_NUMBER = '"missing"'
# What the step that finds a number gives if a cell has one, but it cannot be read for certain.
_DOUBT = '"?"'


class Lookups:
    """The tables that formulas look things up in, one below another on a sheet."""

    title = "Lookups"
    headings = ("table", "entry", "place")

    def __init__(self) -> None:
        self.rows: list[tuple[str | None, Value, int | None]] = []
        self._starts: dict[str, int] = {}

    def add(self, title: str, pairs: Sequence[tuple[Value, int | None]]) -> tuple[str, str]:
        """Return the ranges of a table's entries and of their places. Equal tables share them."""
        if (key := repr(pairs)) not in self._starts:
            self._starts[key] = len(self.rows) + 2
            self.rows += [(None if n else title, *pair) for n, pair in enumerate(pairs)]
        top, bottom = self._starts[key], self._starts[key] + len(pairs) - 1
        return f"{self.title}!$B${top}:$B${bottom}", f"{self.title}!$C${top}:$C${bottom}"

    def listing(self, title: str, entries: Iterable[Value]) -> str:
        return self.add(title, [(entry, None) for entry in entries])[0]


def steps(rule: CellRule) -> list[str]:
    """Name the working columns that a feature needs before the one for its value."""
    has_spaces = any(text != text.strip(SPACES) for text in rule.exact)
    return (
        ["text"] * has_spaces + ["trimmed"] + ["digits", "number"] * (rule.feature.kind == "number")
    )


class CellFormulas:
    """The formulas that read one feature's cell. Its value is a message if the cell is refused."""

    def __init__(
        self,
        rule: CellRule,
        column: str,
        cells: Mapping[str, str],
        lookups: Lookups,
        thresholds: Sequence[float],
        refuses_unseen: bool,
    ) -> None:
        """`column` is the letter of the feature's column, and `cells` has each step's address."""
        self.rule, self.feature, self.cells, self.lookups = rule, rule.feature, cells, lookups
        self.thresholds, self.refuses_unseen = thresholds, refuses_unseen
        # A plain reference would follow a cell that is cut and pasted into another row.
        self.raw = f"INDEX(${column}:${column},ROW())"
        self.heading = f"${column}$1"
        self.name = lookups.listing("heading", [self.feature.name]).rpartition(":")[0]

    def formula(self, step: str) -> str:
        """Return the formula of one of `steps`, or of `value`."""
        raw = self.raw
        if step in ("text", "trimmed"):
            text = raw if step == "text" else trim(raw)
            return first_of(f"ISTEXT({raw})", text, f"ISNA({raw})", '"#N/A"', '""')
        if step == "digits":
            return self._digits()
        if step == "number":
            return self._number()
        return first_of(
            f"NOT(EXACT({self.heading},{self.name}))",
            self._problem("must be the heading of its column, as it was"),
            self._number_value() if self.feature.type == "number" else self._place(),
        )

    def _problem(self, words: str) -> str:
        return f'{self.name}&" {words}."'

    def _is_marker(self) -> str:
        markers = self.lookups.listing("missing", sorted(self.rule.markers))
        return f"SUMPRODUCT(--EXACT({markers},{self.cells['trimmed']}))>0"

    def _has_format(self, kind: str) -> str:
        """`D` is a date or time, and `P` a percentage. It is an error where CELL cannot tell."""
        return f'LEFT(CELL("format",{self.raw}))="{kind}"'

    def _has_other_format(self) -> str:
        """LibreOffice gives G for many dates, as for the text format, and not for a plain cell."""
        plain = f'CELL("format",{Lookups.title}!$A$1)'
        return f'IFERROR(AND({self._has_format("G")},{plain}<>"G"),FALSE)'

    def _digits(self) -> str:
        """Take the sign and the unit off a number's text."""
        text, units = self.cells["trimmed"], list(product(self.rule.units, ("", " ")))
        starts = ["+", "-"]
        starts += [sign + unit + gap for sign in ("", "+", "-") for unit, gap in units]
        starts += [unit + gap + sign for sign in "+-" for unit, gap in units]

        def length(side: str, affixes: list[str]) -> str:
            # Each shorter part of an affix is one too, so the number that fit is its length.
            listed = self.lookups.listing(f"{side.lower()} of a number", affixes)
            return f"SUMPRODUCT(--EXACT({side}({text},LEN({listed})),{listed}))"

        ends = [gap + unit for unit, gap in units]
        kept = f"LEFT({text},LEN({text})-{length('RIGHT', ends)})" if ends else text
        digits = lower_case(f"MID({kept},{length('LEFT', starts)}+1,LEN({text}))", ["infinitye"])
        return first_of(f"LEN({text})=0", '""', digits)

    def _number(self) -> str:
        """The number that a cell holds or spells, or empty text if there is none."""
        raw = self.raw
        size = f"ABS({raw})"
        is_out = f"OR({size}>={LARGEST:G},AND({raw}<>0,{size}<{SMALLEST:G}))"
        if self.feature.unit == "%":
            number = f"IFERROR(IF({self._has_format('P')},{self._points()},{raw}),{_DOUBT})"
        else:
            number = first_of(self._has_other_format(), _DOUBT, raw)
        return first_of(
            *(f"ISTEXT({raw})", self._spelt_number()),
            *(f"ISLOGICAL({raw})", f"IF({raw},1,0)"),
            *(f"NOT(ISNUMBER({raw}))", '""'),
            *(f"OR({is_out},IFERROR({self._has_format('D')},FALSE))", _DOUBT),
            number,
        )

    def _points(self) -> str:
        """Make 0.07 into 7. Multiplying is off by a bit, which matters only beside a threshold."""
        raw, number = self.raw, f"{self.raw}*100"
        whole = f"ROUND({raw}*1E+12,0)"
        is_short = f"AND(ABS({raw})<100,{equal(raw, f'{whole}/1E+12')})"
        bounds = [*self.thresholds, *self.rule.by_number, *self.rule.missing_numbers]
        listed = self.lookups.listing("bounds", sorted({0, *filter(is_in_range, bounds)}))
        is_near = f"SUMPRODUCT(--(ABS({listed}-{number})<ABS({number})*1E-14))>0"
        return first_of(is_short, f"{whole}/1E+10", is_near, _DOUBT, number)

    def _spelt_number(self) -> str:
        """Follow `CellRule.pattern`, which no function of Excel 2007 can match."""
        text, digits = self.cells["trimmed"], self.cells["digits"]
        point, group = self.rule.decimal, OTHER_MARK[self.rule.decimal]
        mantissa, exponent = text_before(digits, "e"), text_after(digits, "e")
        whole, fraction = text_before(mantissa, point), text_after(mantissa, point)
        figures = f"{without(whole, group)}&{fraction}"
        has_exponent = f'ISNUMBER(FIND("e",{digits}))'
        is_signed = f'OR(EXACT(LEFT({exponent}),"+"),EXACT(LEFT({exponent}),"-"))'
        power = f"MID({exponent},1+{is_signed},LEN({digits}))"
        marks = f"LEN({whole})-LEN({without(whole, group)})"
        placed = f'SUMPRODUCT(--EXACT(LEFT(RIGHT({whole},{{4,8,12,16}})),"{group}"))'
        is_grouped = (
            f'AND(NOT({has_exponent}),ISNUMBER(FIND(LEFT({digits}),"123456789")),'
            f"{marks}=INT(LEN({whole})/4),OR(LEN({whole})>19,{marks}={placed}))"
        )
        is_number = (
            f"AND(LEN({figures})>0,LEN({without(f'{figures}&{power}', string.digits)})=0,"
            f"{has_exponent}=(LEN({power})>0),OR({marks}=0,{is_grouped}))"
        )
        scale = f"(IF({has_exponent},VALUE({exponent}),0)-LEN({fraction}))"
        is_exact = f"AND(VALUE({figures})<1E+{MAX_DIGITS},ABS({scale})<={MAX_EXPONENT})"
        # A minus comes before any digit or letter, unless it is the exponent's.
        minuses = f"LEN({text})-LEN({without(text, '-')})"
        sign = f"IF({minuses}>LEN({digits})-LEN({without(digits, '-')}),-1,1)"
        number = f'IF({is_exact},{sign}*VALUE({figures}&"E"&{scale}),{_DOUBT})'
        return first_of(
            *(f'OR(EXACT({digits},"inf"),EXACT({digits},"infinity"))', f"{sign}*{_INFINITY:G}"),
            *(is_number, f"IFERROR({number},{_DOUBT})"),
            '""',
        )

    def _number_value(self) -> str:
        number = value = self.cells["number"]
        if markers := _as_in_sheet(self.rule.missing_numbers):
            listed = self.lookups.listing("missing", sorted(markers.values()))
            value = f"IF(SUMPRODUCT(--{equal(number, listed)})>0,{MISSING_NUMBER},{number})"
        is_typed = f"OR(ISNUMBER({self.raw}),ISLOGICAL({self.raw}))"
        return first_of(
            # An error has no text, and so is missing, as the rule has it.
            *(f"IF({is_typed},FALSE,{self._is_marker()})", MISSING_NUMBER),
            *(f"ISNUMBER({number})", value),
            *(f"LEN({number})>0", self._doubt()),
            self._problem(f"must be {self.rule.wanted}"),
        )

    def _doubt(self) -> str:
        return self._problem("cannot be read for certain. See the sheet About")

    def _code(self, value: Value | None) -> int:
        return MISSING_PLACE if value is None else self.feature.positions[value] + 1

    def _found(self, value: Value | None) -> str:
        return self._unseen() if self.rule.is_unseen(value) else str(self._code(value))

    def _unseen(self) -> str:
        refusal = self._problem("has a value that the tree has not seen")
        return refusal if self.refuses_unseen else str(UNSEEN_PLACE)

    def _table(self, role: str, pairs: Pairs) -> tuple[str, str]:
        coded = [(key, self._code(value)) for key, value in pairs]
        return self.lookups.add(f"{self.feature.name}: {role}"[-200:], coded)

    def _by_text(self, text: str, role: str, pairs: Pairs) -> tuple[str, ...]:
        if not pairs:
            return ()
        keys, places = self._table(role, pairs)
        place = f"SUMPRODUCT(EXACT({keys},{text})*{places})"
        return f"{place}<>0", place

    def _by_number(self, number: str, otherwise: str) -> str:
        known = {x: y for x, y in reading.scalars(self.rule) if not isinstance(x, bool | str)}
        pairs: Pairs = [(held, known[key]) for key, held in _as_in_sheet(known).items()]
        if not pairs:
            return otherwise
        keys, places = self._table("numbers", pairs)
        place = f"SUMPRODUCT({equal(number, keys)}*{places})"
        return first_of(f"{place}<>0", place, otherwise)

    def _place(self) -> str:
        """Look a category up in the order that `reading` gives."""
        rule, raw, trimmed = self.rule, self.raw, self.cells["trimmed"]
        texts: Pairs = [(x, rule.read(x)) for x in self.feature.values if isinstance(x, str)]
        # A lookup adds up the places of all that match, so no key may come twice.
        exact = list(dict(texts + reading.aliases(rule)).items())
        folded = reading.folded(rule)
        if self.feature.kind == "number":
            number = self.cells["number"]
            by_number = by_spelling = first_of(
                *(f"ISNUMBER({number})", self._by_number(number, self._unseen())),
                *(f"LEN({number})>0", self._doubt()),
                self._unseen(),
            )
        else:
            # A typed 5% or 1-2 has become another number, and a long code has lost digits.
            is_changed = f"IFERROR(OR({self._has_format('D')},{self._has_format('P')}),FALSE)"
            is_changed = f"OR({is_changed},ABS({raw})>=1E+{MAX_DIGITS})"
            unknown = first_of(self._has_other_format(), self._doubt(), self._unseen())
            by_number = first_of(is_changed, self._doubt(), self._by_number(f"N({raw})", unknown))
            by_spelling = self._unseen()
        forms = [self.cells[step] for step in ("text", "trimmed") if step in self.cells]
        by_text = first_of(
            *(part for form in forms for part in self._by_text(form, "spellings", exact)),
            *self._by_text(lower_case(trimmed, dict(folded)), "in lower case", folded),
            *(self._is_marker(), str(MISSING_PLACE)),
            by_spelling,
        )
        truths = [self._found(rule.read(truth)) for truth in (True, False)]
        return first_of(
            *(f"OR(ISTEXT({raw}),ISNA({raw}))", by_text),
            *(f"ISBLANK({raw})", str(MISSING_PLACE)),
            *(f"ISERROR({raw})", self._doubt()),
            *(f"ISLOGICAL({raw})", first_of(raw, *truths)),
            by_number,
        )


def _as_in_sheet(numbers: Iterable[float]) -> dict[float, float]:
    """Map each number that a cell could be read as to the sheet's, which has no infinity."""
    return {
        number: math.copysign(_INFINITY, number) if math.isinf(number) else number
        for number in numbers
        if math.isinf(number) or is_in_range(number)
    }
