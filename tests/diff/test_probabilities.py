import json
import random

import numpy as np
import pytest

import dtree_export as dt
from tests import edited_trees as trees
from tests.diff.test_diff import DOMAIN, every_row, lies_in, small_tree
from tests.support import EXAMPLES, loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def riskier(noes):
    document = loans() | {"counted": "unchecked"}
    document["tree"]["branches"][0]["counts"] = {"no": noes, "yes": 150 - noes}
    return dt.load(document)


def test_a_leaf_whose_probability_moves_is_a_change():
    found = dt.load(loans()).diff(riskier(73))
    (region,) = found.regions
    assert (region.old, region.new, region.probability) == (
        "yes",
        "yes",
        ("no", 10 / 150, 73 / 150),
    )
    assert "same labels, and other probabilities in 1 region" in str(found)
    assert "yes (7% no)  yes (49% no)  home = own" in str(found)
    assert dt.load(loans()).diff(riskier(17)).equivalent
    assert not dt.load(loans()).diff(riskier(17), tolerance=0.01).equivalent


@pytest.mark.parametrize("seed", range(25))
def test_regions_are_exactly_the_rows_whose_label_or_probability_moves(seed):
    rng = random.Random(seed)
    old, new = (dt.load(small_tree(rng).to_dict() | {"smoothing": 3}) for _ in range(2))
    tolerance = rng.choice([0, 0.13, 0.41])
    rows = list(every_row(c=[cell for cell in DOMAIN["c"] if cell not in (*"ABCD", "?")]))
    found = json.loads(json.dumps(old.diff(new, rows, tolerance=tolerance).to_dict()))
    is_relabelled = np.array(old.predict(rows)) != new.predict(rows)
    is_moved = abs(old.predict_proba(rows) - new.predict_proba(rows)).max(axis=1) > tolerance
    hits = [sum(lies_in(region["where"], row) for region in found["regions"]) for row in rows]
    assert hits == (is_relabelled | is_moved).tolist()
    assert found["data"]["changed"] == is_relabelled.sum()
    assert found["data"]["shifted"] == (is_moved & ~is_relabelled).sum()


def test_the_tolerance_serves_regression():
    old, new = (trees.load([], trees.leaf(answer), None) for answer in (10.0, 10.4))
    assert [old.diff(new, tolerance=x).equivalent for x in (None, 0.3, 0.4)] == [False, False, True]


def test_a_table_gives_scores_and_a_gate(cli, tmp_path):
    old = dt.load(loans())
    (tmp_path / "new.json").write_text(old.to_json().replace("30000", "35000"))
    data, new = EXAMPLES / "loans.csv", dt.load(tmp_path / "new.json")
    impact = old.diff(new, data).data
    assert (impact.auc_before, impact.cost_after) == (
        old.evaluate(data).auc,
        new.evaluate(data).cost,
    )
    command = ("diff", EXAMPLES / "loans.json", "new.json", "--max-changed")
    assert "within the limit of 6.5%" in cli(*command, "6.5%", "--data", data).stdout
    assert "over the limit of 6%" in cli(*command, 0.06, "--data", data, status=1).stdout
    assert "Add --data" in cli(*command, 0.06, status=2).stderr
    assert "from 0 to 1" in cli(*command, 5, "--data", data, status=2).stderr


def test_regions_of_only_missing_or_unseen_values_stand_apart():
    document = loans()
    own, rest = document["tree"]["branches"]
    own |= {"other": rest.pop("other"), "missing": rest.pop("missing")}
    found = dt.load(loans()).diff(dt.load(document))
    assert found.regions
    assert all(region.unusual for region in found.regions)
    assert "Only for rows with a missing or unseen value:" in str(found)


def test_markdown_keeps_users_text_in_code_spans():
    names = ["@all | [x](y)", "`<img>`"]
    old, new = (trees.fan(names, labels) for labels in (["no", "yes"], ["yes", "no"]))
    lines = old.diff(new).to_markdown().splitlines()
    assert lines[0].startswith("**The trees answer differently in ")
    assert "| `no` | `yes` | `x = @all \\| [x](y)` |" in lines
    assert "| `yes` | `no` | `` x = `<img>` `` |" in lines
