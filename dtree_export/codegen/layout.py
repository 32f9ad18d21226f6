"""Cuts a plan into functions, and flattens each into the lines that a template spells."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from dtree_export.codegen.plan import Chain, Condition
from dtree_export.model.tree import Node

# Compilers count each `else if` as a level: C99 promises 127 blocks, at two for each. A chain
# that would go deeper than this is written as separate `if`s, which is the same as all return.
_CHAINED_LEVELS = 40


class Statement(NamedTuple):
    """One line. `end` closes an `if`, and `call` returns the answer of another function."""

    kind: Literal["if", "elif", "else", "end", "answer", "call"]
    depth: int
    condition: Condition | None = None
    node: Node | None = None
    # The number of the node that answers, or of the function that is called.
    number: int = 0
    # An answer or call that is not the last thing in its function.
    is_early: bool = False


class _Block(NamedTuple):
    arms: list[tuple[Condition, "_Block"]]
    # The chain whose node answers, or the function that goes on.
    end: "Chain | _Block"
    size: int


def functions(chain: Chain, limit: float, proba: bool) -> list[list[Statement]]:
    """Return each function's statements, the root's first.

    Each has about `limit` comparisons, answers and probabilities at most.
    """
    parts = [_cut(chain, limit, proba)]
    # Flattening one part adds those that it calls, and this loop then reaches them.
    return [list(_statements(part, parts)) for part in parts]


def _cut(chain: Chain, limit: float, proba: bool) -> _Block:
    end: Chain | _Block = chain
    size = 1 + (chain.classes if proba else 0)
    arms: list[tuple[Condition, _Block]] = []
    for condition, then in reversed(chain.arms):
        block = _cut(then, limit, proba)
        if block.size > limit / 2:
            block = _Block([], block, 1)
        added = block.size + 1 + min(len(condition.values), 4)
        if size + added > limit:
            end, arms, size = _Block(arms[::-1], end, size), [], 1
        arms.append((condition, block))
        size += added
    return _Block(arms[::-1], end, size)


def _statements(
    block: _Block, parts: list[_Block], depth: int = 0, level: int = 0, early: bool = False
) -> Iterator[Statement]:
    is_chained = 0 < len(block.arms) <= _CHAINED_LEVELS - level
    for index, (condition, then) in enumerate(block.arms):
        if is_chained:
            yield Statement("elif" if index else "if", depth, condition)
            yield from _statements(then, parts, depth + 1, level + index + 1, early)
        else:
            yield Statement("if", depth, condition)
            yield from _statements(then, parts, depth + 1, level + 1, True)
            yield Statement("end", depth)
    if is_chained:
        yield Statement("else", depth)
    if isinstance(end := block.end, Chain):
        yield Statement("answer", depth + is_chained, None, end.node, end.number, early)
    else:
        parts.append(end)
        yield Statement("call", depth + is_chained, number=len(parts) - 1, is_early=early)
    if is_chained:
        yield Statement("end", depth)
