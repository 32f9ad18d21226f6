import warnings

import numpy as np
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.predict.drift import rounded_range
from tests.support import EXAMPLES

LOANS = pl.read_csv(EXAMPLES / "loans.csv", null_values=["?", ""]).drop("id")
TREE = dt.train(LOANS)


def drift(frame):
    with warnings.catch_warnings(record=True, action="always") as told:
        TREE.predict(frame)
    return [text for each in told if (text := str(each.message)).startswith("Drift")]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"income": pl.lit(None, pl.Float64)}, "'income': 100% of its cells are blank, against"),
        ({"income": pl.col("income") / 1000}, "'income': .* are outside its training range"),
        ({"home": pl.col("home").replace("rent", "tenant")}, "'home': .* the tree has not seen"),
    ],
)
def test_a_feature_that_has_moved_far_is_named(change, words):
    (told,) = drift(LOANS.with_columns(**change))
    with pytest.warns(dt.DtreeWarning, match=words):
        warnings.warn(told, dt.DtreeWarning, stacklevel=1)


def test_fair_samples_and_single_rows_raise_no_notice():
    assert not any(drift(LOANS.sample(30, seed=seed)) for seed in range(30))
    assert not drift(LOANS.head(1).with_columns(income=None))


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([0.123, 4567], (0.12, 4600)),
        ([-0.123, 0.3, np.nan, np.inf], (-0.13, 0.3)),
        ([np.inf], None),
    ],
)
def test_a_range_is_rounded_outward(numbers, expected):
    assert rounded_range(np.array(numbers)) == expected


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
def test_evaluate_says_how_far_the_leaves_shares_have_moved():
    assert TREE.evaluate(LOANS).leaf_shift == pytest.approx(0)
    owners = LOANS.filter(pl.col("home").str.to_lowercase() == "own")
    assert TREE.evaluate(owners).leaf_shift == pytest.approx(1 - len(owners) / len(LOANS))
    rng = np.random.default_rng(0)
    fair = [TREE.evaluate(LOANS[rng.integers(0, 400, 40)]) for _ in range(30)]
    mean = np.mean([each.leaf_shift for each in fair])
    assert mean == pytest.approx(fair[0].leaf_shift_by_chance, rel=0.25)
