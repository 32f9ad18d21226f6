"""Types a table's features, and leaves out those that a tree must not learn from."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dtree_export.errors import TableError, notice, option
from dtree_export.support.formatting import quoted
from dtree_export.tables.columns import Numbers, TypedColumn
from dtree_export.tables.notes import note_missing
from dtree_export.tables.roles import Roles, infer_column
from dtree_export.tables.source import Chunk, Source, per_row
from dtree_export.tables.types.categories import in_order, merge_spellings
from dtree_export.tables.types.infer import Inferred, TextColumn
from dtree_export.tables.types.leave_out import missing_rows, reason_to_leave_out
from dtree_export.tables.types.parse_context import ParseContext

# A sample in which chance would give so many equal pairs, and which has none, is of unique numbers.
_EXPECTED_PAIRS = 20
_SUBTOTAL = r"(?i)^sub-? ?total|^total \S|\S total$|^zwischensumme|^小计"


def typed_features(
    whole: Chunk, rows: int, roles: Roles, context: ParseContext, sampled_from: int | None
) -> tuple[TypedColumn, ...]:
    source = context.source
    columns = {}
    for place in roles.features:
        column = infer_column(whole, place, roles, context)
        if missing_rows(column).all():
            context.find("Left out, as every cell is missing: {}.", quoted(column.name))
        else:
            columns[place] = column
    if not columns:
        raise TableError(f"{source.name} has no feature to learn from: every cell is missing.")
    _refuse_subtotals(whole, {at: x for at, x in columns.items() if at not in roles.kept}, source)
    unnamed = {at for at, name in enumerate(source.header or ()) if not name}
    is_named = source.header is not None or "names" in context.options or source.is_in_memory
    reasons = set()
    for place, column in list(columns.items()):
        if place in roles.kept or len(columns) == 1:
            continue
        judged = _renumbered(column, sampled_from) if sampled_from and place == 0 else column
        if reason := reason_to_leave_out(
            judged, is_first=place == 0, is_unnamed=place in unnamed, rows=rows, has_header=is_named
        ):
            context.find(reason, quoted(column.name))
            reasons.add(reason)
            del columns[place]
    # Those who pass a frame seldom read the summary, so warn them too.
    for reason in sorted(reasons) if source.is_in_memory else ():
        notice(context.finding(reason))
    note_missing([(whole[place], column) for place, column in columns.items()], source)
    merged = {place: merge_spellings(column, context) for place, column in columns.items()}
    return tuple(in_order(column, source.levels.get(place)) for place, column in merged.items())


def _renumbered(column: Inferred, rows: int) -> Inferred:
    """Close the gaps that sampling leaves in a column which numbers the table's `rows`."""
    if not isinstance(column, Numbers):
        return column
    cells = column.cells
    if not (cells.min() >= 0 and rows / 2 < cells.max() <= rows) or (cells % 1).any():
        return column
    distinct, ranks = np.unique(cells, return_inverse=True)
    # Numbers that are no row numbers would repeat in a large sample, and fall somewhere in any.
    is_beyond_chance = len(cells) ** 2 >= _EXPECTED_PAIRS * rows or (np.diff(cells) > 0).all()
    is_numbering = len(distinct) == len(cells) and is_beyond_chance
    return replace(column, cells=ranks.astype(float)) if is_numbering else column


def _refuse_subtotals(whole: Chunk, columns: Mapping[int, Inferred], source: Source) -> None:
    """A spreadsheet puts such rows between the groups, and leaves their other cells empty."""
    for column in () if source.typed else columns.values():
        if not isinstance(column, TextColumn):
            continue
        is_named = column.texts.str.contains(_SUBTOTAL).to_numpy()
        if not is_named.any():
            continue
        rows = per_row(is_named, column.codes, False)
        if any(missing_rows(other)[rows].all() for other in columns.values()):
            label = quoted(column.texts[int(is_named.argmax())])
            raise source.error(
                whole.lines[rows.argmax()],
                f"{label} looks like a subtotal. Remove such rows, or if they are data, pass "
                f"{option('keep', column.name)}.",
            )
