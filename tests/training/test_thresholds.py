import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_export as dt
from dtree_export.training.build.thresholds import thresholds_between


def between(low, high):
    return thresholds_between(np.array([low], float), np.array([high], float))[0]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(1.9, 3, 2.5), (1, 2, 1.5), (10, 30, 20), (-1, 1, 0), (4.9, 5, 4.95), (28311, 31950, 30000)],
)
def test_the_shortest_decimal_near_the_middle(low, high, expected):
    assert between(low, high) == expected


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True)
)
def test_a_threshold_separates_its_gap(pair):
    low, high = sorted(pair)
    assert low <= between(low, high) < high


@given(st.integers(-99_999, 99_999), st.integers(1, 500), st.integers(0, 6))
def test_32_bit_storage_flips_no_short_decimal(start, gap, places):
    low, high = start / 10**places, (start + gap) / 10**places
    threshold = between(low, high)
    assert low + (high - low) / 5 < threshold < high - (high - low) / 5
    values = np.append(np.arange(start, start + gap + 1) / 10**places, threshold)
    assert ((values.astype(np.float32).astype(float) <= threshold) == (values <= threshold)).all()


@pytest.mark.parametrize(
    ("algorithm", "numbers", "expected"),
    [
        ("compact", [1, 2, 3], 2),
        ("cart", [1, 2, 3], 2.5),
        ("compact", [0.5, 2, 3], 2.5),
        ("compact", [-9, -3, -2], -3),
    ],
)
def test_compact_cuts_whole_numbers_at_a_whole_one(algorithm, numbers, expected):
    rows = [[number, label] for number, label in zip(numbers, "aab", strict=True)] * 20
    assert dt.train(rows, algorithm=algorithm).model.thresholds == {"col1": [expected]}


def test_a_feature_is_open_if_some_value_was_seen_only_once():
    rows = [["f", "N1", "no", "a"], ["m", "E2", "no", "b"]] * 30 + [["f", "W3", "yes", "a"]]
    tree = dt.train(rows, names=["sex", "postcode", "flag"])
    assert [feature.open for feature in tree.model.features] == [False, True, False]
