import numpy as np
import pandas as pd
import pytest

from tests.formats.pipelines import (
    UNKNOWN,
    answers,
    assert_same_answers,
    assert_same_on,
    random_pipeline,
)

pytestmark = pytest.mark.filterwarnings("ignore")
QUICK = 10


def odd_rows(frame):
    """Yield a few rows with one column missing, unknown or far out, for each column in turn."""
    rows = frame.head(25)
    for name in frame.columns.drop(["nested", "tagged"]):
        gap = pd.Series(np.nan, rows.index, object if name in ("island", "colour") else float)
        yield rows.assign(**{name: gap})
    for name, cell in [*UNKNOWN.items(), ("price", -7.0), ("mass", -1e6), ("eggs", 10**9)]:
        yield rows.assign(**{name: cell})
    yield rows.assign(eggs=np.arange(25) / 2, wing=np.arange(25) / 2)


@pytest.mark.parametrize(
    "seed", [*range(QUICK), *(pytest.param(x, marks=pytest.mark.slow) for x in range(QUICK, 70))]
)
def test_a_random_pipeline_agrees_with_scikit_learn(seed):
    fitted, frame = random_pipeline(seed)
    tree = assert_same_answers(fitted, frame)
    assert tree.leaves > 1
    taken = [rows for rows in odd_rows(frame) if answers(fitted, rows)]
    assert len(taken) >= 6
    assert_same_on(fitted, tree, pd.concat(taken, ignore_index=True))
