"""Streams the rows of a table that have a true answer, with the node at which each stops."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_export.errors import TableError, notice, option
from dtree_export.model.columns import Value
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import MAX_CLASSES, Model
from dtree_export.predict.batch import open_stream
from dtree_export.predict.router import Router
from dtree_export.support.arrays import Flags, Floats, Ints
from dtree_export.support.formatting import counted
from dtree_export.tables.columns import Categories, Numbers, Table, TypedColumn
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import Lines


class LabelledRows:
    """Yields each batch's stops, and its rows as a table of the features that the tree splits on.

    Rows with no true answer or no weight are left out. `labels` has the tree's classes, and then
    any others so far.
    """

    def __init__(
        self,
        model: Model,
        data: Any,
        unseen: Unseen,
        options: TableOptions,
        weight: str | int | None,
    ) -> None:
        self._model = model
        self._opening = open_stream(model, data, unseen, options, labels=True, weight=weight)
        self._usable = UsableRows(model, "", weight)
        self.labels = self._usable.labels
        self.names: list[str] = []

    def __iter__(self) -> Iterator[tuple[Ints, Table]]:
        router = Router(self._model)
        with self._opening as stream:
            self._usable.name, self.names = stream.source.name, stream.names
            self._usable.unit = stream.source.unit
            for chunk, batch in stream.batches:
                assert batch.labels is not None
                truth, kept = self._usable.sift(batch.labels, batch.weights, lines=chunk.lines)
                if kept.any():
                    stops = router.route(batch.columns, batch.rows)[kept]
                    table = Table(tuple(batch.columns.values()), truth, batch.weights)
                    yield stops, table.where(kept)
        self._usable.report()


class UsableRows:
    """Tells which rows of the table `name` have a true answer and some weight."""

    def __init__(self, model: Model, name: str, weight: str | int | None) -> None:
        self._model, self.name, self._weight = model, name, weight
        self.unit = "row"
        self.labels = dict(model.target.positions)
        self._rows = self._answered = self._used = 0

    def sift(
        self,
        labels: TypedColumn,
        weights: Floats | None,
        rows: Ints | None = None,
        lines: Lines | None = None,
    ) -> tuple[TypedColumn, Flags]:
        """Return the true answers, and which lines to keep. A line may stand for some `rows`.

        `lines` has where a user finds each, for a message.
        """

        def total(flags: Flags) -> int:
            return int(flags.sum() if rows is None else rows[flags].sum())

        truth, kept = self._truth(labels)
        self._rows += len(kept) if rows is None else int(rows.sum())
        self._answered += total(kept)
        if weights is not None:
            if (is_bad := kept & ~(np.isfinite(weights) & (weights >= 0))).any():
                line = "" if lines is None else f", {self.unit} {lines[is_bad.argmax()]}"
                where = "braces" if self._weight is None else repr(self._weight)
                raise TableError(
                    f"{self.name}{line}: each weight in {where} must be a number, 0 or more."
                )
            kept &= weights > 0
        self._used += total(kept)
        return truth, kept

    def report(self) -> None:
        """Tell how many rows were left out, and refuse a table in which all were."""
        rows, answered, used = self._rows, self._answered, self._used
        if not used:
            target = self._model.target.name
            wanted = "a weight above 0" if answered else f"a true answer in {target!r}"
            raise TableError(f"{self.name} has no row with {wanted}.")
        for number, why in ((rows - answered, "with no target"), (answered - used, "of weight 0")):
            if number:
                notice(f"Left out {counted(number, 'row')} {why}.")

    def _truth(self, labels: TypedColumn) -> tuple[TypedColumn, Flags]:
        truth, known = true_answers(labels, self.labels, self.name)
        if not isinstance(labels, Numbers):
            return Categories(labels.name, truth, tuple(self.labels)), known
        if np.isinf(truth).any():
            raise TableError(
                f"{self.name}: a true answer in {labels.name!r} is infinite. Mend or remove it."
            )
        return labels, known


def true_answers(
    labels: Numbers | Categories, places: dict[Value, int], name: str
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Return each row's true answer, and whether it has one. New labels join `places`."""
    if isinstance(labels, Numbers):
        return labels.cells, ~np.isnan(labels.cells)
    codes = np.array([places.setdefault(label, len(places)) for label in labels.values])
    if len(places) > 2 * MAX_CLASSES or math.inf in places or -math.inf in places:
        raise TableError(
            f"{name}: the true answers are not classes that this tree could give. "
            f"Name the right column with {option('target')}."
        )
    return codes[labels.codes], labels.codes >= 0
