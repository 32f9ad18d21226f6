"""Trees of awkward shapes, for the tests of every view."""

import random

import dtree_export as dt
from tests.random_trees import random_document

HOSTILE = [
    "</script><script>window.hacked = 1</script>",
    "<img src=x onerror='window.hacked = 1'>",
    "$5_$10 and $$x^2$$",
    "\x1b[2J\x07\r\nbell",
    'a\\N "q" &amp; --> <!-- ${x} $data',
    "`code` **bold** _it_ #35; fa:fa-car | [x] %%{init}%%",
    "\u202eevil\x9b",
    "__proto__",
]


def category(name, values, **more):
    return {"name": name, "type": "category", "values": list(values), **more}


def number(name, **more):
    return {"name": name, "type": "number", **more}


def load(features, root, labels=("no", "yes"), target="y"):
    """With no `labels`, a regression tree."""
    column = category(target, labels) if labels else number(target)
    return dt.load({"format": "dtree/2", "target": column, "features": features, "tree": root})


def leaf(label, rows=None):
    return {"predict": label} | ({"counts": {label: rows}} if rows else {})


def split(name, *branches, predict=None):
    """Join `(condition, node)` pairs, and add up their counts."""
    counts = {}
    for _, node in branches:
        for label, rows in node.get("counts", {}).items():
            counts[label] = counts.get(label, 0) + rows
    if predict is None:
        predict = max(counts, key=counts.get) if counts else branches[0][1]["predict"]
    node = {"predict": predict, "split": name, "branches": [c | n for c, n in branches]}
    return node | ({"counts": counts} if counts else {})


def cut(name, threshold, low, high, **more):
    """Missing values go low."""
    return split(name, ({"<=": threshold, "missing": True}, low), ({">": threshold}, high), **more)


def chain(depth):
    node = leaf("no", 1)
    for level in reversed(range(depth)):
        node = cut("x", level, leaf(("no", "yes")[level % 2], 1), node)
    return load([number("x")], node)


def fan(values, labels=("no", "yes"), name="x", target="y"):
    """One split, with a branch for each value."""
    branches = [({"in": [v]}, leaf(labels[i % len(labels)], i + 1)) for i, v in enumerate(values)]
    return load([category(name, values)], split(name, *branches), labels, target)


def halves(values):
    """One split, into two large sets."""
    listed = [f"v{index}" for index in range(values)]
    sides = ({"in": listed[::2]}, leaf("no", 5)), ({"in": listed[1::2]}, leaf("yes", 5))
    return load([category("x", listed)], split("x", *sides))


def bushy(leaves, seed=0, names="abcdef", labels=("no", "yes")):
    """A balanced tree of number splits, in which every leaf can be reached."""
    rng = random.Random(seed)

    def grow(count, ranges):
        if count == 1:
            return leaf(rng.choice(labels), rng.randint(1, 50))
        name = rng.choice(names)
        low, high = ranges[name]
        middle = round(low + (high - low) * rng.uniform(0.35, 0.65), 3)
        below = grow(count // 2, ranges | {name: (low, middle)})
        return cut(name, middle, below, grow(count - count // 2, ranges | {name: (middle, high)}))

    root = grow(leaves, dict.fromkeys(names, (0, 1000)))
    return load([number(name) for name in names], root, labels)


def hostile():
    return fan(HOSTILE, HOSTILE, name=HOSTILE[0] + HOSTILE[3], target=HOSTILE[0] + HOSTILE[4])


def regression():
    low, high = {"predict": 1 / 3, "rows": 30}, {"predict": 1234567.89, "rows": 10}
    return load([number("x")], cut("x", 2.5, low, high, predict=308642.2) | {"rows": 40}, None)


def weighted():
    low = {"predict": "yes", "counts": {"no": 9, "yes": 1}, "weights": {"no": 9, "yes": 27}}
    root = cut("x", 1, low, leaf("no", 10) | {"weights": {"no": 10}}, predict="yes")
    return load([number("x")], root | {"weights": {"no": 19, "yes": 27}})


def no_counts():
    inner = split("b", ({"in": [0]}, leaf("no")), ({"in": [1]}, leaf("yes")))
    root = split("a", ({"in": ["p"]}, leaf("no")), ({"in": ["q"]}, inner))
    return load([category("a", "pq"), category("b", [0, 1])], root)


def gappy():
    """No branch takes `blue` or a missing colour, so the split itself answers `yes`."""
    branches = ({"in": ["red"]}, leaf("no", 2)), ({"in": ["green"]}, leaf("yes", 3))
    colour = category("colour", ["red", "green", "blue"], blanks=1)
    return load([colour], split("colour", *branches) | {"counts": {"no": 2, "yes": 4}})


def seeded(seed, depth=4):
    """A random tree, with its document and its generator."""
    rng = random.Random(seed)
    document = random_document(rng, depth)
    return dt.load(document), document, rng


SHAPES = {
    "one leaf": lambda: load([], leaf("yes", 3)),
    "no counts": no_counts,
    "regression": regression,
    "weighted": weighted,
    "gappy": gappy,
    "hostile": hostile,
    "depth 256": lambda: chain(256),
    "12 ways": lambda: fan([f"month number {n}" for n in range(12)]),
    "30 classes": lambda: bushy(40, labels=[f"class {n}" for n in range(30)]),
    "200 classes": lambda: fan(range(200), [f"c{n}" for n in range(200)]),
    "long names": lambda: fan(
        ["word " * 30 + "end", "W" * 200, "i"], ["M" * 120, "n"], "N" * 150, "T" * 90
    ),
    "3,000 values": lambda: halves(3000),
}
