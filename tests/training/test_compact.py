import numpy as np
import pytest

from dtree_export.model.tree import walk
from tests.training.tables import right, train, words

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def planted(rng, rows, noise):
    x = rng.random((10, rows))
    high = np.where(x[1] > 0.7, 0, np.where(x[3] > 0.5, 1, 2))
    truth = np.where(x[0] > 0.4, high, np.where(x[2] > 0.3, 2, 0))
    return x, words(np.where(rng.random(rows) < noise, rng.integers(0, 3, rows), truth))


def mixed(rng, rows):
    number = np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows).round(2))
    colour = rng.integers(0, 7, rows)
    signal = np.nan_to_num(number) + colour % 3 + rng.normal(size=rows)
    return [number, np.array(words(colour)), rng.random(rows)], signal


@pytest.mark.parametrize(("rows", "noise"), [(500, 0), (2000, 0.05), (2000, 0.2), (15000, 0.1)])
@pytest.mark.parametrize("seed", range(3))
def test_a_planted_tree_is_recovered(rows, noise, seed):
    rng = np.random.default_rng(seed)
    tree = train(*planted(rng, rows, noise))
    # A threshold that is a few rows off costs one more leaf.
    assert tree.leaves in (5, 6)
    assert [feature.name for feature in tree.model.used] == ["x0", "x1", "x2", "x3"]
    assert right(tree, *planted(rng, 1000, 0)) > 0.97


@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(100, 5, 2), (1000, 10, 2), (2000, 20, 5), (500, 300, 2)]
)
@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_one_leaf_or_nearly(rows, columns, classes, seed):
    rng = np.random.default_rng(seed)
    features = [*rng.random((columns, rows)), words(rng.integers(0, 30, rows))]
    assert train(features, words(rng.integers(0, classes, rows))).leaves <= 2
    assert train(features, rng.normal(size=rows)).leaves <= 2


@pytest.mark.parametrize(("rows", "columns"), [(60, 2), (200, 5), (1000, 12)])
@pytest.mark.parametrize("regression", [False, True])
def test_xor_among_idle_columns(rows, columns, regression):
    bits = np.random.default_rng(0).integers(0, 2, (columns, rows))
    features, target = list(map(words, bits)), bits[-1] ^ bits[-2]
    target = target + 0.5 if regression else words(target)
    tree = train(features, target)
    assert (tree.leaves, right(tree, features, target)) == (4, 1)


def test_xor_of_numbers():
    x = np.random.default_rng(0).random((6, 1000))
    target = words((x[4] > 0.5) ^ (x[5] > 0.5))
    tree = train(x, target)
    assert tree.leaves <= 6
    assert right(tree, x, target) > 0.99


@pytest.mark.parametrize("rows", [600, 60_000])
@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_shuffled_table_gives_the_same_bytes(rows, regression, weighted):
    rng = np.random.default_rng(1)
    features, signal = mixed(rng, rows)
    target = signal if regression else np.array(words(signal.clip(0, 2)))
    weights = rng.random(rows) + 0.1
    options = {"prune": "cv", "cv": 2} if rows < 1000 and weighted else {}
    first, second = (
        train(
            [x[order] for x in features],
            target[order],
            weights[order] if weighted else None,
            **options,
        )
        for order in (np.arange(rows), rng.permutation(rows))
    )
    assert first.leaves > 2
    assert (first.to_json(), first.summary) == (second.to_json(), second.summary)


@pytest.mark.parametrize("prune", ["none", "pessimistic", "cv"])
def test_for_labels_no_split_gives_one_label_on_all_its_branches(prune):
    features, signal = mixed(np.random.default_rng(2), 800)
    tree = train(features, words(signal > 1), prune=prune, goal="label")
    inner = [node for node, _ in walk(tree.model.root) if node.children]
    assert inner
    for node in inner:
        assert len({leaf.prediction for leaf, _ in walk(node) if not leaf.children}) > 1


def test_a_category_of_noise_does_not_hide_the_signal():
    rng = np.random.default_rng(3)
    x = rng.random(6000)
    features = [words(rng.integers(0, 2000, 6000)), x]
    for target in (words(x + rng.normal(size=6000) > 0.5), x + rng.normal(size=6000)):
        assert [feature.name for feature in train(features, target).model.used] == ["x1"]


def test_a_rare_class_that_can_be_told_is_kept():
    x = np.random.default_rng(4).random((3, 20_000))
    target = words(x[1] > 0.999)
    assert right(train(x, target), x, target) == 1


@pytest.mark.parametrize("noise", [0, 0.1])
def test_many_codes_that_decide_many_classes(noise):
    rng = np.random.default_rng(5)
    codes, meaning = rng.integers(0, 2000, 20_000), rng.integers(0, 100, 2000)
    target = np.where(rng.random(20_000) < noise, rng.integers(0, 100, 20_000), meaning[codes])
    tree = train([words(codes)], words(target))
    assert tree.depth < 12
    assert right(tree, [words(range(2000))], words(meaning)) > 0.99
