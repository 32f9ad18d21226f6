"""The `evaluate` command."""

import json
from typing import Annotated

from typer import Option

from dtree_export import api
from dtree_export.cli.console import result
from dtree_export.cli.shared import DataPath, ModelPath, UnseenOption, check_one_stream
from dtree_export.tables.options import TableOptions


def evaluate(
    model: ModelPath,
    data: DataPath,
    table: TableOptions,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    unseen: UnseenOption = "fallback",
) -> None:
    """Score a tree on a table that has the true answers.

    Example: dtree-export evaluate tree.json held-out.csv
    """
    check_one_stream(model, data)
    scores = api.load(model).evaluate(data, unseen, **table)
    result(json.dumps(scores.to_dict(), ensure_ascii=False) if as_json else str(scores))
