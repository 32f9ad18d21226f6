import itertools

import numpy as np
import pytest

import dtree_export as dt
from dtree_export.model.tree import walk
from tests.training.tables import right, train, words

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def noisy(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((3, rows))
    return [*x, words(rng.integers(0, 3, rows))], words((x[0] > 0.5) ^ (rng.random(rows) < 0.15))


def errors(node):
    return node.stats.size - node.stats.counts[node.prediction]


def all_prunings(node, loss=errors):
    """Each pruning's leaves and training loss, by brute force."""
    outcomes = {(1, loss(node))}
    if node.children:
        for parts in itertools.product(*(all_prunings(child, loss) for child in node.children)):
            outcomes.add(tuple(map(sum, zip(*parts, strict=True))))
    return outcomes


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
@pytest.mark.parametrize("most", [1, 2, 3, 5, 9])
def test_max_leaves_is_the_best_pruning_of_that_size(algorithm, most):
    features, target = noisy(70)
    whole = train(features, target, algorithm=algorithm)
    assert whole.leaves > most
    best = min((wrong, n) for n, wrong in all_prunings(whole.model.root) if n <= most)
    tree = train(features, target, algorithm=algorithm, max_leaves=most)
    assert (round((1 - right(tree, features, target)) * 70), tree.leaves) == best


@pytest.mark.parametrize("most", [2, 4, 7])
def test_max_leaves_for_probabilities_is_the_best_pruning_too(most):
    def loss(node):
        counts = np.array(list(node.stats.counts.values()))
        return counts.sum() - counts.max() - counts @ np.log2(counts / counts.sum())

    options = {"algorithm": "id3", "goal": "probability"}
    prunings = all_prunings(train(*noisy(70), **options).model.root, loss)
    nodes = train(*noisy(70), max_leaves=most, **options).model.nodes
    best = min(lost for leaves, lost in prunings if leaves <= most)
    assert sum(loss(node) for node in nodes if not node.children) == pytest.approx(best)


def test_max_leaves_can_ask_compact_for_more_than_its_default():
    x = np.random.default_rng(0).random((2, 20_000))
    target = words(x[0] > x[1])
    default = train(x, target).leaves
    assert default < train(x, target, max_leaves=default + 10).leaves <= default + 10


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "compact"])
@pytest.mark.parametrize("prune", ["pessimistic", "cv"])
def test_pruning_shrinks_each_algorithm_and_helps_on_new_rows(algorithm, prune):
    whole, pruned = (train(*noisy(), algorithm=algorithm, prune=how) for how in ("none", prune))
    assert pruned.leaves < whole.leaves
    assert right(pruned, *noisy(2000, 1)) > right(whole, *noisy(2000, 1))


@pytest.mark.parametrize("algorithm", ["cart", "compact"])
@pytest.mark.parametrize("prune", ["pessimistic", "cv"])
def test_pruning_a_regression_finds_the_step(algorithm, prune):
    rng = np.random.default_rng(0)
    x = rng.random((2, 500))
    tree = train(x, (x[1] > 0.3) * 10 + rng.normal(size=500), algorithm=algorithm, prune=prune)
    assert tree.leaves == 2
    assert tree.classify([0, 1]) == pytest.approx(10, abs=0.2)


def test_max_depth_and_min_leaf():
    tree = train(*noisy(), algorithm="cart", max_depth=4, min_leaf=12)
    assert tree.depth == 4
    assert min(node.stats.size for node, _ in walk(tree.model.root)) in range(12, 16)
    assert train(*noisy(), max_depth=0).leaves == 1


def test_weights_outvote_rows_and_give_the_probabilities():
    tree = train([["p"] * 3], ["a", "a", "b"], [0.1, 0.2, 0.9])
    assert tree.to_dict()["tree"] == {
        "predict": "b",
        "counts": {"a": 2, "b": 1},
        "weights": {"a": 0.3, "b": 0.9},
    }


def test_a_lost_class_is_named_and_class_weight_finds_it():
    rng = np.random.default_rng(0)
    x = rng.random((2, 3000))
    target = np.where((x[0] > 0.8) & (rng.random(3000) < 0.2), "fraud", "fine").tolist()
    assert "never predicts fraud" in train(x, target).summary
    tree = train(x, target, class_weight="balanced")
    assert [tree.classify([0.9, 0.5]), tree.classify([0.5, 0.5])] == ["fraud", "fine"]


def test_the_summary_tells_training_accuracy_from_cross_validated():
    features, target = noisy()
    summary = train(features, target, algorithm="cart", cv=5).summary
    majority = max(map(target.count, set(target))) / 400
    assert "Training accuracy: 100.0% (majority baseline" in summary
    assert f"{majority:.1%})" in summary
    assert 65 < float(summary.split("5 folds: ")[1][:4]) < 82


def test_cross_validation_by_single_rows_is_exact():
    # Only the lone c, which its fold's tree has never met, comes out wrong.
    summary = train([list("pppqqqq")], list("aaabbbc"), cv=7).summary
    assert f"7 folds: {6 / 7:.1%}" in summary


@pytest.mark.parametrize(
    ("target", "options", "is_regression"),
    [
        ([0.5, 1] * 15, {}, True),
        ([x % 21 for x in range(63)], {}, True),
        ([x % 20 for x in range(60)], {}, False),
        ([x % 7 for x in range(10)], {}, True),
        (list(range(9)), {}, False),
        ([0.5, 1] * 15, {"algorithm": "id3"}, False),
        ([0.5, 1] * 15, {"task": "classification"}, False),
        ([0, 1] * 15, {"task": "regression"}, True),
    ],
)
def test_the_task(target, options, is_regression):
    tree = train([range(len(target))], target, **options)
    assert tree.model.is_regression == is_regression
    assert ("Regression, as" in tree.summary) == (is_regression and not options)


@pytest.mark.parametrize(("rows", "algorithm"), [(49, "id3"), (50, "compact")])
def test_auto_on_a_table_that_a_few_splits_explain(rows, algorithm):
    x = noisy(rows)[0]
    assert train(x, words((x[0] > 0.5) & (x[1] > 0.3))).model.training["algorithm"] == algorithm


@pytest.mark.parametrize("rows", [30, 49])
@pytest.mark.parametrize("kind", ["numbers", "many values", "few values"])
def test_auto_does_not_learn_a_small_sample_by_heart(rows, kind):
    rng = np.random.default_rng(0)
    features = {
        "numbers": rng.random((3, rows)),
        "many values": [words(rng.integers(0, 40, rows)), rng.random(rows)],
        "few values": [words(x) for x in rng.integers(0, 3, (2, rows))],
    }
    tree = train(features[kind], words(rng.integers(0, 2, rows)))
    assert tree.leaves <= 2
    assert 'by heart, so it is pruned. To fit every row, use algorithm="id3"' in tree.summary


def test_auto_reproduces_a_truth_table_and_a_table_of_counts():
    bits = np.array(list(itertools.product([0, 1], repeat=5))).T
    parity = words(bits.sum(axis=0) % 2)
    assert right(train(list(map(words, bits)), parity), list(map(words, bits)), parity) == 1
    counts = np.where(bits.sum(axis=0) % 2, 90, 10)
    assert train(list(map(words, bits[:4])), words(bits[4]), counts).leaves == 16


@pytest.mark.parametrize(
    ("cells", "kind"),
    [([1, 2, 3] * 2, "category"), ([1, 2, 3, 1, 2], "number"), ([0, 1, 3] * 3, "number")],
)
def test_a_few_whole_numbers_are_a_category_under_id3(cells, kind):
    rows = [[cell, "ab"[cell % 2]] for cell in cells]
    assert dt.train(rows).model.features[0].type == kind
    assert dt.train(rows, numeric=[1]).model.features[0].type == "number"


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ([f"user{x}" for x in range(30)], {}, "looks like an identifier.*target="),
        (words(range(1001)) * 2, {}, "limit of 1,000 classes"),
        (["a", "b"], {"task": "regression"}, "needs a target of numbers"),
        ([1, 2], {"task": "regression", "algorithm": "id3"}, "only classifies"),
        ([1.5, 2], {"class_weight": "balanced"}, "needs classes"),
        ([1.5, np.inf], {}, "infinity"),
        (["a", "b"], {"cv": 3}, "cv=3"),
        (["a", "b"], {"max_depth": -1}, "max_depth="),
        (["a", "b"], {"algorithm": "j48"}, "one of auto"),
    ],
)
def test_refusals(target, options, message):
    with pytest.raises(dt.DtreeError, match=message):
        train([range(len(target))], target, **options)


def test_a_target_that_numbers_the_rows_is_refused():
    rows = [{"colour": "rgb"[x % 3], "order_id": 1000 + 7 * x} for x in range(40)]
    with pytest.raises(dt.DtreeError, match="looks like an identifier"):
        dt.train(rows)


@pytest.mark.parametrize("target", [[0.1, 0.1, 0.3], [1e308, 1e308, -1e308], [1e-320, 1e-320, 0]])
def test_a_regression_leaf_of_equal_numbers_is_exact(target):
    tree = train([[1, 2, 3]], target, algorithm="cart", task="regression")
    assert [tree.classify([x]) for x in (1, 2, 3)] == target


def test_progress_rises_within_its_bounds():
    shares = []
    dt.train(list(zip(*noisy()[0], noisy()[1], strict=True)), cv=3, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] == 0 < 0.75 < shares[-1] <= 1
