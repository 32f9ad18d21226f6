"""How each database spells names, literals and the steps that read a cell."""

import itertools
import re
import string
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from dtree_export.codegen.floats import spelling_error
from dtree_export.codegen.text import escape_code_point, is_visible
from dtree_export.errors import ExportError
from dtree_export.model.cells import SPACES, lower_case
from dtree_export.model.columns import tidy_number

_SHORT_LIST = 5
# Where Jinja, as in dbt, or Spark would see the start of a tag or a variable.
_WITHIN_TAG = re.compile(r"(?<=\{)(?=[{%#])|(?<=\$)(?=\{)")


class Dialect:
    """What most databases do. In each form, `{}` is a column or an expression."""

    name: str
    title: str
    quote = '"'
    character = "chr"
    # A CASE is planned in more than linear time.
    max_cases = 25_000
    # A pattern for what no name may have in it.
    forbidden = "\0"
    # Whether TRUE and FALSE are more than names for 1 and 0.
    has_booleans = True
    # What stands before the later rows of a table of literals, between two, and after the last.
    rows = ("UNION ALL VALUES\n  (", "),\n  (", ")")
    name_limit = "ignores letter case in names"

    # Whatever a column's type, these must compile.
    is_number: str
    is_boolean: str
    # Whether `as_number` takes the cell.
    is_convertible: str
    as_text: str
    # Makes a text compare exactly, whatever its collation, if `as_text` has not.
    exactly = "{}"
    as_number: str
    # A slower form for where `as_number` would not compile for a boolean or an enum.
    any_as_number: str | None = None
    # For text that is known to spell a number.
    parsed = "CAST({} AS DOUBLE)"
    trimmed: str
    nan: str | None = "CAST('NaN' AS DOUBLE)"
    infinity = "CAST('Infinity' AS DOUBLE)"
    # Gives its argument back, and is an error in the other databases.
    own_identity: str

    @property
    def not_a_number(self) -> str:
        """What a cell is read as if it is neither a number nor missing. It equals itself."""
        return self.nan or "'(not a number)'"

    def column(self, name: str) -> str:
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def legal(self, name: str) -> str:
        """Mend a name of our own making, which may have a label in it."""
        return re.sub(self.forbidden, "_", name)

    def table(self, name: str) -> str:
        """Spell a part of a table's name that the user gave with no quotes."""
        return self.column(name)

    def variable(self, name: str) -> str:
        """How conditions refer to a cell once it has been read."""
        return self.column(name)

    def is_key(self, key: str, keys: Collection[str]) -> str:
        """Test that a key is one of some literals, as a cell is read."""
        return among(key, keys)

    def matches(self, text: str, pattern: str) -> str:
        """Test a whole text against a regular expression."""
        raise NotImplementedError

    def lowered(self, text: str, keys: Iterable[str]) -> str:
        """Put a text's ASCII letters in lower case, or at least those that the keys have."""
        # lower() would change other letters too.
        letters = "".join(sorted(set(string.ascii_lowercase).intersection("".join(keys))))
        return self.translated(text, letters.upper(), letters) if letters else text

    def parse(self, digits: str) -> str:
        """Give the double of a text that is known to spell a number, or infinity."""
        return self.parsed.format(digits)

    def translated(self, text: str, old: str, new: str) -> str:
        """Replace each old character with the new one in its place, or with nothing."""
        return f"translate({text}, {self.string(old)}, {self.string(new)})"

    def lookup(self, key: str, table: Mapping[str, str]) -> str:
        """Look a key up in a table of literals."""
        return f"CASE {key} {' '.join(f'WHEN {k} THEN {v}' for k, v in table.items())} END"

    def folded(self, name: str) -> object:
        """What names share if they differ only in a case that the database ignores."""
        return name.encode().lower()

    def identity(self, name: str) -> object:
        """What two names share if they are one to the database."""
        return self.folded(name)

    def check_names(self, used: list[str], features: list[str]) -> None:
        """Refuse a column that the database cannot name, or would take for another."""
        alike = defaultdict(list)
        for name in features:
            alike[self.identity(name)].append(name)
        for name in used:
            if part := re.search(self.forbidden, name):
                raise ExportError(
                    f"{self.title} cannot name the column {name!r}, as it has {part[0]!r}. "
                    "Rename it."
                )
            if len(same := alike[self.identity(name)]) > 1:
                raise ExportError(
                    f"{self.title} {self.name_limit}, so {same[0]!r} and {same[1]!r} would be "
                    "one column. Rename one of them."
                )

    def string(self, text: str) -> str:
        pieces: list[str] = []
        for visible, run in itertools.groupby(text, is_visible):
            if visible:
                pieces += map(in_quotes, _WITHIN_TAG.split("".join(run)))
            else:
                pieces += [f"{self.character}({ord(character)})" for character in run]
        return f"({' || '.join(pieces)})" if len(pieces) > 1 else "".join(pieces) or "''"

    def number(self, number: float) -> str:
        # With no exponent, it would be an exact decimal.
        text = repr(tidy_number(number))
        return text if "e" in text else f"{text}e0"

    def boolean(self, truth: bool) -> str:
        return "TRUE" if truth else "FALSE"


def among(x: str, literals: Iterable[str], negated: bool = False) -> str:
    first, *rest = literals
    if not rest:
        return f"{x} {'<>' if negated else '='} {first}"
    return f"{x} {'NOT IN' if negated else 'IN'} ({', '.join([first, *rest])})"


def in_quotes(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _with_backslashes(text: str) -> str:
    def spell(character: str) -> str:
        if character in "\\'\t\r\n":
            return "\\" + {"\t": "t", "\r": "r", "\n": "n"}.get(character, character)
        return character if is_visible(character) else escape_code_point(character)

    first, *rest = _WITHIN_TAG.split(text)
    tails = (escape_code_point(x[0]) + "".join(map(spell, x[1:])) for x in rest)
    return "'" + "".join([*map(spell, first), *tails]) + "'"


def _is_read_exactly(number: float) -> bool:
    """SQLite may misread the last bit of a decimal that lies nearly halfway between doubles."""
    return spelling_error(number) <= 0.49


def _as_product(number: float) -> str | None:
    """SQLite may misread a very large or small number too, but scales one exactly."""
    if not number or 1e-200 < abs(number) < 1e200:
        return None
    scale = 2.0 ** (-500 if abs(number) < 1 else 500)
    return f"({number / scale:.17e} * {scale:.17e})"


def _ignoring_case(name: str) -> object:
    # As Java's equalsIgnoreCase does, a letter at a time.
    return tuple(letter.upper().lower() for letter in name)


class SQLite(Dialect):
    """A cell of any column may have any type, and there are no booleans and no NaN."""

    name = "sqlite"
    title = "SQLite"
    # In double quotes, the name of a column that does not exist would be read as a string.
    quote = "`"
    character = "char"
    is_number = is_convertible = "typeof({}) IN ('integer', 'real')"
    has_booleans = False
    as_text = "CAST({} AS TEXT) COLLATE BINARY"
    as_number = parsed = "CAST({} AS REAL)"
    trimmed = f"trim({{}}, char({', '.join(str(ord(space)) for space in SPACES)}))"
    nan = None
    infinity = "9e999"
    own_identity = "likely({})"

    def variable(self, name: str) -> str:
        # A subquery cannot have a column of these names.
        return self.column(f"({name})" if name.lower() in ("true", "false") else name)

    def lowered(self, text: str, keys: Iterable[str]) -> str:
        return f"lower({text})"

    def number(self, number: float) -> str:
        plain = repr(number) if _is_read_exactly(number) else f"{number:.17e}"
        return _as_product(number) or plain

    def boolean(self, truth: bool) -> str:
        return "1" if truth else "0"


class DuckDB(Dialect):
    """It settles `typeof` as it plans, so the steps for other types cost nothing."""

    name = "duckdb"
    title = "DuckDB"
    is_number = "typeof({}) SIMILAR TO '.*INT|U?INTEGER|DECIMAL.*|FLOAT|DOUBLE'"
    is_convertible = is_number.replace("DOUBLE", "DOUBLE|BOOLEAN")
    is_boolean = "typeof({}) = 'BOOLEAN'"
    as_text = '{}::VARCHAR COLLATE "binary"'
    as_number = "{}::DOUBLE"
    trimmed = f"trim({{}}, E{_with_backslashes(SPACES)})"
    nan = "'NaN'::DOUBLE"
    own_identity = "list_any_value([{}])"

    def variable(self, name: str) -> str:
        # With a dot, it would be a column of any table that is named `cell`.
        return f"cell[{self.string(name)}]"

    def is_key(self, key: str, keys: Collection[str]) -> str:
        # A long IN becomes a join, which runs for every row and may change the rows' order.
        if len(keys) < _SHORT_LIST:
            return among(key, keys)
        return f"list_position([{', '.join(keys)}], {key}) > 0"

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_full_match({text}, {self.string(pattern)})"

    def lookup(self, key: str, table: Mapping[str, str]) -> str:
        # A CASE would work the key out again for each WHEN.
        return f"[{', '.join(table.values())}][list_position([{', '.join(table)}], {key})]"


class Postgres(Dialect):
    name = "postgres"
    title = "PostgreSQL"
    name_limit = "cuts names at 63 bytes"
    # coalesce turns a domain into its base type.
    is_number = is_convertible = (
        "pg_typeof(coalesce({}, NULL)) = "
        "ANY ('{{float8,int4,numeric,int8,float4,int2}}'::regtype[])"
    )
    is_boolean = "pg_typeof(coalesce({}, NULL)) = 'boolean'::regtype"
    as_text = '{}::text COLLATE "C"'
    # The planner would try a bare cast on a constant such as 'NA', even in a WHEN that fails.
    as_number = "CASE WHEN pg_typeof({0}) IS NOT NULL THEN {0} END::float8"
    any_as_number = "nullif(concat({}), '')::float8"
    parsed = "CAST({} AS float8)"
    trimmed = f"btrim({{}}, E{_with_backslashes(SPACES)})"
    nan = "'NaN'::float8"
    infinity = "'Infinity'::float8"
    own_identity = "pg_catalog.btrim({}, '')"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.string(f'^{pattern}$')}"

    def lowered(self, text: str, keys: Iterable[str]) -> str:
        return f"lower({text})"

    def table(self, name: str) -> str:
        # As it reads a name with no quotes. With them, a keyword such as `order` will do too.
        return self.column(lower_case(name) if name.isidentifier() else name)

    def folded(self, name: str) -> object:
        return name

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
    """Like DuckDB, it settles `typeof` as it plans."""

    name = "spark"
    title = "Spark"
    quote = "`"
    # Planning takes its driver's memory.
    max_cases = 5000
    # Spark puts the value of a variable in the place of `${name}`, even within quotes.
    forbidden = r"\0|\$\{"
    is_number = "typeof({}) RLIKE '^(.*int$|decimal|float|double)'"
    is_convertible = is_number.replace("double", "double|boolean")
    is_boolean = "typeof({}) = 'boolean'"
    as_text = "string({})"
    as_number = "double({})"
    trimmed = f"btrim({{}}, {_with_backslashes(SPACES)})"
    own_identity = "string({})"

    def variable(self, name: str) -> str:
        return f"cell.{self.column(name)}"

    def matches(self, text: str, pattern: str) -> str:
        # In Java, $ would also match before a last line break.
        whole = self.string("^" + pattern + r"\z")
        return f"{text} RLIKE {whole}"

    def lookup(self, key: str, table: Mapping[str, str]) -> str:
        # A CASE would work the key out again for each WHEN.
        return f"try_element_at(map({', '.join(f'{k}, {v}' for k, v in table.items())}), {key})"

    def folded(self, name: str) -> object:
        return _ignoring_case(name)

    def string(self, text: str) -> str:
        return _with_backslashes(text)

    def number(self, number: float) -> str:
        return f"{tidy_number(number)!r}D"


class MySQL(Dialect):
    """MySQL and MariaDB. They have no booleans, NaN or infinity.

    Text is compared as bytes, since the usual collations ignore case, accents and trailing spaces.
    Nothing here depends on sql_mode: there is no backslash, no `||` and no empty literal.
    """

    name = "mysql"
    title = "MySQL"
    quote = "`"
    forbidden = r"[\0\U00010000-\U0010ffff]|[ \t-\r]\Z"
    has_booleans = False
    # They spell VALUES in different ways.
    rows = ("UNION ALL SELECT ", "\nUNION ALL SELECT ", "")
    # Any text would pass for a number, 'NA' for 0. Dates and bytes are binary too.
    is_number = is_convertible = (
        "charset({0}) = 'binary' AND CONVERT({0} USING utf8mb4) REGEXP '^-?[0-9.]+(e-?[0-9]+)?$'"
    )
    as_text = own_identity = "CONVERT({} USING utf8mb4)"
    exactly = "CAST({} AS BINARY)"
    as_number = "CAST({} AS DOUBLE)"
    _ENDS = rb"\A[ \t\r\n]+|[ \t\r\n]+\z".hex()
    trimmed = f"regexp_replace({{}}, _utf8mb4 X'{_ENDS}', space(0))"
    nan = None
    infinity = repr(sys.float_info.max)

    @property
    def not_a_number(self) -> str:
        # With no NaN, a number that no table will have must stand for it.
        return "-1.2345678987654321e308"

    def variable(self, name: str) -> str:
        return f"cell.{self.column(name)}"

    def matches(self, text: str, pattern: str) -> str:
        whole = f"concat({self.string('^' + pattern)}, {self.string(chr(92) + 'z')})"
        return f"{text} REGEXP {whole}"

    def parse(self, digits: str) -> str:
        return super().parse(f"regexp_replace({digits}, '(?i)inf(inity)?', '{self.infinity}')")

    def translated(self, text: str, old: str, new: str) -> str:
        # What is dropped goes first, as a character may be both dropped and put in.
        for before, after in reversed([*itertools.zip_longest(old, new, fillvalue="")]):
            if before != after:
                text = f"replace({text}, {self.string(before)}, {self.string(after)})"
        return text

    def folded(self, name: str) -> object:
        return _ignoring_case(name)

    def string(self, text: str) -> str:
        if not text:
            return "space(0)"
        if "\\" in text or _WITHIN_TAG.search(text) or not all(map(is_visible, text)):
            return f"_utf8mb4 X'{text.encode().hex()}'"
        # The prefix holds whatever the connection's character set is.
        return ("" if text.isascii() else "_utf8mb4") + in_quotes(text)


class Ansi(Dialect):
    """What databases have in common. That is too little to read a cell once: see `sql_inline`."""

    name = "ansi"
    title = "ANSI SQL"
    as_text = "CAST({} AS VARCHAR(4000))"
    trimmed = "TRIM({})"
    as_number = "{}"
    # It has the limits of all the others.
    max_cases = Spark.max_cases
    # Within double quotes, Spark lets a backslash escape one.
    forbidden = rf'{Spark.forbidden}|{MySQL.forbidden}|\\+(?="|\Z)'
    own_identity = "{}"

    def table(self, name: str) -> str:
        # Some databases put a name with no quotes in upper case, and some in lower.
        return name if name.isascii() and name.isidentifier() else self.column(name)

    def folded(self, name: str) -> object:
        return _ignoring_case(name)

    def string(self, text: str) -> str:
        if "\0" in text:
            raise ExportError(f"ANSI SQL cannot spell the NUL in {text!r}. Remove it.")
        # A free character stands in for each that some database or Jinja would act on.
        codes = itertools.chain(b"~^|@", itertools.count(0xA1))
        free = (chr(code) for code in codes if chr(code) not in text)
        marks = {}
        if "\\" in text:
            # This is one backslash, whether or not a backslash escapes the next character.
            marks["\\"] = next(free), r"SUBSTR('\\', 1, 1)"
        if _WITHIN_TAG.search(text):
            marks["{"] = next(free), "'{'"
        literal = in_quotes(text.translate({ord(x): mark for x, (mark, _) in marks.items()}))
        for mark, spelt in marks.values():
            literal = f"REPLACE({literal}, '{mark}', {spelt})"
        return literal

    def number(self, number: float) -> str:
        plain = super().number(number) if _is_read_exactly(number) else f"{number:.17e}"
        return _as_product(number) or plain


DIALECTS = {x.name: x for x in (SQLite(), DuckDB(), Postgres(), Spark(), MySQL(), Ansi())}
