"""What a page shows of a tree on a table. It is all summaries, and holds no row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from dtree_export.evaluate.by_leaf import leaf_scores
from dtree_export.evaluate.curves import Gains, Point, calibration, gains
from dtree_export.evaluate.distributions import Distribution, distributions
from dtree_export.evaluate.evaluation import Evaluation
from dtree_export.evaluate.scoring import Routed, score
from dtree_export.model.tree import Node, Stats
from dtree_export.support.arrays import Floats
from dtree_export.tables.columns import Numbers, TypedColumn

# "renewal" is a holdout of `train --from`, whose old splits may have seen its rows. "training" is
# a table whose rows fill the leaves just as training's did.
Origin = Literal["holdout", "renewal", "table", "training"]


@dataclass(frozen=True)
class Evidence:
    """The scores and curves of one table, and where its rows came from."""

    origin: Origin
    # The table's file, without its folder.
    name: str | None
    scores: Evaluation
    # The scores of the best answer that is the same for every row.
    baseline: Evaluation
    gains: list[Gains]
    calibration: list[Point]
    distributions: Mapping[int, Distribution]


def gather(
    routed: Routed, cells: Mapping[str, NDArray[Any]], origin: Origin, name: str | None = None
) -> Evidence:
    """Sum up these rows. `cells` has each used feature's numbers or codes."""
    given = routed.weights
    weights = np.ones(len(routed.stops)) if given is None else given / given.max()
    leaves = leaf_scores(routed, routed.model.positive)
    return Evidence(
        "training" if origin == "table" and _is_as_trained(routed) else origin,
        name,
        replace(score([routed]), leaves=leaves),
        _baseline(routed, weights),
        gains(routed, weights),
        calibration(routed, weights, leaves),
        distributions(routed, cells),
    )


def cells_of(columns: Iterable[TypedColumn], rows: NDArray[Any] | slice) -> dict[str, NDArray[Any]]:
    return {x.name: (x.cells if isinstance(x, Numbers) else x.codes)[rows] for x in columns}


def _is_as_trained(routed: Routed) -> bool:
    nodes = routed.model.nodes
    rows = np.bincount(routed.stops, minlength=len(nodes)).tolist()
    pairs = zip(nodes, rows, strict=True)
    is_alike = all(node.children or node.stats.size == own for node, own in pairs)
    return is_alike and len(routed.stops) == nodes[0].stats.size


def _baseline(routed: Routed, weights: Floats) -> Evaluation:
    """Score a lone leaf that knows this table's mean, or its classes' shares."""
    model = routed.model
    if model.is_regression:
        leaf = Node(float((weights / weights.sum()) @ routed.truth))
    else:
        sums = zip(routed.labels, np.bincount(routed.truth, weights).tolist(), strict=False)
        totals = {label: total for label, total in sums if total}
        cheapest = max(totals, key=lambda label: totals[label] * model.target.costs.get(label, 1))
        leaf = Node(cheapest, Stats(weights=totals))
    lone = replace(model, root=leaf, smoothing=0, counted=None)
    return score([routed._replace(model=lone, nodes=[leaf], stops=np.zeros_like(routed.stops))])
