import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_export as dt
from dtree_export.model.rounding import misleads, shown
from dtree_export.support.floats import equivalent_double
from tests.support import chain

EDGE = 2.5000001192092896


def tree_at(*thresholds):
    """A path on which each split is below the high branch of the last."""
    document = chain(len(thresholds))
    node = document["tree"]
    for threshold in thresholds:
        low, node = node["branches"]
        low["<="] = node[">"] = threshold
    return dt.load(document)


@pytest.mark.parametrize(
    ("threshold", "low", "high"),
    [
        (EDGE, "x <= 2.5", "x > 2.5"),
        (-2.4999998807907104, "x <= -2.5", "x > -2.5"),
        (2.9999999543210987, "x < 3", "x >= 3"),
        (math.nextafter(2.45, 0), "x < 2.45", "x >= 2.45"),
        (equivalent_double(0), "x <= 0", "x > 0"),
        (equivalent_double(1250000), "x <= 1250000", "x > 1250000"),
        (1700002041.202999, "x <= 1700002041", "x > 1700002041"),
        (26.143749237060547, "x < 26.14375", "x >= 26.14375"),
        (51.50735123, "x <= 51.50735123", "x > 51.50735123"),
    ],
)
def test_views_round_only_a_noisy_threshold(threshold, low, high):
    tree = tree_at(threshold)
    assert [tree.explain([x]).rule for x in (-math.inf, math.inf)] == [low, high]
    for text in (tree.show(), tree.show(rules=True)):
        assert f"{low} " in text.replace("\n", " ") + " "
    assert all(repr(threshold) in text for text in (tree.to_json(), tree.export()))


@given(st.integers(-999_999, 999_999), st.integers(-12, 6), st.floats(-3e-6, 3e-6))
def test_rounding_moves_no_short_or_whole_number_across(digits, power, noise):
    number = float(Decimal(digits).scaleb(power))
    threshold = number * (1 + noise)
    assert math.isclose(shown(threshold), threshold, rel_tol=1.001e-6)
    assert not any(misleads(threshold, x) for x in (number, math.floor(number), math.ceil(number)))


def test_two_thresholds_on_a_path_never_look_alike():
    near = equivalent_double(float(np.nextafter(np.float32(2.5), np.float32(3))))
    text = tree_at(EDGE, near, 7.500000238418579).show()
    assert all(f"x <= {number} " in text for number in (EDGE, near, 7.5))


def test_a_value_between_the_two_numbers_is_explained_by_the_exact_one():
    explained = tree_at(EDGE).explain([[2.5], [2.5000001], [2.5]])
    rules = ["x <= 2.5", f"x <= {EDGE}", "x <= 2.5"]
    assert [x.rule for x in explained] == [x.steps[0].condition for x in explained] == rules
    assert tree_at(2.999999954321099).explain([2.99999999]).rule == "x > 2.999999954321099"


def test_predict_explains_such_a_value_apart_from_its_neighbours(tmp_path):
    rows = [{"x": x} for x in (2.5, 2.5000001, 1.0)]
    tree_at(EDGE).write_predictions(rows, tmp_path / "out.csv", explain=True)
    lines = (tmp_path / "out.csv").read_text().splitlines()[1:]
    assert [line.split(",")[1] for line in lines] == ["x <= 2.5", f"x <= {EDGE}", "x <= 2.5"]


def test_diff_spells_out_a_sliver_and_rounds_the_rest():
    assert [x.rule for x in tree_at(EDGE).diff(tree_at(2.5)).regions] == [f"2.5 < x <= {EDGE}"]
    (region,) = tree_at(EDGE).diff(tree_at(1)).regions
    assert (region.rule, region.example) == ("1 < x <= 2.5", {"x": 2.5})


def test_a_picture_rounds_too(tmp_path):
    tree_at(2.9999999543210987).save(tmp_path / "tree.mmd")
    text = (tmp_path / "tree.mmd").read_text(encoding="utf-8")
    assert "≥ 3" in text
    assert "2.99" not in text
