from tests.codegen.traits import Traits


def lint(run, names, folder):
    """It warns of nothing even when no part of it is used."""
    modules = "".join(f"mod {name.removesuffix('.rs')};\n" for name in names)
    (folder / "main.rs").write_text(modules + "fn main() {}\n")
    run("rustc", "--edition=2018", "-Dwarnings", "--emit=metadata", "main.rs")
    run("rustfmt", "--check", *names)
    run("rustfmt", "--check", "--config=max_width=60", *names)


TRAITS = Traits(strict={"RUSTFLAGS": "-D warnings"}, file_name="tree{}.rs", lint=lint)
