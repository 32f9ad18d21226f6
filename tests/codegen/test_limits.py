"""Large trees compile and agree, and what a language cannot hold is refused by name."""

import functools
import re
import shutil
import subprocess

import pytest

import dtree_export as dt
from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.errors import ExportError
from tests.codegen import trees
from tests.codegen.running import ALL, PROGRAMS, assert_agree, job
from tests.support import need


@functools.cache
def bushy(leaves):
    return dt.load(trees.bushy(leaves))


def spread(leaves, step):
    return [{"x": x} for n in range(0, leaves, step) for x in (n + 0.5, n + 0.75)] + [{"x": None}]


@pytest.mark.parametrize(
    "target",
    [
        pytest.param(x, marks=[pytest.mark.slow] * (x not in ("python", "sqlite")))
        for x in ALL
        if x not in ("spark", "ansi")
    ],
)
def test_20000_leaves(target):
    rows = spread(20_000, 499 if target in (*DIALECTS, "xlsx") else 13)
    assert_agree([job(bushy(20_000), target, rows=rows)])


@pytest.mark.parametrize(("dialect", "leaves"), [("spark", 20_000), ("sqlite", 25_001)])
def test_sql_names_its_limit(dialect, leaves):
    with pytest.raises(ExportError, match=r"limit for \w+ is 2?5,000.*max_leaves="):
        bushy(leaves).export("sql", dialect=dialect)


@functools.cache
def many_values():
    # Those with letters fill a lookup by lower case too.
    values = [f"v{n}" if n < 4100 else f"{n}-" for n in range(50_000)]
    return dt.load(trees.two_large_sets(values, {f"w{v}": v for v in values[:2100]}))


@pytest.mark.parametrize("target", [*PROGRAMS, "sqlite"])
def test_50000_categories(target):
    values = many_values().model.features[0].values
    cells = [*values[::499], values[-1], "V0", " V4099", "V4100", "wv0", "WV2099", None]
    assert_agree([job(many_values(), target, rows=[{"x": cell} for cell in cells])])


@pytest.mark.parametrize("language", PROGRAMS)
def test_size_is_linear(language):
    small, large = (len(bushy(leaves).export(language)) for leaves in (500, 2000))
    assert large < 4 * small * 1.5


def test_c_keeps_within_127_levels_of_blocks():
    for document in (trees.deep(), trees.many_ways(300), trees.bushy(4000)):
        # An `if` is a block, so is its body, and `else if` nests both within the last.
        levels, deepest = [1], 0
        for line in dt.load(document).export("c").splitlines():
            if re.match(r" +if .*\{$", line):
                levels.append(2)
            elif re.match(r" +\} else if", line):
                levels[-1] += 2
            elif re.match(r" +\}$", line):
                levels.pop()
            deepest = max(deepest, sum(levels))
        assert 2 < deepest <= 127


def test_java_methods_are_small_enough_for_the_jit(tmp_path):
    need(shutil.which("javac") and shutil.which("javap"), "a JDK")
    bushy(1000).save(tmp_path / "Bushy.java")
    dt.load(trees.many_ways(1000)).save(tmp_path / "Ways.java")
    subprocess.run(["javac", "Bushy.java", "Ways.java"], cwd=tmp_path, check=True)
    code = subprocess.check_output(["javap", "-c", "-p", *tmp_path.glob("*Part*.class")], text=True)
    assert 1000 < max(map(int, re.findall(r"(?m)^ +(\d+): ", code))) < 8000


def test_a_function_s_size_counts_the_classes_that_smoothing_adds():
    """Each leaf has rows of one class, and a probability for all 100."""
    labels = [f"k{n}" for n in range(100)]
    branches = [{"in": [x], "predict": x, "counts": {x: 1}} for x in labels]
    root = trees.split("x", branches, "k0") | {"counts": dict.fromkeys(labels, 1)}
    document = trees.document([trees.category("x", labels)], root, labels) | {"smoothing": 1}
    made = job(document, "java", proba=True, rows=[{"x": "k7"}])
    assert max(sum(len(x.shares) for x in part) for part in made.emitter.functions.proba) <= 400
    assert_agree([made])


def test_java_at_its_limit_of_features():
    document = trees.many_features(2000)
    document["features"] += [trees.number(f"idle{n}") for n in range(3000)]
    tree = dt.load(document)
    assert_agree([job(tree, "java", rows=[dict.fromkeys(tree.features, x) for x in (0.0, 2.0)])])
    document["features"].append(trees.number("one more"))
    with pytest.raises(ExportError, match="at most 5,000 features"):
        dt.load(document).export("java")


@pytest.mark.parametrize(
    ("target", "document", "message"),
    [
        ("c", trees.with_texts(["a\0b"]), "no NUL"),
        ("c", trees.with_texts(["é" * 2048]), "4,095 bytes"),
        ("java", trees.with_texts(["x" * 21846]), "21,845 characters"),
        ("postgres", trees.with_texts(["a\0b"]), "NUL"),
        ("postgres", trees.with_names(["é" * 32 + "a", "é" * 32 + "b"]), "63 bytes"),
        ("sqlite", trees.with_names(["age", "Age"]), "letter case"),
        ("duckdb", trees.with_names(["age", "Age"]), "letter case"),
        ("spark", trees.with_names(["é", "É"]), "letter case"),
        ("spark", trees.with_names(["µ", "μ"]), "letter case"),
        ("spark", trees.with_names(["${x}"]), "Rename it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_that_a_language_cannot_hold(target, document, message):
    with pytest.raises(ExportError, match=message):
        job(document, target)


@pytest.mark.parametrize(
    "target", ["python", "javascript", "java", "go", "rust", "sqlite", "duckdb"]
)
def test_the_others_hold_a_nul(target):
    assert_agree([job(trees.with_texts(["a\0b", "a", "\0"]), target)])
