"""MySQL's own traps: collations, sql_mode, character sets, and text that passes for a number."""

import json

import pytest

import dtree_export as dt
from dtree_export.errors import ExportError, ToolchainError
from dtree_export.verify.runners import mariadb
from dtree_export.verify.runners.base import BaseRunner
from tests.codegen import trees
from tests.codegen.test_sql import at
from tests.support import need

pytestmark = pytest.mark.slow

TEXTS = ["a", "A", "a ", "á", "ss", "ß", "a\\", "\\'", "it's", "{{x}}", "||"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    try:
        with mariadb.server(BaseRunner(tmp_path_factory.mktemp("mariadb"))) as run:
            yield run
    except ToolchainError:
        need(False, "MariaDB")


def answers(client, document, kind, cells, setup="", **options):
    """Store the answers, as that makes an error of any warning."""
    text = dt.load(document).export("sql", dialect="mysql", **options)
    query = text if "table" in options else f"SELECT n, {text} AS prediction FROM t"
    values = ", ".join(f"({n}, {cell})" for n, cell in enumerate(cells))
    printed = client(
        f"CREATE OR REPLACE TABLE t (n int, x {kind}); INSERT INTO t VALUES {values}; {setup};"
        f"CREATE OR REPLACE VIEW v AS {query}; CREATE OR REPLACE TABLE kept AS SELECT * FROM v;"
        "SET NAMES utf8mb4; SELECT json_arrayagg(prediction ORDER BY n) FROM kept;"
    )
    return json.loads(printed)


def spelt(texts):
    return [f"_utf8mb4 X'{text.encode().hex()}'" for text in texts]


@pytest.mark.parametrize(
    "options", [{}, {"table": "verify.t", "leaf": True}], ids=["bare", "select"]
)
@pytest.mark.parametrize(
    "kind", ["varchar(9)", "text COLLATE utf8mb4_unicode_ci", "text CHARSET latin1", "varbinary(9)"]
)
def test_values_that_the_collation_takes_for_one(client, kind, options):
    found = answers(client, trees.with_texts(TEXTS), kind, spelt([*TEXTS * 2, "à"]), **options)
    assert found == [*TEXTS * 2, None]


@pytest.mark.parametrize(
    "setup",
    [
        "SET sql_mode = ''",
        "SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,TRADITIONAL,ONLY_FULL_GROUP_BY'",
        "SET sql_mode = 'EMPTY_STRING_IS_NULL,HIGH_NOT_PRECEDENCE'",
        "SET NAMES latin1",
    ],
)
def test_the_session_s_settings_change_nothing(client, setup):
    cells = spelt([*TEXTS, "\tSS\r\n", "", "b"])
    assert answers(client, trees.with_texts(TEXTS), "text", cells, setup) == [
        *TEXTS,
        *("ss", "a", None),
    ]
    assert answers(client, at(3), "text", spelt([" 1,000", "", "2x"]), setup) == ["b", "c", None]


@pytest.mark.parametrize("kind", ["text", "varbinary(20)"])
def test_text_is_no_number_unless_the_rule_says_so(client, kind):
    cells = spelt(["NA", "10 kg", "1,250", "0x10", "-inf", "Infinity", "2"])
    assert answers(client, at(3), kind, cells) == ["c", None, "b", None, "a", "b", "a"]


def test_columns_of_other_types(client):
    assert answers(client, at(3), "date", ["'2024-01-01'"]) == [None]
    assert answers(client, at(3), "enum('9', '1')", ["'9'", "'1'"]) == ["b", "a"]
    assert answers(client, at(3), "int(4) zerofill", [3, 4]) == ["a", "b"]
    assert answers(client, at(0.1), "float", [0.1]) == ["b"]


@pytest.mark.parametrize("name", ["🌳", "x "])
def test_a_name_that_mysql_cannot_hold(name):
    with pytest.raises(ExportError, match="Rename it"):
        dt.load(at(3, name)).export("sql", dialect="mysql")
