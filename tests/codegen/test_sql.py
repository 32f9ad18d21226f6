"""The SQL works on columns as users declare them."""

import math
import random
import sqlite3
import struct

import duckdb
import pytest

import dtree_export as dt
from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.errors import DtreeWarning, ToolchainError
from dtree_export.verify.runners import postgres
from dtree_export.verify.runners.base import BaseRunner
from tests.codegen import trees
from tests.support import loans, need


def expression(document, dialect):
    return dt.load(document).export("sql", dialect=dialect)


def at(threshold, name="x"):
    root = trees.threshold(name, threshold, trees.leaf("a"), trees.leaf("b"))
    return trees.document([trees.number(name)], root)


@pytest.fixture(scope="module")
def psql(tmp_path_factory):
    try:
        with postgres.server(BaseRunner(tmp_path_factory.mktemp("psql"))) as run:
            yield run
    except ToolchainError:
        need(False, "PostgreSQL")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_it_is_one_flat_case(dialect):
    assert expression(trees.deep(), dialect).count("CASE") == 1


def test_sqlite_reports_a_column_that_is_not_there():
    query = f"SELECT {expression(loans(), 'sqlite')} FROM (SELECT 'own' AS home)"
    with pytest.raises(sqlite3.OperationalError, match="no such column: income"):
        sqlite3.connect(":memory:").execute(query)


def test_sqlite_gives_null_for_numbers_stored_as_text():
    database = sqlite3.connect(":memory:")
    for kind, answers in [("TEXT", [None, None, "c"]), ("REAL", ["a", "b", "c"])]:
        database.execute(f"CREATE TABLE t{kind} (x {kind})")
        database.execute(f"INSERT INTO t{kind} VALUES ('2'), ('10'), ('')")
        found = database.execute(f"SELECT {expression(at(3), 'sqlite')} FROM t{kind}")
        assert [answer for (answer,) in found] == answers


def test_sqlite_reads_each_double_exactly():
    rng, database = random.Random(0), sqlite3.connect(":memory:")
    numbers = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(10_000)]
    numbers += [round(rng.uniform(0, 1000), rng.randint(1, 14)) for _ in range(20_000)]
    for number in filter(math.isfinite, numbers):
        literal = DIALECTS["sqlite"].number(number)
        assert database.execute(f"SELECT {literal}").fetchone() == (number,), literal
    assert DIALECTS["sqlite"].number(2.45) == "2.45"


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect], ids=["sqlite", "duckdb"])
def test_a_large_integer_compares_as_its_double(connect):
    text = expression(at(2.0**53), "sqlite" if connect is sqlite3.connect else "duckdb")
    found = connect(":memory:").execute(f"SELECT {text} FROM (SELECT {2**53 + 1} AS x)")
    assert found.fetchone() == (dt.load(at(2.0**53)).classify([2**53 + 1]),) == ("a",)


# The float32 nearest to 0.1 is above the double, and the decimal rounds to the double.
CELLS = {
    "CAST(0.1 AS REAL)": "b",
    "0.10000000000000000001": "a",
    "1": "b",
    "CAST('NaN' AS REAL)": "c",
}


@pytest.mark.parametrize("cell", CELLS)
def test_columns_of_other_number_types(cell, psql):
    table = f"FROM (SELECT {cell} AS x) AS t"
    assert psql(f"SELECT {expression(at(0.1), 'postgres')} {table};").strip() == CELLS[cell]
    assert duckdb.sql(f"SELECT {expression(at(0.1), 'duckdb')} {table}").fetchall() == [
        (CELLS[cell],)
    ]


def test_a_postgres_view_over_an_enum(psql):
    printed = psql(
        "CREATE TYPE home AS ENUM ('own', 'rent', 'boat');"
        "CREATE TABLE loans (home home, income integer);"
        "INSERT INTO loans VALUES ('own', 1), ('rent', NULL), ('boat', 1);"
        f"CREATE VIEW scored AS SELECT *, {expression(loans(), 'postgres')} AS p FROM loans;"
        "SELECT p FROM scored;"
    )
    assert printed.splitlines() == ["yes", "no", ""]


def test_postgres_cuts_a_long_name_alike_in_table_and_query(psql):
    name = "é" * 40
    script = f'SELECT {expression(at(3, name), "postgres")} FROM (SELECT 4 AS "{name}") AS t;'
    assert psql(script) == "b\n"


def test_the_default_dialect_is_announced():
    with pytest.warns(DtreeWarning, match="SQLite.*dialect="):
        text = dt.load(at(3)).export("sql")
    assert text == expression(at(3), "sqlite")


@pytest.mark.parametrize(("dialect", "module"), [("sqlite", sqlite3), ("duckdb", duckdb)])
def test_a_column_that_ignores_letter_case(dialect, module):
    tree = dt.train([["a", "lo"], ["A", "hi"]])
    database = module.connect(":memory:")
    database.execute("CREATE TABLE t (col1 TEXT COLLATE NOCASE)")
    database.execute("INSERT INTO t VALUES ('a'), ('A')")
    query = f"SELECT {tree.export('sql', dialect=dialect)} FROM t"
    assert database.execute(query).fetchall() == [("lo",), ("hi",)]
