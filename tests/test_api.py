import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import dtree_export as dt
from tests.support import EXAMPLES, loans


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
