import pytest

import dtree_export as dt
from tests.training.loans import loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
TABLE, OTHER = loans(), loans(2000, seed=1)


def test_auto_overrides_the_recorded_algorithm():
    old = dt.train(TABLE, algorithm="cart", max_depth=3)
    assert dt.train(TABLE, from_=old).model.training["algorithm"] == "cart"
    tree = dt.train(TABLE, from_=old, algorithm="auto")
    assert tree.to_json() == dt.train(TABLE, max_depth=3).to_json()


@pytest.mark.parametrize("target", ["paid", "income"])
def test_a_cut_stays_and_its_answer_follows_the_rows(target):
    cut = dt.train(TABLE, target=target, algorithm="cart", max_depth=2).refit(TABLE, cut=1)
    cut = dt.load(cut.to_json())
    assert cut.model.root.pinned == "leaf"
    table = OTHER.filter(OTHER[target] != cut.model.root.prediction)
    answer = dt.train(table, target=target, max_depth=0).model.root.prediction
    for tree in (cut.refit(table), dt.train(table, from_=cut, max_depth=5)):
        assert tree.leaves == 1 and tree.model.root.pinned == "leaf"
        assert tree.model.root.prediction == pytest.approx(answer) != cut.model.root.prediction


def test_with_costs_the_trace_sends_missing_values_as_the_tree_does():
    rows = [[1, "p", "bad"]] * 20 + [[1, "p", "good"]] * 10 + [[5, "p", "good"]] * 100
    rows += [[None, "q", "other"]] * 60 + [[3, "q", "other"]] * 600
    tree = dt.train(rows, cost={"bad": 10}, trace=True)
    assert "col1 > 3 or missing" in tree.show()
    assert "  col1 <= 3\n" in tree.trace


def test_with_costs_a_pinned_split_sends_missing_values_to_the_side_with_more_rows():
    rows = [["monthly", "bad"]] * 30 + [["yearly", "good"]] * 70
    tree = dt.train(rows, cost={"bad": 10}, split="col1 = monthly")
    assert tree.classify([None]) == "good"
