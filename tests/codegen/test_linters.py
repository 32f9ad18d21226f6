"""Generated code passes its language's strict checker. Compilers' warnings are tested elsewhere."""

import shutil
import subprocess
import sys

import pytest

from tests.codegen.test_agreement import all_jobs
from tests.support import need


@pytest.fixture
def lint(tmp_path):
    def run(*command):
        need(shutil.which(command[0]), command[0])
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[:5000]
        return done.stdout

    return run


def write_all(folder, language, pattern):
    names = []
    for number, (_, job) in enumerate(all_jobs(language)):
        names.append(pattern.format(number))
        (folder / names[-1]).parent.mkdir(exist_ok=True)
        (folder / names[-1]).write_bytes(job.text.encode())
    return names


def test_python_passes_ruff_and_strict_mypy(lint, tmp_path):
    names = write_all(tmp_path, "python", "tree{}.py")
    lint(sys.executable, "-m", "ruff", "check", "--isolated", "--target-version=py38", *names)
    lint(sys.executable, "-m", "mypy", "--strict", *names)


def test_javascript_passes_strict_tsc(lint, tmp_path):
    names = write_all(tmp_path, "javascript", "tree{}.mjs")
    lint("tsc", "--checkJs", "--strict", "--noEmit", "--target", "es2020", *names)


def test_go_passes_gofmt_and_vet(lint, tmp_path):
    names = write_all(tmp_path, "go", "tree{}/tree.go")
    assert lint("gofmt", "-d", *names) == ""
    (tmp_path / "go.mod").write_text("module trees\n\ngo 1.18\n")
    lint("go", "vet", "./...")


def test_rust_warns_of_nothing_when_part_of_it_is_unused(lint, tmp_path):
    names = write_all(tmp_path, "rust", "tree{}.rs")
    modules = "".join(f"mod {name.removesuffix('.rs')};\n" for name in names)
    (tmp_path / "main.rs").write_text(modules + "fn main() {}\n")
    lint("rustc", "--edition=2018", "-Dwarnings", "--emit=metadata", "main.rs")


def test_a_c_header_compiles_alone_and_twice_over(lint, tmp_path):
    names = write_all(tmp_path, "c", "tree{}.h")
    (tmp_path / "all.c").write_text("".join(f'#include "{name}"\n' for name in names * 2))
    # Only GNU C, which is the default, defines `linux`.
    lint("cc", "-std=gnu11", "-Wall", "-Wextra", "-Werror", "-c", "all.c", *names[-3:])
