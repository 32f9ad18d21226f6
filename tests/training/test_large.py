"""Tables that are long, wide, or rich in values or classes."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.tables.columns import Numbers
from dtree_export.training.prepare.binning import EXACT_ROWS, bin_features
from dtree_export.training.prepare.sample import Sample, Target
from dtree_export.training.split.histogram import Block
from dtree_export.training.split.kept_histograms import bundled
from tests.training.tables import train, words

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
ROWS = EXACT_ROWS + 10_000


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.normal(size=ROWS),
        lambda rng: rng.lognormal(0, 30, ROWS),
        lambda rng: 1.7e18 + rng.integers(0, 1e9, ROWS),
        lambda rng: rng.random(ROWS) + 1e9 * rng.integers(0, 2, ROWS),
        lambda rng: rng.choice([0.0, -0.0, np.nan, -np.nan, np.inf, -1e308, 1e-300], ROWS),
        lambda rng: np.where(rng.random(ROWS) < 0.9, 0, rng.normal(size=ROWS)),
    ],
)
def test_each_number_is_coded_as_the_first_bin_that_reaches_it(make):
    cells = make(np.random.default_rng(0))
    binned = bin_features([Numbers("x", cells)], ROWS)
    expected = np.where(np.isnan(cells), 0, binned.edges[1:].searchsorted(cells) + 1)
    assert (binned.codes[0] == expected).all()
    assert binned.widths[0] > min(128, len(np.unique(cells)) - 1)


@pytest.mark.parametrize("algorithm", ["cart", "compact"])
def test_thresholds_are_exact_although_numbers_are_binned(algorithm):
    rng = np.random.default_rng(0)
    x = rng.random((3, ROWS))
    x[1, rng.random(ROWS) < 0.1] = np.nan
    labels = (x[0] > 0.31234) * 1 + ((x[0] > 0.31234) & ~(x[1] <= 0.77777))
    tree = train(x, words(labels), algorithm=algorithm)
    assert tree.leaves == 3
    assert tree.predict(x.T) == words(labels)


@pytest.mark.parametrize("regression", [False, True])
def test_a_large_tree_s_statistics_are_those_of_the_rows_that_it_routes(regression):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(3, ROWS))
    x[rng.random(x.shape) < 0.05] = np.nan
    signal = np.nansum(x, axis=0) + rng.normal(size=ROWS)
    target = signal if regression else words(signal > 0)
    tree = train(
        x, target, rng.random(ROWS) + 0.5 if regression else None, algorithm="cart", max_depth=7
    )
    leaves = [tree.model.root]
    while any(node.children for node in leaves):
        leaves = [child for n in leaves for child in n.children or [n]]
    answers, routed = np.unique(tree.predict(x.T), return_counts=True)
    for answer, rows in zip(answers.tolist(), routed.tolist(), strict=True):
        assert rows == sum(leaf.stats.size for leaf in leaves if leaf.prediction == answer)


def wide(rng):
    x = rng.random((5000, 300))
    return x, words(x[1234] > 0.5), 2


def many_values(rng):
    codes = np.append(np.arange(50_000), rng.integers(0, 50_000, 150_000))
    return [words(codes), rng.random(len(codes))], words(codes % 2), 2


def many_classes(rng):
    x = rng.random((3, 20_000))
    return x, words(x[0] * 500), 500


@pytest.mark.parametrize("make", [wide, many_values, many_classes])
def test_memory_is_in_proportion_to_the_table(make):
    features, target, leaves = make(np.random.default_rng(0))
    tracemalloc.start()
    tree = train(features, target)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert tree.leaves == leaves
    assert peak < 400 * len(features) * len(target)


@pytest.mark.parametrize("weighted", [False, True])
def test_two_columns_that_are_counted_together_get_their_own_counts(weighted):
    rng, rows = np.random.default_rng(0), 5000
    codes = [rng.integers(0, size, (1, rows)).astype(np.uint8) for size in (30, 13)]
    blocks = [Block(np.array([0]), codes[0], 5), Block(np.array([1]), codes[1], 4)]
    weights = rng.integers(1, 9, rows).astype(float) if weighted else None
    target = Target(2, rng.integers(0, 2, rows), weights)
    sample = Sample(target, np.arange(500, rows), rng.integers(0, 2, rows - 500), 2)
    (bundle,) = bundled(blocks)
    for at, sums in bundle.histograms([sample, sample]).items():
        expected = np.zeros(sums.shape[1:])
        for row, node in zip(sample.rows, sample.node, strict=True):
            expected[target.labels[row], node, codes[at][0, row]] += weights[row] if weighted else 1
        assert (sums[-1] == expected).all()
    assert "_joint" in vars(bundle)


def test_a_long_pandas_frame_reads_as_its_polars_twin():
    rng, rows = np.random.default_rng(0), 110_000
    plan = rng.choice(np.array(["basic", "plus", "pro"], object), rows)
    plan[-500:] = [None, "new"] * 250
    label = np.where((plan == "plus") | pd.isna(plan), "yes", "no").astype(object)
    columns = {"plan": plan, "late": [None] * (rows - 9) + ["x"] * 9, "label": label}
    frame = pd.DataFrame(columns)
    twin = pl.DataFrame({name: pl.Series(list(x), dtype=pl.String) for name, x in columns.items()})
    tree = dt.train(frame)
    assert tree == dt.train(twin) == tree.refit(frame)
    assert tree.predict(frame) == label.tolist()
