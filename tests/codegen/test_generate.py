"""Options, headers and names."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import dtree_export as dt
from dtree_export.codegen.targets import SUFFIXES
from dtree_export.errors import ModelError, OptionError
from dtree_export.support.files import GENERATED_MARK
from tests.codegen import trees
from tests.codegen.running import PROGRAMS, TEXTS, job
from tests.codegen.traits import traits
from tests.support import EXAMPLES, loans, need

LOANS = EXAMPLES / "loans.json"


@pytest.mark.parametrize("target", TEXTS)
def test_the_header_has_the_mark_the_options_and_the_digest(target):
    text = job(loans(), target, "fallback", name="n" * 48).text
    head = text.encode()[:1024].decode()
    assert GENERATED_MARK in head and "--unseen fallback" in head and "sha256:" in head
    assert dt.__version__ not in text
    changed = loans() | {"meta": {"by": "me"}}
    assert job(changed, target, "fallback", name="n" * 48).text != text


def test_the_digest_ignores_the_layout_of_the_file():
    resorted = json.loads(json.dumps(loans(), sort_keys=True))
    assert dt.load(resorted).export().splitlines()[2] == dt.load(LOANS).export().splitlines()[2]


def test_one_command_writes_every_language_and_the_same_bytes_each_time(cli, tmp_path):
    (tmp_path / "tree.json").write_text(json.dumps(loans()))
    outputs = [word for suffix in SUFFIXES for word in ("-o", f"Loans{suffix}")]
    command = ["export", "tree.json", *outputs, "--dialect", "postgres", "--name", "go"]
    cli(*command, env={"PYTHONHASHSEED": "1"})
    cli(*command, "--check", env={"PYTHONHASHSEED": "2"})
    assert "def go(" in (tmp_path / "Loans.py").read_text()
    assert "class Loans " in (tmp_path / "Loans.java").read_text()
    assert "package loans\n" in (tmp_path / "Loans.go").read_text()


def test_exporting_loads_one_language_and_nothing_heavy():
    script = (
        f"import sys, dtree_export as dt; dt.load({str(LOANS)!r}).export(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name.split(".")[-1] for name in loaded if ".targets." in name] == ["python"]
    assert not {"numpy", "polars", "matplotlib", "dtree_export.verify"} & set(loaded)


@pytest.mark.parametrize(
    "options",
    [{"to": "cobol"}, {"unseen": "skip"}, {"to": "sql", "dialect": "oracle"}, {"name": ""}],
    ids=str,
)
def test_bad_options(options):
    with pytest.raises(OptionError):
        dt.load(LOANS).export(**options)


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_name_is_an_identifier_that_the_code_does_not_need(language):
    taken = traits(language).taken_name
    for name in ("a b", "2nd", "x()", "é", "a\n", "n" * 49, taken):
        with pytest.raises(OptionError, match="name="):
            dt.load(LOANS).export(language, name=name)


@pytest.mark.parametrize("stem", ["my-tree", "String", "class"])
def test_a_java_file_needs_the_name_of_a_class(stem):
    with pytest.raises(OptionError, match="file's name"):
        dt.load(LOANS).export("java", path=f"{stem}.java")


def test_probabilities_need_counts_and_classes():
    for document in (trees.deep(3), trees.bushy(4)):
        with pytest.raises(ModelError, match="proba=True"):
            dt.load(document).export(proba=True)


@pytest.mark.parametrize("language", PROGRAMS)
def test_chinese_names_stay_readable(language):
    text = dt.load(trees.with_names(["色泽", "纹理"])).export(language)
    assert text.isascii() if traits(language).is_ascii else "纹理 <=" in text or "纹理 >" in text


def test_conditions_that_no_row_can_meet_are_left_out():
    text = dt.load(trees.TRAPS["branches that no row reaches"]).export()
    assert "x <= 9" not in text and "x > 9" not in text and "x <= 5" in text


@pytest.mark.parametrize("target", TEXTS)
def test_predict_leaves_out_splits_that_change_no_label(target):
    text = job(trees.idle_splits(), target).text
    assert "26 of 32 rows" in text and "20 of 21 rows" not in text


def test_probabilities_keep_those_splits_and_every_cell_is_still_checked():
    code = {}
    exec(dt.load(trees.idle_splits()).export(proba=True), code)
    risks = [code["predict_proba"]({"x": 1, "k": k})["b"] for k in "pq"]
    parent = (6 + 2 * 15 / 42) / 34
    assert risks == pytest.approx([(1 + 2 * parent) / 23, (5 + 2 * parent) / 13])
    with pytest.raises(ValueError, match="has not seen"):
        code["predict"]({"x": 1, "k": "r"})


@pytest.mark.parametrize("counted", ["unchecked", "sha256:" + "0" * 32], ids=["counted", "stale"])
def test_the_leaf_is_the_node_that_apply_gives(counted):
    tree, code = dt.load(trees.idle_splits() | {"counted": counted}), {}
    assert tree.model.is_stale == (counted != "unchecked")
    exec(tree.export(leaf=True), code)
    rows = [{"x": x, "k": k} for x in (1, 9) for k in "pq"]
    assert [code["predict_leaf"](row) for row in rows] == list(tree.apply(rows)) == [3, 4, 5, 5]


def test_a_soft_hyphen_is_escaped():
    assert "\xad" not in dt.load(trees.with_texts(["a\xadb"])).export("rust")


def test_java_is_never_misread_in_another_encoding(tmp_path):
    need(shutil.which("javac"), "a JDK")
    assert dt.load(trees.with_texts(["é", "清"])).export("java").isascii()
    # Each byte of this name is also a letter in Latin-1, so it still compiles.
    dt.load(trees.with_names(["ê"])).save(tmp_path / "Tree.java")
    main = "class Main { public static void main(String[] a) { Tree.predict(new Tree.Row()); } }"
    (tmp_path / "Main.java").write_text(main)
    compiling = ["javac", "-encoding", "ISO-8859-1", "Main.java", "Tree.java"]
    subprocess.run(compiling, cwd=tmp_path, check=True)
    done = subprocess.run(["java", "-cp", os.curdir, "Main"], cwd=tmp_path, capture_output=True)
    assert done.returncode and b"-encoding UTF-8" in done.stderr
