"""`table` makes a whole SELECT, which gives what `predict` writes."""

import csv
import sqlite3

import duckdb
import jinja2
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.errors import ExportError, OptionError
from tests.codegen import trees
from tests.codegen.running import marked
from tests.codegen.test_sql import psql  # noqa: F401
from tests.support import EXAMPLES, loans

DBT = "{{ ref('loans') }}"
TAGS = ["{{ 7 * 7 }}", "{% if x %}", "{# no #}", "{{{", "{{ '{' }}", "{% endraw %}", "${x}"]
EMBEDDED = {"sqlite": sqlite3, "duckdb": duckdb}


def select(document, dialect, table="t", **options):
    return dt.load(document).export("sql", dialect=dialect, table=table, **options)


def run(database, query):
    cursor = database.execute(query)
    return [column[0] for column in cursor.description], cursor.fetchall()


def counted(document):
    """Give a tree of one split the counts that probabilities need."""
    root = document["tree"]
    for branch in root["branches"]:
        branch["counts"] = {branch["predict"]: 1}
    root["counts"] = {branch["predict"]: 1 for branch in root["branches"]}
    return document


def tagged():
    """Jinja's tags are its values, its labels and its feature's name."""
    name = "".join(TAGS[:-1]) + "\rx"
    branches = [{"in": [text]} | trees.leaf(text) for text in TAGS[:-1]]
    root = trees.split(name, branches, TAGS[0])
    return counted(trees.document([trees.category(name, TAGS)], root, TAGS[:-1]))


@pytest.mark.parametrize("leaf", [False, True])
@pytest.mark.parametrize("proba", [False, True])
@pytest.mark.parametrize("dialect", EMBEDDED)
def test_it_has_the_columns_and_values_of_predict(dialect, proba, leaf, tmp_path):
    tree, data = dt.load(loans()), EXAMPLES / "loans.csv"
    tree.write_predictions(data, tmp_path / "out.parquet", proba=proba, leaf=leaf)
    expected = pl.read_parquet(tmp_path / "out.parquet")
    header, *rows = csv.reader(data.read_text().splitlines())
    database = EMBEDDED[dialect].connect(":memory:")
    database.execute(f"CREATE TABLE t ({', '.join(f'{name} TEXT' for name in header)})")
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(header))})", rows[:60])
    names, found = run(database, select(loans(), dialect, proba=proba, leaf=leaf))
    assert names == expected.columns
    added = [row[len(header) :] for row in expected.rows()]
    assert sorted(found) == sorted((*row, *own) for row, own in zip(rows[:60], added, strict=False))


@pytest.mark.parametrize("dialect", EMBEDDED)
def test_a_refused_row_stays_and_has_no_answer(dialect):
    database = EMBEDDED[dialect].connect(":memory:")
    database.execute("CREATE TABLE t AS SELECT 'boat' AS home, 1 AS income")
    _, rows = run(database, select(loans(), dialect, proba=True, leaf=True))
    assert rows == [("boat", 1, None, None, None, None)]


@pytest.mark.parametrize("dialect", EMBEDDED)
def test_a_name_that_training_s_table_had_gets_a_number(dialect):
    rows = [{"Leaf": x, "node": 0, "answer": 0, "prediction": y} for x, y in ("pa", "qA")]
    tree = dt.train(rows, keep_case=True)
    database = EMBEDDED[dialect].connect(":memory:")
    database.execute("CREATE TABLE answers AS SELECT 'q' AS Leaf, 0 AS node, 'x' AS prediction")
    query = tree.export("sql", dialect=dialect, table="answers", proba=True, leaf=True)
    names, (row,) = run(database, query)
    assert [name.lower() for name in names[3:]] == [
        "probability_a",
        "probability_a_2",
        "leaf_2",
        "prediction_2",
    ]
    assert row[:3] + row[-2:] == ("q", 0, "x", tree.apply(rows)[1], "A")


@pytest.mark.parametrize(
    ("table", "declared"),
    [
        ("risk.Loans", "risk.loans"),
        ('risk."My ""new"" loans.v2"', 'risk."My ""new"" loans.v2"'),
        ("risk.`Mixed`", 'risk."Mixed"'),
        ("order", '"order"'),
        ("Loans 2024 -- it's", '"Loans 2024 -- it\'s"'),
    ],
)
def test_names_of_tables(table, declared, psql):  # noqa: F811
    create = f"CREATE TABLE {declared} AS SELECT 'own' AS home, 1 AS income;"
    query = select(loans(), "postgres", table, leaf=True)
    assert psql(f"BEGIN; CREATE SCHEMA risk; {create} {query}; ROLLBACK;") == "own|1|2|yes\n"
    for dialect, module in EMBEDDED.items():
        database = module.connect(":memory:")
        database.execute("ATTACH ':memory:' AS risk")
        database.execute(create)
        assert run(database, select(loans(), dialect, table))[1] == [("own", 1, "yes")]


@pytest.mark.parametrize("table", ["a..b", "a.", 'a"b', "(SELECT 1)", "t; DROP TABLE t", "{{ x"])
def test_what_is_no_table_s_name_is_refused(table):
    with pytest.raises(OptionError, match=r"risk\.loans"):
        select(loans(), "duckdb", table)


@pytest.mark.parametrize("option", ["proba", "leaf"])
def test_more_columns_need_a_table(option):
    with pytest.raises(OptionError, match="table="):
        dt.load(loans()).export("sql", dialect="duckdb", **{option: True})


def test_a_label_that_no_name_can_hold_is_replaced_in_its_column_s_name():
    text = select(counted(trees.with_texts(["🌳", "🌲"])), "mysql", proba=True)
    assert "`probability__`" in text and "`probability___2`" in text


def test_two_columns_that_postgres_would_cut_to_one_name_are_refused():
    document = counted(trees.with_texts(["x" * 60 + "a", "x" * 60 + "b"]))
    with pytest.raises(ExportError, match="63 bytes"):
        select(document, "postgres", proba=True)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_jinja_renders_a_model_as_the_plain_query(dialect):
    options = {"proba": True, "leaf": True}
    plain, model = (select(tagged(), dialect, table, **options) for table in ("loans", DBT))
    rendered = jinja2.Template(model).render(ref=DIALECTS[dialect].table)
    assert rendered.split("\n")[2:] == plain.split("\n")[2:-1]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_value_or_label_makes_a_tag_in_any_file(dialect):
    text = dt.load(trees.with_texts(TAGS)).export("sql", dialect=dialect)
    assert jinja2.Template(text, keep_trailing_newline=True).render() == text


@pytest.mark.parametrize("dialect", marked(["duckdb", "postgres", "mysql"]))
def test_verify_runs_a_dbt_model(dialect, save):
    tree = dt.load(tagged())
    text = tree.export("sql", dialect=dialect, table=DBT, leaf=True, proba=True)
    assert tree.verify(save(text, "model.sql")).ok


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("0.8260869565217391", "0.8260869565217392", "with probabilities"),
        ("answers.node AS", "answers.node + 1 AS", "at node"),
        ("`probability_no`", "`probability_nay`", "probability_no"),
        ("LEFT JOIN", "JOIN", "one answer for each row"),
        ("FROM `t`", "FROM `other`", "does not read FROM `t`"),
    ],
)
def test_verify_catches_a_slip_in_the_select(old, new, said, save):
    tree, text = dt.load(loans()), select(loans(), "sqlite", proba=True, leaf=True)
    assert old in text and tree.verify(save(text.replace("\n", "\r\n") + ";", "t.sql")).ok
    verdict = tree.verify(save(text.replace(old, new), "t.sql"))
    assert not verdict.ok and said in str(verdict)
