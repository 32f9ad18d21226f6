"""A node's answer and figures, as every view writes them."""

from bisect import bisect_left

from dtree_export.model.columns import Value, as_text
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import counted, listed, percent, visible

STALE = "The tree's rules were edited after its rows were counted. Renew its figures with `refit`."
WEIGHTED = "The tree is weighted: answers and percentages go by weight, not by rows."


def answer(model: Model, node: Node) -> str:
    """Write a node's answer. A regression leaf's has enough digits to tell it from the rest."""
    if not model.is_regression:
        return visible(as_text(node.prediction))
    number, others = float(node.prediction), model.leaf_answers
    at = bisect_left(others, number)
    near = [x for x in others[max(at - 1, 0) : at + 2] if x != number and not node.children]
    tries = (n for n in range(6, 17) if all(rounded(x, n) != rounded(number, n) for x in near))
    return rounded(number, next(tries, 17))


def grounds(model: Model, node: Node) -> str:
    """Write what an answer rests on, to follow it: `as for 84% of 540 training rows`."""
    if not node.stats.size:
        return ""
    rows = counted(node.stats.size, "training row")
    if model.is_regression:
        text = f"from {rows}" + f" with a spread of {spread(node)}" * bool(spread(node))
    else:
        text = f"as for {purity(node)}{' by weight' * bool(node.stats.weights)} of {rows}"
    return text + ", counted before the rules were edited" * model.is_stale


def rounded(number: float, digits: int = 6) -> str:
    """Write a number to so many digits, but round no whole ones of a number below 10^15."""
    is_large = 10 ** (digits - 1) <= abs(number) < 1e15
    return as_text(float(round(number) if is_large else f"{number:.{digits}g}"))


def spread(node: Node) -> str:
    """Write a regression node's standard deviation."""
    return "" if node.stats.spread is None else f"± {rounded(node.stats.spread, 3)}"


def rate(model: Model, node: Node) -> str:
    """Write the share of a node's rows that have the positive class, in a tree that has one."""
    shares = node.stats.shares
    if model.positive is None or not shares:
        return ""
    share = shares.get(model.positive, 0.0)
    # Rare risks differ by less than a point.
    return percent(share, digits=int(0 < share < 0.0995))


def share_of(share: str, label: Value) -> str:
    """Write `32% no`, or `32% are 1` where the label would run into the number."""
    name = visible(as_text(label))
    return f"{share} {name}" if name[:1].isalpha() else f"{share} are {name}"


def quality(model: Model, node: Node) -> str:
    """Write the one figure that goes with a node: its spread, its rate, or else its purity."""
    if model.is_regression:
        return spread(node)
    return rate(model, node) or ("" if node.children else purity(node))


def quality_title(model: Model) -> str:
    if model.positive is not None:
        return f"rate of {visible(as_text(model.positive))}"
    return "spread" if model.is_regression else "purity"


def costs(model: Model) -> str:
    each = [f"{visible(as_text(x))} {rounded(cost, 3)}" for x, cost in model.target.costs.items()]
    return f"Answers weigh the cost of missing each class: {listed(each)}."


def pin(node: Node) -> str:
    """Say what a retrain must keep of a node, if anything."""
    kept = "split" if node.children else "leaf" if node.pinned == "leaf" else "answer"
    return f"{kept} pinned" if node.pinned else ""


def leaves(number: int) -> str:
    return counted(number, "leaf", "leaves")


def purity(node: Node) -> str:
    """Write the share of a node's rows, by weight if it has any, that have its answer."""
    shares = node.stats.shares
    return percent(shares.get(node.prediction, 0.0)) if shares else ""
