"""The SQL works on columns as users declare them."""

import math
import random
import re
import sqlite3
import struct

import duckdb
import pytest

import dtree_export as dt
from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.errors import DtreeWarning, ToolchainError
from dtree_export.verify.runners import postgres
from dtree_export.verify.runners.base import BaseRunner, CodeFailure
from dtree_export.verify.runners.sql import ENGINES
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


@pytest.mark.parametrize("dialect", ENGINES)
def test_a_column_is_read_once_however_many_conditions_it_has(dialect):
    small, large = (expression(trees.bushy(leaves), dialect) for leaves in (4, 400))
    assert small.count("#DIV/0!") == large.count("#DIV/0!") == 1


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_tree_of_words_carries_nothing_about_numbers(dialect):
    text = expression(trees.many_ways(3), dialect)
    assert not re.search("typeof|GLOB|0-9|DIV", text) and len(text.splitlines()) < 35


def test_duckdb_keeps_the_order_of_the_rows():
    values = [f"v{n}" for n in range(20)]
    inner = trees.split("k", [{"in": values[::2]} | trees.leaf("a")], "b")
    root = trees.split("j", [{"in": values[:10]} | inner], "c")
    text = expression(trees.document([trees.category(x, values) for x in "jk"], root), "duckdb")
    database = duckdb.connect()
    cells = "'v' || hash(range) % 20 AS j, 'v' || hash(range + 1) % 20 AS k"
    database.execute(f"CREATE TABLE t AS SELECT range AS n, {cells} FROM range(5000)")
    assert "JOIN" not in str(database.execute(f"EXPLAIN SELECT {text} FROM t").fetchall()).upper()
    assert [n for n, _ in database.execute(f"SELECT n, {text} FROM t").fetchall()] == [*range(5000)]


@pytest.mark.parametrize(("dialect", "module"), [("sqlite", sqlite3), ("duckdb", duckdb)])
def test_the_expression_s_own_names_hide_no_others(dialect, module):
    text = expression(at(3, "cell"), dialect)
    query = f"SELECT {text} FROM (SELECT ' 4,000' AS cell, 1 AS body, 1 AS digits) AS cell"
    assert module.connect(":memory:").execute(query).fetchall() == [("b",)]


def test_sqlite_parses_the_deepest_nesting_within_a_view():
    database = sqlite3.connect(":memory:")
    text = expression(trees.bushy(2048), "sqlite")
    scored = f"SELECT * FROM (SELECT {text} AS p FROM (SELECT 0 AS x))"
    database.execute(f"CREATE VIEW v AS WITH scored AS ({scored}) SELECT p FROM scored")
    assert database.execute("SELECT p FROM v").fetchall() == [(0.25,)]


def test_sqlite_reports_a_column_that_is_not_there():
    query = f"SELECT {expression(loans(), 'sqlite')} FROM (SELECT 'own' AS home)"
    with pytest.raises(sqlite3.OperationalError, match="no such column: income"):
        sqlite3.connect(":memory:").execute(query)


@pytest.mark.parametrize("kind", ["TEXT", "REAL", "INTEGER", ""])
def test_sqlite_reads_numbers_whatever_a_column_s_affinity(kind):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t (x {kind})")
    database.execute("INSERT INTO t VALUES ('2'), ('10'), (''), ('NA'), ('10 kg')")
    found = database.execute(f"SELECT {expression(at(3), 'sqlite')} FROM t")
    assert [answer for (answer,) in found] == ["a", "b", "c", "c", None]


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


def test_postgres_takes_constants_and_domains(psql):
    comma = at(3) | {"features": [trees.number("x") | {"decimal": ","}]}
    tables = ["SELECT 'NA' AS x", "SELECT '2,5' AS x", "SELECT 1.250::weight AS x"]
    queries = [f"SELECT {expression(comma, 'postgres')} FROM ({x}) AS t;" for x in tables]
    assert psql("CREATE DOMAIN weight AS numeric;" + "".join(queries)).split() == ["c", "a", "a"]


def test_the_postgres_file_warns_of_capitals_in_names(psql):
    text = expression(at(3, "Age"), "postgres")
    assert "lower case" in text and "lower case" not in expression(at(3), "postgres")
    with pytest.raises(CodeFailure, match='column "Age" does not exist'):
        psql(f"SELECT {text} FROM (SELECT 4 AS Age) AS t;")
    assert psql(f'SELECT {text} FROM (SELECT age AS "Age" FROM (SELECT 4 AS Age) s) t;') == "b\n"


@pytest.mark.parametrize(
    ("dialect", "slip"),
    [
        ("sqlite", "CASE WHEN typeof(`grade`) = 'text' AND `age` = '' THEN 'x' END"),
        ("duckdb", "CASE WHEN typeof(grade) = 'BIGINT' THEN 'x' END"),
        ("postgres", "CASE WHEN pg_typeof(grade)::text = 'integer' THEN 'x' END"),
    ],
)
def test_verify_loads_a_file_as_a_user_would(dialect, slip, save):
    """A slip that shows only on the types that the database gives the file is caught."""
    rows = ["2,yes,1,a", "3,yes,1,b", "5more,yes,1,b", "2,no,1,b", "2,yes,9,b"]
    training = save("\n".join(["grade,smoker,age,y", *rows * 4]), "train.csv")
    tree, data = dt.train(training, algorithm="cart"), save("grade,smoker,age\n2,yes,1\n3,no,\n")
    text = tree.export("sql", dialect=dialect)
    verdict = tree.verify(save(text, "t.sql"), data)
    assert verdict.ok and verdict.rows == tree.verify(save(text, "t.sql")).rows + 2
    path = save(f"coalesce({slip},\n{text})", "slip.sql")
    assert tree.verify(path, data).mismatches > tree.verify(path).mismatches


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
