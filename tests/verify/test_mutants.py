"""`verify` catches any one changed label, threshold or comparison."""

import itertools
import math
import random
import re
from dataclasses import replace

import pytest

import dtree_export as dt
from dtree_export.codegen.targets.sql_dialects import DIALECTS
from tests.codegen.running import TARGETS, job, verdicts, with_own_types
from tests.codegen.traits import traits
from tests.codegen.trees import category, document, leaf, number, split, threshold

# At x = 2.5 and just above it both sides say "a" unless y > 7.5, and a row must find that.
_LOW = threshold("y", 7.5, leaf("a"), leaf("b"), missing=0)
_HIGH = split("k", [{"in": ["p"]} | leaf("c"), {"other": True, "missing": True} | leaf("a")])
TREE = document(
    [number("x"), number("y"), category("k", "pq")], threshold("x", 2.5, _LOW, _HIGH, missing=1)
)

_CONSTANT = r"""(?<!\d)\d\.5|["'][abcp]["']"""
_SQL_READING = r"THEN NULL|COLLATE|AS BINARY|string\(`"
_TREE_LINES = re.compile(
    rf"(?m)^(?!.*(?:(?i:classes|values|folded)|'A'|\" \| |{_SQL_READING})).*(?:{_CONSTANT}).*$"
)
# Not the comparisons with '' or NaN in SQL, whose change need not alter an answer.
_TOKENS = re.compile(rf"(?<= )(?:<=|>|===|==|=)(?= [^']| 'p')(?! CAST)|{_CONSTANT}")
_SWAPS = {"<=": ["<", ">"], ">": [">=", "<="], "==": ["!="], "===": ["!=="], "=": ["<>"]}


def _changes(token):
    if token in _SWAPS:
        return _SWAPS[token]
    if token[0] in "\"'":
        return [token.replace(token[1], {"a": "b", "b": "c", "c": "a", "p": "q"}[token[1]])]
    # Eighteen digits, which every database reads exactly.
    near = [math.nextafter(float(token), way) for way in (-math.inf, math.inf)]
    return [f"{number:.17f}" for number in near]


def mutants(text, changes=_changes):
    """Yield the text with one token changed, for each in a condition or an answer of the tree."""
    for line in _TREE_LINES.finditer(text):
        for token in _TOKENS.finditer(line[0]):
            start, end = line.start() + token.start(), line.start() + token.end()
            for change in changes(token[0]):
                yield text[:start] + change + text[end:]


@pytest.mark.parametrize("target", TARGETS)
def test_every_mutant_is_caught(target):
    tree = dt.load(TREE)
    original = job(tree, target, name="tree")
    original = with_own_types(original) if target == "spark" else original
    jobs, changed = [original], traits(target).mutants or mutants
    for number_ in range(len(list(changed(original.text)))):
        named = job(tree, target, name=f"tree{number_}", rows=original.rows)
        text = next(itertools.islice(changed(named.text), number_, None))
        jobs.append(replace(named, text=text))
    # A mutant may well draw a warning.
    first, *rest = verdicts(jobs, CFLAGS="", RUSTFLAGS="")
    assert first.ok, first
    assert len(rest) >= (17 if target in DIALECTS else 13)
    assert [mutant.text for mutant, v in zip(jobs[1:], rest, strict=True) if not v.difference] == []


def _two_label_tree(rng, depth):
    """With two labels, most rows at a threshold get one answer on both sides of it."""
    if not depth or rng.random() < 0.1:
        return leaf(rng.choice("aab"))
    sides = [_two_label_tree(rng, depth - 1) for _ in range(2)]
    if rng.random() < 0.2:
        rest = {"other": True, "missing": True} | sides[1]
        return split("k", [{"in": ["p"]} | sides[0], rest], "a")
    return threshold(rng.choice("xyz"), rng.randrange(4) + 0.5, *sides, "a", rng.choice([0, 1]))


def _wider_changes(token):
    if token[0].isdigit():
        return [f"{float(token) + step}" for step in (-2, -1, 1, 2)]
    return _changes(token) + {"<=": ["==", "!=", ">="], ">": ["==", "!=", "<"]}.get(token, [])


@pytest.mark.parametrize("target", ["python", "sqlite"])
@pytest.mark.parametrize("seed", range(3))
def test_derived_rows_catch_all_that_brute_force_does(target, seed):
    features = [*map(number, "xyz"), category("k", "pq")]
    tree = dt.load(document(features, _two_label_tree(random.Random(seed), 4)))
    numbers = [None, *(n / 2 for n in range(9))]
    grid = itertools.product(numbers, numbers, numbers, "pq")
    every_row = [dict(zip("xyzk", cells, strict=True)) for cells in grid]
    original = job(tree, target)
    jobs = [replace(original, text=text) for text in mutants(original.text, _wider_changes)]
    missed = [mutant for mutant, v in zip(jobs, verdicts(jobs), strict=True) if v.ok]
    assert len(jobs) - len(missed) > 20
    harmless = verdicts([replace(mutant, rows=every_row) for mutant in [original, *missed]])
    assert [str(verdict) for verdict in harmless if not verdict.ok] == []


def _needle():
    """Answers "b" only if each of 12 features is high, which no random row will be."""
    node = leaf("b")
    for n in range(12):
        node = threshold(f"f{n}", 1, leaf("a"), node, "a", missing=0)
    return node


@pytest.mark.parametrize("target", ["python", "sqlite"])
@pytest.mark.parametrize(
    ("high", "moved"),
    [
        (leaf("a"), "2.5000000000000004"),
        # Up to 4 the two sides agree on every row, so no row beside 2.5 shows anything.
        (threshold("x", 4, _needle(), leaf("a"), "a"), "4.000000000000001"),
    ],
    ids=["at the threshold", "far from it"],
)
def test_a_moved_threshold_that_few_rows_show(target, high, moved):
    features = [number("x"), *(number(f"f{n}") for n in range(12))]
    original = job(document(features, threshold("x", 2.5, _needle(), high, "a")), target)
    mutant = replace(original, text=original.text.replace(" 2.5", f" {moved}"))
    assert [verdict.mismatches > 0 for verdict in verdicts([original, mutant])] == [False, True]
