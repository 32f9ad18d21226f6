import math
import sys

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from dtree_export.support.floats import equivalent_double, last_double, single

FINITE = st.floats(allow_nan=False, allow_infinity=False)
EDGES = [0.0, 5e-324, 2.0**-149, 2.0**-126, 0.1, 1.0, 2.5, 2.0**128 - 2.0**104, 2.0**128, 1e300]


@given(FINITE)
@example(2.0**128 - 2.0**103)
def test_single_rounds_as_numpy_does(number):
    with np.errstate(over="ignore"):
        assert single(number) == float(np.float32(number))


@given(FINITE | st.floats(allow_nan=False, allow_infinity=False, width=32))
def test_the_equivalent_double_is_the_last_that_rounds_to_at_most_the_threshold(threshold):
    near = [math.nextafter(x, way) for x in EDGES for way in (0, x, math.inf)]
    for each in (threshold, *near, *(-x for x in near)):
        found = equivalent_double(each)
        assert single(found) <= each < single(math.nextafter(found, math.inf))


@given(FINITE.filter(lambda x: x < sys.float_info.max))
def test_bisection_finds_the_very_double(edge):
    assert last_double(lambda x: x <= edge, -math.inf, sys.float_info.max) == edge
