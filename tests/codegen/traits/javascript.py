from tests.codegen.traits import Traits


def lint(run, names, folder):
    run("tsc", "--checkJs", "--strict", "--noEmit", "--target", "es2020", *names)


TRAITS = Traits(file_name="tree{}.mjs", lint=lint)
