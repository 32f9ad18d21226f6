"""Adds a tree's answers to a Spark frame. No row leaves Spark."""

from typing import Literal, get_args

from pyspark.sql import DataFrame, types
from pyspark.sql import functions as fn

from dtree_export.errors import check_choice
from dtree_export.model.interpreter import Unseen, require_probabilities
from dtree_export.model.tree import Model
from dtree_export.spark.frames import SPARK, by_place
from dtree_export.spark.matching import Match
from dtree_export.spark.queries import Query
from dtree_export.tables.options import TableOptions

Wanted = Literal["prediction", "proba", "leaf"]


def with_answers(
    model: Model, frame: DataFrame, wanted: Wanted, unseen: Unseen, options: TableOptions
) -> DataFrame:
    """Return the frame with some of the columns that `predict` writes. A refused row raises."""
    check_choice("unseen", unseen, get_args(Unseen))
    if wanted == "proba":
        require_probabilities(model)
    match = Match(model, frame, options)
    # This refuses nested columns, and runs nothing.
    by_place(frame, list(match.places.values()))
    fields = {name: frame.schema.fields[place] for name, place in match.places.items()}
    if not frame.isStreaming:
        texts = (
            x for x in match.model.used if isinstance(fields[x.name].dataType, types.StringType)
        )
        match.learn_spellings([feature for feature in texts if feature.values], unseen)
    columns = {name: field.name for name, field in fields.items()}
    query = Query(match.model, columns, unseen, proba=wanted == "proba")
    *shares, leaf, prediction = query.added_to(frame.columns)
    names, part = {
        "leaf": ([leaf], slice(1)),
        "proba": (shares, slice(1, -1)),
        "prediction": ([prediction], slice(-1, None)),
    }[wanted]
    by_node = ["NULL"] * len(model.nodes)
    for row in query.answers:
        by_node[int(row[0]) - 1] = f"struct({', '.join(row[part])})"
    # The number is NULL only for a row that has a problem.
    added = query.columns(
        f"element_at(array({', '.join(by_node)}), coalesce(", f", raise_error({query.problem})))"
    )
    return frame.select("*", fn.expr(f"{added} AS ({', '.join(map(SPARK.column, names))})"))
