import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import dtree_export as dt
from dtree_export.errors import FileError
from tests.support import EXAMPLES, need

TREE = EXAMPLES / "loans.json"
TABLE = 'note,home,income\n"a, b",own,1.50\n007, RENT ,?\n,boat,9e4\n-3,rent,90000\n'
ROWS = [["own", 1.5], ["rent", None], ["boat", 9e4], ["rent", 9e4]]
ANSWERS = ["yes", "no", "yes", "yes"]


def parsed(text):
    return list(csv.reader(io.StringIO(text)))


def test_cells_come_out_as_they_went_in(cli):
    done = cli("predict", TREE, "-", stdin=TABLE)
    lines = zip(TABLE.splitlines(), ["prediction", *ANSWERS], strict=True)
    assert done.stdout == "".join(f"{line},{answer}\n" for line, answer in lines)
    assert "'boat' (1 row)" in done.stderr


@pytest.mark.parametrize(
    ("suffix", "load"),
    [
        ("csv", lambda path: pl.read_csv(path, infer_schema=False)),
        ("jsonl", pl.read_ndjson),
        ("parquet", pl.read_parquet),
    ],
)
def test_each_kind_of_output(cli, tmp_path, suffix, load):
    cli("predict", TREE, "-", "--proba", "--explain", "-o", f"out.{suffix}", stdin=TABLE)
    out, tree = load(tmp_path / f"out.{suffix}"), dt.load(TREE)
    assert out.columns[3:] == ["probability_no", "probability_yes", "explanation", "prediction"]
    assert out["note"].to_list() == ["a, b", "007", None, "-3"]
    assert out["prediction"].to_list() == ANSWERS
    assert out["probability_no"].cast(float).to_list() == pytest.approx(
        [10 / 150, 95 / 115, 25 / 135, 25 / 135]
    )
    assert out["explanation"].to_list() == [tree.explain(row, "fallback").rule for row in ROWS]


def test_a_taken_name_is_numbered_and_a_blank_one_stays_blank(cli):
    done = cli("predict", TREE, "-", stdin=",home,income,prediction\n0,own,1,x\n")
    assert done.stdout == ",home,income,prediction,prediction_2\n0,own,1,x,yes\n"


def test_formulas_stay_text_in_csv(cli):
    runs = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "\t=1", "-nan"]
    harmless = ["-3", "+1.5e3", "-$5", "-", "+", "a=b"]
    table = "=name,home,income\n" + "".join(f'"{cell}",own,1\n' for cell in runs + harmless)
    done = cli("predict", TREE, "-", stdin=table)
    assert [row[0] for row in parsed(done.stdout)] == [f"'{x}" for x in ["=name", *runs]] + harmless
    assert "7 cells" in done.stderr
    raw = cli("predict", TREE, "-", "--raw", stdin=table)
    assert ([row[0] for row in parsed(raw.stdout)], raw.stderr) == (["=name", *runs, *harmless], "")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_late_error_leaves_the_old_file(cli, tmp_path, suffix):
    (out := tmp_path / f"out.{suffix}").write_text("old")
    table = "home,income\n" + "own,1\n" * 200_000 + "own,lots\n"
    done = cli("predict", TREE, "-", "-o", out, stdin=table, status=2)
    assert "standard input, line 200002: 'lots'" in done.stderr
    assert (out.read_text(), list(tmp_path.iterdir())) == ("old", [out])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tree.csv", "in.csv", "-o", "in.csv"], "is an input"),
        (["tree.csv", "in.csv", "-o", "tree.csv"], "is an input"),
        (["tree.csv", "in.csv", "-o", "out.ods"], ".csv, .jsonl, .parquet or .xlsx"),
        (["tree.csv", "in.csv", "--unseen", "error"], "line 4: 'home' has the value 'boat'"),
        (["-", "-"], "Only one"),
    ],
)
def test_refusals_print_and_replace_nothing(cli, tmp_path, arguments, message):
    (tmp_path / "in.csv").write_text(TABLE)
    (tmp_path / "tree.csv").write_bytes(TREE.read_bytes())
    done = cli("predict", *arguments, status=2)
    assert message in done.stderr
    assert (done.stdout, (tmp_path / "in.csv").read_text()) == ("", TABLE)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_full_disk_is_a_file_error(tmp_path, suffix):
    need(Path("/dev/full").exists(), "/dev/full")
    (out := tmp_path / f"out.{suffix}").symlink_to("/dev/full")
    with pytest.raises(FileError, match="no space left"):
        dt.load(TREE).write_predictions([["own", n] for n in range(20_000)], out)


def test_an_endless_table_streams_until_the_pipe_closes():
    rows = "print('home,income')\nwhile True: print('own,1\\n' * 1000, end='')"
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "dtree_export", "predict", TREE, "-"]
    with (
        subprocess.Popen([sys.executable, "-c", rows], **quiet) as table,
        subprocess.Popen(command, stdin=table.stdout, **quiet) as predict,
    ):
        first = [predict.stdout.readline() for _ in range(2)]
        predict.stdout.close()
        status, errors = predict.wait(120), predict.stderr.read()
        table.kill()
    assert (first, status, errors) == ([b"home,income,prediction\n", b"own,1,yes\n"], 0, b"")


def test_evaluate_prints_json(cli):
    table = "home,income,repaid\nown,1,YES.\nrent,1,yes\nrent,1,\n"
    done = cli("evaluate", TREE, "-", "--json", stdin=table)
    scores = json.loads(done.stdout)
    assert (scores["rows"], scores["accuracy"], scores["confusion"]) == (2, 0.5, [[0, 0], [1, 1]])
    assert done.stderr == "Left out 1 row with no target.\n"
    assert "--target" in cli("evaluate", TREE, "-", stdin=TABLE, status=2).stderr
