"""Trees that are awkward for some language, by their text, their numbers or their size."""

import math
import random
import struct
from itertools import count


def number(name):
    return {"name": name, "type": "number"}


def category(name, values, **more):
    return {"name": name, "type": "category", "values": list(values), **more}


def document(features, tree, labels=("a", "b", "c")):
    target = category("answer", labels) if labels else number("answer")
    return {
        "format": "dtree/2",
        "counted": "unchecked",
        "target": target,
        "features": features,
        "tree": tree,
    }


def leaf(label):
    return {"predict": label}


def split(name, branches, label="c"):
    return {"predict": label, "split": name, "branches": branches}


def threshold(name, at, low, high, label="c", missing=None):
    branches = [{"<=": at} | low, {">": at} | high]
    if missing is not None:
        branches[missing]["missing"] = True
    return split(name, branches, label)


def with_names(names):
    """Each feature decides some rows, so two that became one would show."""
    node = leaf("a")
    for place, name in enumerate(names):
        if place % 2:
            node = threshold(name, place, leaf("abc"[place % 3]), node)
        else:
            node = split(name, [{"in": ["p"]} | leaf("abc"[place % 3]), {"other": True} | node])
    features = [number(n) if i % 2 else category(n, "pq") for i, n in enumerate(names)]
    return document(features, node)


def with_texts(texts):
    """Each text is a category, an alias, a label and part of the target's name."""
    aliases = {f"{text}~": text for text in texts}
    branches = [{"in": [text]} | leaf(text) for text in texts]
    made = document([category("x", texts, aliases=aliases)], split("x", branches, texts[0]), texts)
    made["target"]["name"] = "".join(texts)
    return made


def with_numbers(numbers):
    """Each number is a threshold and an answer."""

    def grow(part):
        if len(part) == 1:
            return leaf(part[0])
        half = len(part) // 2
        return threshold("x", part[half - 1], grow(part[:half]), grow(part[half:]), 7, half % 2)

    return document([number("x")], grow(sorted(set(numbers))), None)


def awkward_doubles():
    rng = random.Random(0)
    any_bits = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(40)]
    edges = [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 2.0**53, 2.0**63, 1e22, 1e23]
    plain = [rng.uniform(0, 100) for _ in range(20)] + [0, 0.1, 3, 16777216.5, 1e15, 1e16, 1e-5]
    return [
        sign * x for x in [*filter(math.isfinite, any_bits), *edges, *plain] for sign in (1, -1)
    ]


def deep(depth=256):
    """The deep side is now the first and now the second."""
    node = leaf("a")
    for level in range(depth):
        bound, end = level + 1, leaf("ab"[level % 2])
        sides = (bound, node, end) if level % 2 else (-bound, end, node)
        node = threshold("x", *sides, missing=1 - level % 2)
    return document([number("x")], node)


def bushy(leaves):
    """A regression tree in which no threshold or answer comes twice."""
    serial = count()

    def grow(low, high):
        if high - low == 1:
            return leaf(next(serial) + 0.25)
        middle = (low + high) // 2
        return threshold("x", middle + 0.5, grow(low, middle), grow(middle, high), 0, middle % 2)

    return document([number("x")], grow(0, leaves), None)


def many_ways(ways):
    values = [f"v{n}" for n in range(ways)]
    branches = [{"in": [value]} | leaf("ab"[n % 2]) for n, value in enumerate(values)]
    return document([category("x", values)], split("x", branches))


def two_large_sets(values, aliases=()):
    branches = [{"in": values[::2]} | leaf("a"), {"in": values[1::2], "other": True} | leaf("b")]
    more = {"aliases": dict(aliases)} if aliases else {}
    return document([category("x", values, **more)], split("x", branches))


def many_features(features):
    names = [f"f{n}" for n in range(features)]

    def grow(part):
        if not part:
            return leaf("a")
        half = len(part) // 2
        high = grow(part[half + 1 :]) if half else leaf("b")
        return threshold(part[half], 1, grow(part[:half]), high)

    return document([number(name) for name in names], grow(names))


def many_classes(classes=1000):
    labels = [f"k{n}" for n in range(classes)]
    sides = [
        leaf(half[0]) | {"counts": dict.fromkeys(half, 3)} for half in (labels[:9], labels[9:])
    ]
    root = threshold("x", 1, *sides, labels[0]) | {"counts": dict.fromkeys(labels, 3)}
    return document([number("x")], root, labels)


def _dead_branches():
    inner = split("k", [{"in": ["p"]} | leaf("a"), {"in": ["q"], "missing": True} | leaf("b")])
    below = threshold("x", 9, inner, leaf("b"))
    root = split(
        "k", [{"in": ["p"]} | threshold("x", 5, below, leaf("b")), {"other": True} | inner]
    )
    return document([number("x"), category("k", "pqr")], root)


def idle_splits():
    """Below x = 5 every row gets "a", whatever its risk, though the node itself says "b"."""

    def counted(node, a, b):
        return node | {"counts": {"a": a, "b": b}}

    sides = counted(leaf("a"), 20, 1), counted(leaf("a"), 6, 5)
    rest = {"other": True, "missing": True} | sides[1]
    low = counted(split("k", [{"in": ["p"]} | sides[0], rest], "b"), 26, 6)
    root = counted(threshold("x", 5, low, counted(leaf("b"), 1, 9), "a", 0), 27, 15)
    return document([number("x"), category("k", "pq")], root, "ab") | {"smoothing": 2}


def _one_branch(feature, value, labels=("a", "b", "c")):
    tree = split(feature["name"], [{"in": [value]} | leaf(labels[0])], labels[-1])
    return document([number("unused"), feature], tree, labels)


_GROUPS = two_large_sets([-0.0, *(n - 5.5 for n in range(12))], {"?": None, "zero": 0})


def with_features(*features):
    """Each value of each feature, and each kind of blank, changes the answer to some row."""
    node = leaf("a")
    for feature in features:
        if "values" in feature:
            first, *rest = feature["values"]
            branches = [{"in": [x]} | leaf("bc"[n % 2]) for n, x in enumerate(rest)]
            branches += [{"in": [first]} | node, {"missing": True} | leaf("d")]
            node = split(feature["name"], branches, "e")
        else:
            node = threshold(feature["name"], 1000.5, node, leaf("b"), "d")
    return document(list(features), node, "abcde")


READING_TRAPS = {
    "open and closed features": with_features(
        category("k", "pq"),
        category("zip", ["01", "A2"], open=True),
        category("n", [1, 2.5], open=True, missing=[9]),
        category("b", [True], open=True),
    ),
    "yes or no, where case is kept or a word is a marker": with_features(
        category("k", ["Yes", "No"], keep_case=True),
        category("m", ["y", "n"], missing=["f", 0]),
        category("t", ["True", "False", "maybe"], keep_case=True),
        category("d", ["0", "1", "2"]),
    ),
    "spellings that nearly clash": with_features(
        category("k", ["aa", "AA", " b", "B ", " c"], aliases={" aa": " c", "nan": None}),
        category("c", [" x", "X", "na"], keep_case=True, missing=["N.k."]),
        category("n", [3, 4], aliases={"3.0": 4, "Three": 3}, decimal=",", unit="%"),
    ),
    "text that spells a large number": with_features(
        category("k", ["9007199254740993", "1e+22", "inf", "5"], missing=[-1])
    ),
    "many markers, and infinite ones": with_features(
        number("x") | {"missing": [0, -1, -9, -99, -999, "inf", "-inf", "none"]},
        number("y") | {"missing": ["inf", 1.125], "decimal": ",", "unit": "€"},
        number("z") | {"missing": [2**53]},
    ),
}
TEXT_TRAPS = {
    "quotes and backslashes": with_texts(['"', "'", "''", "\\", "a\\", "\\'", "\\n", '"""', "`"]),
    "line breaks": with_texts(["a\nb", "a\rb", "a\r\nb", "\t", "\u2028", "\u2029", "\x85", "\x1a"]),
    "comment marks": with_texts(["*/", "/*", "//", "--", "#", ";", "\\.", "</script>"]),
    "template marks": with_texts(["{{x}}", "{% x %}", "${x}", "{}", "%s", "$1", ":a", "?", "$$"]),
    "trigraphs": with_texts(["??!", "??/", "???="]),
    "an escape before a digit": with_texts(["\x011", "\x7fa", "\xa0f", "é1"]),
    "a backslash before u": with_texts(["\\u000a", "\\u0022", "\\\u200b", "\\user"]),
    "emoji and other planes": with_texts(["🌳", "👩‍💻", "\U000e0041", "\U00020000", "清晰"]),
    "bidirectional and invisible": with_texts(["\u202e", "\u2066", "\ufeff", "\u00ad", " ", "a "]),
    "text that looks alike": with_texts(["é", "e\u0301", "µ", "μ", "A", "a", "7", "07", "NULL"]),
    "inherited keys as values": with_texts(["__proto__", "constructor", "toString"]),
    "inherited keys as names": with_names(["__proto__", "constructor", "toString", "valueOf"]),
    "keywords as names": with_names(
        ["class", "self", "type", "for", "None", "int", "func", "null", "select", "true", "crate"]
    ),
    "the code's own names": with_names(
        ["row", "predict", "proba", "check", "FEATURES", "math", "float", "str", "n", "prediction"]
    ),
    "macros as names": with_names(
        ["linux", "unix", "errno", "NAN", "stdin", "EOF", "bool", "xmin"]
    ),
    "names that clean up alike": with_names(
        ["a b", "a_b", "a-b", "aB", "a_b_2", "2nd", "column 2nd", "%", "_", "🌳", "l", "x" * 60]
    ),
    "micro and mu": with_names(["µ", "mu", "ª", "a", "ﬁ", "fi"]),
    "names in other scripts": with_names(["纹理", "色泽", "größe", "ßeta", "возраст", "α", "나이"]),
    "names with quotes": with_names(['q"', "q'", "q`", "q\\", "q*/", "q\n", "q\r", "q.r", "{q}"]),
}
TRAPS = (
    TEXT_TRAPS
    | READING_TRAPS
    | {
        "no features": document([], leaf("a")),
        "one leaf, with probabilities": document(
            [number("x")], leaf("a") | {"counts": {"a": 2, "c": 1}}
        ),
        "doubles keep every bit": with_numbers(awkward_doubles()),
        "labels past 32 bits": _one_branch(category("x", "pq"), "p", (2**53, -(2**53), 3.0)),
        "labels with fractions": _one_branch(category("x", "pq"), "p", (0.1, 2, 1e-7)),
        "a boolean seen one way": _one_branch(category("x", [True]), True),
        "branches that no row reaches": _dead_branches(),
        "sets of numbers, and a zero with a sign": _GROUPS,
        "sets sorted beyond ASCII": two_large_sets(
            ["Z", "a", "é", "\uffee", "🌳", "清", "B", *"1234"]
        ),
        "splits that change no label": idle_splits(),
        "depth 256": deep(),
        "more features than a Java method has parameters": many_features(130),
        "a split of 150 ways": many_ways(150),
        "more answers than one function has": bushy(501),
        "1,000 classes": many_classes(),
    }
)
