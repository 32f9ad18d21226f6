import numpy as np
import polars as pl
import pytest

import dtree_export as dt
from tests.support import EXAMPLES, ROOT
from tests.training.loans import edited, nodes, splits, with_threshold
from tests.training.test_refit import FLIPPED, OTHER, RECIPES, TABLE, TREE

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
LOANS = EXAMPLES / "loans.csv"
READINGS = [
    {"ignore": [4], "categorical": ["debt_ratio"], "keep": ["id"], "max_depth": 2},
    {"missing": ["", "car"], "keep_case": True, "holdout": 0.25, "min_leaf": 20},
    {"names": list("abcdefg"), "target": "b", "separator": ",", "encoding": "cp1252"},
    {"split": "age <= 30"},
]


def with_rule(table):
    """Among owners with little debt, the old now fail."""
    region = (pl.col("home") == "own") & (pl.col("debt") <= 7) & (pl.col("age") > 60)
    return table.with_columns(paid=pl.when(region).then(pl.lit("no")).otherwise("paid"))


def curved(rows, seed=0):
    """No tree fits this exactly, so many fit about as well."""
    x = np.random.default_rng(seed).normal(size=(rows, 5)).round(2)
    label = np.where(x[:, 0] + x[:, 1] + x[:, 2] * x[:, 3] + x[:, 4] / 2 > 0, "a", "b")
    return pl.DataFrame(x[:, :4]).with_columns(y=label)


@pytest.mark.parametrize("options", RECIPES + READINGS, ids=str)
def test_the_same_data_gives_the_same_bytes(options):
    text = dt.train(LOANS, **options).to_json()
    assert dt.train(LOANS, from_=dt.load(text)).to_json() == text


@pytest.mark.parametrize("name", ["fish.csv", "lenses.txt", "watermelon.csv"])
def test_so_does_a_textbook_s(name):
    tree = dt.train(EXAMPLES / name)
    assert dt.train(EXAMPLES / name, from_=tree).to_json() == tree.to_json()


def test_the_digest_tells_data_apart_but_not_its_order_or_its_file(tmp_path):
    def digest(table):
        return dt.train(table, max_depth=0).to_dict()["training"]["data"]

    TABLE.write_csv(tmp_path / "t.csv", separator=";")
    moved = TABLE.select("age", pl.exclude("age")).reverse()
    assert digest(TABLE) == digest(moved) == digest(tmp_path / "t.csv")
    swapped = TABLE.with_columns(pl.col("age").reverse())
    assert len({digest(x) for x in (TABLE, TABLE[1:], swapped, pl.concat([TABLE] * 2))}) == 4


def test_a_few_more_rows_change_no_split_where_a_fresh_tree_has_others():
    table = curved(2040)
    old = dt.train(table[:2000])
    new = dt.train(table, from_=old)
    assert splits(new) == splits(old) != splits(dt.train(table))
    assert new.model.root.stats.size == 2040
    assert "No split changed" in new.summary
    assert dt.train(table, from_=new).to_json() == new.to_json()


def test_many_more_rows_catch_up_with_a_fresh_tree_even_after_a_refit():
    table, unseen = curved(3000), curved(5000, seed=1)
    old = dt.train(table[:150])
    fresh, stuck = (x.evaluate(unseen).accuracy for x in (dt.train(table), old.refit(table)))
    assert stuck < fresh - 0.03
    for start in (old, old.refit(table)):
        assert dt.train(table, from_=start).evaluate(unseen).accuracy > fresh - 0.01


@pytest.mark.parametrize(
    "table", [TABLE, OTHER, pl.concat([TABLE, OTHER])], ids=["same", "other", "both"]
)
def test_a_planted_rule_is_found_and_the_rest_stays(table):
    tree = dt.train(with_rule(table), from_=TREE)
    assert splits(tree) == [("home", None), ("debt", 7), ("age", 60), ("income", 75)]
    assert "Kept 3 of 3 splits:\n  Node 3 " in tree.summary


def test_a_rule_in_most_of_the_rows_leaves_the_splits_above_it():
    table = curved(2000).with_columns(y=pl.when(pl.nth(0) <= 0.8).then(pl.lit("b")).otherwise("y"))
    old = dt.train(table)
    is_turned = (pl.nth(0) <= 0.8) & (pl.nth(3) > 0)
    table = table.with_columns(y=pl.when(is_turned).then(pl.lit("a")).otherwise("y"))
    new = dt.train(table, from_=old)
    assert splits(dt.train(table))[0] != splits(old)[0] == splits(new)[0]
    assert splits(new)[2:] == splits(old)[1:]
    assert set(new.predict(table.filter(is_turned))) == {"a"}


def test_a_poor_split_goes_unless_it_is_pinned_or_leads_to_a_pin():
    poor = with_threshold(TREE, 5, 40)
    assert splits(dt.train(TABLE, from_=poor)) == splits(TREE)
    assert splits(dt.train(TABLE, from_=poor.refit(TABLE))) == splits(TREE)
    for number in (5, 6):
        tree = dt.train(TABLE, from_=edited(poor, {number: {"pinned": True}}))
        assert splits(tree)[2:] == [("income", 40), ("income", 75)]
        assert sum(node.pinned for node in tree.model.nodes) == 1


def test_a_pinned_leaf_keeps_its_label_and_does_not_grow():
    tree = dt.train(with_rule(OTHER), from_=edited(TREE, {3: {"pinned": True, "predict": "no"}}))
    assert (splits(tree), tree.model.nodes[2].prediction) == (splits(TREE), "no")


def test_options_given_anew_win_and_are_kept_for_the_next_time():
    old = edited(dt.train(TABLE, max_depth=5, min_leaf=9), {4: {"note": "Ann"}}, meta={"v": 1})
    tree = dt.train(OTHER, from_=old, max_depth=1)
    assert (tree.depth, tree.model.meta) == (1, {"v": 1})
    assert "Ann" in tree.to_json()
    record = dt.train(TABLE, from_=tree).to_dict()["training"]
    assert (record["max_depth"], record["min_leaf"]) == (1, 9)
    assert splits(dt.train(TABLE, from_=TREE, split="age <= 30"))[0] == ("age", 30)


@pytest.mark.parametrize("seed", range(4))
def test_constraints_hold_on_new_rows(seed):
    old = dt.train(curved(400, seed), increasing=[1, 2], positive="a", prune="none", max_depth=5)
    tree = dt.train(curved(500, seed + 9), from_=old)
    rows, steps = curved(300).drop("y"), np.linspace(-3, 3, 25)
    for name in rows.columns[:2]:
        moved = pl.concat(rows.with_columns(pl.lit(step).alias(name)) for step in steps)
        chances = tree.predict_proba(moved)[:, 0].reshape(len(steps), -1)
        assert np.diff(chances, axis=0).min() >= 0 < np.ptp(chances)


def test_a_constraint_keeps_its_class_and_a_pin_against_it_is_refused():
    old = dt.train(TABLE, increasing="debt", positive="no")
    assert "debt" not in dict(splits(dt.train(FLIPPED, from_=old)))
    with pytest.raises(dt.ModelError, match="Unpin"):
        dt.train(FLIPPED, from_=edited(old, {2: {"pinned": True}}))
    unnamed = dt.train(TABLE, increasing="debt")
    assert dt.train(FLIPPED, from_=unnamed).model.positive == unnamed.model.positive


def test_the_limit_on_leaves_holds():
    assert dt.train(with_rule(OTHER), from_=dt.train(TABLE, max_leaves=4)).leaves <= 4


def test_costs_edited_in_the_target_count():
    document = dt.train(TABLE, cost={"no": 2}).to_dict()
    document["target"]["costs"] = {"no": 3}
    assert dt.train(OTHER, from_=document).model.target.costs == {"no": 3}


def test_a_table_that_outgrows_the_textbook_s_algorithm_leaves_it():
    tiny = TABLE.select("home", "paid")[:6]
    for options, name in (({}, "compact"), ({"algorithm": "id3"}, "id3")):
        old = dt.train(tiny.with_columns(paid=pl.col("home") == "own"), **options)
        assert old.model.training["algorithm"] == "id3"
        grown = TABLE.select("home", paid=(pl.col("home") == "own") ^ (pl.col("debt") == 0))
        assert dt.train(grown, from_=old).model.training["algorithm"] == name


def test_an_ignored_column_stays_out_wherever_it_moves_and_need_not_be_there():
    old = dt.train(TABLE.select(pl.col("paid").alias("leak"), pl.all()), ignore=[1])
    without = dt.train(OTHER, from_=old)
    assert "leak" not in dt.train(OTHER.with_columns(leak="paid"), from_=without).features


def test_an_older_file_s_ignored_columns_stay_out_too():
    document = dt.train(TABLE.with_columns(leak="paid"), target="paid", ignore="leak").to_dict()
    document["training"] = {"algorithm": "compact", "rows": 1500}
    assert "leak" not in dt.train(OTHER.with_columns(leak="paid"), from_=document).features
    old = dt.load(ROOT / "tests/samples/dtree-1/loans-weighted.tree.json")
    assert dt.train(LOANS, from_=old).model.training["class_weight"] == "balanced"


def test_a_lost_feature_is_an_error_until_it_is_ignored():
    for table in (OTHER.drop("debt"), OTHER.with_columns(debt=pl.lit(None, pl.Int64))):
        with pytest.raises(dt.TableError, match="splits on 'debt'"):
            dt.train(table, from_=TREE)
        assert splits(dt.train(table, from_=TREE, ignore="debt")) == [
            ("home", None),
            ("income", 75),
        ]
    with pytest.raises(dt.OptionError, match="Node 2 is pinned"):
        dt.train(OTHER, from_=edited(TREE, {2: {"pinned": True}}), ignore="debt")


def test_how_one_file_was_saved_does_not_break_the_next(save):
    def accented(table):
        return table.with_columns(pl.col("home").replace({"own": "дом"}), pl.col("income") / 8)

    odd = accented(TABLE).write_csv(separator="~", include_header=False, decimal_comma=True)
    first = save(odd.encode("koi8-r"), "first.txt")
    how = {"separator": "~", "encoding": "koi8-r", "header": False, "decimal": ","}
    old = dt.train(first, names=TABLE.columns, **how)
    assert dt.train(first, from_=old).to_json() == old.to_json()
    table = accented(OTHER).select(reversed(OTHER.columns))
    new = dt.train(save(table.write_csv()), from_=old)
    assert (splits(new), new.predict(table)) == (splits(old), old.predict(table))
    assert new.model.root.stats.size == 1500


def test_a_file_without_a_header_stands_as_the_last_did(save):
    assert splits(dt.train(save(OTHER.write_csv(include_header=False)), from_=TREE)) == splits(TREE)
    renamed = OTHER.rename(lambda name: name + "2")
    for table in (renamed, save(renamed.write_csv())):
        with pytest.raises(dt.OptionError, match="no column 'paid'"):
            dt.train(table, from_=TREE)


def test_the_tree_s_spellings_aliases_and_markers_hold():
    document = TREE.to_dict()
    document["features"][0]["aliases"] = {"owner": "own"}
    document["features"][1]["missing"] = [99]
    table = OTHER.with_columns(
        pl.col("home").replace({"own": "owner", "rent": "RENT"}), pl.col("paid").str.to_uppercase()
    )
    tree = dt.train(table.rename({"debt": "Debt"}), from_=document)
    home, income = tree.to_dict()["features"][:2]
    assert (splits(tree), tree.classes) == (splits(TREE), TREE.classes)
    assert (home["values"], home["aliases"]) == (["family", "own", "rent"], {"owner": "own"})
    assert income["blanks"] == (OTHER["income"] == 99).sum()


def test_a_class_may_be_absent():
    old = dt.train(TABLE, target="home", class_weight="balanced")
    tree = dt.train(OTHER.filter(pl.col("home") != "family"), from_=old)
    assert dt.load(tree.to_json()).classes == old.classes


def test_a_bad_record_is_named():
    with pytest.raises(dt.ModelError, match=r"`training`.*max_depth"):
        dt.train(TABLE, from_=edited(TREE, training={"max_depth": "deep"}))


def test_the_command_renews_a_tree_in_its_own_file(cli, tmp_path):
    old = edited(dt.train(TABLE, max_depth=4), {4: {"note": "Checked"}}, meta={"v": 1})
    old.save(tmp_path / "tree.json")
    with_rule(OTHER).write_csv(tmp_path / "new.csv")
    done = cli("train", "new.csv", "--from", "tree.json", "-o", "tree.json")
    assert "Options from the old tree: --max-depth 4." in done.stderr
    document = dt.load(tmp_path / "tree.json").to_dict()
    assert (document["meta"], nodes(document)[6]["note"]) == ({"v": 1}, "Checked")
