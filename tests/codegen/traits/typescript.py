from tests.codegen.traits import Traits
from tests.codegen.traits.javascript import TSC


def lint(run, names, folder):
    modules = ["--verbatimModuleSyntax", "--declaration", "--isolatedDeclarations"]
    run(*TSC, *modules, *names)


TRAITS = Traits(taken_name="parseRow", file_name="tree{}.mts", lint=lint)
