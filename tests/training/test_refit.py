import json
import tracemalloc

import numpy as np
import polars as pl
import pytest

import dtree_export as dt
from dtree_export.model.conditions import condition
from dtree_export.tables.readers import text
from tests.support import EXAMPLES
from tests.training.loans import edited, loans, nodes, splits, with_threshold

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
TABLE, OTHER = loans(), loans(seed=1)
TREE = dt.train(TABLE)
FLIPPED = OTHER.with_columns(pl.col("paid").replace({"yes": "no", "no": "yes"}))
RECIPES = [
    {},
    {"cost": {"no": 4}, "positive": "yes"},
    {"class_weight": "balanced", "weight": "age"},
    {"increasing": ["debt_ratio"], "decreasing": [3], "ordered": {2: "rent<family<own"}},
    {"algorithm": "id3", "max_depth": 3},
    {"target": "income", "algorithm": "cart", "max_leaves": 9},
    {"target": "debt_ratio", "weight": "age", "max_leaves": 5, "prune": "none"},
]


def test_the_tree_that_these_tests_edit():
    assert splits(TREE) == [("home", None), ("debt", 7), ("income", 75)]


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_the_same_rows_give_the_same_bytes_in_any_number_of_batches(options, monkeypatch):
    tree = dt.train(EXAMPLES / "loans.csv", **options)
    monkeypatch.setattr(text, "HEAD_BYTES", 3000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 3000)
    assert tree.refit(EXAMPLES / "loans.csv").to_json() == tree.to_json()


def test_an_edited_threshold_gets_its_true_counts_and_probabilities():
    stale = with_threshold(TREE, 2, 3)
    with pytest.raises(dt.ModelError, match="refit"):
        stale.predict_proba(OTHER)
    tree = dt.load(stale.refit(OTHER).to_json())
    rows = OTHER.filter(pl.col("home") == "own", pl.col("debt") > 3)
    assert nodes(tree.to_dict())[4]["counts"] == dict(rows["paid"].value_counts().rows())
    assert tree.predict_proba(rows)[0, 0] == pytest.approx((rows["paid"] == "no").mean(), abs=0.01)
    assert splits(tree) == splits(stale)


def test_balanced_costs_follow_the_new_counts():
    rare = pl.concat([OTHER.filter(paid="yes"), OTHER.filter(paid="no")[:60]])
    tree = dt.train(TABLE, class_weight="balanced").refit(rare)
    assert tree.model.target.costs == dt.train(rare, class_weight="balanced").model.target.costs
    assert tree.predict(OTHER) == TREE.predict(OTHER) != TREE.refit(rare).predict(OTHER)


@pytest.mark.parametrize("scale", [1, 1e200])
def test_a_regression_gets_weighted_means_and_spreads(scale, small_blocks, tmp_path):
    old, new = (x[:300].with_columns(pl.col("income") * float(scale)) for x in (TABLE, OTHER))
    new.write_csv(tmp_path / "new.csv")
    tree = dt.train(
        old, target="income", weight="age", max_depth=2, prune="none", task="regression"
    )
    tree = tree.refit(tmp_path / "new.csv")
    stops, numbers = tree.apply(new), OTHER["income"][:300].to_numpy()
    for number in {1, *stops.tolist()}:
        own, node = (stops == number) | (number == 1), nodes(tree.to_dict())[number]
        weights = new["age"].to_numpy()[own]
        mean = np.average(numbers[own], weights=weights)
        spread = np.average((numbers[own] - mean) ** 2, weights=weights) ** 0.5
        assert (node["rows"], node["predict"]) == (
            own.sum(),
            pytest.approx(mean * scale, rel=1e-12),
        )
        assert node["spread"] == pytest.approx(spread * scale, rel=1e-3)


def test_a_file_s_own_weights_count(save):
    head = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n"
    table = save(head + "1,a,{5}\n1,b\n1,b\n2,b\n", "rows.arff")
    tree = dt.train(table)
    assert tree.refit(table).model.root.stats.weights == {"a": 5, "b": 3}


def test_cells_are_read_as_the_tree_reads_them(save):
    table = save("income,debt,home,paid\nNA,1, OWN,Yes\n500,1,rent,no\n7,1,boat,no\n9,9,own,\n")
    document = TREE.refit(table).to_dict()
    assert document["tree"]["counts"] == {"no": 2, "yes": 1}
    assert document["features"][1] == {
        "name": "income",
        "type": "number",
        "range": [7, 500],
        "blanks": 1,
    }


@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_a_node_without_rows_takes_its_parent_s_label_and_probabilities(algorithm):
    tree = dt.train(TABLE, algorithm=algorithm, max_depth=2).refit(
        OTHER.filter(pl.col("debt") <= 7)
    )
    low, high = ({"home": "own", "debt": debt, "income": 50} for debt in (0, 9))
    chances = dt.load(tree.to_json()).predict_proba([low, high])
    assert chances[1] == pytest.approx(chances[0], abs=0.01)
    assert tree.classify(high) == "yes"
    assert "No row reaches" in tree.summary
    code = {}
    exec(tree.export(proba=True), code)
    assert list(code["predict_proba"](high).values()) == pytest.approx(chances[1])


def test_a_label_set_by_hand_stays_only_if_it_is_pinned():
    changes = {3: {"predict": "no", "pinned": True}, 4: {"predict": "yes"}}
    tree = edited(TREE, changes | {2: {"predict": "no", "pinned": True}}).refit(OTHER)
    assert [x["predict"] for x in nodes(tree.to_dict())[2:5]] == ["no", "no", "no"]
    assert "another label: node 3." in tree.summary
    assert "not kept: node 4." in tree.summary
    assert edited(TREE, {2: {"pinned": True}}).refit(FLIPPED).model.nodes[1].prediction == "no"


def test_a_new_class_is_added_and_a_wrong_column_is_refused():
    late = OTHER.with_columns(paid=pl.when(debt=9).then(pl.lit("late")).otherwise("paid"))
    tree = dt.train(TABLE, positive="no").refit(late)
    assert dt.load(tree.to_json()).classes == ["no", "yes", "late"]
    assert "New classes: 'late'" in tree.summary
    with pytest.raises(dt.TableError, match="none of the tree's classes"):
        TREE.refit(OTHER, target="home")


def test_a_constraint_that_the_new_counts_break_is_refused_with_its_remedy():
    tree = dt.train(TABLE, increasing="debt", positive="no")
    assert splits(tree.refit(OTHER)) == splits(TREE)
    with pytest.raises(dt.ModelError, match=r"node 3 and node 4 go against increasing.*cut=2"):
        tree.refit(FLIPPED)
    assert splits(tree.refit(FLIPPED, cut=2)) == [("home", None), ("income", 75)]


def test_a_textbook_tree_gets_counts():
    book = dt.load({"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}})
    tree = book.refit(EXAMPLES / "fish.csv", target=3)
    assert dt.load(tree.to_json()).predict_proba([[1, 1], [0, 1]]).tolist() == [[0, 1], [1, 0]]


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "HEAD_BYTES", 50_000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 50_000)
    peaks = []
    for copies in (10, 10, 80):
        pl.concat([OTHER] * copies).write_csv(tmp_path / "rows.csv")
        tracemalloc.start()
        assert TREE.refit(tmp_path / "rows.csv").model.root.stats.size == 1500 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_a_cut_makes_a_leaf_and_its_notes_move_up():
    tree = edited(TREE, {2: {"note": "Owners"}, 4: {"note": "Ask Ann"}}).refit(TABLE, cut=2)
    assert splits(tree) == [("home", None), ("income", 75)]
    assert tree.model.nodes[1].note == "Owners | Formerly where home = own and debt > 7: Ask Ann"


def test_a_split_is_pinned_and_only_the_tree_below_it_grows():
    tree = TREE.refit(TABLE, cut=[2], split="5: age <= 44")
    assert splits(tree) == [("home", None), ("age", 44), ("income", 75), ("income", 75)]
    assert [number for number, x in enumerate(tree.model.nodes, 1) if x.pinned is True] == [3]
    assert tree == TREE.refit(TABLE, cut="2", split={5: "age>44"})
    assert tree.refit(TABLE) == tree


ODD = pl.DataFrame(
    {
        "a <= b": [1.5, 2.5, None, 4.5] * 5,
        "job in town": ["x, y", 'say "hi"', "plain", None, "{z}"] * 4,
        "n": [1, 2, 3, 4, 5] * 4,
        "y": ["p", "q", "q", "q"] * 5,
    }
)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("a <= b<=2", "a <= b <= 2"),
        ("a <= b ≤ 2 or missing", "a <= b <= 2 or missing"),
        ("a <= b > 2 or missing", "a <= b <= 2"),
        ("a <= b < 2.5", "a <= b < 2.5"),
        ("a <= b is not missing", "a <= b is missing"),
        ("N>=3", "n <= 2"),
        (
            'job in town in {"x, y", PLAIN} or missing *',
            'job in town in {plain, "x, y"} or missing',
        ),
        (r'job in town != "say \"hi\"" or missing', r'job in town = "say \"hi\""'),
        ('job in town not in {"{z}"} or missing', 'job in town = "{z}"'),
    ],
)
def test_a_split_is_typed_as_show_words_it(typed, shown):
    model = dt.train(ODD, split=typed, algorithm="compact").model
    feature = model.by_name[model.root.split.feature]
    assert condition(feature, model.root.split.partition(feature)[0]) == shown
    assert model.root.pinned


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cut": 3}, "is a leaf already"),
        ({"cut": 8}, "no node 8"),
        ({"cut": "x"}, "a node's number"),
        ({"split": "age<=3"}, "a node and a condition"),
        ({"split": ["2: age<=3", "2: age<=4"]}, "twice"),
        ({"split": "3: age<=30", "cut": 2}, "changing node 2 removes it"),
        ({"split": ["1: age<=30", "7: age<=40"]}, "changing node 1 removes it"),
        ({"split": "2: agee<=30"}, "Did you mean 'age'"),
        ({"split": "2: 20 < age <= 30"}, "not one condition"),
        ({"split": "2: age = 30"}, "is a number"),
        ({"split": "2: age <= old"}, "needs a number"),
        ({"split": "2: home <= 3"}, "is a category"),
        ({"split": "2: home in {rant}"}, "Did you mean 'rent'"),
        ({"split": "2: home in own"}, "braces"),
        ({"split": "1: home in {own, rent, family}"}, "not all"),
    ],
)
def test_a_bad_edit_is_refused(options, message):
    with pytest.raises(dt.OptionError, match=message):
        TREE.refit(TABLE, **options)


def test_the_command_writes_over_its_tree_only_when_told_and_loses_nothing(cli, tmp_path):
    own = {"meta": {"owner": "risk"}, "$schema": "./s.json"}
    edited(TREE, {3: {"note": "Checked"}}, **own).save(tmp_path / "tree.json")
    edited(TREE, meta={"owner": "sales"}).save(tmp_path / "other.json")
    OTHER.write_csv(tmp_path / "new.csv")
    before = (tmp_path / "tree.json").read_text()
    assert "No file was changed" in cli("refit", "tree.json", "new.csv").stderr
    assert (tmp_path / "tree.json").read_text() == before
    assert (
        "would be lost" in cli("refit", "tree.json", "new.csv", "-o", "other.json", status=2).stderr
    )
    cli("refit", "tree.json", "new.csv", "--split", "1: home in {own, family}", "-o", "tree.json")
    after = json.loads((tmp_path / "tree.json").read_text())
    assert after | own == after
    assert after["tree"]["note"].endswith("Checked")
    assert after["tree"]["branches"][0]["in"] == ["family", "own"]
