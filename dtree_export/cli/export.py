"""The `export` command."""

import csv
import io
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from dtree_export import api, outputs
from dtree_export.cli.console import result, tell
from dtree_export.cli.shared import ModelPath
from dtree_export.codegen.options import CodeOptions
from dtree_export.errors import DtreeError, FileError, OptionError
from dtree_export.outputs import ReplaceOptions
from dtree_export.support import files
from dtree_export.tables.options import NameOptions


def export(
    model: ModelPath,
    code: CodeOptions,
    replace: ReplaceOptions,
    order: NameOptions,
    output: Annotated[
        list[str] | None,
        Option("--output", "-o", metavar="FILE", help="Write what the suffix names. Repeatable."),
    ] = None,
    to: Annotated[
        str | None,
        Option(help=f"{', '.join(outputs.TEXT_FORMS)}. Default: python."),
    ] = None,
    check: Annotated[
        bool,
        Option(
            "--check",
            help="Write nothing; exit 1 if FILE is out of date. With no options, use its header's.",
        ),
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
    tree = api.load(model, **order)
    if not paths:
        result(tree.export(to or "python", **code))
    elif not check:
        tree.save(*paths, to=to, **replace, **code)
    elif not _check(tree, model, order, paths, to, code):
        raise Exit(1)


def _check(
    tree: api.Tree,
    model: str,
    order: NameOptions,
    paths: list[str],
    to: str | None,
    given: CodeOptions,
) -> bool:
    """Tell of each file that is not current, with the command that would mend it."""
    forms = {path: outputs.as_recorded(path, to, given)[0] for path in paths}
    shares = outputs.code_options(forms.values(), given)
    stale = [x for x in paths if not _is_current(tree, x, to, shares[forms[x]])]
    for path in stale:
        form, options = outputs.as_recorded(path, to, shares[forms[path]])
        fault = f"is not what {model} generates" if Path(path).exists() else "does not exist"
        tell(f"{path} {fault}. To mend it, run:")
        tell("  " + _command(model, order, path, form, options))
        try:
            outputs.check_output(path, form, tree=tree.model)
        except FileError as error:
            tell(str(error))
    return not stale


def _is_current(tree: api.Tree, path: str, to: str | None, given: CodeOptions) -> bool:
    from dtree_export.codegen.header import flags

    try:
        return tree.is_current(path, to, **given)
    except DtreeError:
        # The error may speak of an option that the user did not type.
        if not given and (recorded := outputs.as_recorded(path, to, given)[1]):
            tell(f"{path} was exported with {' '.join(flags(recorded))}.")
        raise


def _command(model: str, order: NameOptions, path: str, form: str, options: CodeOptions) -> str:
    from dtree_export.codegen.header import flags, shell_word

    words = ["dtree-export export", shell_word(model), "-o", shell_word(path)]
    if names := order.get("names"):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(names)
        words += ["--names", shell_word(line.getvalue())]
    try:
        suffix_tells = outputs.form_of(path) == form
    except OptionError:
        suffix_tells = False
    return " ".join([*words, *["--to", form] * (not suffix_tells), *flags(options)])
