"""Has Spark route a frame's rows, and sum them up by node and true answer."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pyspark.sql import Column as SparkColumn
from pyspark.sql import DataFrame
from pyspark.sql import functions as fn

from dtree_export.codegen.targets.sql_cells import Reading
from dtree_export.errors import TableError, check_choice, option
from dtree_export.evaluate.scoring import Groups, Routed
from dtree_export.formats.dtree.migration import as_in_source
from dtree_export.model.cells import CellRule
from dtree_export.model.columns import Column
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import Model
from dtree_export.predict.batch import table_rule, target_place
from dtree_export.predict.labelled import UsableRows
from dtree_export.spark.frames import (
    NAME,
    SPARK,
    as_text,
    by_place,
    collected,
    from_texts,
    require_rows,
)
from dtree_export.spark.matching import Match
from dtree_export.spark.moments import is_precise, two_points
from dtree_export.spark.queries import Query, not_read
from dtree_export.support.arrays import Floats
from dtree_export.tables.columns import Categories, Numbers, Table, TypedColumn
from dtree_export.tables.options import TableOptions
from dtree_export.training.renew.recount import Counts

_MOST_GROUPS = 1_000_000


class Sums(NamedTuple):
    """The usable rows of a frame, in groups."""

    routed: Routed
    # A row for each group, with the columns that `_Summing` names.
    groups: pl.DataFrame
    match: Match


def routed_rows(
    model: Model, frame: DataFrame, unseen: Unseen, options: TableOptions, weight: str | int | None
) -> Routed:
    """Return a frame's rows as `evaluate` scores them."""
    return _Summing(model, frame, unseen, options, weight).sums().routed


def count_rows(counts: Counts, frame: DataFrame, options: TableOptions) -> None:
    """Add a frame's rows to the counts, as `refit` does with a file's."""
    model = counts.model
    routed, groups, match = _Summing(
        model, frame, "fallback", options, counts.options.get("weight")
    ).sums()
    assert routed.groups is not None
    name, truth = model.target.name, routed.truth
    target = (
        Numbers(name, truth) if model.is_regression else Categories(name, truth, (*routed.labels,))
    )
    is_weighed = model.is_regression or routed.groups.is_weighted
    counts.add(
        routed.stops, Table((), target, routed.weights if is_weighed else None), routed.groups.rows
    )
    for place, feature in enumerate(model.used):
        counts.blanks[feature.name] += int(groups[f"blanks{place}"].sum())
        if feature.type == "number":
            counts.add_range(
                feature.name, groups[f"least{place}", f"most{place}"].to_numpy().ravel()
            )
    counts.value_rows.update(match.value_rows)
    counts.names = match.names.all
    if counts.digest:
        counts.digest.add_sum(sum(map(int, groups["hashes"])))


class _Summing:
    def __init__(
        self,
        model: Model,
        frame: DataFrame,
        unseen: Unseen,
        options: TableOptions,
        weight: str | int | None,
    ) -> None:
        check_choice("unseen", unseen, get_args(Unseen))
        require_rows(frame)
        self._model, self._unseen, self._weight = model, unseen, weight
        self._match = match = Match(model, frame, options)
        self._target = str(target_place(model, match.names, options, required=True))
        self._target_rule = table_rule(as_in_source(model, model.target), options)
        # The columns that are read as numbers, beside the features.
        self._numbers = {"truth": (self._target, self._target_rule)} if model.is_regression else {}
        if weight is not None:
            rule = table_rule(as_in_source(model, Column(str(weight), "number")), options)
            self._numbers["weight"] = str(match.names.resolve(weight, "weight")), rule
        others = [self._target, *(column for column, _ in self._numbers.values())]
        self._frame = by_place(frame, sorted({*match.places.values(), *map(int, others)}))
        match.learn_spellings([feature for feature in match.model.used if feature.values], unseen)

    def sums(self) -> Sums:
        model, rows = self._model, self._routed()
        centres = np.array(
            [node.prediction if model.is_regression else 0 for node in model.nodes], float
        )
        groups = self._grouped(rows, centres)
        usable = UsableRows(model, NAME, self._weight)
        truth, kept = usable.sift(
            self._truth(groups), groups["weight"].to_numpy(), groups["rows"].to_numpy()
        )
        usable.report()
        groups = groups.filter(kept)
        cells: NDArray[Any]
        if isinstance(truth, Categories):
            stops, cells, parts = groups["node"].to_numpy() - 1, truth.codes[kept], np.ones((1, 1))
        else:
            if not is_precise(groups):
                centres[groups["node"].to_numpy() - 1] = groups["least"].to_numpy()
                groups = self._grouped(rows, centres).filter(kept)
            cells, parts = two_points(groups, centres)
            stops = np.tile(groups["node"].to_numpy() - 1, 2)

        def in_first_part(amounts: pl.Series) -> Any:
            return np.pad(amounts.to_numpy(), (0, len(stops) - len(amounts)))

        sizes = Groups(
            in_first_part(groups["rows"]),
            in_first_part(groups["squares"]),
            self._weight is not None,
        )
        weights = (parts * groups["weight"].to_numpy()).ravel()
        routed = Routed(model, model.nodes, stops, list(usable.labels), cells, weights, sizes)
        return Sums(routed, groups, self._match)

    def _routed(self) -> DataFrame:
        """Give each row its `node`, `cell`, `problem`, `truth` and `weight`."""
        match = self._match
        query = Query(match.model, {x: str(at) for x, at in match.places.items()}, self._unseen)
        columns = {"truth": as_text(self._target, self._frame), "weight": fn.lit(1.0)}
        columns |= {name: _number(*source) for name, source in self._numbers.items()}
        found = query.columns("struct(", f", cell, {query.problem})")
        rows = self._frame.select("*", fn.expr(f"{found} AS (node, cell, problem)"))
        problems = [
            f"CASE WHEN isnan({name}) THEN {not_read(rule.feature, SPARK.column(column))} END"
            for name, (column, rule) in self._numbers.items()
        ]
        problem = fn.expr(f"coalesce({', '.join(['problem', *problems])})")
        return rows.withColumns(columns).withColumn("problem", problem)

    def _grouped(self, rows: DataFrame, centres: Floats) -> pl.DataFrame:
        """Rows that are to be left out or refused make groups of their own."""
        sums = {
            "problem": "min(problem)",
            "rows": "count(*)",
            "weight": "sum(weight)",
            "squares": "sum(weight * weight)",
            "hashes": "sum(CAST(xxhash64(cell, truth, weight) AS DECIMAL(20)))",
        }
        key = "truth"
        if self._model.is_regression:
            # On one side of the answer, the sum of the errors is that of the absolute errors.
            key = f"truth > {_of_node([float(node.prediction) for node in self._model.nodes])}"
            rows = rows.withColumn("offset", fn.expr(f"truth - {_of_node(centres.tolist())}"))
            sums |= {"least": "min(truth)", "most": "max(truth)"}
            sums |= {"first": "sum(weight * offset)", "second": "sum(weight * offset * offset)"}
        for place, feature in enumerate(self._model.used):
            value = SPARK.variable(feature.name)
            sums[f"blanks{place}"] = f"count_if({value} IS NULL)"
            if feature.type == "number":
                finite = f"CASE WHEN abs({value}) < {SPARK.infinity} THEN {value} END"
                sums |= {f"least{place}": f"min({finite})", f"most{place}": f"max({finite})"}
        keys = {"node": "node", "key": key, "sign": "sign(weight)"}
        grouped = rows.groupBy(*_named(keys)).agg(*_named(sums))
        groups = collected(grouped.limit(_MOST_GROUPS + 1)).sort(*keys)
        if problem := groups["problem"].min():
            raise TableError(str(problem))
        if groups.height > _MOST_GROUPS:
            raise TableError(
                f"{NAME} has over {_MOST_GROUPS:,} pairs of a leaf and a true answer. "
                f"Name the right column with {option('target')}."
            )
        return groups

    def _truth(self, groups: pl.DataFrame) -> TypedColumn:
        if self._model.is_regression:
            # All that matters of it is whether it is missing or infinite.
            ends = groups["least", "most"].to_numpy()
            return Numbers(self._model.target.name, np.abs(ends).max(axis=1))
        cells = from_texts(groups["key"].to_list(), self._target, self._frame)
        return self._match.categories(self._target_rule, cells)


def _number(column: str, rule: CellRule) -> SparkColumn:
    return fn.expr("\n".join(Reading(rule, SPARK, SPARK.column(column)).lines))


def _of_node(numbers: list[float]) -> str:
    return f"element_at(array({', '.join(map(SPARK.number, numbers))}), node)"


def _named(expressions: Mapping[str, str]) -> list[SparkColumn]:
    return [fn.expr(text).alias(name) for name, text in expressions.items()]
