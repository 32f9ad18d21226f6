import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtree_export.training.build.thresholds import thresholds_between


def between(low, high):
    return thresholds_between(np.array([low], float), np.array([high], float))[0]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(1.9, 3, 2.5), (1, 2, 1.5), (10, 30, 20), (-1, 1, 0), (0.1, 0.2, 0.15), (28311, 31950, 30000)],
)
def test_the_shortest_decimal_near_the_middle(low, high, expected):
    assert between(low, high) == expected


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True)
)
def test_a_threshold_separates_its_gap(pair):
    low, high = sorted(pair)
    assert low <= between(low, high) < high
