"""The installed package must find its schema and templates with no checkout in sight."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import EXAMPLES, ROOT, need

PIP = [sys.executable, "-m", "pip", "--quiet"]
# The test extra has the build back end and the dependencies, so no index is needed.
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    need(shutil.which("git"), "git")
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "node_modules", "venv"))
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Test", "--no-gpg-sign"]):
        run(*git, *step)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_does_the_main_job_elsewhere(source, tmp_path):
    site = tmp_path / "site"
    run(*PIP, "install", *OFFLINE, "--target", site, source(tmp_path / "source"))
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = "from dtree_export.support.resources import TEMPLATES; print(TEMPLATES)"
    assert run(sys.executable, "-c", where, **elsewhere).startswith(str(site))
    outputs = [f"--output={name}" for name in ("tree.json", "predict.py", "tree.png", "tree.html")]
    run(site / "bin" / "dtree-export", "train", EXAMPLES / "lenses.txt", *outputs, **elsewhere)
    call = "from predict import predict; print(predict(['young', 'myope', 'no', 'normal']))"
    assert run(sys.executable, "-S", "-c", call, cwd=tmp_path) == "soft\n"
    assert (site / "dtree_export" / "py.typed").exists()
