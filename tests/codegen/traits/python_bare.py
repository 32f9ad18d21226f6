import sys

from tests.codegen.traits import Traits


def lint(run, names, folder):
    run(sys.executable, "-m", "ruff", "check", "--isolated", "--target-version=py38", *names)
    run(sys.executable, "-m", "ruff", "format", "--isolated", "--check", *names)


TRAITS = Traits(file_name="tree{}.py", lint=lint)
