"""Cases of the kinds that users of other tools have reported, through real files and code."""

import math
import runpy

import pytest

import dtree_export as dt

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


@pytest.fixture
def ship(tmp_path):
    """Train, save and load a tree. Return it with its generated `predict`."""

    def run(rows, unseen="error", **options):
        dt.train(rows, **options).save(tmp_path / "tree.json")
        tree = dt.load(tmp_path / "tree.json")
        tree.save(tmp_path / "predict.py", unseen=unseen)
        return tree, runpy.run_path(str(tmp_path / "predict.py"))["predict"]

    return run


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (16777216, 16777217),
        (1.0000000000000002, 1.0000000000000004),
        (0, 5e-324),
        (-1.7e308, 1.7e308),
        (-math.inf, 3),
        (3, math.inf),
        (-math.inf, math.inf),
    ],
)
def test_any_two_numbers_separate(ship, low, high):
    tree, predict = ship([[low, "a"], [high, "b"]], algorithm="cart")
    assert tree.leaves == 2
    assert [predict([low]), predict([high])] == ["a", "b"]
    assert [tree.classify([low]), tree.classify([high])] == ["a", "b"]


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
@pytest.mark.parametrize("label", ["a", "b"])
def test_the_missing_route_is_learned(ship, algorithm, label):
    rows = [[1.5, "a"], [2.5, "a"], [8.5, "b"], [9.5, "b"], [None, label]]
    tree, predict = ship(rows, algorithm=algorithm)
    assert tree.leaves == 2
    assert predict([None]) == predict([math.nan]) == label


def test_is_missing_is_a_split(ship):
    tree, predict = ship([[1.5, "a"], [2.5, "a"], [None, "b"], [None, "b"]])
    assert "is missing" in tree.show()
    assert [predict([None]), predict([1e300])] == ["b", "a"]
    assert "inf" not in (tree.to_json() + tree.show()).lower()


def test_a_tree_over_100_deep(ship):
    rows = [[x, x % 2] for x in range(120)]
    tree, predict = ship(rows, algorithm="cart")
    assert tree.depth > 100
    assert [predict([x]) for x, _ in rows] == [label for _, label in rows]


def test_growth_stops_at_the_depth_limit_and_says_so(ship):
    with pytest.warns(dt.DtreeWarning, match="limit of 256"):
        tree, predict = ship([[x, x % 2] for x in range(400)], algorithm="cart")
    assert tree.depth == 256
    assert all(predict([x]) == tree.classify([x]) for x in range(400))


@pytest.mark.parametrize("algorithm", ["auto", "id3", "c45", "cart"])
def test_xor(ship, algorithm):
    rows = [[a, b, a ^ b] for a in (0, 1) for b in (0, 1)]
    _, predict = ship(rows, algorithm=algorithm)
    assert [predict(row[:2]) for row in rows] == [0, 1, 1, 0]


def test_contradictory_rows_give_the_majority(ship):
    _, predict = ship([["p", "x"], ["p", "y"], ["p", "y"], ["q", "x"]])
    assert [predict(["p"]), predict(["q"])] == ["y", "x"]


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_an_unseen_value(ship, algorithm):
    rows = [["oak", "x"], ["oak", "x"], ["elm", "y"]]
    _, predict = ship(rows, algorithm=algorithm)
    with pytest.raises(ValueError, match="ash"):
        predict(["ash"])
    # Under cart, the side that takes all other values is the rest: here, not oak.
    expected = "y" if algorithm == "cart" else "x"
    assert ship(rows, "fallback", algorithm=algorithm)[1](["ash"]) == expected
