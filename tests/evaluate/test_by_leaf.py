import csv
import io
import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import dtree_export as dt
from tests.support import EXAMPLES, loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")

NAMES = ["home", "income", "repaid"]
ROWS = (
    [["own", 1, "yes"]] * 9
    + [["own", 1, "no"]]
    + [["rent", 1, "no"]] * 4
    + [["rent", 1, "yes"]]
    + [["rent", 5e4, "no"]] * 5
)


def test_leaves_come_in_the_tree_s_order_of_risk_with_this_table_s_rates():
    leaves = dt.load(loans()).evaluate(ROWS, names=NAMES, by_leaf=True).leaves
    assert [(x.node, x.label, x.rows, x.rate) for x in leaves] == [
        (4, "no", 5, 0.8),
        (5, "no", 5, 1),
        (2, "no", 10, 0.1),
    ]
    assert [x.training_rate for x in leaves] == [95 / 115, 25 / 135, 10 / 150]
    assert [x.lift for x in leaves] == pytest.approx([1.6, 2, 0.2])
    assert [x.caught for x in leaves] == pytest.approx([0.4, 0.9, 1])
    assert leaves[2].rule == "home = own"
    for leaf in leaves:
        wilson = stats.binomtest(round(leaf.rate * leaf.rows), leaf.rows).proportion_ci(
            0.95, "wilson"
        )
        assert (leaf.low, leaf.high) == pytest.approx(wilson, abs=1e-6)


def test_another_class_an_empty_leaf_and_rows_that_stop_at_a_split():
    document = loans()
    del document["tree"]["branches"][1]["missing"]
    tree = dt.load(document)
    leaves = tree.evaluate([[None, 1, "yes"]], names=NAMES, by_leaf=True, positive="YES").leaves
    assert [(x.node, x.rate) for x in leaves] == [(2, None), (5, None), (1, 1), (4, None)]
    assert leaves[2].rule == "home is missing (no branch)"
    with pytest.raises(dt.OptionError, match="positive= must be one of 'no', 'yes'"):
        tree.evaluate(ROWS, names=NAMES, positive="maybe")


def test_of_many_classes_each_leaf_is_scored_on_its_own_answer():
    tree = dt.train(EXAMPLES / "lenses.txt")
    leaves = tree.evaluate(EXAMPLES / "lenses.txt", by_leaf=True).leaves
    assert all(x.label == x.answer and x.rate == 1 for x in leaves)
    assert list({x.label: x.caught for x in leaves}.values()) == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("scale", [1, 1e200])
def test_a_regression_leaf_has_its_mean(scale):
    tree = dt.train([[1, 1.5 * scale], [2, 4.5 * scale]], task="regression", algorithm="cart")
    rows = [[x, y * scale] for x, y in [(1, 1), (1, 3), (2, 8)]]
    high, low = tree.evaluate(rows, by_leaf=True).leaves
    assert (high.rate / scale, high.low, high.lift, high.caught) == pytest.approx(
        (8, None, 2, 2 / 3)
    )
    assert (low.low / scale, low.high / scale) == pytest.approx((2 - 1.96, 2 + 1.96), abs=1e-3)


def test_weights_count_as_repeated_rows_and_costs_as_the_tree_says():
    document = loans()
    document["target"]["costs"] = {"no": 10}
    tree, times = dt.load(document), np.arange(len(ROWS)) % 3
    weighted = [[*row, int(n)] for row, n in zip(ROWS, times, strict=True)]
    repeated = [row for row, n in zip(ROWS, times, strict=True) for _ in range(n)]
    one = tree.evaluate(weighted, names=[*NAMES, "w"], weight="w", by_leaf=True)
    other = tree.evaluate(repeated, names=NAMES, by_leaf=True)
    for name in ("accuracy", "baseline", "auc", "log_loss", "brier", "cost"):
        assert getattr(one, name) == pytest.approx(getattr(other, name))
    assert [x.rate for x in one.leaves] == pytest.approx([x.rate for x in other.leaves])
    truth, risk = (
        [row[2] == "no" for row in repeated],
        tree.predict_proba(repeated, names=NAMES)[:, 0],
    )
    assert other.auc == pytest.approx(metrics.roc_auc_score(truth, risk))
    assert other.brier == pytest.approx(metrics.brier_score_loss(truth, risk))
    missed = np.array(truth) & (risk < 0.5), ~np.array(truth) & (risk > 0.5)
    assert other.cost == pytest.approx((10 * missed[0] + missed[1]).mean())
    with pytest.raises(dt.TableError, match="each weight in 'w' must be a number, 0 or more"):
        tree.evaluate([["own", 1, "no", -1]], names=[*NAMES, "w"], weight="w")


def test_the_command_gives_text_json_and_csv(cli, tmp_path):
    document = json.loads(json.dumps(loans()).replace('"home"', '"=home"'))
    dt.load(document).save(tmp_path / "tree.json")
    command = ("evaluate", "tree.json", "-", "--by-leaf")
    table = "=home,income,repaid\nown,1,yes\nown,1,no\n"
    assert "By leaf, the rate of no:" in cli(*command, stdin=table).stdout
    as_json = json.loads(cli(*command, "--json", stdin=table).stdout)["leaves"]
    as_csv = list(csv.DictReader(io.StringIO(cli(*command, "--csv", stdin=table).stdout)))
    assert list(as_csv[0]) == list(as_json[0])
    assert (as_csv[2]["rule"], as_csv[2]["rate"], as_json[2]["rate"]) == (
        "'=home = own",
        "0.5",
        0.5,
    )


def test_a_row_s_leaf_has_the_number_that_the_views_show(cli):
    tree = dt.load(loans())
    table = "home,income\nown,1\nrent,50000\n"
    printed = cli("predict", EXAMPLES / "loans.json", "-", "--leaf", stdin=table).stdout
    assert printed == "home,income,leaf,prediction\nown,1,2,yes\nrent,50000,5,yes\n"
    assert tree.apply([["own", 1], ["rent", 5e4]]).tolist() == [2, 5]
    assert tree.explain(["rent", 5e4]).node == 5
    assert tree.show(rules=True).splitlines()[3].split()[:4] == ["5", "yes", "135", "19%"]
