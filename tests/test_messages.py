"""A message names an option through `errors.option`, so Python's users hear of the keyword."""

import ast
import re
from pathlib import Path

import pytest

import dtree_export as dt

PACKAGE = Path(dt.__file__).parent
# The command's own code, `option` itself, and other programs' flags.
EXEMPT = ("cli/", "predict/typed_row.py", "errors.py", "verify/runners/")
# What these write into files and views is the same from Python and from the command.
VIEWS = (
    "codegen/header.py",
    "diff/text.py",
    "evaluate/evaluation.py",
    "render/picture/scene.py",
    "render/text/show.py",
)


def flags_in(code, errors_only=False):
    """Return the strings, other than docstrings, that spell a flag."""
    tree = ast.parse(code)
    roots = [n for n in ast.walk(tree) if isinstance(n, ast.Raise)] if errors_only else [tree]
    nodes = [node for root in roots for node in ast.walk(root)]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = [n for n in nodes if isinstance(n, ast.Constant | ast.JoinedStr)]
    texts = [ast.unparse(node) for node in strings if node not in docstrings]
    # In a spreadsheet's SUM(--x), the signs make a number of a truth.
    return [text for text in texts if re.search(r"(?<![-!])(?<![A-Z]\()--[a-z{]", text)]


@pytest.mark.parametrize("code", ['x = "Pass --keep."', 'notice(f"--{name} is unknown")'])
def test_the_search_finds_a_flag(code):
    assert flags_in(code)


def test_no_message_spells_a_flag_by_hand():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        if not name.startswith(EXEMPT):
            found[name] = flags_in(path.read_text(encoding="utf-8"), errors_only=name in VIEWS)
    assert not {name: texts for name, texts in found.items() if texts}


def test_a_column_that_is_not_there_is_named_by_keyword_or_flag(cli, save):
    path = save("a,b\n1,p\n2,q\n")
    with pytest.raises(dt.OptionError, match=r"^ignore: .* has no column 'c'"):
        dt.train(path, ignore=["c"])
    assert "--ignore: " in cli("train", path, "--ignore", "c", status=2).stderr
