"""The `evaluate` command."""

from typing import Annotated

from typer import Exit, Option

from dtree_export.cli.console import result, tell
from dtree_export.cli.shared import DataPath, ModelPath, UnseenOption, check_one_stream, load_model
from dtree_export.errors import OptionError
from dtree_export.evaluate.options import EvaluationOptions
from dtree_export.support.formatting import visible_json
from dtree_export.tables.options import TableOptions


def evaluate(
    model: ModelPath,
    data: DataPath,
    wanted: EvaluationOptions,
    table: TableOptions,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    as_csv: Annotated[
        bool, Option("--csv", help="Print just the table of --by-leaf, as CSV.")
    ] = False,
    unseen: UnseenOption = "fallback",
) -> None:
    """Score a tree on a table that has the true answers. Exit 1 if --require is not met.

    Example: dtree-export evaluate tree.json held-out.csv
    """
    check_one_stream(model, data)
    if as_csv and as_json:
        raise OptionError("Give one of --csv and --json.")
    wanted["by_leaf"] |= as_csv
    scores = load_model(model, table, data).evaluate(data, unseen, **wanted, **table)
    result(
        scores.to_csv() if as_csv else visible_json(scores.to_dict()) if as_json else str(scores)
    )
    for line in scores.unmet:
        tell(line)
    if not scores.ok:
        raise Exit(1)
