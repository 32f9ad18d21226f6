import json
import math
import random
import sys
from itertools import product

import pytest

import dtree_export as dt
from dtree_export.diff import compare as diff_module
from dtree_export.diff import overlaps
from tests import edited_trees as trees
from tests.edited_trees import category, cut, leaf, load, number, split
from tests.support import EXAMPLES, loans

DOMAIN = {
    "n": [None, -math.inf, 1, 1.5, 2, 2.5, 3, 3.5],
    "c": [None, "a", "b", "c", "d", "A", "B", "C", "D", "?", "never seen"],
    "k": [None, 1, 2, 7],
    "b": [None, False, True, "maybe"],
}


def small_tree(rng, aliases=False, mixed=False):
    """Trees from here differ in their declared values, and may in their aliases and types."""
    letters = rng.sample("abcd", rng.randint(2, 4))
    marked = [2.5] * (aliases and rng.random() < 0.3)
    spellings = {"A": rng.choice([*letters, None]), "?": None}
    features = [
        category("n", [1, 2, 3]) if mixed and rng.random() < 0.5 else number("n", missing=marked),
        category(
            "c",
            letters,
            keep_case=aliases and rng.random() < 0.3,
            aliases={k: v for k, v in spellings.items() if aliases and rng.random() < 0.6},
        ),
        category("k", [1, 2]),
        category("b", rng.sample([False, True], rng.randint(1, 2))),
    ]

    def conditions(feature):
        if rng.random() < 0.1:
            return [{"missing": True}, {"other": True}]
        if feature["type"] == "number":
            threshold = rng.choice([1, 2, 3])
            return [{"<=": threshold}, {">": threshold}]
        chosen = rng.sample(feature["values"], rng.randint(1, len(feature["values"])))
        found = [{"in": part} for part in (chosen[::2], chosen[1::2]) if part]
        return found + [{"other": True}] * (rng.random() < 0.5)

    def grow(depth):
        node = leaf(rng.choice("xxyz"), rng.randint(1, 9))
        if depth == 0 or rng.random() < 0.15:
            return node
        feature = rng.choice(features)
        branches = conditions(feature)
        if rng.random() < 0.6 and "missing" not in branches[0]:
            rng.choice(branches)["missing"] = True
        below = [(branch, grow(depth - 1)) for branch in branches]
        return split(feature["name"], *below, predict=node["predict"])

    return load(features, grow(rng.randint(1, 3)), "xyz")


def lies_in(where, row):
    """Reads the JSON form of a region as the docs describe it."""

    def holds(part, cell):
        if cell is None:
            return part["missing"]
        return (
            cell in part.get("in", [cell])
            and cell not in part.get("not_in", [])
            and (">" not in part or cell > part[">"])
            and ("<=" not in part or cell <= part["<="])
        )

    return all(holds(part, row[name]) for name, part in where.items())


def answers(old, new, row):
    return old.classify(row, "fallback"), new.classify(row, "fallback")


def every_row(**replaced):
    domain = DOMAIN | replaced
    return (dict(zip(domain, cells, strict=True)) for cells in product(*domain.values()))


@pytest.mark.parametrize("seed", range(80))
def test_regions_are_exactly_the_rows_that_differ(seed, monkeypatch):
    monkeypatch.setattr(overlaps, "_BLOCK", 5)
    rng = random.Random(seed)
    old, new = small_tree(rng), small_tree(rng)
    found = json.loads(json.dumps(old.diff(new, tolerance=1).to_dict()))
    differs = False
    # A region speaks of values, and "A" is only a spelling of one.
    for row in every_row(c=[cell for cell in DOMAIN["c"] if cell not in (*"ABCD", "?")]):
        before, after = answers(old, new, row)
        hits = [(r["old"], r["new"]) for r in found["regions"] if lies_in(r["where"], row)]
        assert hits == [(before, after)] * (before != after)
        differs |= before != after
    assert found["equivalent"] is not differs
    for region in found["regions"]:
        assert lies_in(region["where"], region["example"])
        assert answers(old, new, region["example"]) == (region["old"], region["new"])


@pytest.mark.parametrize("seed", range(80))
def test_trees_that_read_cells_differently_are_compared_on_what_they_are_given(seed):
    rng = random.Random(seed)
    old, new = (small_tree(rng, aliases=True, mixed=True) for _ in range(2))
    found = old.diff(new, tolerance=1)
    changes = {pair for row in every_row() if len(set(pair := answers(old, new, row))) == 2}
    assert {(region.old, region.new) for region in found.regions} == changes
    for region in found.regions:
        assert answers(old, new, region.example) == (region.old, region.new)


@pytest.mark.parametrize("seed", range(60))
def test_examples_hold_at_extreme_thresholds_and_a_tree_equals_itself(seed):
    old, document, rng = trees.seeded(seed)
    assert old.diff(old).equivalent
    document["tree"] = rng.choice(document["tree"].get("branches", [document["tree"]]))
    for key in ("in", "<=", ">", "other", "missing"):
        document["tree"].pop(key, None)
    new = dt.load(document)
    for region in json.loads(json.dumps(old.diff(new).to_dict(), allow_nan=False))["regions"]:
        assert answers(old, new, region["example"]) == (region["old"], region["new"])


@pytest.mark.parametrize("threshold", [sys.float_info.max, -sys.float_info.max, 2.0**53, -0.5])
def test_an_example_lies_above_any_threshold(threshold):
    old, new = (
        load([], leaf("no")),
        load([number("x")], cut("x", threshold, leaf("no"), leaf("yes"))),
    )
    (region,) = json.loads(json.dumps(old.diff(new).to_dict(), allow_nan=False))["regions"]
    assert new.classify(region["example"]) == "yes"


def conjunction(first, second):
    root = cut(first, 0, leaf("no"), cut(second, 0, leaf("no"), leaf("yes")))
    return load([number("a"), number("b")], root)


def test_trees_of_different_shape_that_agree_are_equivalent(cli, tmp_path):
    conjunction("a", "b").save(tmp_path / "old.json")
    conjunction("b", "a").save(tmp_path / "new.json")
    assert "equivalent" in cli("diff", "old.json", "new.json").stdout


def test_neighbouring_pieces_become_one_rule():
    old = load([number("x")], cut("x", 30, leaf("no"), leaf("yes")))
    same = cut("z", 0, leaf("no"), cut("x", 40, leaf("no"), leaf("no")))
    new = load([number("x"), number("z")], cut("x", 45, same, leaf("yes")))
    assert [(r.rule, r.old, r.new) for r in old.diff(new).regions] == [
        ("30 < x <= 45", "yes", "no")
    ]


def test_a_nudged_threshold_ranks_below_a_flipped_leaf():
    def tree(threshold, rare):
        common = cut("x", threshold, leaf("no", 500), leaf("yes", 500))
        return load([number("x"), number("z")], cut("z", 0, common, leaf(rare, 20)))

    rules = [region.rule for region in tree(30000, "no").diff(tree(30001, "yes")).regions]
    assert rules == ["z > 0", "z <= 0 and 30000 < x <= 30001"]


def test_it_lists_what_was_added_and_removed():
    root = split("c", ({"in": ["a"]}, leaf("no")), ({"other": True}, leaf("yes")))
    old = load([category("c", "ab"), number("gone")], root)
    new = load([category("c", "az"), number("fresh")], root, ["no", "yes", "maybe"])
    found = old.diff(new)
    assert found.equivalent
    assert str(found).splitlines()[2:7] == [
        "Classes added: maybe",
        "Features added: fresh",
        "Features removed: gone",
        "Values of c added: z",
        "Values of c removed: b",
    ]


def test_a_feature_whose_type_changed_is_never_equivalent():
    old, new = trees.fan(["p"], ["no"]), load([number("x")], cut("x", 1, leaf("no"), leaf("no")))
    assert not old.diff(new).equivalent
    assert "No value of x suits both trees" in str(old.diff(new))


@pytest.mark.parametrize(
    ("one", "other", "line"),
    [(1, True, "1 true always"), (1, "1", '1 "1" always'), (1, 1.0, "every row.")],
)
def test_answers_keep_their_type(one, other, line):
    old, new = (load([], leaf(label), [label]) for label in (one, other))
    assert " ".join(str(old.diff(new)).split()).endswith(line)


def test_regression_answers_are_written_so_that_they_differ():
    old, new = (load([], leaf(answer), None) for answer in (0.3, 0.1 + 0.2))
    assert "0.3  0.30000000000000004  always" in str(old.diff(new))


def test_two_large_unrelated_trees_are_counted_in_full_and_listed_in_part():
    old, new = trees.bushy(2000, 1, "abc"), trees.bushy(2000, 2, "xyz")
    found = old.diff(new)
    noes = [sum(x.prediction == "no" for x in t.model.nodes if not x.children) for t in (old, new)]
    disagreeing = noes[0] * (2000 - noes[1]) + noes[1] * (2000 - noes[0])
    assert found.unlisted == disagreeing - diff_module.MOST_PAIRS
    assert f"{found.unlisted:,} more pairs" in str(found)
    for region in found.regions[::50]:
        assert answers(old, new, region.example) == (region.old, region.new)


def test_one_difference_among_many_leaves_is_found():
    old = trees.fan([f"v{n}" for n in range(5000)])
    document = old.to_dict()
    document["tree"]["branches"][0]["predict"] = "yes"
    assert [region.rule for region in old.diff(dt.load(document)).regions] == ["x = v0"]


def moved_loans():
    return dt.load(json.loads(json.dumps(loans()).replace("30000", "35000")))


TABLE = (
    "home,income,repaid\nrent,31000,no\nrent,32000,no\nfamily,35000,yes\nown,31000,yes\nrent,1,\n"
)


def test_data_counts_the_rows_that_change_and_scores_both_trees(cli, tmp_path):
    moved_loans().save(tmp_path / "new.json")
    arguments = ("diff", EXAMPLES / "loans.json", "new.json", "--data", "-")
    assert cli(*arguments, stdin=TABLE, status=1).stdout.splitlines() == [
        "The trees answer differently in 1 region.",
        "In the table, 3 of 5 rows (60.0%) change. Accuracy: 50.00% → 75.00%. "
        "AUC: 0.75 → 0.75. Cost: 0.5 → 0.25.",
        "",
        "old  new  rows  fixed  broken  where",
        "yes  no      3      2       1  home in {family, rent} and 30000 < income <= 35000",
    ]
    found = json.loads(cli(*arguments, "--json", stdin=TABLE, status=1).stdout)
    assert found["regions"][0]["example"] == {"home": "family", "income": 35000}
    assert found["data"]["accuracy_after"] == 0.75
    assert "standard input" in cli(*arguments, stdin="home,income\nrent,x\n", status=2).stderr


@pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
@pytest.mark.parametrize("seed", range(15))
def test_counts_equal_brute_force_and_order_the_regions(seed):
    rng = random.Random(seed)
    old, new = small_tree(rng), small_tree(rng)
    rows = rng.choices(
        list(every_row(c=[None, *"abcd", "never seen"], n=[None, 1.0, 2.0, 3.0, 3.5])), k=200
    )
    found = old.diff(new, rows, tolerance=1).to_dict()
    counts = [sum(lies_in(region["where"], row) for row in rows) for region in found["regions"]]
    assert [region["rows"] for region in found["regions"]] == counts == sorted(counts, reverse=True)
    assert found["data"] == {
        "rows": 200,
        "changed": sum(counts),
        "shifted": 0,
        "read_differently": 0,
    }


def test_regression_trees_are_scored_by_their_error():
    old, new = (load([number("x")], cut("x", 0, leaf(a), leaf(5)), None) for a in (1, 2))
    impact = old.diff(new, [{"x": -1, "y": 2.0}, {"x": 1, "y": 6.0}]).data
    assert (impact.changed, impact.mae_before, impact.mae_after) == (1, 1.0, 0.5)


def test_control_characters_are_escaped():
    text = str(trees.hostile().diff(trees.fan(["\x07"], ["\x1b"], name="\r")))
    assert all(line.isprintable() for line in text.split("\n"))


def test_json_has_no_raw_control_character_and_loses_none(cli, tmp_path):
    for name, label in (("old.json", "是"), ("new.json", "\x9b\u202e")):
        load([], leaf(label), [label]).save(tmp_path / name)
    text = cli("diff", "old.json", "new.json", "--json", status=1).stdout
    assert text.strip().isprintable()
    assert '"old": "是"' in text
    assert json.loads(text)["regions"][0]["new"] == "\x9b\u202e"


@pytest.mark.parametrize("values", [[False, True], [1, 2]])
def test_an_alias_that_now_means_another_number_or_boolean(values):
    def tree(meaning):
        feature = {"name": "f", "type": "category", "values": values, "aliases": {"Y": meaning}}
        branches = [{"in": [v], "predict": label} for v, label in zip(values, "ab", strict=True)]
        root = {"predict": "a", "split": "f", "branches": branches}
        target = {"name": "y", "type": "category", "values": ["a", "b"]}
        return dt.load({"format": "dtree/2", "target": target, "features": [feature], "tree": root})

    (region,) = tree(values[0]).diff(tree(values[1])).to_dict()["regions"]
    assert (region["example"], region["old"], region["new"]) == ({"f": "Y"}, "a", "b")


def test_a_new_order_of_features_is_listed():
    document = loans()
    document["features"].reverse()
    assert "now in the order: income, home" in str(dt.load(loans()).diff(dt.load(document)))


def with_income(**keys):
    document = loans()
    document["features"][1] |= keys
    document["tree"]["branches"][1]["branches"][1]["missing"] = True
    del document["tree"]["branches"][1]["branches"][0]["missing"]
    return dt.load(document)


def test_a_new_marker_changes_the_answer_for_that_number():
    found = with_income().diff(with_income(missing=[-999]))
    (region,) = found.regions
    assert (region.example["income"], region.old, region.new) == (-999, "no", "yes")
    assert "income = -999" in region.rule
    assert "Missing markers of income added: -999" in str(found)


@pytest.mark.parametrize("keys", [{"decimal": ","}, {"unit": "%"}])
def test_trees_that_read_a_number_s_text_differently_are_not_equivalent(keys):
    assert not with_income().diff(with_income(**keys)).equivalent
    assert with_income().diff(with_income(unit="any", decimal=".")).equivalent


def test_a_category_may_turn_from_numbers_into_text():
    old, new = (trees.fan(values, ["no", "yes"]) for values in ([1, 2], ["1", "2"]))
    assert old.diff(new).equivalent
    assert not old.diff(trees.fan(["2", "1"], ["no", "yes"])).equivalent
