"""What C# needs beyond the shared tests: its names, its limits, cultures and garbage."""

import shutil
import subprocess

import pytest

import dtree_export as dt
from dtree_export.codegen.targets import csharp
from dtree_export.errors import ExportError, OptionError, ToolchainError
from dtree_export.verify.runners.csharp import Runner
from tests.codegen import trees
from tests.codegen.running import assert_agree, job
from tests.codegen.taken_words import words_as_names
from tests.codegen.test_docs_calls import example
from tests.support import loans, need

MIXED = trees.with_features(
    trees.category("kind", ["big", "tiny"], aliases={"S ": "tiny"}),
    trees.category("zip", ["01", "A2"], open=True),
    trees.category("rooms", [1, 2.5]),
    trees.number("income") | {"missing": [-999]},
)
# In Turkish the small letter of I is not i, and the decimal mark is a comma.
IN_TURKEY = """
using System;
using System.Globalization;

var turkish = new CultureInfo("tr-TR");
CultureInfo.CurrentCulture = turkish;
Console.WriteLine("I".ToLower() != "i");
var row = new Mixed.Row { Kind = "BIG", Zip = "01", Rooms = 1, Income = 1000.5 };
Console.WriteLine(Mixed.Predict(row));
try {
    Mixed.Predict(new Mixed.Row { Rooms = 1.5 });
} catch (ArgumentException error) {
    Console.WriteLine(error.Message);
}
"""
GARBAGE = """
using System;

// .NET Standard 2.0 does not declare it.
var method = typeof(GC).GetMethod("GetAllocatedBytesForCurrentThread");
var allocated = (Func<long>)Delegate.CreateDelegate(typeof(Func<long>), method);
var row = new Mixed.Row { Kind = "big", Zip = "01", Rooms = 1 };
Mixed.Predict(row);
long before = allocated();
for (int i = 0; i < 1000; i++) Mixed.Predict(row);
Console.WriteLine(allocated() - before);
"""


def printed(program, folder, *files):
    """Compile a program with some files, and run it with the cultures that verify leaves out."""
    need(shutil.which("dotnet"), "the .NET SDK")
    runner = Runner(folder)
    command = runner.compile([runner.write("Main.cs", program), *files])
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("loans", "Loans"),
        ("churn-model.v2", "ChurnModelV2"),
        ("predict", "PredictTree"),
        ("row", "RowTree"),
        ("decide2", "Decide2Tree"),
        ("2027", "Tree2027"),
    ],
)
def test_the_class_is_named_after_its_file(stem, name):
    assert f"static class {name} " in dt.load(loans()).export("csharp", path=f"{stem}.cs")


def test_a_namespace_has_no_keyword():
    with pytest.raises(OptionError, match=r"package=.*'event'"):
        dt.load(loans()).export("csharp", package="Game.event")


@pytest.mark.slow
@pytest.mark.parametrize("option", ["name", "package"])
def test_any_word_of_the_code_works_as_a_name_or_is_refused(option):
    assert_agree(words_as_names(MIXED, "csharp", option))


@pytest.mark.slow
def test_features_named_as_members_draw_no_warning(tmp_path):
    names = ["Equals", "to string", "GetType", "Row", "cells", "finalize", "value", "System"]
    dt.load(trees.with_names(names)).save(tmp_path / "Names.cs", package="Game.System")
    program = "System.Console.Write(Game.System.Names.Predict(new Game.System.Names.Row()));"
    expected = dt.load(trees.with_names(names)).classify(dict.fromkeys(names))
    assert printed(program, tmp_path, "-warnaserror", "Names.cs") == expected


@pytest.mark.slow
def test_the_culture_changes_nothing(tmp_path):
    dt.load(MIXED).save(tmp_path / "Mixed.cs")
    is_turkish, answer, message = printed(IN_TURKEY, tmp_path, "Mixed.cs").splitlines()
    assert (is_turkish, answer) == ("True", "a")
    assert message.startswith("'rooms' has the value '1.5',")


@pytest.mark.slow
def test_a_clean_row_leaves_no_garbage(tmp_path):
    dt.load(MIXED).save(tmp_path / "Mixed.cs")
    assert printed(GARBAGE, tmp_path, "Mixed.cs") == "0\n"


@pytest.mark.slow
def test_verify_takes_a_file_that_was_renamed(tmp_path):
    need(shutil.which("dotnet"), "the .NET SDK")
    tree = dt.load(loans())
    tree.save(tmp_path / "Loans.cs", package="Acme.Scoring", proba=True)
    assert tree.verify((tmp_path / "Loans.cs").rename(tmp_path / "Other.g.cs")).ok


def test_verify_names_an_absent_sdk(tmp_path, monkeypatch):
    tree = dt.load(loans())
    tree.save(tmp_path / "Loans.cs")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolchainError, match=r"\.NET SDK"):
        tree.verify(tmp_path / "Loans.cs")


@pytest.mark.slow
def test_at_the_limit_of_features():
    document = trees.many_features(500)
    document["features"] += [trees.number(f"idle{n}") for n in range(csharp.MAX_FEATURES - 500)]
    tree = dt.load(document)
    assert_agree([job(tree, "csharp", rows=[dict.fromkeys(tree.features, x) for x in (0.0, 2.0)])])
    document["features"].append(trees.number("one more"))
    with pytest.raises(ExportError, match="at most 10,000 features"):
        dt.load(document).export("csharp")


@pytest.mark.slow
def test_at_the_limit_of_text():
    def with_length(length):
        return trees.two_large_sets(["1" * length + "-", "2" * length + "-"])

    assert_agree([job(with_length(3_999_000), "csharp", rows=[{"x": None}])])
    with pytest.raises(ExportError, match="8,000,000 characters"):
        dt.load(with_length(4_000_000)).export("csharp")


@pytest.mark.slow
def test_the_call_in_the_docs(tmp_path):
    dt.load(loans()).save(tmp_path / "Loans.cs", proba=True)
    answer = printed(example("csharp"), tmp_path, "Loans.cs")
    # The program prints in the machine's culture.
    assert answer.startswith(("yes 0.8148", "yes 0,8148"))
