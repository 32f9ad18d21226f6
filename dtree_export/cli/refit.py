"""The `refit` command."""

from dtree_export.cli.deliver import AsJson, Outputs, check_outputs, deliver
from dtree_export.cli.shared import DataPath, ModelPath, check_one_stream, load_model
from dtree_export.codegen.options import CodeOptions
from dtree_export.outputs import ReplaceOptions
from dtree_export.render.options import LookOptions
from dtree_export.tables.options import TableOptions
from dtree_export.training.renew.options import RefitOptions


def refit(
    model: ModelPath,
    data: DataPath,
    edits: RefitOptions,
    code: CodeOptions,
    look: LookOptions,
    replace: ReplaceOptions,
    table: TableOptions,
    output: Outputs = None,
    as_json: AsJson = False,
) -> None:
    """Keep a tree's splits, and renew its counts, labels and probabilities on a table.

    It prints the result, and writes only the files that -o names. One may be MODEL itself.

    Example: dtree-export refit tree.json loans.csv --cut 9 -o tree.json
    """
    check_one_stream(model, data)
    old = load_model(model, table, data)
    check_outputs(output, data, old, model, code=code, **replace)
    tree = old.refit(data, **edits, **table)
    deliver(tree, output, {**code, **look, **replace}, as_json=as_json, is_renewed=True)
