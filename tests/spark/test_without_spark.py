"""What needs no Spark session."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from dtree_export.spark.moments import two_points
from tests.support import EXAMPLES


def test_pyspark_is_not_imported_for_any_other_table():
    script = (
        "import sys, dtree_export as dt\n"
        "tree = dt.train(path := sys.argv[1]).refit(path)\n"
        "tree.predict(path), tree.apply(path), tree.predict_proba(path), tree.evaluate(path)\n"
        "tree.export('sql', dialect='spark')\n"
        "assert not {'pyspark', 'py4j'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, EXAMPLES / "loans.csv"], check=True)


@pytest.mark.parametrize("cells", [[5.0], [2.0, 2.0], [1.0, 3.0], [0.0, 0.0, 1.0, 90.0, 1e4]])
def test_two_points_have_a_group_s_moments_and_lie_within_it(cells):
    cells, centre = np.array(cells), 7.0
    weights = np.arange(1.0, len(cells) + 1)
    sums = {"node": 1, "least": cells.min(), "most": cells.max(), "weight": weights.sum()}
    sums |= {"first": weights @ (cells - centre), "second": weights @ (cells - centre) ** 2}
    points, shares = two_points(pl.DataFrame([sums]), np.array([centre]))
    assert cells.min() == points[0] <= points[1] <= cells.max()
    for power in (0, 1, 2):
        assert shares.ravel() @ points**power == pytest.approx(np.average(cells**power, 0, weights))
