import json
import math
import pickle
import random
import re

import pytest

import dtree_export as dt
from dtree_export.evaluate.table import table_evidence
from dtree_export.model.interpreter import check_row
from tests import edited_trees as trees
from tests.random_trees import random_row
from tests.support import EXAMPLES, loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
LOANS, TABLE = dt.load(loans()), EXAMPLES / "loans.csv"
STUMP = trees.load(
    [trees.number("x")], trees.cut("x", 2.5, trees.leaf("no", 3), trees.leaf("yes", 1))
)


def evidence_of(tree, rows, weight=None):
    return table_evidence(tree.model, rows, weight, {})


def on_page(path):
    text = re.search('type="application/json">(.*?)</script>', path.read_text())[1]
    return json.loads(text, parse_constant=pytest.fail).get("evidence")


def test_the_curves_and_the_baseline_on_a_small_table():
    cases = [(1, "no"), (2, "no"), (2.5, "yes"), (3, "yes"), (None, "no")]
    found = evidence_of(STUMP, [{"x": x, "y": y} for x, y in cases])
    assert found.gains == [("yes", [(0, 0), (0.2, 0.5), (1, 1)])]
    assert [(x.rows, x.predicted, x.actual) for x in found.calibration] == [(4, 0, 0.25), (1, 1, 1)]
    baseline = found.baseline
    assert (baseline.accuracy, baseline.auc, baseline.brier) == pytest.approx((0.6, 0.5, 0.24))
    spread = found.distributions[1]
    assert spread.bins[spread.below - 1][:2] == ("2.4 < x <= 2.5", {1: 1})
    assert spread.bins[-1][:2] == ("missing", {0: 1})


def test_weights_count_in_the_curves():
    rows = [{"x": 1, "y": "yes", "w": 1}, {"x": 3, "y": "yes", "w": 3}, {"x": 1, "y": "no", "w": 2}]
    assert evidence_of(STUMP, rows, "w").gains[0].points[1] == (0.5, 0.75)


def test_many_leaves_are_pooled_without_losing_a_row():
    rng, tree = random.Random(0), trees.bushy(64)
    rows = [{x: rng.uniform(0, 1000) for x in "abcdef"} | {"y": "yes"} for _ in range(300)]
    points = evidence_of(tree, rows).calibration
    assert len(points) <= 10
    assert sum(point.rows for point in points) == 300


@pytest.mark.parametrize("seed", range(12))
def test_each_split_s_histogram_has_the_rows_that_pass_it(seed, tmp_path):
    tree, document, rng = trees.seeded(seed)
    model, answers = tree.model, tree.classes or [0.5, 7]
    rows = [check_row(model, random_row(rng, document, 0.2), "fallback") for _ in range(30)]
    rows = [row | {model.target.name: rng.choice(answers)} for row in rows]
    tree.save(tmp_path / "tree.html", data=rows)
    found, stops = on_page(tmp_path / "tree.html")["distributions"], tree.apply(rows).tolist()

    def passing(node):
        return stops.count(model.number(node)) + sum(map(passing, node.children))

    assert {
        int(number): sum(size for _, sizes, _, _ in each["bins"] for _, size in sizes)
        for number, each in found.items()
    } == {model.number(x): passing(x) for x in model.nodes if x.split and passing(x)}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("cells", [[5], [None], [-1e308, 1e308], [math.inf, 0], [1e-320, 2e-320]])
def test_odd_numbers_fall_on_their_side_of_the_threshold(cells):
    spread = evidence_of(STUMP, [{"x": x, "y": "no"} for x in cells]).distributions[1]
    below = sum(sum(each.rows.values()) for each in spread.bins[: spread.below])
    assert below == sum(x is not None and x <= 2.5 for x in cells)


def test_the_page_holds_no_cell_of_the_table(tmp_path):
    rows = [{"id": "Ada", "home": "houseboat", "income": 48271.33, "repaid": "no"}]
    LOANS.save(tmp_path / "tree.html", data=rows)
    assert on_page(tmp_path / "tree.html")
    assert not re.search("Ada|houseboat|48271", (tmp_path / "tree.html").read_text())


def test_the_page_says_which_rows_it_scored(tmp_path):
    def origin(tree, **options):
        tree.save(tmp_path / "tree.html", **options)
        return (on_page(tmp_path / "tree.html") or {}).get("origin")

    held, whole = dt.train(TABLE, holdout=0.25), dt.train(TABLE)
    assert origin(held) == "Scored on 100 rows held out of training."
    assert on_page(tmp_path / "tree.html")["scores"][1][1] == f"{held.evaluation.accuracy:.1%}"
    assert origin(pickle.loads(pickle.dumps(held))) == origin(held)
    assert "400 rows of loans.csv. The scores hold" in origin(held, data=TABLE)
    assert "flatter the tree" in origin(whole, data=TABLE)
    assert origin(whole) is None
    assert "may have seen them" in origin(dt.train(TABLE, from_=whole, holdout=0.25))


def test_a_table_needs_a_page_and_its_options_a_table(tmp_path):
    with pytest.raises(dt.DtreeError, match=r"ends in \.html"):
        LOANS.save(tmp_path / "tree.svg", data=TABLE)
    with pytest.raises(dt.DtreeError, match="Add data="):
        LOANS.save(tmp_path / "tree.html", target="repaid")
