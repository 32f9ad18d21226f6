"""The drivers, as the docs give them, in a real repository."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dtree_export as dt
from tests.support import ROOT, loans, need

PAGE = (ROOT / "docs" / "review.md").read_text(encoding="utf-8")
TEXTCONV, COMMAND = re.findall(r"```sh\n(.*?git config.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    need(shutil.which("git"), "git")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")

    def run(script):
        return subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True)

    dt.load(loans()).save(tmp_path / "tree.json")
    run("git init -qb main; git config user.name test; git config user.email test@example.com")
    run(f"{TEXTCONV}git add .; git commit -qm first")
    return run


def test_changed_rules_aliases_and_answers_show(shell):
    shell("""sed -i 's/30000/35000/; s/"Own"/"owner"/' tree.json""")
    changed = re.findall(r"(?m)^\+\w.*", shell("git diff"))
    assert changed == [
        '+home: aliases {"owner": "own", "?": null}',
        "+no if home in {family, rent} and (income <= 35000 or missing)",
        "+yes if home in {family, rent} and income > 35000",
    ]
    shell(COMMAND)
    answers = shell("git diff")
    assert "30000 < income <= 35000" in answers
    assert "Aliases of home added: owner" in answers
    assert "+yes if home = own" in shell("git show --ext-diff")
    assert "-yes if home = own" in shell("rm tree.json; git diff")


@pytest.mark.parametrize("setup", ["true", COMMAND], ids=["textconv", "command"])
def test_a_conflict_and_an_invalid_tree_stop_nothing(shell, setup):
    shell(setup)
    shell("git checkout -qb other; sed -i s/30000/1/ tree.json; git commit -qam other")
    shell("git checkout -q main; sed -i s/30000/2/ tree.json; git commit -qam own")
    assert "<<<<<<<" in shell("git merge other || git diff")
    assert re.search("not merged|Unmerged", shell("git diff --cached"))
    history = shell("git commit -qam broken; git log -p -m --first-parent --ext-diff")
    assert "<<<<<<<" in history
    assert "yes if home = own" in history
