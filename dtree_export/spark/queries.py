"""The tree's SQL, made to say why it refuses a row and to give more than one value."""

from collections.abc import Mapping

from dtree_export.codegen.generate import render
from dtree_export.codegen.header import Settings
from dtree_export.codegen.targets.sql import Emitter
from dtree_export.errors import option
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column
from dtree_export.model.interpreter import Unseen, refuses_unseen
from dtree_export.model.tree import Model
from dtree_export.spark.frames import NAME, SPARK
from dtree_export.support.formatting import quoted


class Query(Emitter):
    """`columns` names each used feature's column in the frame."""

    def __init__(
        self, model: Model, columns: Mapping[str, str], unseen: Unseen, proba: bool = False
    ) -> None:
        super().__init__(model, Settings("sql", unseen, proba, dialect="spark", leaf=True))
        SPARK.check_names(list(columns.values()), [])
        self._columns = columns

    def column(self, feature: Column) -> str:
        return SPARK.column(self._columns[feature.name])

    @property
    def problem(self) -> str:
        """Gives the message for a row that the tree refuses, and NULL for any other."""
        cases = [
            f"WHEN {fault} THEN {not_read(reading.feature, self.column(reading.feature))}"
            for reading in self.readings.values()
            for fault in reading.faults(refuses_unseen(reading.feature, self.options.unseen))
        ]
        return f"CASE {' '.join(cases)} END" if cases else "string(NULL)"

    def columns(self, before: str, after: str) -> str:
        """Return SQL that gives a struct for each row, and spreads its fields into columns.

        The struct's SQL is `before`, then the number of the row's node, then `after`. Both may
        refer to `cell`, which has the values that were read.
        """
        return render("sql/spark_frame.jinja", code=self, before=before, after=after)


def not_read(feature: Column, column: str) -> str:
    """Return SQL for the message that a cell is refused."""
    if feature.values:
        why = f"a value that the tree has seen. For an answer, use {option('unseen', 'fallback')}"
    else:
        why = f"{CellRule(feature).wanted}. Mend it, or name it with {option('missing')}"
    rest = SPARK.string(f"' in column {quoted(feature.name)} is not {why}.")
    start = SPARK.string(f"{NAME}: '")
    return f"concat({start}, left(string({column}), 100), {rest})"
