"""The by-leaf table, as data, as text and as CSV."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields

import polars as pl

from dtree_export.model.columns import Value, as_text
from dtree_export.model.figures import rounded
from dtree_export.predict.output import write_csv
from dtree_export.support.alignment import aligned
from dtree_export.support.formatting import percent, visible


@dataclass(frozen=True, kw_only=True)
class LeafScore:
    """A leaf on a table. A rate is the share of `label` or, in a regression, the mean."""

    node: int
    rule: str
    answer: Value
    label: Value | None
    rows: int
    training_rate: float | None
    rate: float | None
    # The rate's 95% interval.
    low: float | None
    high: float | None
    # The rate over that of the whole table.
    lift: float | None
    # The share of the table's `label`, or of a regression's total, here and in the leaves above.
    caught: float | None


def leaf_lines(leaves: Sequence[LeafScore]) -> list[str]:
    return [f"{leaf_title(leaves)}:", *aligned(leaf_cells(leaves), "><>>>>>><", capped=(1,))]


def leaf_title(leaves: Sequence[LeafScore]) -> str:
    label = leaves[0].label
    if label is None:
        return "By leaf, the mean"
    is_shared = all(leaf.label == label for leaf in leaves)
    what = visible(as_text(label)) if is_shared else "each leaf's own answer"
    return f"By leaf, the rate of {what}"


def leaf_cells(leaves: Sequence[LeafScore]) -> list[list[str]]:
    """Return the table as texts, with its titles first."""
    is_regression = leaves[0].label is None

    def rate(number: float | None) -> str:
        if number is None:
            return "-"
        return rounded(number) if is_regression else percent(number, 1)

    table = [
        ["node", "answer", "rows", "training", "here", "95% interval", "lift", "caught", "rule"]
    ]
    table += [
        [
            str(leaf.node),
            "" if is_regression else visible(as_text(leaf.answer)),
            f"{leaf.rows:,}",
            rate(leaf.training_rate),
            rate(leaf.rate),
            "-" if leaf.low is None else f"{rate(leaf.low)} to {rate(leaf.high)}",
            "-" if leaf.lift is None else f"{leaf.lift:.2f}",
            "-" if leaf.caught is None else percent(leaf.caught, 1),
            leaf.rule,
        ]
        for leaf in leaves
    ]
    return table


def leaf_csv(leaves: Sequence[LeafScore]) -> str:
    names = [field.name for field in fields(LeafScore)]
    cells = ([getattr(leaf, name) for leaf in leaves] for name in names)
    texts = ([None if cell is None else as_text(cell) for cell in column] for column in cells)
    frame = pl.DataFrame([pl.Series(str(at), each, pl.String) for at, each in enumerate(texts)])
    file = io.BytesIO()
    write_csv(iter([frame]), names, file, raw=False)
    return file.getvalue().decode()
