"""Whatever the table and the options, the saved tree routes each row as training counted it."""

import random
from collections import Counter

import numpy as np
import pytest

import dtree_export as dt
from dtree_export.model.interpreter import check_row, path
from dtree_export.model.tree import walk
from dtree_export.training.prepare import binning
from tests.training.tables import train

pytestmark = pytest.mark.filterwarnings(
    "ignore::dtree_export.DtreeWarning", "error::RuntimeWarning"
)
EXTREMES = [np.inf, -np.inf, 0.0, -0.0, 1e308, -1e308, 5e-324, 1 + 2e-16, 1.0]


def cells(rng, rows):
    draw = rng.choice(
        [
            rng.random,
            lambda: rng.choice(EXTREMES) if rng.random() < 0.3 else rng.gauss(0, 1),
            lambda: float(rng.randrange(3)),
            lambda: f"v{rng.randrange(4)}",
            lambda: f"v{rng.randrange(rows)}",
        ]
    )
    blanks = rng.choice([0, 0.1, 0.9])
    return [draw(), *(None if rng.random() < blanks else draw() for _ in range(rows - 1))]


@pytest.mark.parametrize("seed", range(150))
def test_each_node_holds_the_rows_that_reach_it(seed, monkeypatch):
    rng = random.Random(seed)
    if seed % 2:
        monkeypatch.setattr(binning, "EXACT_ROWS", 10)
        monkeypatch.setattr(binning, "_BINS", rng.choice([2, 7]))
    rows, classes = rng.choice([1, 2, 7, 40, 200]), rng.choice([0, 2, 3, 30])
    features = [cells(rng, rows) for _ in range(rng.randint(1, 3))]
    noise = [rng.random() + (cell is None) for cell in features[0]]
    scale = rng.choice([1, 1e300, 1e-300])
    target = [f"c{int(x * classes) % classes}" if classes else x * scale for x in noise]
    weights = [10 ** rng.uniform(-9, 9) for _ in target] if rng.random() < 0.3 else None
    options = {"goal": rng.choice([None, "label", "probability"])}
    if classes and rng.random() < 0.4:
        options["cost"] = {target[0]: 10 ** rng.uniform(-30, 30)}
    is_number = not isinstance(features[0][0], str)
    if is_number and (not classes or len(set(target)) == 2) and rng.random() < 0.6:
        options[rng.choice(["increasing", "decreasing"])] = "x0"
    tree = train(
        features,
        target,
        weights,
        task="classification" if classes else "regression",
        algorithm=rng.choice(["cart", "compact", *["id3", "c45"] * bool(classes)]),
        prune=rng.choice([None, "none", "pessimistic", "cv"]),
        min_leaf=rng.choice([None, 1, 4]),
        max_leaves=rng.choice([None, None, 5]),
        cv=2 if rows > 1 and rng.random() < 0.3 else None,
        trace=rng.random() < 0.3,
        **options,
    )
    model = dt.load(tree.to_json()).model
    reached = Counter({id(model.root): rows})
    for row in zip(*features, strict=True):
        reached.update(id(node) for node, _ in path(model.root, check_row(model, row))[1:])
    assert all(node.stats.size == reached[id(node)] for node, _ in walk(model.root))
    assert "nan" not in tree.summary + tree.trace
