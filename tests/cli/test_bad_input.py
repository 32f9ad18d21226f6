"""Each command gives one clear message for bad input, and leaves existing files as they were."""

import gzip
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import dtree_export as dt
from dtree_export.cli.main import run
from tests.support import EXAMPLES, chain, loans, need

MODEL, TABLE = str(EXAMPLES / "loans.json"), str(EXAMPLES / "loans.csv")
PNG = b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(500)
BAD_MODELS = {
    "truncated": (json.dumps(loans()).encode()[:200], "not valid JSON"),
    "empty": (b"", "is empty"),
    "a table": (b"a,b\n1,2\n", "dtree-export train"),
    "a picture": (PNG, "not a tree"),
    "a list": (b"[1, 2]", "not a tree"),
    "settings": (b'{"name": "app", "version": 2}', "not a saved or textbook tree"),
    "deep lists": (b"[" * 100_000 + b"]" * 100_000, "limit of 256"),
    "deep objects": (b'{"a":' * 100_000 + b"1" + b"}" * 100_000, "limit of 256"),
    "deep printed": (b"{'a':" * 100_000 + b"1" + b"}" * 100_000, "nor a printed"),
    "newer": (json.dumps(loans() | {"format": "dtree/3", "new": 1}).encode(), "upgrade"),
}
BAD_TABLES = {
    "empty": b"",
    "a picture": PNG,
    "truncated gzip": gzip.compress(Path(TABLE).read_bytes())[:300],
    "truncated workbook": b"PK\x03\x04" + PNG,
    "truncated parquet": b"PAR1" + PNG,
    "a tree": Path(MODEL).read_bytes(),
    "deep": b'{"a":' * 100_000 + b"1" + b"}" * 100_000,
}
READ_A_MODEL = [
    ["export", "bad", "-o", "old.py"],
    ["predict", "bad", TABLE, "-o", "old.csv"],
    ["evaluate", "bad", TABLE],
    ["show", "bad"],
    ["plot", "bad", "-o", "old.svg"],
    ["verify", "bad", "old.py"],
    ["diff", MODEL, "bad"],
]
READ_A_TABLE = [
    ["train", "bad", "-o", "old.py"],
    ["predict", MODEL, "bad", "-o", "old.csv"],
    ["evaluate", MODEL, "bad"],
    ["verify", MODEL, "old.py", "--data", "bad"],
    ["diff", MODEL, MODEL, "--data", "bad"],
]
WRITE = [
    (["train", TABLE], ".json"),
    (["export", MODEL], ".py"),
    (["predict", MODEL, TABLE], ".csv"),
    (["predict", MODEL, TABLE], ".parquet"),
    (["plot", MODEL], ".svg"),
]
PRINT = [
    ["train", TABLE],
    ["export", MODEL],
    ["predict", MODEL, TABLE],
    ["evaluate", MODEL, TABLE],
    ["show", MODEL],
    ["validate", MODEL],
    ["diff", MODEL, MODEL],
    ["schema"],
]


def first_word(value):
    return value[0] if isinstance(value, list) else value


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture
def refused(tmp_path, monkeypatch, capfd):
    """Run a command in a folder of earlier outputs. It must fail and change nothing there."""
    monkeypatch.chdir(tmp_path)
    dt.load(MODEL).save("old.py")
    Path("old.csv").write_text("kept")
    Path("old.svg").write_text("kept")

    def attempt(*command):
        before = contents()
        capfd.readouterr()
        assert run(list(command)) == 2
        message = capfd.readouterr().err.splitlines()[-1]
        assert message.startswith("error: ")
        assert len(message) < 500
        assert contents() == before
        return message

    return attempt


@pytest.mark.parametrize("kind", BAD_MODELS)
@pytest.mark.parametrize("command", READ_A_MODEL, ids=first_word)
def test_a_bad_model(refused, command, kind):
    content, cause = BAD_MODELS[kind]
    Path("bad").write_bytes(content)
    message = refused(*command)
    assert message.startswith("error: bad ")
    assert cause in message


@pytest.mark.parametrize("kind", BAD_TABLES)
@pytest.mark.parametrize("command", READ_A_TABLE, ids=first_word)
def test_a_bad_table(refused, command, kind):
    Path("bad").write_bytes(BAD_TABLES[kind])
    assert "bad" in refused(*command)


@pytest.mark.parametrize(
    "command", [*READ_A_MODEL, *READ_A_TABLE, ["validate", "bad"]], ids=first_word
)
def test_no_such_file_or_a_folder(refused, command):
    assert "bad: no such file" in refused(*command)
    Path("bad").mkdir()
    assert "bad" in refused(*command)


def test_a_model_past_the_limit_of_size(refused):
    with Path("huge.json").open("wb") as file:
        file.truncate(64 * 1024 * 1024 + 1)
    assert "64 MB" in refused("show", "huge.json")


@pytest.mark.parametrize(("command", "suffix"), WRITE, ids=first_word)
def test_a_destination_that_cannot_be_written(refused, command, suffix):
    assert "folder does not exist" in refused(*command, "-o", f"nowhere/out{suffix}")
    Path(f"folder{suffix}").mkdir()
    assert "is a folder" in refused(*command, "-o", f"folder{suffix}")
    need(Path("/dev/full").exists(), "/dev/full")
    Path(f"full{suffix}").symlink_to("/dev/full")
    assert "no space left" in refused(*command, "-o", f"full{suffix}")


def test_one_output_that_fails_leaves_the_others(refused):
    need(Path("/dev/full").exists(), "/dev/full")
    Path("full.json").symlink_to("/dev/full")
    assert "full.json" in refused("train", TABLE, "-o", "old.py", "-o", "full.json", "-o", "new.py")
    assert ".py" in refused("train", TABLE, "-o", "old.py", "-o", "tree.docx")


def test_an_output_never_replaces_an_input(refused):
    dt.load(MODEL).save("tree.json")
    Path("link.json").symlink_to("tree.json")
    os.link("old.csv", "table.py")
    assert "is an input" in refused("export", "tree.json", "-o", "link.json", "--force")
    assert "is an input" in refused("train", "old.csv", "-o", "table.py", "--force")


def noted():
    document = loans()
    document["tree"]["branches"][0]["note"] = "agreed with the risk team"
    return json.dumps(document)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.py", "def predict(row): ...\n"),
        ("logo.svg", "<svg/>"),
        ("lint.py", 'SKIP = "Generated by dtree-export"\n'),
        ("index.html", "<h1>Mine</h1>"),
        ("package.json", '{"dependencies": {"left-pad": "1.0"}}'),
        ("broken.json", "{"),
        ("noted.json", noted()),
        ("meta.json", json.dumps(loans() | {"meta": {"owner": "Ada"}})),
    ],
    ids=first_word,
)
def test_somebody_s_own_work_takes_force(refused, name, content):
    Path(name).write_text(content)
    assert "--force" in refused("train", TABLE, "-o", name)
    assert run(["train", TABLE, "-o", name, "--force"]) == 0
    assert Path(name).read_text() != content
    assert run(["train", TABLE, "-o", name]) == 0


def test_replacing_keeps_a_link_and_a_mode(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    dt.load(MODEL).save(real)
    real.chmod(0o600)
    link.symlink_to(real)
    dt.load(chain(1)).save(link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, dt.load(real).leaves) == (
        True,
        0o600,
        2,
    )


def run_into(output, command):
    main = [sys.executable, "-m", "dtree_export", *command]
    return subprocess.run(main, stdout=output, stderr=subprocess.PIPE, text=True, timeout=120)


@pytest.mark.parametrize("command", PRINT, ids=first_word)
def test_a_closed_pipe_ends_quietly(command):
    reading, writing = os.pipe()
    os.close(reading)
    done = run_into(writing, command)
    os.close(writing)
    assert done.returncode == 0
    assert "error" not in done.stderr.lower()


@pytest.mark.parametrize("command", PRINT, ids=first_word)
def test_a_full_standard_output(command):
    need(Path("/dev/full").exists(), "/dev/full")
    with Path("/dev/full").open("wb") as full:
        done = run_into(full, command)
    assert done.returncode == 2
    assert done.stderr.endswith("standard output: no space left on device.\n")


def test_to_must_fit_the_suffix(refused):
    assert "--to must be one of" in refused("export", MODEL, "--to", "png", "-o", "old.py")
    assert "no name for python" in refused("export", MODEL, "--to", "python", "-o", "a.js")
    assert run(["export", MODEL, "--to", "c", "-o", "-"]) == 0
    assert not Path("-").exists()


def test_nested_dicts_replace_only_their_own_kind(refused):
    dt.train(EXAMPLES / "fish.csv").save("fish.json")
    Path("tsconfig.json").write_text('{"compilerOptions": {"strict": "yes"}}')
    assert "--force" in refused("export", "fish.json", "--to", "dict", "-o", "tsconfig.json")
    assert [run(["export", "fish.json", "--to", "dict", "-o", "a.json"]) for _ in "12"] == [0, 0]


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&-"])
def test_a_closed_stream(closing):
    shell = ["bash", "-c", f'"$0" -m dtree_export show "$1" {closing}', sys.executable, MODEL]
    assert subprocess.run(shell, capture_output=True).returncode == 0
