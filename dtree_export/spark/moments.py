"""Turns the sums of a regression's groups of rows into rows that score just as they do.

A group has the `least` and the `most` of its true answers, their total `weight`, and their `first`
and `second` weighted moments about a centre of their `node`.
"""

import numpy as np
import polars as pl

from dtree_export.errors import TableError
from dtree_export.support.arrays import Floats

# A variance loses as many digits as the centre is far from the rows, in squared ranges.
_FARTHEST = 100


def is_precise(groups: pl.DataFrame) -> bool:
    """Whether each node's centre is near enough to its rows."""
    width = pl.col("most").max().over("node") - pl.col("least").min().over("node")
    is_near = (pl.col("first") / pl.col("weight")).abs() <= _FARTHEST * width
    return bool(groups.select((is_near | (width == 0)).all()).item())


def two_points(groups: pl.DataFrame, centres: Floats) -> tuple[Floats, Floats]:
    """Return two answers for each group, and their shares of its weight, of shape (2, groups).

    This is Gauss–Radau quadrature: one is the group's least, and the pair has its mean and
    variance. Both lie within its range, so they stay on its side of the tree's answer.
    """
    least, most, weight, first, second = (
        groups[name].to_numpy() for name in ("least", "most", "weight", "first", "second")
    )
    if not np.isfinite(second).all():
        raise TableError("The true answers are too large for Spark to square. Scale them down.")
    offset, width = first / weight, most - least
    gap = np.clip(centres[groups["node"].to_numpy() - 1] - least + offset, 0, width)
    variance = np.maximum(second / weight - offset**2, 0)
    reach = np.minimum(gap + variance / np.where(gap > 0, gap, np.inf), width)
    upper = gap / np.where(reach > 0, reach, np.inf)
    return np.append(least, least + reach), np.array([1 - upper, upper])
