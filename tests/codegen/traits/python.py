import sys

from tests.codegen.traits import Traits


def lint(run, names, folder):
    run(sys.executable, "-m", "ruff", "check", "--isolated", "--target-version=py38", *names)
    run(sys.executable, "-m", "mypy", "--strict", *names)


TRAITS = Traits(taken_name="class", file_name="tree{}.py", lint=lint)
