import json

import pytest

import dtree_export as dt
from tests.support import EXAMPLES, loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
LENSES = ["age", "prescript", "astigmatic", "tearRate"]


def test_a_round_trip_with_names_gives_a_list_row_its_answer():
    # It splits on b first, and never on unused.
    book = {"b": {0: "n", 1: {"a": {0: "m", 1: "y"}}}}
    tree = dt.load(book, names=["a", "unused", "b"])
    assert tree.features == ["a", "unused", "b"]
    assert [tree.classify(row) for row in ([0, "x", 1], [1, "x", 0])] == ["m", "n"]
    assert tree.predict([[0, "x", 1], [1, "x", 0]]) == ["m", "n"]
    assert dt.load(tree.to_json()).classify([0, "x", 1]) == "m"
    assert dt.load(tree.to_textbook(), names=tree.features) == tree
    with pytest.warns(dt.DtreeWarning, match="features: 'b', 'a'. To give their order, use names="):
        unordered = dt.load(tree.to_textbook())
    assert unordered.classify({"a": 0, "b": 1}) == unordered.classify([1, 0]) == "m"


def test_dicts_that_would_reorder_the_features_say_how_to_load_them():
    tree = dt.load({"b": {0: "n", 1: {"a": {0: "m", 1: "y"}}}}, names=["a", "b"])
    with pytest.warns(dt.DtreeWarning, match=r"load them with names=\['a', 'b'\]"):
        tree.to_textbook()


@pytest.mark.parametrize(
    ("source", "names", "message"),
    [
        ({"size": {0: "n"}}, ["sise", "b"], "lacks 'size'.*misspelt as 'sise'"),
        ({"size": {0: "n"}}, ["size", "size"], "each name once"),
        (loans(), ["income", "home"], "has its own order of features: 'home'"),
    ],
)
def test_names_that_do_not_fit(source, names, message):
    with pytest.raises(dt.OptionError, match=message):
        dt.load(source, names=names)


@pytest.mark.slow
def test_the_same_names_serve_every_command(cli, save, tmp_path):
    table = EXAMPLES / "lenses.txt"
    save(repr(dt.train(table, names=LENSES).to_textbook()), "book.txt")
    names = ["--names", ",".join(LENSES)]
    assert not cli("export", "book.txt", *names, "-o", "book.json", "-o", "book.py").stderr
    assert dt.load(tmp_path / "book.json").features == LENSES
    cli("verify", "book.txt", "book.py", *names, "--data", table)
    cli("diff", "book.txt", "book.json", *names)
    row = json.dumps(["young", "myope", "yes", "normal"])
    cli("plot", "book.txt", *names, "--row", row, "-o", "book.svg")
    assert "hard" in (tmp_path / "book.svg").read_text().partition("The marked row gets")[2][:20]
    with_target = ["--names", ",".join([*LENSES, "lenses"]), "--target", "lenses"]
    cli("refit", "book.txt", table, *with_target, "-o", "refitted.json")
    assert dt.load(tmp_path / "refitted.json").features == LENSES


def test_names_that_miss_a_feature_are_not_asked_for_again(cli, save):
    save(repr({"b": {0: "n", 1: {"a": {0: "m", 1: "y"}}}}), "book.txt")
    done = cli("predict", "book.txt", save("0,1\n1,1\n"), "--names", "b,c", status=2)
    assert "has no column 'a'" in done.stderr and "To give their order" not in done.stderr
