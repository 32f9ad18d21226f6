import json
import os
import pty
import runpy
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import dtree_export as dt
from dtree_export.cli.main import COMMANDS
from tests.support import EXAMPLES, ROOT, loans

LENSES = EXAMPLES / "lenses.txt"
NAMES = "age,prescript,astigmatic,tearRate,lens"
MAIN = [sys.executable, "-m", "dtree_export"]


def test_the_main_job(cli, tmp_path):
    outputs = ["-o", "tree.json", "-o", "predict.py", "-o", "tree.png"]
    done = cli("train", LENSES, "--names", NAMES, *outputs)
    assert "tearRate = reduced" in done.stdout
    assert "Tree: id3, 9 leaves, depth 4." in done.stderr
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")
    predict = runpy.run_path(str(tmp_path / "predict.py"))["predict"]
    for line in LENSES.read_text().splitlines():
        *row, label = line.split("\t")
        assert predict(row) == label
    assert cli("export", "tree.json").stdout == (tmp_path / "predict.py").read_text()


def test_json_on_standard_output_stays_json_and_pipes_into_a_command(cli):
    done = cli("train", "-", "--json", "--trace", stdin=LENSES.read_text())
    assert "entropy 1.3261" in done.stderr
    assert "--names" in done.stderr
    assert "col4 = reduced" in cli("show", "-", stdin=done.stdout).stdout


def test_the_same_input_gives_the_same_bytes(cli, tmp_path):
    names = [f"tree.{suffix}" for suffix in ("json", "py", "svg", "pdf", "png", "html")]
    runs = []
    for seed in ("1", "2"):
        outputs = [f"--output={name}" for name in names]
        done = cli("train", EXAMPLES / "loans.csv", *outputs, env={"PYTHONHASHSEED": seed})
        runs.append([done.stdout.encode(), *((tmp_path / name).read_bytes() for name in names)])
    assert runs[0] == runs[1]
    assert not any(str(EXAMPLES).encode() in content for content in runs[0])


def test_every_command_takes_a_tree_of_one_leaf(cli, tmp_path):
    (tmp_path / "one.csv").write_text("size,kind\n1.5,a\n2.5,a\n3.5,a\n")
    cli("train", "one.csv", "-o", "tree.json", "-o", "predict.py")
    assert cli("predict", "tree.json", "one.csv").stdout.splitlines()[1] == "1.5,a,a"
    assert json.loads(cli("evaluate", "tree.json", "one.csv", "--json").stdout)["accuracy"] == 1
    assert cli("export", "tree.json", "--to", "dict").stdout == '"a"\n'
    cli("show", "tree.json", "--rules")
    cli("plot", "tree.json", "-o", "tree.svg")
    cli("validate", "tree.json")
    cli("verify", "tree.json", "predict.py")
    cli("diff", "tree.json", "tree.json")


def test_check_tells_whether_a_file_is_what_the_tree_generates(cli, tmp_path):
    model, code = EXAMPLES / "loans.json", tmp_path / "predict.py"
    cli("export", model, "-o", code, "--check", status=1)
    assert not code.exists()
    cli("export", model, "-o", code)
    cli("export", model, "-o", code, "--check")
    cli("export", model, "-o", code, "--check", "--proba", status=1)
    code.write_text(edited := code.read_text().replace("30000", "30001"))
    assert "predict.py is not" in cli("export", model, "-o", code, "--check", status=1).stderr
    assert code.read_text() == edited


def test_validate_lists_each_fault_with_its_path(cli, tmp_path):
    document = loans()
    document["tree"]["predict"] = "maybe"
    document["tree"]["branches"][1]["split"] = "incom"
    (tmp_path / "bad.json").write_text(json.dumps(document))
    lines = cli("validate", EXAMPLES / "loans.json", "bad.json", status=1).stdout.splitlines()
    assert lines[0].endswith("loans.json: valid")
    assert lines[1].startswith("bad.json: $.tree.predict: 'maybe'")
    assert lines[2].endswith("branches[1].split: 'incom' is not a feature. Did you mean 'income'?")


def test_schema_and_version(cli):
    assert cli("schema").stdout == (ROOT / "schema" / "dtree-2.schema.json").read_text()
    assert cli("--version").stdout == f"dtree-export {dt.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_an_example_and_all_its_options_are_documented(cli, command):
    text = cli(command, "--help").stdout
    assert f"Example: dtree-export {command}" in text
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    options = {word.strip(",.;:") for word in text.split() if word.startswith("--")}
    assert [option for option in options if option not in docs] == []
    assert f"`{command}" in (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "offer"), [("dtree-export tr", "train"), ("dtree-export train --alg", "--algorithm")]
)
def test_shell_completion(cli, words, offer):
    asking = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert cli(env=asking | {"_DTREE_EXPORT_COMPLETE": "complete_bash"}).stdout.split() == [offer]


@pytest.mark.parametrize("command", [["show"], ["export"], ["validate"]])
def test_a_command_that_reads_only_a_model_imports_no_heavy_library(cli, command):
    imports = cli(*command, EXAMPLES / "loans.json", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    names = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "jsonschema" in names
    assert not names & {"numpy", "polars", "matplotlib", "rich", "sklearn"}


def test_a_table_s_text_cannot_steer_the_terminal(cli):
    table = "x\x1b[2J,y\x1b[2J\n1.5,\x1b[31ma\n2.5,b\n3.5,b\n"
    done = cli("train", "-", "--trace", "--header", stdin=table)
    assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_long_training_shows_progress_and_stops_cleanly(tmp_path, stop):
    cells = np.random.default_rng(0).random((20_000, 6))
    np.savetxt(tmp_path / "big.csv", cells, "%.5f", ",", header="a,b,c,d,e,y", comments="")
    screen, terminal = pty.openpty()
    command = [*MAIN, "train", "big.csv", "--algorithm", "cart", "--cv", "2000", "-o", "tree.json"]
    environment = os.environ | {"TERM": "xterm", "TTY_INTERACTIVE": "1"}
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown, deadline = b"", time.monotonic() + 60
        while b"Training" not in shown and time.monotonic() < deadline:
            shown += os.read(screen, 4096)
        process.send_signal(stop)
        assert process.wait(60) == 130
    os.close(screen)
    assert b"Training" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["big.csv"]
