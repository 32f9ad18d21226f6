"""Every language gives the interpreter's answer: conformance cases, traps and random trees."""

import functools
import random
from dataclasses import replace

import pytest

import dtree_export as dt
from tests.codegen.running import TARGETS, assert_agree, excerpt, job, verdicts, with_own_types
from tests.codegen.traits import traits
from tests.codegen.traits.c import WARNINGS
from tests.codegen.trees import TEXT_TRAPS, TRAPS
from tests.random_trees import random_document, random_row, untidy_row
from tests.support import cases

CASES = {param.id: param.values[0] for param in cases("valid")}
SEEDS = [f"seed {seed}" for seed in range(20)]
UNTIDY_SEEDS = SEEDS[5:]
_LONG_CODES = [{"k": cell} for cell in (2**53, 2**53 + 1, 10**22, 1e22)]
NAMES = [*CASES, *TRAPS, *SEEDS]


@functools.cache
def _trees(renamed=()):
    trees = []
    for name, document, rows in _documents():
        for old, new in renamed if "names" in name else ():
            document = _renamed(document, old, new)
        trees.append((name, dt.load(document), rows))
    return trees


def _documents():
    """Yield each tree's name, its document, and rows beyond those that verify derives."""
    for name, case in CASES.items():
        rows = [example["row"] for example in case["rows"]]
        yield name, case["tree"], [r for r in rows if list not in map(type, r.values())]
    for name, document in TRAPS.items():
        yield name, document, _LONG_CODES if "large number" in name else []
    for name in SEEDS:
        rng = random.Random(name)
        document = random_document(rng, untidy=name in UNTIDY_SEEDS)
        for feature in document["features"]:
            # Spark would take it for "µ".
            document = _renamed(document, "μ", "mu") if feature["name"] == "μ" else document
        draws = [random_row, untidy_row] * 30
        yield name, document, [draw(rng, document) for draw in draws]


def _renamed(part, old, new):
    if isinstance(part, dict):
        return {key: _renamed(member, old, new) for key, member in part.items()}
    if isinstance(part, list):
        return [_renamed(member, old, new) for member in part]
    return new if part == old else part


@functools.cache
def all_jobs(target):
    """Return (name, job) pairs. Those that fail on an unseen value also have every function."""
    jobs = []
    for name, tree, rows in _trees(traits(target).renamed):
        settings = _settings(name, tree.model.used)
        # The SQL for a setting is alike in all databases, so slow Spark takes them in turn.
        for unseen in [settings[len(jobs) % len(settings)]] if target == "spark" else settings:
            is_full = unseen == "error"
            made = job(tree, target, unseen, is_full, f"tree{len(jobs)}", leaf=is_full)
            made = replace(made, rows=[*made.rows, *rows])
            if target == "spark":
                made = replace(made, rows=rows) if name in CASES else with_own_types(made)
            if made := traits(target).adapt(name, made):
                jobs.append((name, made))
    return jobs


def _settings(name, features):
    if name in SEEDS:
        return [("error", "fallback", "auto")[SEEDS.index(name) % 3]]
    if any(feature.open for feature in features):
        return ["error", "auto"]
    if name in CASES:
        is_unseen = any("fallback" in example for example in CASES[name]["rows"])
        return ["error", "fallback"] if is_unseen else ["error"]
    has_categories = any(feature.values for feature in features)
    return ["error", "fallback"] if has_categories and name not in TEXT_TRAPS else ["error"]


@functools.cache
def _results(target):
    names, jobs = zip(*all_jobs(target), strict=True)
    return list(zip(names, jobs, verdicts(jobs), strict=True))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", TARGETS)
def test_code_agrees_with_the_interpreter(target, name):
    found = [(made, verdict) for each, made, verdict in _results(target) if each == name]
    if not found:
        pytest.skip(f"the traits of {target} leave this tree out")
    for made, verdict in found:
        assert verdict.ok and verdict.rows, f"{verdict}\n{excerpt(made)}"


def test_the_c_header_is_also_cpp():
    # The large traps add only more of the same lines.
    jobs = [made for _, made in all_jobs("c") if len(made.text) < 20_000]
    assert_agree(jobs, CC="c++", CFLAGS=f"-x c++ -std=c++17 {WARNINGS}")


def test_c_finds_missing_values_under_fast_math():
    # That flag also lets the processor read a subnormal number as 0, which nothing can undo.
    def is_normal(cell):
        return not isinstance(cell, float) or not 0 < abs(cell) < 2.3e-308

    names = [name for name in CASES if "missing" in name or "number" in name]
    jobs = [made for name, made in all_jobs("c") if name in names]
    jobs = [replace(j, rows=[r for r in j.rows if all(map(is_normal, r.values()))]) for j in jobs]
    assert_agree(jobs, CFLAGS="-O2 -ffast-math")
