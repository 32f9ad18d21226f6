"""Every language gives the interpreter's answer: conformance cases, traps and random trees."""

import functools
import random
from dataclasses import replace

import pytest

from tests.codegen.running import TARGETS, WARNINGS, assert_agree, job, verdicts
from tests.codegen.trees import TEXT_TRAPS, TRAPS
from tests.random_trees import random_document, random_row
from tests.support import cases

CASES = {param.id: param.values[0] for param in cases("valid")}
SEEDS = [f"seed {seed}" for seed in range(20)]
NAMES = [*CASES, *TRAPS, *SEEDS]


def _documents():
    """Yield each tree's name, its document, and rows beyond those that verify derives."""
    for name, case in CASES.items():
        rows = [example["row"] for example in case["rows"]]
        yield name, case["tree"], [r for r in rows if list not in map(type, r.values())]
    for name, document in TRAPS.items():
        yield name, document, []
    for name in SEEDS:
        rng = random.Random(name)
        document = random_document(rng)
        for feature in document["features"]:
            # Spark would take it for "µ".
            document = _renamed(document, "μ", "mu") if feature["name"] == "μ" else document
        yield name, document, [random_row(rng, document) for _ in range(50)]


def _renamed(part, old, new):
    if isinstance(part, dict):
        return {key: _renamed(member, old, new) for key, member in part.items()}
    if isinstance(part, list):
        return [_renamed(member, old, new) for member in part]
    return new if part == old else part


@functools.cache
def all_jobs(target):
    """Return (name, job) pairs. Those that fail on an unseen value also have probabilities."""
    jobs = []
    for name, document, rows in _documents():
        for unseen in _settings(name, document):
            made = job(document, target, unseen, unseen == "error", f"tree{len(jobs)}")
            jobs.append((name, replace(made, rows=[*made.rows, *rows])))
    return jobs


def _settings(name, document):
    if name in SEEDS:
        return [("error", "fallback")[SEEDS.index(name) % 2]]
    has_categories = any("values" in feature for feature in document["features"])
    return ["error", "fallback"] if has_categories and name not in TEXT_TRAPS else ["error"]


@functools.cache
def _results(target):
    names, jobs = zip(*all_jobs(target), strict=True)
    return list(zip(names, jobs, verdicts(jobs), strict=True))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", TARGETS)
def test_code_agrees_with_the_interpreter(target, name):
    found = [(made, verdict) for each, made, verdict in _results(target) if each == name]
    assert found
    for made, verdict in found:
        assert verdict.ok and verdict.rows, f"{verdict}\n{made.text[:3000]}"


def test_the_c_header_is_also_cpp():
    jobs = [made for _, made in all_jobs("c")]
    assert_agree(jobs, CC="c++", CFLAGS=f"-x c++ -std=c++17 {WARNINGS}")


def test_c_finds_missing_values_under_fast_math():
    # That flag also lets the processor read a subnormal number as 0, which nothing can undo.
    def is_normal(cell):
        return not isinstance(cell, float) or not 0 < abs(cell) < 2.3e-308

    names = [name for name in CASES if "missing" in name or "number" in name]
    jobs = [made for name, made in all_jobs("c") if name in names]
    jobs = [replace(j, rows=[r for r in j.rows if all(map(is_normal, r.values()))]) for j in jobs]
    assert_agree(jobs, CFLAGS="-O2 -ffast-math")
