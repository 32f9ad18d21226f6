import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import dtree_export as dt
from tests.support import EXAMPLES, chain, loans


def test_no_call_changes_its_arguments():
    rows, names, document = [["p", 1.5, "a"], ["q", 2.5, "b"]], ["kind", "size"], loans()
    before = copy.deepcopy((rows, names, document))
    tree = dt.train(rows, names=names)
    assert tree.predict(rows) == ["a", "b"]
    dt.load(document).export()
    assert (rows, names, document) == before


def test_a_misspelt_option_is_named():
    with pytest.raises(dt.DtreeError, match="Did you mean 'target'"):
        dt.train([[1, "a"]], taget=2)


def test_a_notebook_shows_the_picture():
    assert ElementTree.fromstring(dt.load(loans())._repr_svg_()).tag.endswith("svg")


def test_a_tree_can_be_pickled_and_compared():
    tree = dt.train(EXAMPLES / "loans.csv")
    assert pickle.loads(pickle.dumps(tree)) == tree == dt.load(tree.to_dict())


def test_impurities():
    assert dt.entropy("aabb") == 1
    assert dt.entropy(["a", "a", None]) == 0
    assert dt.gini(np.array([1, 1, 1, 2])) == 0.375
    with pytest.raises(dt.DtreeError):
        dt.gini([])


def test_threads_can_train_at_once():
    cells = np.random.default_rng(0).random((140_000, 3))
    frame = pl.DataFrame(cells).with_columns(y=pl.nth(0) > pl.nth(1))
    with ThreadPoolExecutor(4) as pool:
        trees = list(pool.map(lambda _: dt.train(frame, max_depth=4).to_json(), range(4)))
    assert len(set(trees)) == 1


@pytest.mark.parametrize("labels", [5, {"yes": 9, "no": 5}, [[1, "a"]], pl.DataFrame({"y": [1]})])
def test_impurity_takes_only_a_column(labels):
    with pytest.raises(dt.DtreeError, match="one label for each row"):
        dt.entropy(labels)


def test_json_text_loads_and_the_deepest_tree_pickles():
    tree = dt.load(chain(256))
    assert pickle.loads(pickle.dumps(tree)).to_json() == dt.load(tree.to_json()).to_json()


def test_java_gets_the_package_of_its_folder():
    tree = dt.load(loans())
    assert "\npackage com.acme;\n" in tree.export("java", path="src/main/java/com/acme/Loans.java")
    assert "package" not in tree.export("java", path="java/Loans.java")


def test_a_missing_route_that_size_does_not_explain_is_shown_and_kept():
    document = loans()
    del document["features"][1]["blanks"]
    tree = dt.load(document)
    assert "income <= 30000 or missing" in tree.show(rules=True)
    with pytest.raises(dt.DtreeError, match="missing values"):
        tree.to_textbook()
