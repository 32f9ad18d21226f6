"""The generated Python takes what the interpreter takes, and fails as it fails."""

import collections
import math
import os
import random
import shutil
import subprocess
import sys
import types
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dtree_export as dt
from dtree_export.model.interpreter import answering_node, probabilities
from tests.codegen import trees
from tests.predict.test_untidy_cells import as_written
from tests.random_trees import random_document, random_row, untidy_row
from tests.support import EXAMPLES, cases, loans, need

ODD_CELLS = [
    *(None, "", "3.5", "1", "red", "?", "OTHER spelling", b"red", [1], {}, 1j),
    *(True, False, 0, 1, 3, 10, 1.0, -0.0, 2**53 + 1, 10**22 + 1, 10**400, -(10**400)),
    *(Decimal("0.1"), Decimal("NaN"), Fraction(1, 2), pd.NA, pd.NaT),
    *(np.float32(0.1), np.float64("nan"), np.int64(1), np.uint8(30), np.bool_(True)),
    *(np.str_("red"), np.str_(""), np.array("red"), np.array(1.0), np.array([1.0])),
    *(np.int64(2**53 + 1), Decimal("2.5"), Decimal(1), np.str_(" P"), pd.Interval(0, 1)),
]


def module(tree, **options):
    made = types.ModuleType("generated")
    exec(tree.export("python", **options), vars(made))
    return made


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except (KeyError, TypeError, ValueError) as error:
        return next(kind for kind in (KeyError, TypeError, ValueError) if isinstance(error, kind))


def interpreted_proba(model, row, unseen):
    node = answering_node(model, row, unseen)
    return dict(zip(model.target.values, probabilities(model, node), strict=True))


def odd_row(rng, document):
    row = rng.choice([random_row, untidy_row])(rng, document)
    for name in list(row):
        if rng.random() < 0.2:
            row[name] = rng.choice(ODD_CELLS)
        if rng.random() < 0.04:
            del row[name]
    shapes = [dict, dict, types.MappingProxyType, lambda row: collections.defaultdict(int, row)]
    shapes += [lambda row: tuple(row.values()), lambda row: pd.Series(row, dtype=object)]
    return rng.choice(shapes)(row)


@pytest.mark.parametrize("unseen", ["auto", "error", "fallback"])
@settings(max_examples=60)
@given(seed=st.integers(0, 2**32), proba=st.booleans())
def test_module_and_interpreter_agree_errors_included(unseen, seed, proba):
    rng = random.Random(seed)
    document = random_document(rng, untidy=True)
    tree = dt.load(document)
    proba = proba and bool(tree.classes)
    code = module(tree, unseen=unseen, proba=proba)
    assert (tree.features, tree.classes) == (code.FEATURES, code.CLASSES)
    for _ in range(60):
        row = odd_row(rng, document)
        assert outcome(code.predict, row) == outcome(tree.classify, row, unseen), row
        if proba:
            expected = outcome(interpreted_proba, tree.model, row, unseen)
            assert outcome(code.predict_proba, row) == expected, row


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_module_and_batch_predict_agree(seed):
    rng = random.Random(seed)
    document = random_document(rng, untidy=True)
    tree = dt.load(document)
    rows = [untidy_row(rng, document) for _ in range(40)]
    rows = [{name: as_written(tree, name, x) for name, x in row.items()} for row in rows]
    code = module(tree, unseen="fallback")
    assert [code.predict(row) for row in rows] == tree.predict(rows)


@pytest.mark.parametrize("unseen", ["error", "fallback"])
def test_each_odd_cell_in_each_kind_of_feature(unseen):
    documents = [param.values[0]["tree"] for param in cases("valid")]
    documents += [*trees.READING_TRAPS.values(), trees.with_numbers([2.0**53, 1e22, 1e23])]
    for document in documents:
        tree = dt.load(document)
        predict = module(tree, unseen=unseen).predict
        for cell in ODD_CELLS:
            row = dict.fromkeys(tree.features, cell)
            assert outcome(predict, row) == outcome(tree.classify, row, unseen), (row, document)


def test_a_module_has_only_the_parts_that_its_features_need():
    names = ["age", "prescript", "astigmatic", "tearRate", "lens"]
    lenses = dt.train(EXAMPLES / "lenses.txt", names=names).export()
    # The size of the module that took clean rows only.
    assert len(lenses.splitlines()) < 127 and len(lenses.encode()) < 5034
    assert "import re" not in lenses and "_number" not in lenses
    numbers = dt.load(trees.deep(2)).export()
    assert "_category" not in numbers and "markers" not in numbers


def test_unseen_auto_answers_only_in_an_open_feature():
    tree = dt.load(trees.READING_TRAPS["open and closed features"])
    predict, row = module(tree).predict, {"k": "p", "zip": "01", "n": 1, "b": True}
    assert (predict(row), predict(row | {"zip": "99"})) == ("a", "e")
    with pytest.raises(ValueError, match="'k' has the value 'r'"):
        predict(row | {"k": "r"})
    assert "unless its feature is open" in " ".join(predict.__doc__.split())


@pytest.mark.parametrize("row", [None, 3, "ab", b"ab", {"own", 1}, ["own"], ["own", 1, 2]])
def test_what_is_not_a_row_is_a_type_error(row):
    with pytest.raises(TypeError, match="row"):
        module(dt.load(loans())).predict(row)


def test_rows_of_pandas_and_numpy():
    predict = module(dt.load(loans())).predict
    frame = pd.DataFrame({"income": [41000, None, 5], "home": ["rent", "family", "Own"]})
    for typed in (frame, frame.convert_dtypes()):
        assert list(typed.apply(predict, axis=1)) == ["yes", "no", "yes"]
    assert [predict(row) for row in frame[["home", "income"]].to_numpy()] == ["yes", "no", "yes"]


def test_errors_name_the_feature_the_value_and_the_remedy():
    predict = module(dt.load(loans())).predict
    with pytest.raises(KeyError, match="income"):
        predict({"home": "own", "Income": 1})
    with pytest.raises(TypeError, match=r"'income' must be a number such as .*, not '1x'"):
        predict({"home": "own", "income": "1x"})
    with pytest.raises(ValueError, match=r"'home' has the value 'boat'.*--unseen fallback"):
        predict({"home": "boat", "income": 1})


def test_the_row_is_left_alone():
    row = {"home": "Own", "income": None}
    module(dt.load(loans())).predict(row)
    assert row == {"home": "Own", "income": None}


def test_labels_are_not_indexes_after_training():
    rows = [{"x": x + 0.5, "y": (10, 30, 70)[x // 4]} for x in range(12)]
    predict = module(dt.train(rows, algorithm="cart", task="classification")).predict
    assert [repr(predict(row)) for row in rows] == [repr(row["y"]) for row in rows]


def test_micro_and_mu_are_two_variables():
    tree = dt.load(trees.with_names(["µ", "μ"]))
    assert module(tree).predict({"µ": "q", "μ": 0}) == tree.classify({"µ": "q", "μ": 0})
    assert module(tree).predict({"µ": "p", "μ": 9}) == tree.classify({"µ": "p", "μ": 9})


def test_a_chain_longer_than_elif_allows():
    predict = module(dt.load(trees.many_ways(4000))).predict
    assert [predict([x]) for x in ("v0", "v3999", math.nan)] == ["a", "b", "c"]


def _python_38():
    """The program in PYTHON38, or python3.8 if PATH has one that starts."""
    program = shutil.which(os.getenv("PYTHON38", "python3.8"))
    starts = program and subprocess.run([program, "-V"], capture_output=True).returncode == 0
    need(starts, "Python 3.8 (python3.8, or the program in PYTHON38)")
    return program


@pytest.mark.parametrize("python", [lambda: sys.executable, _python_38], ids=["this", "3.8"])
def test_the_module_needs_only_the_standard_library(python, tmp_path):
    dt.load(loans()).save(tmp_path / "loans.py", proba=True)
    for number, document in enumerate(trees.TRAPS.values()):
        dt.load(document).save(tmp_path / f"trap{number}.py")
    script = (
        "import glob, runpy\n"
        "modules = {path: runpy.run_path(path) for path in glob.glob('*.py')}\n"
        "for code in modules.values(): code['predict']([None] * len(code['FEATURES']))\n"
        "code = modules['loans.py']\n"
        "print(code['predict'](['?', 41000]), list(code['predict_proba'](['Own', 1.5])))"
    )
    command = [python(), "-I", "-S", "-W", "error", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("yes ['no', 'yes']\n", "")
