"""Directions and ordered levels, checked on a row from every region of a tree."""

import itertools
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.model.splits import Subset, Threshold
from dtree_export.model.tree import Node
from dtree_export.training.prepare import binning
from tests.training.tables import train

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
# No row has the level "never".
LEVELS = ["low", "mid", "never", "high", "top"]
POOLS = [range(7), [x / 4 for x in range(6)], LEVELS, ["no", "yes"], list("pqr")]


def random_case(rng):
    """Effects lean the way of the constraints, but have dips, interactions, blanks and noise."""
    rows, signs = rng.choice([40, 300]), [rng.choice([1, -1, 0]) for _ in range(3)]
    signs.insert(rng.randrange(4), rng.choice([1, -1]))
    columns, effects = [], []
    for pool, sign in zip(POOLS, [*signs, 0], strict=True):
        effect = {x: sign * at / len(pool) + rng.gauss(0, 0.3) for at, x in enumerate(pool)}
        seen, blanks = [x for x in pool if x != "never"], rng.choice([0, 0.15])
        columns.append([None if rng.random() < blanks else rng.choice(seen) for _ in range(rows)])
        effects.append([effect.get(cell, 0.5) for cell in columns[-1]])
    signal = np.sum(effects, axis=0) + 2 * np.prod(rng.sample(effects, 2), axis=0)
    signal += [rng.gauss(0, 0.3) for _ in signal]
    options = {
        "increasing": [f"x{at}" for at, sign in enumerate(signs) if sign > 0],
        "decreasing": [f"x{at}" for at, sign in enumerate(signs) if sign < 0],
        "ordered": {"x2": LEVELS},
        "max_leaves": rng.choice([None, None, 7]),
    }
    weights = [rng.uniform(0.2, 3) for _ in signal] if rng.random() < 0.3 else None
    return columns, signal, weights, signs, options


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("prune", ["none", "pessimistic", "cv"])
@pytest.mark.parametrize("kind", ["compact", "textbook", "regression"])
def test_no_region_moves_the_wrong_way(kind, prune, seed, monkeypatch):
    rng = random.Random(f"{kind} {prune} {seed}")
    if seed % 3 == 0:
        monkeypatch.setattr(binning, "EXACT_ROWS", 10)
        monkeypatch.setattr(binning, "_BINS", 3)
    columns, target, weights, signs, options = random_case(rng)
    algorithms = {"textbook": ["id3", "c45", "cart"], "regression": ["cart", "compact"]}
    options |= {"prune": prune, "algorithm": rng.choice(algorithms.get(kind, [kind]))}
    if kind != "regression":
        positive, other = rng.sample(["a", "b"], 2)
        target = np.where(target > np.quantile(target, 0.65), positive, other).tolist()
        options |= {
            "goal": rng.choice(["label", "probability"]),
            "cost": {"a": 4 ** (seed % 3 - 1)},
        }
        options["positive"] = positive if weights or seed % 2 else None
    tree = dt.load(train(columns, target, weights, **options).to_json())
    assert tree.leaves <= (options["max_leaves"] or 999)
    # Each threshold stands for the numbers from the one before it.
    cuts = [tree.model.thresholds.get(name, []) for name in ("x0", "x1")]
    axes = [[*own, 99.0] for own in cuts] + POOLS[2:]
    axes = [[*axis, None] + ["unseen"] * (at >= 2) for at, axis in enumerate(axes)]
    rows = [list(row) for row in itertools.product(*axes)]
    answers = np.array(tree.predict(rows))
    if kind != "regression":
        chances = tree.predict_proba(rows)[:, tree.classes.index(positive)]
        answers = np.column_stack([chances, answers == positive])
    grid = answers.reshape(*map(len, axes), -1)
    for at, sign in enumerate(signs):
        in_order = grid.take(range(axes[at].index(None)), axis=at)
        assert (np.diff(in_order, axis=at) * sign >= 0).all()
    for split in tree.model.splits:
        if isinstance(split, Subset) and split.feature == "x2" and split.other is not None:
            assert [*split.groups[0], *split.groups[1]] == LEVELS


@pytest.mark.parametrize("regression", [False, True])
def test_a_constraint_that_the_tree_already_meets_changes_nothing(regression):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 3, (2, 2000))
    signal = x[0] - x[1] + rng.normal(size=2000)
    target = signal if regression else np.where(signal > 0.7, "bad", "good").tolist()
    free, bound = train(x, target), train(x, target, increasing="x0", decreasing="x1")
    assert free.leaves > 5
    assert bound.model.root == free.model.root
    assert "never falls with x0, and never rises with x1." in bound.summary


def test_a_constrained_feature_is_put_off_if_its_leaves_would_cross():
    rng = np.random.default_rng(0)
    x = rng.random((3, 3000))
    target = 2.2 * x[0] + 2 * x[1] + 2 * x[2] + rng.normal(0, 0.1, 3000)
    tree = train(x, target, increasing="x0")
    assert train(x, target).model.root.split.feature == "x0" != tree.model.root.split.feature
    assert np.var(tree.predict(x.T) - target) < 0.1 * np.var(target)


def test_the_direction_is_that_of_the_positive_class():
    x, target = [range(90)], ["good"] * 60 + ["bad"] * 30
    assert train(x, target, increasing="x0").leaves == 2
    assert train(x, target, decreasing="x0").leaves == 1
    assert train(x, target, decreasing="x0", positive="good").leaves == 2


@pytest.mark.parametrize("values", [[False, True], ["N", "Y"], ["no", "yes"], [0, 1]])
def test_no_is_below_yes(values):
    rows = [[values[1], "bad"]] * 3 + [[values[0], "good"]] * 5
    assert dt.train(rows, increasing=[1]).leaves == 2
    assert dt.train(rows, decreasing=[1]).leaves == 1


@pytest.mark.parametrize("way", ["text", "dict", "pandas", "polars"])
def test_each_way_to_declare_an_order(way):
    levels = ["<5", "5<=x<9", "9+"]
    cells = [levels[at] for at in (2, 0, 1)] * 30
    table = {"age": cells, "y": ["a", "a", "b"] * 30}
    frame, options = pl.DataFrame(table), {}
    assert dt.train(frame).leaves == 2
    if way == "pandas":
        frame = pd.DataFrame(table | {"age": pd.Categorical(cells, levels, ordered=True)})
    elif way == "polars":
        frame = frame.cast({"age": pl.Enum(levels)})
    else:
        options["ordered"] = "age=<5 < 5<=x<9<9+" if way == "text" else {"age": levels}
    tree = dt.train(frame, **options)
    (feature,) = dt.load(tree.to_json()).model.features
    assert (tree.leaves, list(feature.values), feature.ordered) == (3, levels, True)


def test_kept_splits_that_cross_are_refused():
    start = Node("a", split=Threshold("x0", 1.5, 0), children=(Node("a"), Node("b")))
    with pytest.raises(dt.OptionError, match="must be kept"):
        train([range(6)], "aabbbb", start=start, increasing="x0")


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("aab", {"increasing": "x1"}, "no order.*ordered="),
        ("aab", {"increasing": "x7"}, "no column 'x7'"),
        ("aab", {"increasing": "y"}, "is the target"),
        ("aab", {"increasing": "x0", "decreasing": "x0"}, "both"),
        ("abc", {"decreasing": "x0"}, "one of two classes"),
        ("aab", {"ordered": "x1=p<q"}, "lacks 'r'"),
        ("aab", {"ordered": "x1=p<q<P<r<p"}, "twice"),
        ("aab", {"ordered": "x1=p<<q<r"}, "cannot be"),
        ("aab", {"ordered": "x0=0<1<2<many"}, "cannot be"),
        ("aab", {"ordered": "x1"}, "with its levels"),
        ("aab", {"ordered": {"x1": {"p", "q", "r"}}}, "with its levels"),
    ],
)
def test_refusals(target, options, message):
    with pytest.raises(dt.OptionError, match=message):
        train([range(3), "pqr"], target, **options)
