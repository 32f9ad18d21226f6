"""The calls in docs/languages.md, bare.md and sql.md work as written."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

import dtree_export as dt
from dtree_export.errors import ToolchainError
from dtree_export.verify.runners import postgres
from dtree_export.verify.runners.base import BaseRunner
from tests.support import ROOT, loans, need

# The tree's file, the example's file, and the commands that run it.
PROGRAMS = {
    "javascript": ("loans.mjs", "main.mjs", "node main.mjs"),
    "c": ("loans.h", "main.c", "cc -std=c99 -Wall -Werror main.c && ./a.out"),
    "java": ("Loans.java", "Main.java", "javac Main.java && java Main"),
    "go": ("loans/loans.go", "main.go", "go mod init example && go mod edit -go=1.18 && go run ."),
    "rust": ("loans.rs", "main.rs", "rustc -Dwarnings main.rs && ./main"),
}


def example(language, name="languages.md"):
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    (block,) = re.findall(rf"(?ms)^```{language}\n(.*?)^```", page)
    return block


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_call(language, tmp_path):
    tree_file, main_file, commands = PROGRAMS[language]
    need(shutil.which(commands.split()[0]), commands.split()[0])
    (tmp_path / tree_file).parent.mkdir(exist_ok=True)
    dt.load(loans()).save(tmp_path / tree_file, proba=True)
    (tmp_path / main_file).write_text(example(language))
    printed = subprocess.check_output(commands, shell=True, cwd=tmp_path, text=True)
    assert printed.startswith("yes 0.8148")


@pytest.mark.parametrize(
    ("language", "tree_file", "commands"),
    [
        ("cpp", "loans.h", "avr-g++ -mmcu=atmega328p -std=gnu++11 -Wall -Werror -c main.cpp"),
        ("rust", "loans.rs", "rustc -Dwarnings main.rust && ./main | grep 'yes 0.8148'"),
    ],
)
def test_a_bare_call(language, tree_file, commands, tmp_path):
    need(shutil.which(commands.split()[0]), commands.split()[0])
    dt.load(loans()).save(tmp_path / tree_file, proba=True, bare=True)
    (tmp_path / f"main.{language}").write_text(example(language, "bare.md"))
    subprocess.run(commands, shell=True, cwd=tmp_path, check=True)


def test_the_postgres_view(tmp_path):
    dt.load(loans()).save(tmp_path / "loans.sql", dialect="postgres")
    table = "CREATE TABLE applications AS SELECT 'rent' AS home, 41000 AS income;\n"
    try:
        with postgres.server(BaseRunner(tmp_path)) as psql:
            assert psql(table + example("psql", "sql.md")) == "yes\n"
    except ToolchainError:
        need(False, "PostgreSQL")


@pytest.mark.slow
def test_the_spark_column(tmp_path):
    need(find_spec("pyspark") and shutil.which("java"), "pyspark with Java")
    dt.load(loans()).save(tmp_path / "loans.sql", dialect="spark")
    script = (
        "from dtree_export.verify.runners.embedded import spark_session\n"
        "applications = spark_session().sql(\"SELECT 'rent' AS home, 41000 AS income\")\n"
        f"{example('pyspark', 'sql.md')}print(scored.first().prediction)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"yes\n"
