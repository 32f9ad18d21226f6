import sys

from tests.codegen.traits import Traits, python_bare


def lint(run, names, folder):
    python_bare.lint(run, names, folder)
    run(sys.executable, "-m", "mypy", "--strict", *names)


TRAITS = Traits(taken_name="class", file_name="tree{}.py", lint=lint)
