"""Rare classes, smoothed probabilities and costs."""

import numpy as np
import pytest

import dtree_export as dt
from tests.training.tables import train, words


def loans(rows=1500):
    """The risk is 30% above 0.7 and 2% below, so `good` is the likelier class everywhere."""
    rng = np.random.default_rng(0)
    x = rng.random((2, rows)).round(1)
    return x, np.where(rng.random(rows) < np.where(x[0] > 0.7, 0.3, 0.02), "bad", "good").tolist()


def risks(tree, *rows):
    return [own[tree.classes.index("bad")] for own in tree.predict_proba(list(rows))]


@pytest.mark.parametrize("options", [{}, {"prune": "cv"}, {"max_leaves": 2}], ids=str)
def test_a_split_that_changes_only_the_risk_is_kept(options):
    tree = train(*loans(), **options)
    assert tree.leaves == 2
    assert risks(tree, [0.9, 0], [0.1, 0]) == pytest.approx([0.3, 0.02], abs=0.03)
    assert train(*loans(), goal="label", **options).leaves == 1


@pytest.mark.parametrize("algorithm", ["c45", "cart"])
@pytest.mark.parametrize("options", [{"prune": "pessimistic"}, {"prune": "cv"}])
def test_a_textbook_algorithm_keeps_the_risk_only_if_asked(algorithm, options):
    options = {"algorithm": algorithm, "max_depth": 1} | options
    assert train(*loans(), **options).leaves == 1
    tree = train(*loans(), goal="probability", **options)
    assert (tree.leaves, tree.model.smoothing) == (2, 0)


def test_unpruned_keeps_more_for_probabilities_than_for_labels():
    sizes = [train(*loans(), prune="none", goal=goal).leaves for goal in ("label", "probability")]
    assert sizes[0] < sizes[1]


@pytest.mark.parametrize("goal", ["label", "probability"])
def test_no_class_is_impossible(goal):
    tree = dt.load(train([range(60)], ["good"] * 40 + ["bad"] * 20, goal=goal).to_json())
    assert risks(tree, [0], [59]) == pytest.approx([1 / 43, 21 / 23])


@pytest.mark.parametrize("options", [{"cost": {"bad": 10}}, {"class_weight": "balanced"}], ids=str)
@pytest.mark.parametrize("algorithm", ["cart", "compact"])
def test_costs_choose_labels_and_leave_probabilities_true(options, algorithm):
    x, target = loans()
    tree = train(x, target, algorithm=algorithm, goal="label", prune="pessimistic", **options)
    tree = dt.load(tree.to_json())
    assert [tree.classify([0.9, 0.5]), tree.classify([0.1, 0.9])] == ["bad", "good"]
    assert np.mean(risks(tree, *x.T)) == pytest.approx(target.count("bad") / 1500, abs=0.003)
    balanced = {label: 750 / target.count(label) for label in ("bad", "good")}
    assert tree.model.target.costs == pytest.approx(options.get("cost", balanced))
    assert options.items() <= tree.model.training.items()


@pytest.mark.parametrize("seed", range(3))
def test_a_cost_is_no_evidence_for_a_split(seed):
    rng = np.random.default_rng(seed)
    target = np.where(rng.random(3000) < 0.03, "bad", "good").tolist()
    assert train(rng.random((8, 3000)), target, class_weight="balanced").leaves <= 2


@pytest.mark.parametrize("seed", range(16))
def test_each_label_has_the_least_expected_cost(seed):
    rng = np.random.default_rng(seed)
    x, classes = rng.random((2, 150)), rng.choice([2, 3, 9])
    target = words((x[0] + rng.random(150) ** 3) * classes % classes)
    costs = {label: float(10 ** rng.uniform(-1, 1)) for label in sorted(set(target))}
    weights = rng.random(150) + 0.05 if seed % 3 else None
    algorithm = ["cart", "compact"][seed % 4 > 0]
    model = train(x, target, weights, algorithm=algorithm, cost=costs, prune="none").model
    for node in model.nodes:
        worth = {label: p * costs[label] for label, p in model.probabilities(node).items()}
        assert worth[node.prediction] == pytest.approx(max(worth.values()))


@pytest.mark.parametrize(
    ("labels", "given", "label"),
    [
        (["<=50K", ">50K"], "<=50K", "<=50K"),
        (["yes", "no"], "YES", "yes"),
        ([1, 0], "1", 1),
        ([1, 0], np.int64(1), 1),
        ([True, False], "true", True),
        ([True, False], True, True),
    ],
)
def test_a_class_is_named_as_a_cell_would_name_it(labels, given, label):
    rows = [["p", labels[0]], ["p", labels[1]], ["p", labels[1]]]
    for cost in ({given: 3}, f"{given}=3"):
        model = dt.load(dt.train(rows, cost=cost, positive=given).to_json()).model
        assert (model.target.costs, model.target.positive) == ({label: 3}, label)
        assert model.root.prediction == label


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("aab", {"cost": {"c": 2}}, "no class 'c'.*'a'.*'b'"),
        ("aab", {"cost": "a"}, "a class and a number above 0"),
        ("aab", {"cost": {"a": 0}}, "above 0"),
        ("aab", {"cost": "a=inf"}, "above 0"),
        ("aab", {"cost": ["a=1", "a=2"]}, "twice"),
        ("aab", {"positive": "c"}, "no class 'c'"),
        ("abc", {"positive": "c"}, "one of two classes"),
        ([0.5, 1, 2], {"cost": "1=2"}, "needs classes"),
    ],
)
def test_refusals(target, options, message):
    with pytest.raises(dt.OptionError, match=message):
        train([range(3)], target, **options)


@pytest.mark.parametrize("weighted", [False, True])
def test_each_regression_node_has_its_standard_deviation(weighted):
    rng = np.random.default_rng(0)
    x = rng.random(300)
    target, weights = 1e9 + (x > 0.5) * 20 + rng.normal(size=300), rng.random(300) ** weighted
    root = dt.load(train([x], target, weights if weighted else None).to_json()).model.root
    for node, rows in zip((root, *root.children), (x >= 0, x <= 0.5, x > 0.5), strict=True):
        variance = np.cov(target[rows], aweights=weights[rows], ddof=0)
        assert node.stats.spread == pytest.approx(variance**0.5, rel=1e-3)


def test_costs_send_no_missing_value_to_the_smaller_side():
    rows = [[1.5, "ok"]] * 100 + [[2.5, "ok"]] * 10 + [[2.5, "bad"]] * 20
    tree = dt.train(rows, cost={"bad": 10})
    assert tree.classify([None]) == "ok"
    assert "or missing" not in tree.show()
