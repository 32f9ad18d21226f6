"""Paths, sample trees and checks that tests of several parts share."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CASES = ROOT / "schema" / "cases"


def need(present, tool):
    """On a user's machine an absent tool skips its tests by name. In CI it fails them."""
    if not present:
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{tool} is not installed")


def cases(kind):
    """The conformance cases of one kind, `valid` or `invalid`, as pytest parameters."""
    listed = json.loads((CASES / f"{kind}.json").read_text(encoding="utf-8"))
    return [pytest.param(case, id=case["name"]) for case in listed]


def loans():
    """A small document with a category, aliases, a number and missing values."""
    return json.loads((EXAMPLES / "loans.json").read_text(encoding="utf-8"))


def chain(depth):
    """A document whose tree is one path of so many splits."""
    node = {"predict": "b"}
    for threshold in reversed(range(depth)):
        branches = [{"<=": threshold, "predict": "a"}, {">": threshold} | node]
        node = {"predict": "a", "split": "x", "branches": branches}
    target = {"name": "y", "type": "category", "values": ["a", "b"]}
    features = [{"name": "x", "type": "number"}]
    return {"format": "dtree/2", "target": target, "features": features, "tree": node}
