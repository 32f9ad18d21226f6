"""The `verify` command."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import dtree_export as dt
from dtree_export.outputs import form_of
from dtree_export.verify.runners import base, postgres
from dtree_export.verify.table_rows import table_rows
from tests.codegen.running import PROGRAMS, job, verdicts
from tests.codegen.trees import category, number, with_features
from tests.support import EXAMPLES, loans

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
        ("text.translate(_LOWER_CASE)", "text", "ValueError"),
        ('key.strip(" \\t\\r\\n")', "key", "ValueError"),
        ('"#N/A", "<NA>", "?"', '"<NA>", "?"', "ValueError"),
        ('".", " ,")', '".", " ")', "ValueError"),
        ("raise ValueError(", "raise TypeError(", "TypeError"),
        ('row["income"]', 'row.get("income")', '"no" with'),
    ],
)
def test_it_checks_probabilities_untidy_cells_and_errors(code, old, new, found):
    verdict = dt.load(LOANS).verify(code(old=old, new=new, proba=True))
    assert not verdict and found in verdict.difference.found


def test_it_checks_the_node_s_number(code):
    verdict = dt.load(LOANS).verify(code(old="return 5 ", new="return 3 ", leaf=True))
    told = verdict.difference.expected, verdict.difference.found
    assert told == ('"yes" at node 5', '"yes" at node 3')


@pytest.mark.parametrize(
    ("platform", "words"),
    [("win32", [r"C:\My Tools\gcc.exe", r"-IC:\a"]), ("linux", [r"C:\My Tools\gcc.exe", "-IC:a"])],
)
def test_a_backslash_in_cc_is_part_of_a_path_on_windows(monkeypatch, platform, words):
    monkeypatch.setenv("CC", r'"C:\My Tools\gcc.exe" -IC:\a')
    monkeypatch.setattr(sys, "platform", platform)
    assert base.words_of("CC") == words


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
def test_data_adds_its_rows(cli, code, tmp_path):
    (tmp_path / "t.csv").write_text("home,income\nrent,123456\nboat,2\nOwn,\n")
    path = code(old='if home == "own"', new='if home == "own" or income == 2')
    tree = dt.load(LOANS)
    assert tree.verify(path, tmp_path / "t.csv").rows == tree.verify(path).rows + 3
    code(old="income > 30000", new="income > 30000 and income != 123456")
    assert tree.verify(path).ok
    assert "123456" in cli("verify", LOANS, "predict.py", "--data", "t.csv", status=1).stdout


def test_data_reaches_the_code_raw(code, save):
    # No derived row has three spaces, so only the table's own cell can show this.
    path = code(
        old='    home = row["home"]',
        new='    home = row["home"]\n    assert "   " not in str(home)',
    )
    tree = dt.load(LOANS)
    verdict = tree.verify(path, save('home,income\n   rent,"52,000"\n'))
    assert tree.verify(path).ok and not verdict.ok
    assert verdict.difference.row == {"home": "   rent", "income": "52,000"}


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
def test_rows_that_only_a_table_command_can_tidy_are_counted(code, save):
    table = save("home,income\nown.,1\nrent,(5)\n RENT,?\nboat,1\n")
    verdict = dt.load(LOANS).verify(code(), table)
    assert verdict.ok and verdict.untidy == 2
    assert "On 2 rows of the table" in str(verdict) and '"own." in "home"' in str(verdict)


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
def test_a_struct_is_filled_as_a_caller_would(save):
    features = [category("k", "pq"), number("x") | {"missing": [-999]}, category("b", [True])]
    tree = dt.load(with_features(*features))
    table = list(table_rows(tree.model, save("k,x,b\n P,-999,yes\n?,NA,\np,1,maybe\n"), {}))
    made = replace(job(tree, "c", rows=[]), table=table)
    blind = replace(made, text=made.text.replace("== -999.0", "== -998.0"))
    (right,), (wrong,) = verdicts([made]), verdicts([blind])
    assert (right.ok, right.rows, right.left_out) == (True, 2, 1) and "Left out 1 row" in str(right)
    assert wrong.difference.row == {"k": " P", "x": -999, "b": True}


def test_a_frame_hands_over_its_own_types(tmp_path):
    tree = dt.load(with_features(category("k", ["9007199254740993", "5"]), number("x")))
    frame = pl.DataFrame({"k": [2**53 + 1, 5, None], "x": [1.5, None, 2000]})
    tree.save(tmp_path / "tree.py")
    verdict = tree.verify(tmp_path / "tree.py", frame)
    assert (verdict.ok, verdict.untidy, verdict.left_out) == (True, 0, 0)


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


def test_a_file_from_before_dtree_2_is_to_be_exported_again():
    verdict = dt.load(LOANS).verify(Path(__file__).with_name("loans_dtree_1.py.txt"))
    assert not verdict.ok and verdict.rows and "Export it again" in str(verdict)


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
def test_an_absent_toolchain_is_named(code, monkeypatch, tmp_path, name, tool):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CC", "")
    with pytest.raises(dt.DtreeError, match=f"{tool} is not on PATH"):
        dt.load(LOANS).verify(code(name))


def test_an_absent_toolchain_is_status_2(cli, code, tmp_path):
    cli("verify", LOANS, code("t.js"), status=2, env={"PATH": str(tmp_path)})


@pytest.mark.parametrize(
    ("dialect", "told"),
    [("duckdb", "duckdb"), ("spark", "pyspark"), ("postgres", "initdb"), ("mysql", "mariadbd")],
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


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_list_in_the_wrong_order_is_caught(language):
    swaps = {
        "classes": ('"no", "yes"', '"yes", "no"'),
        "features": ('"home", "income"', '"income", "home"'),
    }
    jobs = [job(loans(), language, name=f"tree{n}", rows=[]) for n in range(2)]
    jobs = [
        replace(x, text=x.text.replace(*swap)) for x, swap in zip(jobs, swaps.values(), strict=True)
    ]
    for kind, verdict in zip(swaps, verdicts(jobs), strict=True):
        assert not verdict.ok and f"Its list of {kind} is not the tree's" in str(verdict)
