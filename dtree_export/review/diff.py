"""Where two trees answer differently, over every row that could be put to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from dtree_export.model.tree import Model, Value
from dtree_export.review.cells import Box, is_empty, is_ordinary
from dtree_export.review.changes import changes
from dtree_export.review.common_space import Axis, axes, narrowed
from dtree_export.review.diff_report import Diff, Impact, Region
from dtree_export.review.outline import RuleWriter
from dtree_export.review.overlaps import End, conflicts
from dtree_export.review.regions import Piece, Sizer, ends_of, merged
from dtree_export.tables.options import TableOptions

if TYPE_CHECKING:
    from dtree_export.review.replay import Replay, Tally

__all__ = ["MOST_PAIRS", "Diff", "diff"]

# Every pair of leaves is compared, and this many of those that disagree are listed.
MOST_PAIRS = 10_000


def diff(old: Model, new: Model, data: Any, options: TableOptions) -> Diff:
    """Compare two trees' answers, with unseen values falling back. `data` may be None."""
    space = axes(old, new)
    before, after = ends_of(old, space), ends_of(new, space)
    total, pairs = conflicts(list(before.values()), list(after.values()), MOST_PAIRS)
    impact, tallies = None, {}
    if data is not None:
        from dtree_export.review.replay import replay

        replayed = replay(old, new, data, options)
        tallies = _within_regions(replayed, before, after)
        impact = _impact(old, new, replayed, sum(tally.rows for tally in tallies.values()))
    sizer = Sizer(space, chain(before.values(), after.values()), old.root.size)
    pieces = [
        replace(sizer.piece(*pair), **tallies[pair]._asdict())
        if pair in tallies
        else sizer.piece(*pair)
        for pair in list(dict.fromkeys([*tallies, *pairs]))[:MOST_PAIRS]
    ]
    by_size = old.is_regression and new.is_regression
    ranked = sorted(merged(pieces, space), key=lambda piece: _rank(piece, space, by_size))
    writer = RuleWriter({name: axis.column for name, axis in space.items()})
    examples = _Examples(space)
    clashes = tuple(name for name, axis in space.items() if axis.is_clash)
    return Diff(
        equivalent=not (total or clashes or (impact and impact.changed)),
        regions=tuple(_region(piece, writer, examples, impact) for piece in ranked),
        changes=changes(old, new),
        unlisted=total - len(pieces),
        incomparable=clashes,
        data=impact,
    )


def _within_regions(
    replayed: Replay, before: Mapping[int, End], after: Mapping[int, End]
) -> dict[tuple[End, End], Tally]:
    """Leave out rows that reach ends with no row in common: the trees read their cells apart."""
    tallies = {}
    for (one, other), tally in sorted(replayed.tallies.items(), key=lambda item: -item[1].rows):
        if one in before and other in after:
            box = narrowed(before[one].box, after[other].box)
            if not any(map(is_empty, box.values())):
                tallies[before[one], after[other]] = tally
    return tallies


def _impact(old: Model, new: Model, replayed: Replay, in_regions: int) -> Impact:
    changed = sum(tally.rows for tally in replayed.tallies.values())
    impact = Impact(replayed.rows, changed, changed - in_regions)
    before, after = replayed.scores
    if before is None or after is None or old.is_regression != new.is_regression:
        return impact
    if old.is_regression:
        return replace(impact, mae_before=before, mae_after=after)
    return replace(impact, accuracy_before=before, accuracy_after=after)


def _rank(piece: Piece, space: Mapping[str, Axis], by_size: bool) -> tuple[float, bool, float]:
    """Most rows first. Between regression trees, a row counts for as much as its answer moves."""
    weight = abs(float(piece.old[1]) / 2 - float(piece.new[1]) / 2) if by_size else 1
    is_rare = not all(is_ordinary(space[name].column, cells) for name, cells in piece.box.items())
    return -piece.rows * weight, is_rare, -piece.share * weight


class _Examples:
    """Makes a row that lies in a box, and has every feature that either tree needs."""

    def __init__(self, space: Mapping[str, Axis]) -> None:
        self._space = space
        self._free = {name: axis.example(axis.whole) for name, axis in space.items()}
        self._made: dict[Any, Value | None] = {}

    def row(self, box: Box) -> dict[str, Value | None]:
        for name, cells in box.items():
            if (name, cells) not in self._made:
                self._made[name, cells] = self._space[name].example(cells)
        return self._free | {key[0]: self._made[key] for key in box.items()}


def _region(piece: Piece, writer: RuleWriter, examples: _Examples, impact: Impact | None) -> Region:
    is_marked = impact is not None and impact.accuracy_before is not None
    return Region(
        writer.rule(piece.box),
        piece.old[1],
        piece.new[1],
        examples.row(piece.box),
        piece.box,
        None if impact is None else piece.rows,
        piece.fixed if is_marked else None,
        piece.broken if is_marked else None,
    )
