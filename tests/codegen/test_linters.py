"""Generated code passes its language's strict checker. Compilers' warnings are tested elsewhere."""

import shutil
import subprocess

import pytest

from tests.codegen.running import ALL, marked
from tests.codegen.test_agreement import all_jobs
from tests.codegen.traits import traits
from tests.support import need


@pytest.mark.parametrize("target", marked(target for target in ALL if traits(target).lint))
def test_code_passes_its_checkers(target, tmp_path):
    def run(*command):
        need(shutil.which(command[0]), command[0])
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[:5000]
        return done.stdout

    names = []
    for number, (_, job) in enumerate(all_jobs(target)):
        names.append(traits(target).file_name.format(number))
        (tmp_path / names[-1]).parent.mkdir(exist_ok=True)
        (tmp_path / names[-1]).write_bytes(job.text.encode())
    traits(target).lint(run, names, tmp_path)
