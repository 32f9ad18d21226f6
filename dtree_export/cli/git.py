"""The `git` command."""

import difflib
import warnings
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

from dtree_export import api
from dtree_export.cli.console import harmless, result
from dtree_export.errors import DtreeError, OptionError
from dtree_export.model.tree import MAX_FILE_BYTES
from dtree_export.render.text.history import history_text
from dtree_export.support.files import read_bytes


def git(
    driver: Annotated[
        Literal["text", "diff"],
        Argument(metavar="text|diff", help="text is for textconv, and diff is an external diff."),
    ],
    arguments: Annotated[list[str], Argument(metavar="ARGUMENTS...", help="What git passes.")],
) -> None:
    """Be git's diff driver for a tree. A file that is no valid tree is shown as it is.

    Example: dtree-export git text tree.json
    """
    # Git stops at a driver that fails, so nothing in a file may be an error here.
    with warnings.catch_warnings(action="ignore"):
        result(_text(arguments[0]) if driver == "text" else _diff(arguments))


def _load(path: str) -> api.Tree | None:
    try:
        return api.load(Path(path))
    except DtreeError:
        return None


def _raw(path: str) -> str:
    if path == "/dev/null":
        return ""
    return harmless(read_bytes(path, MAX_FILE_BYTES).decode(errors="replace").replace("\r\n", "\n"))


def _text(path: str) -> str:
    tree = _load(path)
    return history_text(tree.model) if tree else _raw(path)


def _diff(arguments: list[str]) -> str:
    """Git passes a path and each side's file, hash and mode, or just the path if it is unmerged."""
    name = harmless(arguments[0])
    if len(arguments) == 1:
        return f"{name} is not merged."
    if len(arguments) < 7:
        raise OptionError(
            "This driver is for git to call. By hand, use `dtree-export diff OLD NEW`."
        )
    paths = arguments[1], arguments[4]
    old, new = map(_load, paths)
    if old and new:
        return f"{name}\n{old.diff(new)}"
    read = _text if "/dev/null" in paths else _raw
    before, after = (read(path).splitlines() for path in paths)
    return "\n".join(difflib.unified_diff(before, after, name, name, lineterm=""))
