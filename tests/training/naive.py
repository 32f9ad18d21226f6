"""A slow, plain, recursive trainer. The real one must grow the same trees.

A row is a list of cells, None where missing, then its target and its weight. A tree is a leaf's
answer, or (feature, [(the ids of a branch's rows, its subtree)]).
"""

import math
from collections import defaultdict

TIE = 1e-10


def weight(rows):
    return sum(row[-1] for row in rows)


def shares(rows):
    totals = defaultdict(float)
    for row in rows:
        totals[row[-2]] += row[-1] / weight(rows)
    return totals


def entropy(rows):
    return -sum(share * math.log2(share) for share in shares(rows).values())


def gini(rows):
    return 1 - sum(share * share for share in shares(rows).values())


def mean(rows):
    return sum(row[-2] * row[-1] for row in rows) / weight(rows)


def variance(rows):
    middle = mean(rows)
    return sum((row[-2] - middle) ** 2 * row[-1] for row in rows) / weight(rows)


def first_best(options, score):
    best = max(map(score, options))
    return next(option for option in options if score(option) >= best - TIE)


def partitions(rows, column, values, algorithm):
    """Every way to split on a column, in the order that settles ties."""
    missing = [row for row in rows if row[column] is None]
    present = [row for row in rows if row[column] is not None]
    seen = {row[column] for row in present}
    if values is None:
        tests = [lambda cell, top=top: cell <= top for top in sorted(seen)[:-1]]
    else:
        tests = [lambda cell, one=one: cell == one for one in values if one in seen]
    if values is not None and algorithm != "cart":
        groups = [[row for row in present if test(row[column])] for test in tests]
        return [[*groups, missing] if missing else groups]
    halves = [
        ([row for row in present if test(row[column])], [r for r in present if not test(r[column])])
        for test in tests
    ]
    left = [[one + missing, rest] for one, rest in halves]
    right = [[one, rest + missing] for one, rest in halves]
    return [[missing, present], *(left + right if values is None else right + left)]


def grow(rows, columns, labels, algorithm, min_leaf, depth):
    """`columns` has each category's values, or None for a number. No `labels` means regression."""
    impurity = variance if not labels else gini if algorithm == "cart" else entropy
    scale = 1 if labels else impurity(rows)

    def gain(parts):
        after = sum(weight(part) * impurity(part) for part in parts) / weight(rows)
        return (impurity(rows) - after) / scale

    def ratio(parts):
        sizes = [weight(part) / weight(rows) for part in parts]
        return gain(parts) / -sum(size * math.log2(size) for size in sizes)

    best = []
    if depth > 0 and len({row[-2] for row in rows}) > 1:
        for column, values in enumerate(columns):
            options = partitions(rows, column, values, algorithm)
            options = [p for p in options if len(p) > 1 and min(map(len, p)) >= min_leaf]
            best += [(column, first_best(options, gain))] if options else []
    if not best:
        return first_best(labels, shares(rows).__getitem__) if labels else mean(rows)
    score = gain
    if algorithm == "c45":
        average = sum(gain(parts) for _, parts in best) / len(best)
        best, score = [pair for pair in best if gain(pair[1]) >= average - TIE], ratio
    column, parts = first_best(best, lambda pair: score(pair[1]))
    return column, [
        (set(map(id, part)), grow(part, columns, labels, algorithm, min_leaf, depth - 1))
        for part in parts
    ]
