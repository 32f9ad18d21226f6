"""Where ANSI SQL cannot read a cell, it gives NULL or an error, and never another answer."""

import random
import sqlite3
from dataclasses import replace

import duckdb
import pytest

import dtree_export as dt
from dtree_export.errors import ToolchainError
from dtree_export.verify.runners import sql
from dtree_export.verify.runners.sql_tables import Table
from tests.codegen import trees
from tests.codegen.running import job, marked, verdicts
from tests.codegen.test_agreement import _trees
from tests.codegen.test_sql import at
from tests.codegen.test_sql_columns import _answer, _random_column
from tests.codegen.traits import traits
from tests.random_trees import random_document, untidy_row
from tests.support import loans, need

_CITIES = trees.with_features(trees.category("x", ["izmir", "kos", "Émile", "007"], open=True))
_ODD = [
    "\tkos",
    "kos\r\n",
    "\xa0kos",
    "İzmir",
    "\N{KELVIN SIGN}os",
    "émile",
    "ÉMILE",
    " KOS",
    "rome",
]


def expression(document, **options):
    return dt.load(document).export("sql", dialect="ansi", **options)


def _checks(engine):
    """Yield trees, each with a table whose columns need not have the features' types."""
    text = "string" if engine == "spark" else "text"
    yield dt.load(_CITIES), Table(["x"], [text], [[cell] for cell in _ODD])
    yield dt.load(_CITIES), Table(["x"], ["integer"], [[7]])
    for cell in ("NA", "10", "1,250", "2 kg"):
        yield dt.load(at(3)), Table(["x"], [text], [[cell]])
    if engine != "mysql":
        yield dt.load(at(3)), Table(["x"], ["float"], [[float("nan")], [4.0]])
    for seed in range(3 if engine == "spark" else 25):
        rng = random.Random(seed)
        document = random_document(rng, untidy=True)
        tree, rows = dt.load(document), [untidy_row(rng, document) for _ in range(100)]
        names = [feature.name for feature in tree.model.used]
        if names and not {"µ", "μ"} <= {*tree.features}:
            made = [
                _random_column(rng, [row[name] for row in rows], engine, seed + place)
                for place, name in enumerate(names)
            ]
            types, columns = zip(*made, strict=True)
            yield tree, Table(names, list(types), list(map(list, zip(*columns, strict=True))))


@pytest.mark.parametrize("engine", marked(sql.ENGINES))
def test_any_cell_gets_its_answer_or_none(engine, tmp_path):
    checks = list(_checks(engine))
    tasks = [(tree.export("sql", dialect="ansi", unseen="fallback"), x) for tree, x in checks]
    try:
        results = sql.Runner(tmp_path, "ansi").answers(tasks, engine)
    except ToolchainError as error:
        need(False, f"a database ({error})")
    assert None not in results[0][-3:]
    for (tree, table), found in zip(checks, results, strict=True):
        for row, answer in () if isinstance(found, str) else zip(table.rows, found, strict=True):
            right = _answer(tree, dict(zip(table.names, row, strict=True)), "fallback")
            assert answer in (None, right), (table.names, table.types, row)


def test_every_shared_tree_agrees_on_sqlite(monkeypatch):
    """The shared test runs on every database, and so takes only some of them."""
    monkeypatch.setattr(sql, "ENGINES", {"sqlite": "SQLite"})
    jobs = [
        replace(made, rows=[*made.rows, *rows])
        for _, tree, rows in _trees(traits("ansi").renamed)
        for made in [job(tree, "ansi", "fallback")]
    ]
    assert [str(verdict) for verdict in verdicts(jobs) if not verdict.ok] == []


def test_a_collation_that_ignores_case_gives_no_answer():
    database = duckdb.connect()
    database.execute("CREATE TABLE t (x TEXT COLLATE NOCASE); INSERT INTO t VALUES ('A')")
    query = f"SELECT {expression(trees.with_texts(['a', 'A']))} FROM t"
    assert database.execute(query).fetchall() in ([(None,)], [("A",)])


@pytest.mark.parametrize("document", [at(3), _CITIES], ids=["number", "open"])
def test_a_name_that_is_taken_for_text_gives_no_answer(document):
    """SQLite does that for a column that is not there, and by default MySQL for any."""
    found = sqlite3.connect(":memory:").execute(f"SELECT {expression(document)}")
    assert found.fetchall() == [(None,)]


def test_verify_runs_it_on_each_database_and_says_which_differs(save, monkeypatch):
    monkeypatch.setattr(sql, "ENGINES", {x: sql.ENGINES[x] for x in ("sqlite", "duckdb")})
    tree, text = dt.load(loans()), expression(loans())
    verdict = tree.verify(save(text, "t.sql"))
    assert verdict.ok and verdict.ran_with == "SQLite, DuckDB"
    # Only SQLite divides whole numbers so.
    slip = text.replace("> 30000e0", "> 30000e0 + 1 / 2")
    assert "SQLite gives 'yes' and DuckDB 'no'" in str(tree.verify(save(slip, "t.sql")))
