"""Each database answers as the tree does on the column types that it really has.

A database starts once, and runs all of its checks in one batch.
"""

import csv
import functools
import io
import math
import random
import re
import struct
import tempfile
from pathlib import Path

import pytest

import dtree_export as dt
from dtree_export.errors import ToolchainError
from dtree_export.verify.runners.sql import ENGINES, Runner
from dtree_export.verify.runners.sql_tables import Table
from tests.codegen import trees
from tests.codegen.running import marked
from tests.random_trees import random_document, untidy_row
from tests.support import EXAMPLES, loans, need

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def _is_number(cell):
    return type(cell) in (int, float)


def _float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


# Which cells each type holds.
HOLDS = {
    "text": lambda cell: isinstance(cell, str),
    "char(30)": lambda cell: isinstance(cell, str),
    "enum": lambda cell: isinstance(cell, str),
    "boolean": lambda cell: isinstance(cell, bool),
    "integer": lambda cell: type(cell) is int,
    "real": _is_number,
    "decimal(18, 4)": _is_number,
}
# PostgreSQL's enums must be declared first, and test_sql.py has them.
TYPES = {
    "sqlite": ["text", "char(30)", "integer", "real", "decimal(18, 4)"],
    "duckdb": list(HOLDS),
    "postgres": [kind for kind in HOLDS if kind != "enum"],
    "mysql": ["text", "char(30)", "enum", "integer", "real", "decimal(18, 4)"],
    "spark": ["text", "boolean", "integer", "real", "decimal(18, 4)"],
}


def _answer(tree, row, unseen="auto"):
    try:
        return tree.classify(row, unseen=unseen)
    except dt.DtreeError:
        return None


def _random_column(rng, cells, dialect, turn):
    """Return a type that holds some of the cells, and a column of those."""
    usable = [kind for kind in TYPES[dialect] if any(map(HOLDS[kind], cells))]
    kind = usable[turn % len(usable)]
    held = [cell for cell in cells if cell is None or HOLDS[kind](cell)]
    if kind == "real" and dialect != "sqlite":
        held = [cell and _float32(cell) for cell in held]
    if (kind, dialect) == ("enum", "mysql"):
        # It trims an enum's labels, and takes two that differ only in case for one.
        held = [cell for cell in held if cell is None or re.fullmatch("[a-z0-9?]+", cell)] + ["zz"]
    if kind == "enum":
        labels = sorted({cell.replace("'", "''") for cell in held if cell is not None})
        kind = "ENUM('" + "', '".join(labels) + "')"
    if dialect == "mysql":
        held = [cell for cell in held if cell == cell and cell not in (math.inf, -math.inf)]
    renamed = {("text", "spark"): "string", ("real", "mysql"): "float"}
    return renamed.get((kind, dialect), kind), rng.choices(held, k=100)


def _untidy_check(seed, dialect):
    rng = random.Random(seed)
    document = random_document(rng, untidy=True)
    while {"µ", "μ"} <= {f["name"] for f in document["features"]} or "split" not in document[
        "tree"
    ]:
        document = random_document(rng, untidy=True)
    tree, rows = dt.load(document), [untidy_row(rng, document) for _ in range(200)]
    names = [feature.name for feature in tree.model.used]
    types, columns = zip(
        *(
            _random_column(rng, [row[name] for row in rows], dialect, seed + place)
            for place, name in enumerate(names)
        ),
        strict=True,
    )
    table = Table(names, list(types), [list(row) for row in zip(*columns, strict=True)])
    unseen = ("auto", "fallback")[seed % 2]
    expected = [_answer(tree, dict(zip(names, row, strict=True)), unseen) for row in table.rows]
    return tree.export("sql", dialect=dialect, unseen=unseen), table, expected


def _number_texts_check(keys, dialect):
    """Random runs of the pieces that numbers are made of, most of which are no number."""
    rng, node = random.Random(0), trees.leaf("a")
    for place, at in enumerate(
        [-1e6, -1300, -100, -2, -1, -0.2, 0, 0.2, 1, 2, 100, 1300, 1e6][::-1]
    ):
        node = trees.threshold("x", at, trees.leaf("ba"[place % 2]), node)
    tree = dt.load(trees.document([trees.number("x") | keys], node))
    pieces = [*"10.,", *"10.,-+ $€%e", "250", ",250", ".250", "inf", "Infinity"]
    texts = sorted({"".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(4000)})
    # PostgreSQL raises an error for an exponent that is past a double's.
    texts = [text for text in texts if sum(map(str.isdigit, text.partition("e")[2])) < 3]
    table = Table(["x"], ["string" if dialect == "spark" else "text"], [[x] for x in texts])
    return tree.export("sql", dialect=dialect), table, [_answer(tree, [x]) for x in texts]


def _repeated(header, *rows):
    return "\n".join([header, *rows * 4]) + "\n"


_CENSUS = _repeated(
    "age, work, income", "39, State-gov, low", "50, ?, high", "?, Private, low", "61, Private, high"
)
_LENSES = "age,prescript,astigmatic,tearRate,lenses\n" + (
    (EXAMPLES / "lenses.txt").read_text().replace("\t", ",")
)
_SENTINEL = _repeated("x,y", "1,a", "2,b", "8,b", "9,b", "-999,b")
_CODES = _repeated("grade,risk", "2,high", "3,low", "5more,low")
# The file that trains a tree, its options, and the file that is loaded.
FILES = {
    "padded cells, and a marker among numbers": (_CENSUS, {}, _CENSUS),
    "a marker that is a number": (_SENTINEL, {"missing": ["-999"]}, _SENTINEL),
    "yes and no": (_repeated("smoker,risk", "yes,high", "no,low"), {}, "smoker\nyes\nno\n"),
    "t and f": (_repeated("smoker,risk", "t,high", "f,low"), {}, "smoker\nt\nf\n"),
    "the lenses table": (_LENSES, {}, _LENSES),
    "codes that are all integers here": (_CODES, {}, "grade\n2\n3\n"),
}


@functools.cache
def _trained(text, missing=()):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.csv").write_text(text)
        options = {"missing": list(missing)} if missing else {}
        return dt.train(Path(folder, "t.csv"), algorithm="cart", **options)


def _file_check(training, options, loaded, dialect):
    tree = _trained(training, tuple(options.get("missing", ())))
    header, *rows = csv.reader(io.StringIO(loaded))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.csv").write_text(loaded)
        expected = tree.predict(Path(folder, "t.csv"))
    assert len(set(expected)) > 1
    table = Table([name.strip() for name in header], None, rows)
    return tree.export("sql", dialect=dialect), table, list(expected)


def _typed_check(training, kind, cells, expected, dialect):
    tree = _trained(training)
    table = Table(tree.features, [kind], [[cell] for cell in cells])
    return tree.export("sql", dialect=dialect), table, expected


_FRACTIONS = _repeated("x,y", "0.1,a", "0.2,a", "0.4,b", "0.5,b")
_ONE_LEAF = trees.document([], trees.leaf("it's a\\b"), ["it's a\\b"])
# Trees with each kind of reading, and a table for each.
FOREIGN = {
    "numbers": (trees.bushy(2), Table(["x"], None, [["0"], ["9"]])),
    "words": (trees.many_ways(2), Table(["x"], None, [["v0"], [" V1"]])),
    "both": (loans(), Table(["home", "income"], None, [["own", "1"], ["rent", "1"]])),
    "one leaf": (_ONE_LEAF, Table([], None, [[]])),
}
SEEDS = range(40)
DATABASES = marked(ENGINES)
# ANSI SQL is for every database, and test_sql_ansi.py has it.
WRITTEN_FOR = list(ENGINES)
NOTATIONS = {"plain": {}, "comma": {"decimal": ",", "unit": "€"}, "any unit": {"unit": "any"}}


def _checks(dialect):
    """Yield each check's name, its expression, its table and the right answers."""
    for seed in SEEDS[:8] if dialect == "spark" else SEEDS:
        yield f"seed {seed}", *_untidy_check(seed, dialect)
    for name, keys in NOTATIONS.items():
        yield f"notation {name}", *_number_texts_check(keys, dialect)
    for name, (training, options, loaded) in FILES.items():
        yield name, *_file_check(training, options, loaded, dialect)
    halfway = _trained(_FRACTIONS).classify([0.3])
    yield "real", *_typed_check(_FRACTIONS, "real", [0.2, 0.3, 0.4], ["a", halfway, "b"], dialect)
    flags = _repeated("x,y", "0,a", "1,b")
    yield "flag", *_typed_check(flags, "boolean", [False, True], ["a", "b"], dialect)
    for name, (document, table) in FOREIGN.items():
        tree = dt.load(document)
        expected = [tree.classify(dict(zip(table.names, x, strict=True))) for x in table.rows]
        for written_for in WRITTEN_FOR:
            yield f"{written_for} {name}", tree.export("sql", dialect=written_for), table, expected


@functools.cache
def results(dialect):
    """Return what each check found, what is right, and its table, by its name."""
    names, texts, tables, expected = zip(*_checks(dialect), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        try:
            found = Runner(Path(folder), dialect).answers(list(zip(texts, tables, strict=True)))
        except ToolchainError as error:
            need(False, f"a database ({error})")
    return dict(zip(names, zip(found, expected, tables, strict=True), strict=True))


def assert_right(dialect, name):
    found, expected, table = results(dialect)[name]
    assert not isinstance(found, str), found
    wrong = [each for each in zip(table.rows, found, expected, strict=True) if each[1] != each[2]]
    assert not wrong, f"{name}, {table.names} as {table.types}: {wrong[:3]}"


@pytest.mark.parametrize("dialect", DATABASES)
def test_untidy_cells_in_each_type_of_column(dialect):
    seeds = [name for name in results(dialect) if name.startswith("seed")]
    for name in seeds:
        assert_right(dialect, name)
    tried = {kind.split("(")[0] for name in seeds for kind in results(dialect)[name][2].types}
    assert len(tried) == len(TYPES[dialect])


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("dialect", DATABASES)
def test_just_the_rule_s_texts_are_numbers(dialect, notation):
    assert_right(dialect, f"notation {notation}")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("dialect", DATABASES)
def test_a_csv_file_as_the_database_types_it(dialect, name):
    assert_right(dialect, name)


@pytest.mark.parametrize("dialect", DATABASES)
def test_a_real_column_that_holds_the_midpoint(dialect):
    assert_right(dialect, "real")


@pytest.mark.parametrize("dialect", DATABASES)
def test_a_boolean_column_for_0_and_1(dialect):
    assert_right(dialect, "flag")


@pytest.mark.parametrize("written_for", WRITTEN_FOR)
@pytest.mark.parametrize("dialect", DATABASES)
def test_a_file_for_another_database_is_right_or_an_error(dialect, written_for):
    for name in FOREIGN:
        found, _, _ = results(dialect)[f"{written_for} {name}"]
        if written_for == dialect or not isinstance(found, str):
            assert_right(dialect, f"{written_for} {name}")
