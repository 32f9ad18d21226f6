import json

import pytest

import dtree_export as dt
from tests.support import EXAMPLES, loans

TRAINED = dt.train(EXAMPLES / "loans.csv")
ROW = {"home": "own", "income": 1, "debt_ratio": 0.2, "age": 41, "region": None}


def edited():
    document = TRAINED.to_dict()
    node = document["tree"]
    while "<=" not in node["branches"][0]:
        node = node["branches"][0]
    node["branches"][0]["<="] = node["branches"][1][">"] = 0.01
    return dt.load(document)


def test_an_edited_rule_makes_the_figures_stale_and_saving_does_not_cure_it():
    tree = dt.load(edited().to_json())
    assert tree.predict(EXAMPLES / "loans.csv")
    for wanted in (lambda: tree.predict_proba([ROW]), lambda: tree.export(proba=True)):
        with pytest.raises(dt.ModelError, match="refit"):
            wanted()
    assert all("refit" in view for view in (tree.show(), tree.show(rules=True), tree._repr_svg_()))
    assert " rows" in TRAINED.export() and " rows" not in tree.export()
    assert tree.explain(ROW).purity is None
    with pytest.warns(dt.DtreeWarning, match="refit"):
        scores = tree.evaluate(EXAMPLES / "loans.csv", by_leaf=True)
    assert (scores.auc, scores.leaf_shift, scores.leaves[0].training_rate) == (None, None, None)


def test_labels_notes_and_layout_leave_the_figures_current():
    document = json.loads(json.dumps(TRAINED.to_dict(), sort_keys=True))
    document["tree"] |= {"predict": "no", "note": "checked", "pinned": True}
    for branch in document["tree"]["branches"]:
        branch.get("in", []).reverse()
    assert not dt.load(document).model.is_stale
    assert edited().model.is_stale


def test_the_digest_of_given_rules_never_changes():
    migrated = dt.load(loans() | {"format": "dtree/1"})
    assert migrated.to_dict()["counted"] == "sha256:a3898fa9cd9470bb"


@pytest.mark.parametrize("counts", [{"no": 11, "yes": 140}, {"no": 9, "yes": 140}, {"yes": 140}])
def test_counts_that_do_not_add_up_are_a_fault_but_an_old_file_still_opens(counts):
    document = loans()
    document["tree"]["branches"][0]["counts"] = counts
    (fault,) = dt.validate(document)
    assert fault.path == "$.tree.counts"
    assert "has 130 of 'no', and its branches add up to" in fault.message
    old = dt.load(dt.load(document | {"format": "dtree/1"}).to_json())
    assert old.predict_proba([["own", 1]])[0, 1] == 140 / sum(counts.values())


def test_rows_may_stop_at_a_split_that_has_no_branch_for_them():
    document = loans()
    document["tree"]["counts"]["no"] += 5
    assert dt.validate(document)
    del document["tree"]["branches"][1]["missing"]
    assert not dt.validate(document)
