"""A node's answer and figures, as every view writes them."""

from dtree_export.model.columns import as_text
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import counted, percent, visible


def answer(model: Model, node: Node) -> str:
    """Write a node's answer, which for a regression tree is rounded."""
    return (
        rounded(float(node.prediction))
        if model.is_regression
        else visible(as_text(node.prediction))
    )


def rounded(number: float) -> str:
    """Write a number to six digits, or a large one as a whole number."""
    return as_text(float(round(number) if 1e5 <= abs(number) < 1e15 else f"{number:.6g}"))


def leaves(number: int) -> str:
    return counted(number, "leaf", "leaves")


def purity(node: Node) -> str:
    """Write the share of a node's rows, by weight if it has any, that have its answer."""
    shares = node.stats.shares
    return percent(shares.get(node.prediction, 0.0)) if shares else ""
