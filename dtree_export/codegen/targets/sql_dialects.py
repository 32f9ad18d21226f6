"""How each database differs."""

import itertools
import math
from collections import defaultdict
from fractions import Fraction

from dtree_export.codegen.text import escape_code_point, is_visible
from dtree_export.errors import ExportError
from dtree_export.model.columns import MAX_WHOLE, Column, tidy_number


class Dialect:
    """Standard SQL."""

    title: str
    nan = "CAST('NaN' AS DOUBLE)"
    quote = '"'
    character = "chr"
    # Whether any column may hold a value of any type.
    is_dynamic = False
    # A CASE is planned in more than linear time.
    max_cases = 25_000
    # With more answers than this, the CASE is nested.
    max_flat = max_cases
    # What no name may have in it.
    forbidden: tuple[str, ...] = ("\0",)
    name_limit = "ignores letter case in names"
    # The collation that compares text exactly. Spark 3 has no other.
    exact = ""

    def name(self, name: str) -> str:
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def column(self, feature: Column) -> str:
        return self.name(feature.name) + self.collation(feature)

    def collation(self, feature: Column) -> str:
        """A column may ignore letter case, which matters if that alone tells two values apart."""
        spellings = {str(value): value for value in feature.values} | dict(feature.aliases)
        alike = {(text.lower(), value) for text, value in spellings.items()}
        is_needed = len({text for text, _ in alike}) < len(alike)
        return f" COLLATE {self.exact}" if self.exact and is_needed else ""

    def compared(self, column: str, threshold: float) -> str:
        return column

    def identity(self, name: str) -> object:
        """What two names share if they are one to the database. Most ignore ASCII case."""
        return name.encode().lower()

    def check_names(self, used: list[str], features: list[str]) -> None:
        """Refuse a column that the database cannot name, or would take for another."""
        alike = defaultdict(list)
        for name in features:
            alike[self.identity(name)].append(name)
        for name in used:
            if part := next((part for part in self.forbidden if part in name), None):
                raise ExportError(
                    f"{self.title} cannot name the column {name!r}, as it has {part!r}. Rename it."
                )
            if len(same := alike[self.identity(name)]) > 1:
                raise ExportError(
                    f"{self.title} {self.name_limit}, so {same[0]!r} and {same[1]!r} would be "
                    "one column. Rename one of them."
                )

    def string(self, text: str) -> str:
        pieces = []
        for visible, run in itertools.groupby(text, is_visible):
            if visible:
                pieces.append("'" + "".join(run).replace("'", "''") + "'")
            else:
                pieces += [f"{self.character}({ord(character)})" for character in run]
        return pieces[0] if len(pieces) == 1 else f"({' || '.join(pieces)})"

    def number(self, number: float) -> str:
        # With no exponent, it would be an exact decimal.
        text = repr(tidy_number(number))
        return text if "e" in text else f"{text}e0"

    def boolean(self, truth: bool) -> str:
        return "TRUE" if truth else "FALSE"


def _with_backslashes(text: str) -> str:
    def spell(character: str) -> str:
        if character in "\\'":
            return "\\" + character
        return character if is_visible(character) else escape_code_point(character)

    return "'" + "".join(map(spell, text)) + "'"


class SQLite(Dialect):
    title = "SQLite"
    # In double quotes, the name of a column that does not exist would be read as a string.
    quote = "`"
    character = "char"
    exact = "BINARY"
    is_dynamic = True

    def compared(self, column: str, threshold: float) -> str:
        if abs(threshold) >= MAX_WHOLE:
            # It compares an integer exactly, and the tree compares the nearest double.
            return f"CAST(NULLIF({column}, '') AS REAL)"
        # Without the plus, a TEXT column would compare as text, and its '' would be low.
        return f"+{column}"

    def number(self, number: float) -> str:
        """SQLite may misread the last bit of a decimal that lies nearly halfway between doubles."""
        if number and not 1e-200 < abs(number) < 1e200:
            scale = 2.0 ** (-500 if abs(number) < 1 else 500)
            return f"({self.number(number / scale)} * {self.number(scale)})"
        error = abs(Fraction(repr(number)) - Fraction(number))
        is_clear = error <= Fraction(math.ulp(math.nextafter(number, 0))) * Fraction(49, 100)
        return repr(number) if is_clear else f"{number:.17e}"

    def boolean(self, truth: bool) -> str:
        return "1" if truth else "0"


class DuckDB(Dialect):
    title = "DuckDB"
    nan = "'NaN'::DOUBLE"
    exact = '"binary"'


class Postgres(Dialect):
    title = "PostgreSQL"
    nan = "'NaN'::float8"
    exact = '"C"'
    name_limit = "cuts names at 63 bytes"

    def column(self, feature: Column) -> str:
        # An enum could not be compared with '' or an alias.
        cast = "::text" if feature.kind == "string" else ""
        return self.name(feature.name) + cast + self.collation(feature)

    def identity(self, name: str) -> object:
        return name.encode()[:63].decode(errors="ignore")

    def string(self, text: str) -> str:
        if "\0" in text:
            raise ExportError(f"PostgreSQL's text cannot hold the NUL in {text!r}. Remove it.")
        # An E string reads the same whatever standard_conforming_strings is.
        if "\\" in text or not all(map(is_visible, text)):
            return "E" + _with_backslashes(text)
        return super().string(text)

    def number(self, number: float) -> str:
        return f"{tidy_number(number)!r}::float8"


class Spark(Dialect):
    title = "Spark"
    quote = "`"
    # Its compiler needs memory by the square of the comparisons, which a flat CASE repeats:
    # 2,000 flat answers exhaust the default heap, and 5,000 nested ones do not.
    max_cases = 5000
    max_flat = 500
    # Spark puts the value of a variable in the place of `${name}`, even within quotes.
    forbidden = ("\0", "${")

    def identity(self, name: str) -> object:
        # As Java's equalsIgnoreCase does, a letter at a time.
        return tuple(letter.upper().lower() for letter in name)

    def string(self, text: str) -> str:
        return _with_backslashes(text).replace("${", "\\u0024{")

    def number(self, number: float) -> str:
        return f"{tidy_number(number)!r}D"


DIALECTS = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgres": Postgres(), "spark": Spark()}
