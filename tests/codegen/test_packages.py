"""A Go or Java file fits the package that it lands in."""

import shutil
import subprocess

import pytest

import dtree_export as dt
from tests.support import loans, need

TREE = dt.load(loans())
# Its private names are those that a tree's code would most likely want.
NEIGHBOUR = """/* package old */
// Package risk scores loans, and has no type Row.
package risk

var (
	missing = 1
	homeValues = 2
)

func check()  {}
func decide() {}

func Score() (string, error) { return Predict(Row{Home: "own"}) }
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scoring").mkdir()
    return tmp_path / "scoring"


def package(path):
    return next(x.split()[1] for x in path.read_text().splitlines() if x.startswith("package "))


def test_go_joins_the_package_of_its_folder(folder):
    need(shutil.which("go"), "go")
    (folder / "go.mod").write_text("module scoring\n\ngo 1.18\n")
    (folder / "a_test.go").write_text("package risk_test\n")
    (folder / "gen.go").write_text("//go:build ignore\n\npackage main\n\ntype Row int\n")
    (folder / "score.go").write_text(NEIGHBOUR)
    TREE.save(folder / "tree.go", proba=True, leaf=True)
    subprocess.run(["go", "vet"], cwd=folder, check=True)
    assert TREE.is_current(folder / "tree.go")


def test_go_alone_is_named_after_its_folder_and_then_keeps_its_name(folder, monkeypatch):
    TREE.save(folder / "tree.go")
    assert package(folder / "tree.go") == "scoring"
    (folder / "tree.go").write_text(TREE.export("go", package="tree"))
    TREE.save(folder / "tree.go")
    assert package(folder / "tree.go") == "tree"
    monkeypatch.chdir(folder.parent)
    TREE.save("loans.go")
    assert package(folder.parent / "loans.go") == "loans"


def test_go_refuses_to_break_a_package(folder):
    TREE.save(folder / "first.go")
    with pytest.raises(dt.DtreeError, match="in the package scoring, and Go allows one"):
        TREE.save(folder / "second.go", package="other")
    with pytest.raises(dt.DtreeError, match=r"first\.go declares Classes.*a folder of its own"):
        TREE.save(folder / "second.go", name="other")


@pytest.mark.parametrize("name", ["strings", "treeHomeValues", "PredictLeaf"])
def test_go_refuses_a_package_that_has_any_name_that_it_needs(name, folder):
    (folder / "own.go").write_text(f"package scoring\n\nvar {name} = 1\n")
    with pytest.raises(dt.DtreeError, match=f"own.go declares {name}, "):
        TREE.save(folder / "tree.go", leaf=True)


def test_java_takes_the_package_that_is_named(tmp_path):
    path = tmp_path / "src/main/java/com/acme/Loans.java"
    assert "\npackage org.record;\n" in TREE.export("java", path=path, package="org.record")


@pytest.mark.parametrize(
    ("language", "name"),
    [("go", "a.b"), ("go", "func"), ("go", "_"), ("java", "a.int"), ("java", "a..b"), ("go", "a;")],
)
def test_a_package_that_the_language_would_not_take(language, name):
    with pytest.raises(dt.OptionError, match="package="):
        TREE.export(language, package=name)
