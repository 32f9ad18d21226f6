"""The published trees and figures of the classic teaching tables."""

import json

import pytest

import dtree_export as dt
from tests.support import EXAMPLES

PUBLISHED = json.loads((EXAMPLES / "published.json").read_text(encoding="utf-8"))
TREES = [
    (name, algorithm)
    for name, facts in PUBLISHED.items()
    for algorithm in ("id3", "c45", "cart")
    if algorithm in facts
]


def train(name, **options):
    return dt.train(EXAMPLES / name, names=PUBLISHED[name].get("names"), **options)


@pytest.mark.parametrize(("name", "algorithm"), TREES)
def test_the_published_tree(name, algorithm):
    tree = train(name, algorithm=algorithm)
    assert json.loads(tree.export("dict")) == PUBLISHED[name][algorithm]


@pytest.mark.parametrize("name", ["lenses.txt", "fish.csv"])
def test_the_default_reproduces_a_teaching_table(name):
    tree = train(name)
    assert (tree.leaves, tree.depth) == (PUBLISHED[name]["leaves"], PUBLISHED[name]["depth"])
    assert json.loads(tree.export("dict")) == PUBLISHED[name]["id3"]


def test_fish_has_integer_keys_in_python():
    expected = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
    assert train("fish.csv").to_textbook() == expected


def test_students():
    tree, facts = train("students.txt"), PUBLISHED["students.txt"]
    assert tree.model.root.split.feature == facts["root"]
    assert tree.model.root.stats.size == facts["rows"]
    accuracy = tree.evaluate(EXAMPLES / "students.txt").accuracy
    assert accuracy == facts["training_rows_right"] / facts["rows"]


@pytest.mark.parametrize("name", ["fish.csv", "voice.csv", "watermelon.csv"])
def test_entropy_and_gains(name):
    facts = PUBLISHED[name]
    lines = (EXAMPLES / name).read_text(encoding="utf-8").splitlines()[1:]
    entropy = dt.entropy(line.split(",")[-1] for line in lines)
    trace = train(name, trace=True).trace
    assert entropy == pytest.approx(facts["entropy"], abs=1e-15 if name == "fish.csv" else 5e-5)
    assert f"entropy {facts['entropy']:.4f}" in trace
    scores = dt.split_scores(EXAMPLES / name)
    for feature, gain in facts.get("gain", {}).items():
        assert scores[feature] == pytest.approx(gain, abs=5e-5)
        line = next(line for line in trace.splitlines() if line.endswith(f"  {feature}"))
        assert f"{gain:.4f}" in line
