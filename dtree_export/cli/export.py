"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from dtree_export import api, files, outputs
from dtree_export.cli.console import result, tell
from dtree_export.cli.shared import CodeName, CodeProba, Dialect, Force, ModelPath, UnseenOption
from dtree_export.errors import OptionError


def export(
    model: ModelPath,
    output: Annotated[
        list[str] | None,
        Option("--output", "-o", metavar="FILE", help="Write what the suffix names. Repeatable."),
    ] = None,
    to: Annotated[
        str | None,
        Option(help="python, javascript, c, java, go, rust, sql, json or dict. Default: python."),
    ] = None,
    proba: CodeProba = False,
    unseen: UnseenOption = "error",
    dialect: Dialect = None,
    name: CodeName = None,
    check: Annotated[
        bool, Option("--check", help="Write nothing; exit 1 if FILE is not what would be written.")
    ] = False,
    force: Force = False,
) -> None:
    """Write a tree as standalone code, as JSON or as nested dicts.

    Example: dtree-export export tree.json -o predict.py
    """
    if check and not output:
        raise OptionError("--check needs the file to check: add -o FILE.")
    tree = api.load(model)

    def text(path: str | None) -> str:
        form = to or (outputs.form_of(path) if path else "python")
        return tree.export(form, proba=proba, unseen=unseen, dialect=dialect, name=name, path=path)

    if not output:
        result(text(None))
    elif check:
        stale = [path for path in output if not _holds(path, text(path))]
        for path in stale:
            tell(f"{path} is not what {model} generates. Run this again without --check.")
        if stale:
            raise Exit(1)
    else:
        for path in output:
            files.check_destination(path, [model])
        tree.save(
            *output, to=to, force=force, proba=proba, unseen=unseen, dialect=dialect, name=name
        )


def _holds(path: str, text: str) -> bool:
    # Git on Windows may have turned the line ends into CRLF.
    return Path(path).is_file() and files.read_bytes(path).replace(b"\r\n", b"\n") == text.encode()
