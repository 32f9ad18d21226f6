import random

import pytest

from dtree_export.model.interpreter import choose
from dtree_export.training.prune import lookahead
from dtree_export.training.split import kept_histograms, splitter
from tests.training import naive, naive_compact
from tests.training.tables import train

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def random_table(rng, regression):
    size, classes = rng.choice([5, 20, 60]), rng.choice([2, 3, 25])
    columns = []
    for _ in range(rng.randint(1, 4)):
        pool = rng.choice(
            [list("abc"), list("pqrstuv"), [0.5, 1.5], [x / 4 for x in range(-9, 40)]]
        )
        blanks = rng.choice([0, 0, 0.25])
        rest = [None if rng.random() < blanks else rng.choice(pool) for _ in range(size - 1)]
        columns.append([rng.choice(pool), *rest])
    labels = [rng.randrange(classes) for _ in range(size)]
    target = [label / 8 if regression else f"c{label}" for label in labels]
    weights = [rng.choice([0.5, 1, 3]) for _ in target] if rng.random() < 0.4 else None
    return columns, target, weights


def assert_same(node, expected, rows):
    assert node.stats.size == len(rows)
    if not isinstance(expected, tuple):
        assert not node.children
        assert node.prediction == pytest.approx(expected)
        return
    column, branches = expected
    assert node.split.feature == f"x{column}"
    assert len(node.children) == len(branches)
    for ids, subtree in branches:
        part = [row for row in rows if id(row) in ids]
        (taken,) = {choose(node.split, row[column]) for row in part}
        assert_same(node.children[taken], subtree, part)


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("kind", ["id3", "c45", "cart", "cart regression"])
def test_the_engine_grows_the_naive_tree(kind, seed, monkeypatch):
    rng = random.Random(seed)
    algorithm, regression = kind.split()[0], "regression" in kind
    if seed % 2:
        # Small tables then take the path of large ones: a column at a time, by subtraction.
        monkeypatch.setattr(splitter, "_FULL_BLOCK", 1)
        monkeypatch.setattr(kept_histograms, "_LEAST_ROWS", 0)
        monkeypatch.setattr(kept_histograms, "_LEAST_FILL", 0)
    columns, target, weights = random_table(rng, regression)
    min_leaf, depth = rng.choice([1, 1, 3]), rng.choice([2, 99])
    task = "regression" if regression else "classification"
    model = train(
        columns, target, weights, algorithm=algorithm, task=task, min_leaf=min_leaf, max_depth=depth
    ).model
    rows = [list(row) for row in zip(*columns, target, weights or [1] * len(target), strict=True)]
    values = [feature.values or None for feature in model.features]
    expected = naive.grow(rows, values, model.target.values, algorithm, min_leaf, depth)
    assert_same(model.root, expected, rows)


def table_with_a_signal(rng, regression):
    size, classes = rng.choice([30, 80, 160]), rng.choice([2, 2, 3, 5])
    pools = [list("abc"), list("pqrstuv"), [x / 4 for x in range(-9, 20)], list(range(6))]
    columns, signal = [], [rng.gauss(0, 0.15) for _ in range(size)]
    for pool in rng.sample(pools, rng.randint(1, 4)):
        blanks, steps = rng.choice([0, 0, 0.2]), sorted(rng.random() for _ in pool)
        effects = dict(zip(pool, steps, strict=True)) | {None: rng.random()}
        columns.append([None if rng.random() < blanks else rng.choice(pool) for _ in signal])
        signal = [x + effects[cell] for x, cell in zip(signal, columns[-1], strict=True)]
    target = [x if regression else f"c{int(x * 2.5) % classes}" for x in signal]
    weights = [rng.choice([0.5, 1, 3]) for _ in target] if rng.random() < 0.4 else None
    return columns, target, weights


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_engine_grows_and_prunes_the_naive_compact_tree(task, seed, monkeypatch):
    # The naive trainer does not look ahead.
    monkeypatch.setattr(lookahead, "_MOST_LEAVES", 0)
    columns, target, weights = table_with_a_signal(random.Random(seed), task == "regression")
    options = {"algorithm": "compact", "task": task, "min_leaf": 3}
    rows = [list(row) for row in zip(*columns, target, weights or [1] * len(target), strict=True)]
    for goal in [None, "label"][: 1 + (task == "classification" and seed % 2)]:
        model = train(columns, target, weights, goal=goal, **options).model
        values = [feature.values or None for feature in model.features]
        expected = naive_compact.train(rows, values, model.target.values, 3, goal or "probability")
        assert_same(model.root, expected, rows)
