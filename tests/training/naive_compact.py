"""`compact` without its look-ahead, as docs/training.md states it, in the manner of `naive`."""

import math
from dataclasses import dataclass, field

from tests.training.naive import entropy, first_best, mean, partitions, shares, variance, weight


@dataclass(eq=False)
class Grown:
    rows: list
    patience: int = 3
    column: int | None = None
    mdl_gain: float = 0
    children: list = field(default_factory=list)


def train(rows, columns, labels, min_leaf, goal):
    """The result, and the arguments but for `goal`, are those of `naive.grow`."""
    root = Grown(rows)
    for_risk = labels and goal == "probability"
    grow([root], [0] * len(columns), columns, labels, min_leaf, leans=for_risk or not labels)
    whole = weight(rows) if labels else loss(rows, labels)
    room = min(effective(rows) / 600, 64) if for_risk else 0
    alpha, leaves = 0, math.inf
    while True:
        kept, cost, _, fewer = prune(root, alpha, labels)
        if fewer >= leaves:
            break
        error, leaves = max(cost - alpha * fewer, whole * 1e-16), fewer
        alpha = 2 * 0.025 * math.sqrt(error * whole) / max(leaves, room)
    if for_risk:
        on_offer = max(with_risk(root, kept, 2)[1], 0)
        kept = with_risk(root, kept, 2 + on_offer / 100)[0]
    return finish(root, kept, labels, None, drops_idle=labels and not for_risk)


def with_risk(node, kept, charge):
    """Return the splits, those kept included, that gain most after the charge; and that gain."""
    below = [with_risk(child, kept, charge) for child in node.children]
    gain = node.mdl_gain - charge + sum(gain for _, gain in below)
    if not below or (gain <= 0 and node not in kept):
        return set(), 0
    return {node}.union(*(splits for splits, _ in below)), gain


def finish(node, kept, labels, prior, drops_idle):
    """Give each leaf its mean, or the label of its highest smoothed probability."""
    rows, size = node.rows, len(node.rows)
    chances = {label: shares(rows)[label] for label in labels}
    if prior:
        chances = {x: (size * chances[x] + 3 * prior[x]) / (size + 3) for x in labels}
    answer = first_best(labels, chances.get) if labels else mean(rows)
    if node not in kept:
        return answer
    trees = [finish(child, kept, labels, chances, drops_idle) for child in node.children]
    if drops_idle and trees == [answer, answer]:
        return answer
    ids = [set(map(id, child.rows)) for child in node.children]
    return node.column, list(zip(ids, trees, strict=True))


def effective(rows):
    return round(weight(rows) ** 2 / sum(row[-1] ** 2 for row in rows), 4)


def bits(parts, labels):
    """The bits that a split saves on each row."""
    impurity, rows = entropy if labels else variance, [row for part in parts for row in part]
    after = sum(weight(part) * impurity(part) for part in parts) / weight(rows)
    return impurity(rows) - after if labels else math.log2(impurity(rows) / after) / 2


def two_sets(rows, column, values, labels):
    """Cut the values' order by mean, or by share of each of the three heaviest classes."""
    groups = [[row for row in rows if row[column] == value] for value in (None, *values)]
    groups = [group for group in groups if group]
    heaviest = sorted(labels, key=lambda label: -round(shares(rows)[label], 9))
    keys = [lambda group, x=x: round(shares(group)[x], 9) for x in heaviest] or [mean]
    for key in keys[: 1 if len(labels) == 2 else 3]:
        order = sorted(groups, key=key)
        for cut in range(1, len(order)):
            yield [[row for group in side for row in group] for side in (order[:cut], order[cut:])]


def best_split(rows, column, values, labels, min_leaf):
    """Return a column's best split and the bits that name it, or None."""

    def best(options, naming):
        options = [parts for parts in options if min(map(len, parts)) >= min_leaf]
        if not options:
            return []
        parts = first_best(options, lambda parts: bits(parts, labels))
        if values is None and bits(parts, labels) * len(rows) <= naming:
            parts = max(options, key=lambda parts: min(map(len, parts)))
        return [parts]

    cuts = max(len({row[column] for row in rows}) - 1, 1)
    if values is None:
        naming, options = math.log2(cuts), partitions(rows, column, None, "cart")
        # Missing values on the left, or alone; and then on the right.
        middle = len(options) // 2 + 1
        bests = best(options[:middle], naming) + best(options[middle:], naming)
    else:
        naming = math.log2(2**cuts - 1)
        bests = best(two_sets(rows, column, values, labels), naming)
    return (first_best(bests, lambda parts: bits(parts, labels)), naming) if bests else None


def score(rows, parts, naming, prior, labels):
    size = effective(rows)
    if not labels:
        charge = -math.log2(prior) + max(naming - math.log2(size), 0) / 2
        return bits(parts, labels) - charge / size
    sides = [weight(part) / weight(rows) for part in parts]
    information = -sum(side * math.log2(side) for side in sides)
    return (bits(parts, labels) - (naming - math.log2(prior)) / size) / math.sqrt(information)


def grow(level, merits, columns, labels, min_leaf, leans):
    """Recurse by levels, as a score that `leans` does so on each feature's merit in those above."""
    standing = [merit + 1 + 0.05 * sum(merits) / len(merits) for merit in merits]
    merits = list(merits)
    for node in level:
        rows, size, scores = node.rows, effective(node.rows), {}
        if not node.patience or len(shares(rows)) == 1:
            continue
        splits = [best_split(rows, *pair, labels, min_leaf) for pair in enumerate(columns)]
        for column, split in enumerate(splits):
            if split:
                scores[column] = score(rows, *split, standing[column] / max(standing), labels)
                merits[column] += max(bits(split[0], labels) * size - split[1], 0) * leans
        if scores:
            node.column = first_best(scores, scores.get)
            parts, naming = splits[node.column]
            classes = len({row[-2] for row in rows}) if labels else 2
            charge = naming + math.log2(len(columns)) / 2 + 1.2 * (classes - 1)
            node.mdl_gain = bits(parts, labels) * (size if labels else max(size - 2, 0)) - charge
            patience = node.patience - 1 if node.mdl_gain < 0 else 3
            node.children = [Grown(part, patience) for part in parts]
    if below := [child for node in level for child in node.children]:
        grow(below, merits, columns, labels, min_leaf, leans)


def loss(rows, labels):
    return weight(rows) * (1 - max(shares(rows).values()) if labels else variance(rows))


def pessimistic(rows, labels):
    size = effective(rows)
    if not labels:
        return loss(rows, labels) * (size + 12) / max(size - 1, 0.5)
    errors, z = loss(rows, labels) / weight(rows) * size, 0.6745
    rate = min((max(errors, 1) + 0.5) / size, 1)
    reach = z * math.sqrt(rate * (1 - rate) / size + z * z / (4 * size * size))
    wilson, spotless = (
        (rate + z * z / (2 * size) + reach) / (1 + z * z / size),
        1 - 0.25 ** (1 / size),
    )
    return weight(rows) * (spotless + min(errors, 1) * (wilson - spotless))


def subtree_gain(node):
    return max(node.mdl_gain + sum(map(subtree_gain, node.children)), 0)


def prune(node, alpha, labels):
    """Return the cheapest tree's splits, its cost, its training loss and its leaves."""
    rows = node.rows
    leaf = set(), pessimistic(rows, labels) + alpha, loss(rows, labels), 1
    if subtree_gain(node) <= 0:
        return leaf
    trees, *amounts = zip(*(prune(child, alpha, labels) for child in node.children), strict=True)
    cost, lost, leaves = map(sum, amounts)
    if cost >= leaf[1] * (1 - 1e-9) or lost >= leaf[2] * (1 - 1e-9):
        return leaf
    return {node}.union(*trees), cost, lost, leaves
