"""Made-up loans, and ways to look at and edit the trees that they give."""

import numpy as np
import polars as pl

import dtree_export as dt


def loans(rows=1500, seed=0, noise=0.1):
    """Owners fail if their debt is high, and the rest if their income is low."""
    rng = np.random.default_rng(seed)
    home = rng.choice(["own", "rent", "family"], rows, p=[0.45, 0.35, 0.2])
    income, debt, age = (
        rng.integers(10, 100, rows),
        rng.integers(0, 10, rows),
        rng.integers(20, 70, rows),
    )
    fails = np.where(home == "own", debt > 7, income <= 75) ^ (rng.random(rows) < noise)
    columns = {"home": home, "income": income, "debt": debt, "age": age}
    return pl.DataFrame(columns | {"paid": np.where(fails, "no", "yes")})


def nodes(document):
    """List a document's nodes by number, so that `nodes(document)[1]` is the root."""
    found, stack = [None], [document["tree"]]
    while stack:
        found.append(stack.pop())
        stack += reversed(found[-1].get("branches", []))
    return found


def edited(tree, changes=(), **keys):
    """Change some nodes' keys, and the document's own."""
    document = tree.to_dict() | keys
    for number, change in dict(changes).items():
        nodes(document)[number].update(change)
    return dt.load(document)


def with_threshold(tree, number, threshold):
    return edited(tree, {number + 1: {"<=": threshold}, number + 2: {">": threshold}})


def splits(tree):
    return [(x.feature, getattr(x, "threshold", None)) for x in tree.model.splits]
