"""Where two trees answer differently, over every row that could be put to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from dtree_export.diff.changes import changes
from dtree_export.diff.common_space import Axis, axes, reads_numbers_differently
from dtree_export.diff.options import DiffOptions
from dtree_export.diff.outcomes import Comparison
from dtree_export.diff.overlaps import End, conflicts
from dtree_export.diff.regions import Piece, Sizer, ends_of, merged
from dtree_export.diff.report import SCORES, Diff, Impact, Region
from dtree_export.errors import OptionError, option
from dtree_export.model.columns import Value
from dtree_export.model.conditions import RuleWriter
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import Box, box_intersection, is_empty, is_ordinary
from dtree_export.tables.options import TableLike, TableOptions

if TYPE_CHECKING:
    from dtree_export.diff.impact import ChangedRows, Tally

# Every pair of leaves is compared, and this many of those that disagree are listed.
MOST_PAIRS = 10_000


def diff(
    old: Model, new: Model, data: TableLike | None, wanted: DiffOptions, options: TableOptions
) -> Diff:
    """Compare two trees' answers and probabilities, with unseen values falling back."""
    if (limit := wanted.get("max_changed")) is not None and data is None:
        raise OptionError(f"{option('max_changed')} counts a table's rows. Add {option('data')}.")
    space, comparison = axes(old, new), Comparison.between(old, new, wanted.get("tolerance"))
    before, after = (ends_of(model, space, comparison) for model in (old, new))
    total, pairs = conflicts([*before.values()], [*after.values()], comparison, MOST_PAIRS)
    impact, tallies = None, {}
    if data is not None:
        from dtree_export.diff.impact import changed_rows

        changed = changed_rows(old, new, comparison, data, options)
        tallies = _within_regions(changed, before, after)
        impact = _impact(changed, sum(tally.rows for tally in tallies.values()))
    sizer = Sizer(space, chain(before.values(), after.values()), old.root.stats.size)
    pieces = [
        replace(sizer.piece(*pair, comparison), **tallies[pair]._asdict())
        if pair in tallies
        else sizer.piece(*pair, comparison)
        for pair in list(dict.fromkeys([*tallies, *pairs]))[:MOST_PAIRS]
    ]
    ranked = sorted(merged(pieces, space), key=lambda x: _rank(x, space, comparison.by_number))
    writer = RuleWriter({name: axis.column for name, axis in space.items()})
    examples = _Examples(space)
    clashes = tuple(name for name, axis in space.items() if axis.is_clash)
    is_misread = clashes or reads_numbers_differently(old, new)
    return Diff(
        equivalent=not (total or is_misread or (impact and impact.read_differently)),
        regions=tuple(_region(piece, space, writer, examples, impact) for piece in ranked),
        changes=changes(old, new),
        unlisted=total - len(pieces),
        incomparable=clashes,
        data=impact,
        max_changed=None if limit is None else float(limit),
        tolerance=comparison.tolerance
        if comparison.by_number or comparison.by_probability
        else None,
        stale=old.is_stale or new.is_stale,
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


def _impact(changed: ChangedRows, in_regions: int) -> Impact:
    total = sum(tally.rows for tally in changed.tallies.values())
    scores: dict[str, float] = {}
    for name in SCORES:
        before, after = (getattr(each, name, None) for each in changed.scores)
        if before is not None and after is not None:
            scores |= {f"{name}_before": before, f"{name}_after": after}
    return Impact(
        rows=changed.rows,
        changed=total - changed.shifted,
        shifted=changed.shifted,
        read_differently=total - in_regions,
        **scores,
    )


def _is_unusual(box: Box, space: Mapping[str, Axis]) -> bool:
    """Tell whether some feature of a box can only be missing or unseen."""
    return not all(
        is_ordinary(space[name].column, values._replace(missing=False))
        for name, values in box.items()
    )


def _rank(
    piece: Piece, space: Mapping[str, Axis], by_number: bool
) -> tuple[bool, float, bool, float]:
    """Changed answers first, and then most rows. A row counts for as much as its figure moves."""
    weight = abs(float(piece.old[1]) / 2 - float(piece.new[1]) / 2) if by_number else 1
    weight *= abs(piece.shift.new - piece.shift.old) if piece.shift else 1
    is_unusual = _is_unusual(piece.box, space)
    return bool(piece.shift), -piece.rows * weight, is_unusual, -piece.share * weight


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


def _region(
    piece: Piece,
    space: Mapping[str, Axis],
    writer: RuleWriter,
    examples: _Examples,
    impact: Impact | None,
) -> Region:
    is_marked = impact is not None and impact.accuracy_before is not None
    return Region(
        rule=writer.rule(piece.box),
        old=piece.old[1],
        new=piece.new[1],
        example=examples.row(piece.box),
        box=piece.box,
        rows=None if impact is None else piece.rows,
        fixed=piece.fixed if is_marked else None,
        broken=piece.broken if is_marked else None,
        probability=piece.shift,
        unusual=_is_unusual(piece.box, space),
    )
