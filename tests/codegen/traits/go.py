from tests.codegen.traits import Traits


def lint(run, names, folder):
    assert run("gofmt", "-d", *names) == ""
    (folder / "go.mod").write_text("module trees\n\ngo 1.18\n")
    run("go", "vet", "./...")


TRAITS = Traits(taken_name="row", file_name="tree{}/tree.go", lint=lint)
