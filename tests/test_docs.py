"""Runs each page's `console` and `python` examples, in order, beside a copy of examples/."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")


def run_console(block):
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *shown = example.replace("\\\n", "").splitlines()
        done = subprocess.run(
            ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        printed = iter(done.stdout.splitlines())
        for line in shown:
            if line.strip() not in ("", "..."):
                assert any(line.strip() in real for real in printed), f"{line}\n{done.stdout}"


def run_python(block, names):
    if ">>>" not in block:
        exec(block, names)
        return
    test = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    assert runner.run(test, clear_globs=False).failed == 0
    names.update(test.globs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_examples_and_links(page, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delitem(sys.modules, "predict", raising=False)
    text, names = page.read_text(encoding="utf-8"), {}
    for language, block in BLOCK.findall(text):
        if language == "console":
            run_console(block)
        elif language == "python":
            run_python(block, names)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", text))
    assert [link for link in links if not (page.parent / link).exists()] == []
