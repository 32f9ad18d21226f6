"""Whether a tree's counts can be trusted: that they are those of its rules, and add up."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from dtree_export.errors import Fault
from dtree_export.model.columns import Value, as_text
from dtree_export.model.splits import Split, Subset, Threshold
from dtree_export.model.tree import Model, Stats
from dtree_export.model.value_sets import is_empty

# Weights are saved to twelve digits.
_ROUNDING = 1e-9


def rules_digest(model: Model) -> str:
    """Identify where rows go. Labels, notes and the order of a branch's values do not count."""
    rules = [node.split and _rule(node.split) for node in model.nodes]
    return "sha256:" + hashlib.sha256(ascii(rules).encode()).hexdigest()[:16]


def _rule(split: Split) -> tuple[object, ...]:
    if isinstance(split, Threshold):
        return split.feature, split.missing, as_text(split.threshold), split.low, split.high
    if isinstance(split, Subset):
        groups = [sorted(map(as_text, group)) for group in split.groups]
        return split.feature, split.missing, groups, split.other
    return split.feature, split.missing


def count_faults(model: Model) -> Iterator[Fault]:
    """Yield each node whose figures are not the sum of its children's."""
    stack = [(model.root, "$.tree")]
    while stack:
        node, path = stack.pop()
        if node.split is None:
            continue
        stack += [(x, f"{path}.branches[{at}]") for at, x in enumerate(node.children)][::-1]
        # Rows that no branch takes are counted in the node alone.
        is_total = is_empty(node.split.remainder(model.by_name[node.split.feature]))
        below = [_amounts(child.stats) for child in node.children]
        for key, own in _amounts(node.stats).items():
            sums: defaultdict[Value, float] = defaultdict(float)
            for label, amount in (pair for each in below for pair in each.get(key, {}).items()):
                sums[label] += amount
            is_exact = is_total and all(key in each for each in below)
            for label in {**own, **sums}:
                here, there = own.get(label, 0), sums[label]
                slack = _ROUNDING * (key == "weights")
                if (is_exact or there > here) and not math.isclose(here, there, rel_tol=slack):
                    of = "" if key == "rows" else f" of {label!r}"
                    yield Fault(
                        f"{path}.{key}",
                        f"has {as_text(here)}{of}, and its branches add up to {as_text(there)}. "
                        "Mend the figures, or remove them and use `refit`",
                    )
                    break


def _amounts(stats: Stats) -> dict[str, Mapping[Value, float]]:
    rows: Mapping[Value, float] | None = None if stats.rows is None else {"": stats.rows}
    found = {"counts": stats.counts, "weights": stats.weights, "rows": rows}
    return {key: amounts for key, amounts in found.items() if amounts is not None}
