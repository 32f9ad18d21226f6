"""Growth from an existing tree: its splits stay, and every statistic is fresh."""

from collections import Counter, defaultdict

import numpy as np
import pytest

import dtree_export as dt
from dtree_export.model.interpreter import check_row, path
from dtree_export.model.splits import IsMissing, Subset, Threshold
from dtree_export.model.tree import Node, Stats
from tests.training.tables import train, words

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def stale(split=None, *children, note=None):
    children = children or tuple(stale() for _ in range(2 if split else 0))
    return Node("stale", Stats(rows=999), split, children, note)


def table(regression=False, rows=600):
    rng = np.random.default_rng(0)
    number = np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows))
    colour = [None if rng.random() < 0.1 else word for word in words(rng.integers(0, 4, rows))]
    other = rng.random(rows)
    signal = (other > 0.6) * 4 + np.nan_to_num(number) + rng.normal(0, 0.9, rows)
    return [number, colour, other], signal if regression else words(signal > 2.5)


STARTS = {
    "threshold": lambda: stale(Threshold("x0", 0.3, missing=1)),
    "missing values stop": lambda: stale(Threshold("x0", 0.3, low=1, high=0)),
    "missing values apart": lambda: stale(Threshold("x0", 0.3, 2), stale(), stale(), stale()),
    "other values": lambda: stale(Subset("x1", (("v1",), ()), missing=0, other=1)),
    "other values stop": lambda: stale(Subset("x1", (("v1", "v3"), ("v0",)))),
    "every row stops": lambda: stale(Subset("x1", (("gone",), ("lost",)))),
    "is missing": lambda: stale(IsMissing("x1", 1), stale(IsMissing("x0")), stale(note="Why")),
    "empty branch": lambda: stale(Threshold("x2", -1, 1), stale(Threshold("x0", 0.5)), stale()),
}


def assert_kept(node, start):
    assert node.note == start.note
    if start.split:
        assert node.split == start.split
        for pair in zip(node.children, start.children, strict=True):
            assert_kept(*pair)


@pytest.mark.parametrize("name", STARTS)
@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize(
    "options",
    [{"cv": 2}, {"algorithm": "cart", "prune": "cv", "max_depth": 4}, {"max_leaves": 5}],
    ids=str,
)
def test_splits_are_kept_and_statistics_are_those_of_the_routed_rows(name, regression, options):
    (features, target), start = table(regression), STARTS[name]()
    tree = train(features, target, start=start, trace=True, **options)
    assert_kept(tree.model.root, start)
    assert f"{tree.leaves} leaves, depth {tree.depth}." in tree.summary
    assert tree.leaves <= options.get("max_leaves", 99)
    model, reached = dt.load(tree.to_json()).model, defaultdict(list)
    for *row, truth in zip(*features, target, strict=True):
        for node, _ in path(model.root, check_row(model, row)):
            reached[model.number(node)].append(truth)
    for number, node in enumerate(model.nodes, 1):
        truths = reached[number]
        assert (node.stats.size or 0) == len(truths)
        if truths and regression:
            assert node.prediction == pytest.approx(np.mean(truths))
        elif truths:
            assert node.stats.counts == Counter(truths)
            assert truths.count(node.prediction) == max(node.stats.counts.values())
        for child in node.children:
            assert reached[model.number(child)] or child.prediction == node.prediction
    assert name == "every row stops" or model.thresholds["x2"][-1] > 0.55


@pytest.mark.parametrize("algorithm", ["c45", "cart"])
def test_below_a_kept_leaf_grows_the_tree_of_its_rows(algorithm):
    features, target = table()
    options = {"algorithm": algorithm, "prune": "pessimistic"}
    whole = train(features, target, start=stale(Threshold("x2", 0.3, 0)), max_depth=4, **options)
    for child, is_in in zip(whole.model.root.children, (np.less, np.greater), strict=True):
        rows = is_in(features[2], 0.3).nonzero()[0]
        part = [[cells[row] for row in rows] for cells in (*features, target)]
        own = train(part[:-1], part[-1], max_depth=3, **options).model.root
        assert (child.stats, child.split, child.leaves) == (own.stats, own.split, own.leaves)
    assert whole.leaves > 2


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_tree_set_on_its_own_table_gives_the_same_bytes(regression, weighted):
    features, target = table(regression)
    weights = np.linspace(0.1, 2, len(target)) if weighted else None
    options = {"algorithm": "cart", "max_depth": 5}
    first = train(features, target, weights, **options)
    again = train(features, target, weights, start=first.model.root, **options)
    assert again.to_json() == first.to_json()
    assert again.summary.splitlines()[:2] == first.summary.splitlines()[:2]


@pytest.mark.parametrize("limit", [{"max_depth": 0}, {"max_leaves": 1}])
def test_a_limit_stops_growth_but_cuts_no_kept_split(limit):
    assert train(*table(), start=STARTS["is missing"](), **limit).leaves == 3


@pytest.mark.parametrize(
    "split",
    [IsMissing("x9"), Threshold("x1", 1), Subset("x0", ((1,), (2,))), Subset("x1", ((1,), (2,)))],
)
def test_a_split_that_does_not_suit_the_table_is_refused(split):
    with pytest.raises(dt.TableError, match=f"no feature '{split.feature}'"):
        train(*table(), start=stale(split))
