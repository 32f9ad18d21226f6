"""Where two trees answer differently, over every row that could be put to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from dtree_export.diff.changes import changes
from dtree_export.diff.common_space import Axis, axes, reads_numbers_differently
from dtree_export.diff.overlaps import End, conflicts
from dtree_export.diff.regions import Piece, Sizer, ends_of, merged
from dtree_export.diff.report import Diff, Impact, Region
from dtree_export.model.columns import Value
from dtree_export.model.conditions import RuleWriter
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import Box, box_intersection, is_empty, is_ordinary
from dtree_export.tables.options import TableOptions

if TYPE_CHECKING:
    from dtree_export.diff.impact import ChangedRows, Tally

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
        from dtree_export.diff.impact import changed_rows

        changed_by_node = changed_rows(old, new, data, options)
        tallies = _within_regions(changed_by_node, before, after)
        impact = _impact(old, new, changed_by_node, sum(tally.rows for tally in tallies.values()))
    sizer = Sizer(space, chain(before.values(), after.values()), old.root.stats.size)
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
        equivalent=not (
            total or clashes or reads_numbers_differently(old, new) or (impact and impact.changed)
        ),
        regions=tuple(_region(piece, writer, examples, impact) for piece in ranked),
        changes=changes(old, new),
        unlisted=total - len(pieces),
        incomparable=clashes,
        data=impact,
    )


def _within_regions(
    changed_by_node: ChangedRows, before: Mapping[int, End], after: Mapping[int, End]
) -> dict[tuple[End, End], Tally]:
    """Keep the pairs of ends that overlap. A row reaches others only if it is read in two ways."""
    tallies = {}
    for (one, other), tally in sorted(
        changed_by_node.tallies.items(), key=lambda item: -item[1].rows
    ):
        if one in before and other in after:
            box = box_intersection(before[one].box, after[other].box)
            if not any(map(is_empty, box.values())):
                tallies[before[one], after[other]] = tally
    return tallies


def _impact(old: Model, new: Model, changed_by_node: ChangedRows, in_regions: int) -> Impact:
    changed = sum(tally.rows for tally in changed_by_node.tallies.values())
    impact = Impact(changed_by_node.rows, changed, changed - in_regions)
    before, after = changed_by_node.scores
    if before is None or after is None or old.is_regression != new.is_regression:
        return impact
    if old.is_regression:
        return replace(impact, mae_before=before, mae_after=after)
    return replace(impact, accuracy_before=before, accuracy_after=after)


def _rank(piece: Piece, space: Mapping[str, Axis], by_size: bool) -> tuple[float, bool, float]:
    """Most rows first. Between regression trees, a row counts for as much as its answer moves."""
    weight = abs(float(piece.old[1]) / 2 - float(piece.new[1]) / 2) if by_size else 1
    is_rare = not all(
        is_ordinary(space[name].column, value_set) for name, value_set in piece.box.items()
    )
    return -piece.rows * weight, is_rare, -piece.share * weight


class _Examples:
    """Makes a row that lies in a box, and has every feature that either tree needs."""

    def __init__(self, space: Mapping[str, Axis]) -> None:
        self._space = space
        self._free = {name: axis.example(axis.whole) for name, axis in space.items()}
        self._made: dict[Any, Value | None] = {}

    def row(self, box: Box) -> dict[str, Value | None]:
        for name, value_set in box.items():
            if (name, value_set) not in self._made:
                self._made[name, value_set] = self._space[name].example(value_set)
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
