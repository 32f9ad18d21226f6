"""Matches a frame's columns and categories to a tree, as `predict` does for a file."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as fn

from dtree_export.errors import UnseenValueError, notice
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column, Value
from dtree_export.model.interpreter import Unseen, refuses_unseen, unseen_problem
from dtree_export.model.tree import Model
from dtree_export.predict.batch import table_rule
from dtree_export.predict.match_cells import Matcher, unseen_report
from dtree_export.predict.match_columns import name_columns, place_of
from dtree_export.predict.match_numbers import NumberTexts
from dtree_export.spark.frames import NAME, as_text, by_place, from_texts, source_of
from dtree_export.support.arrays import Ints
from dtree_export.tables.columns import Categories
from dtree_export.tables.options import TableOptions
from dtree_export.tables.source import Chunk

# Past so many spellings that the tree does not have, the rarest are not fetched.
_MOST_STRANGERS = 10_000


class Match:
    """`model` reads cells as the options say, and `places` has each used feature's column."""

    def __init__(self, model: Model, frame: DataFrame, options: TableOptions) -> None:
        self.frame, self._source = frame, source_of(frame)
        self.names = name_columns(model, self._source, options)
        self.places = {x.name: place_of(x, self.names, model) for x in model.used}
        features = tuple(table_rule(feature, options).feature for feature in model.features)
        self.model = replace(model, features=features)
        # The rows of each of a category's values, followed by those of all other values.
        self.value_rows: dict[str, Ints] = {}

    def categories(self, rule: CellRule, cells: pl.Series) -> Categories:
        """Read some distinct cells as any table's are read."""
        matcher = Matcher(rule, 0, self._source, NumberTexts(rule, NAME))
        column = matcher.match(Chunk(cells.alias("0").to_frame(), np.arange(len(cells)))).column
        assert isinstance(column, Categories)
        return column

    def learn_spellings(self, features: Sequence[Column], unseen: Unseen) -> None:
        """Count these categories' distinct cells on Spark, and tell of the unseen ones.

        A table's cells are tidied further than SQL can tidy them, so those become aliases.
        """
        if not features:
            return
        names = [str(self.places[feature.name]) for feature in features]
        frame = by_place(self.frame, list(map(int, names)))
        cells = fn.posexplode(fn.array(*(as_text(name, frame) for name in names)))
        most = _MOST_STRANGERS + sum(len(x.values) + len(x.aliases) for x in features)
        counted = frame.select(cells).groupBy("pos", "col").count()
        found = counted.orderBy(fn.desc("count"), "pos", "col").limit(most + 1).collect()
        if len(found) > most:
            notice(
                f"{NAME} has over {_MOST_STRANGERS:,} spellings that the tree has not seen. The "
                "rarer ones are read as generated code reads them, with no further tidying."
            )
        rows: dict[int, dict[str | None, int]] = defaultdict(dict)
        for place, text, count in found:
            rows[place][text] = count
        renewed = {}
        for place, own in sorted(rows.items()):
            feature, distinct = features[place], from_texts(list(own), names[place], frame)
            renewed[feature.name] = self._with_aliases(feature, distinct, [*own.values()], unseen)
        features = [renewed.get(feature.name, feature) for feature in self.model.features]
        self.model = replace(self.model, features=tuple(features))

    def _with_aliases(
        self, feature: Column, cells: pl.Series, rows: list[int], unseen: Unseen
    ) -> Column:
        rule, known = self.model.rules[feature.name], len(feature.values)
        column, aliases, strangers = self.categories(rule, cells), {}, Counter[Value]()
        for cell, code, count in zip(cells, column.codes.tolist(), rows, strict=True):
            if code >= known:
                strangers[column.values[code]] += count
            elif isinstance(cell, str) and rule.is_unseen(rule.read(cell)):
                aliases[cell] = None if code < 0 else column.values[code]
        if strangers and refuses_unseen(feature, unseen):
            raise UnseenValueError(f"{NAME}: {unseen_problem(feature, next(iter(strangers)))}")
        if strangers:
            notice(unseen_report(feature.name, strangers, strangers.total()))
        codes = np.minimum(column.codes.astype(int), known) + 1
        self.value_rows[feature.name] = np.bincount(codes, rows, known + 2)[1:].astype(int)
        return replace(feature, aliases={**feature.aliases, **aliases})
