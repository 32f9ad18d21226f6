"""The `verify` command."""

import json
import sys

import pytest

import dtree_export as dt
from dtree_export.outputs import form_of
from dtree_export.verify.runners import base, postgres
from tests.codegen.running import job, verdicts
from tests.support import EXAMPLES, loans, need

LOANS = EXAMPLES / "loans.json"


@pytest.fixture
def code(tmp_path):
    """Export the loans tree, with one piece of its text replaced."""

    def write(file="predict.py", old="", new="", **options):
        path = tmp_path / file
        text = dt.load(LOANS).export(form_of(path), path=path, **options)
        assert old in text
        path.write_bytes(text.replace(old, new).encode())
        return path

    return write


def test_it_takes_its_options_from_the_header_and_leaves_no_files(cli, code, tmp_path):
    code(proba=True, unseen="fallback", name="decide")
    assert "agrees with the tree on" in cli("verify", LOANS, "predict.py").stdout
    assert [path.name for path in tmp_path.iterdir()] == ["predict.py"]


def test_it_prints_the_first_row_that_differs(cli, code):
    code(old="income > 30000", new="income >= 30000")
    lines = cli("verify", LOANS, "predict.py", status=1).stdout.splitlines()
    assert lines[1:] == [
        '  row:  {"home": "family", "income": 30000}',
        '  tree: "no"',
        '  code: "yes"',
    ]


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("0.9333333333333333", "0.9333333333333332", "0.9333333333333332"),
        ('"Own": "own"', '"Own": "rent"', '"no" with'),
        ("raise ValueError(", "raise TypeError(", "TypeError"),
        ('row["income"]', 'row.get("income")', '"no" with'),
    ],
)
def test_it_checks_probabilities_aliases_and_errors(code, old, new, found):
    verdict = dt.load(LOANS).verify(code(old=old, new=new, proba=True))
    assert not verdict and found in verdict.difference.found


@pytest.mark.filterwarnings("ignore:.*has not seen")
def test_data_adds_its_rows(cli, code, tmp_path):
    (tmp_path / "t.csv").write_text("home,income\nrent,123456\nboat,2\nOwn,\n")
    path = code(old='if home == "own"', new='if home == "own" or income == 2')
    tree = dt.load(LOANS)
    assert tree.verify(path, tmp_path / "t.csv").rows == tree.verify(path).rows + 3
    code(old="income > 30000", new="income > 30000 and income != 123456")
    cli("verify", LOANS, "predict.py")
    assert "123456" in cli("verify", LOANS, "predict.py", "--data", "t.csv", status=1).stdout


@pytest.mark.parametrize(
    ("new", "told"),
    [
        ("def broken(", "SyntaxError"),
        ("raise SystemExit(0)", "one answer for each row"),
        ("print('hello')", "not an answer"),
    ],
)
def test_code_that_does_not_run_does_not_pass(code, new, told):
    verdict = dt.load(LOANS).verify(code(old='TARGET = "repaid"', new=new))
    assert not verdict.ok and verdict.rows == 0 and told in str(verdict)


def test_code_that_never_ends_is_stopped(code, monkeypatch):
    monkeypatch.setattr(base, "_BASE_SECONDS", 0)
    verdict = dt.load(LOANS).verify(code(old='TARGET = "repaid"', new="while True: pass"))
    assert not verdict.ok and "stopped after" in str(verdict)


def test_a_database_says_what_is_wrong_with_the_sql(code):
    path = code("t.sql", "`income` >", "`incme` >", dialect="sqlite")
    assert "no such column: incme" in str(dt.load(LOANS).verify(path))


def test_dialect_tries_the_file_on_another_database(code):
    verdict = dt.load(LOANS).verify(code("t.sql", dialect="sqlite"), dialect="duckdb")
    assert not verdict.ok and verdict.ran_with == "DuckDB"


def test_it_says_when_the_file_is_from_another_tree(cli, code, tmp_path):
    code()
    (tmp_path / "new.json").write_text(json.dumps(loans()).replace("30000", "31000"))
    assert "Export it again" in cli("verify", "new.json", "predict.py", status=1).stdout


def test_a_file_that_windows_saved(code):
    path = code()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert dt.load(LOANS).verify(path).ok


@pytest.mark.parametrize(("content", "told"), [(b"\xff\x00", "header"), (None, "Cannot read")])
def test_a_file_that_is_not_generated_code(cli, tmp_path, content, told):
    if content:
        (tmp_path / "mine.py").write_bytes(content)
    assert told in cli("verify", LOANS, "mine.py", status=2).stderr


@pytest.mark.parametrize(
    ("name", "tool"),
    [("t.js", "node"), ("t.h", "cc"), ("T.java", "javac"), ("t.go", "go"), ("t.rs", "rustc")],
)
def test_an_absent_toolchain_is_named(cli, code, tmp_path, name, tool):
    done = cli("verify", LOANS, code(name), status=2, env={"PATH": str(tmp_path), "CC": ""})
    assert f"{tool} is not on PATH" in done.stderr


@pytest.mark.parametrize(
    ("dialect", "told"), [("duckdb", "duckdb"), ("spark", "pyspark"), ("postgres", "initdb")]
)
def test_an_absent_database_is_named(code, monkeypatch, tmp_path, dialect, told):
    monkeypatch.setitem(sys.modules, told, None)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(postgres, "_DEBIAN", tmp_path)
    with pytest.raises(dt.DtreeError, match=told):
        dt.load(LOANS).verify(code("t.sql", dialect=dialect))


def test_postgres_settings_in_the_environment_are_not_followed(tmp_path):
    env = {"PGHOST": str(tmp_path), "PGSERVICE": "mine", "PGDATA": str(tmp_path), "PGPORT": "x"}
    assert verdicts([job(loans(), "postgres")], **env)[0].ok
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.py", "a.mjs", "a.h", "Loans.java", "a.go", "a.rs"])
@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ('"no", "yes"', '"yes", "no"', "classes"),
        ('"home", "income"', '"income", "home"', "features"),
    ],
)
def test_a_list_in_the_wrong_order_is_caught(tmp_path, name, old, new, kind):
    tree, path = dt.load(LOANS), tmp_path / name
    tree.save(path)
    path.write_text(path.read_text().replace(old, new))
    try:
        verdict = tree.verify(path)
    except base.ToolchainError:
        need(False, form_of(name))
    assert not verdict.ok
    assert f"Its list of {kind} is not the tree's" in str(verdict)
