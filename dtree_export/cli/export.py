"""The `export` command."""

from typing import Annotated

from typer import Exit, Option

from dtree_export import api
from dtree_export.cli.console import result, tell
from dtree_export.cli.shared import ModelPath
from dtree_export.codegen.options import CodeOptions
from dtree_export.errors import OptionError
from dtree_export.outputs import ReplaceOptions
from dtree_export.support import files


def export(
    model: ModelPath,
    code: CodeOptions,
    replace: ReplaceOptions,
    output: Annotated[
        list[str] | None,
        Option("--output", "-o", metavar="FILE", help="Write what the suffix names. Repeatable."),
    ] = None,
    to: Annotated[
        str | None,
        Option(help="python, javascript, c, java, go, rust, sql, json or dict. Default: python."),
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Write nothing; exit 1 if FILE is not what would be written.")
    ] = False,
) -> None:
    """Write a tree as standalone code, as JSON or as nested dicts.

    Example: dtree-export export tree.json -o predict.py
    """
    paths = [] if output == [files.STANDARD_INPUT] else output or []
    if check and not paths:
        raise OptionError("--check needs the file to check: add -o FILE.")
    for path in () if check else paths:
        files.check_destination(path, [model])
    tree = api.load(model)
    if not paths:
        result(tree.export(to or "python", **code))
    elif not check:
        tree.save(*paths, to=to, **replace, **code)
    elif stale := [path for path in paths if not tree.is_current(path, to, **code)]:
        for path in stale:
            tell(f"{path} is not what {model} generates. Run this again without --check.")
        raise Exit(1)
