from tests.codegen.traits import Traits

WARNINGS = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"


def lint(run, names, folder):
    """A header compiles alone, and twice over."""
    (folder / "all.c").write_text("".join(f'#include "{name}"\n' for name in names * 2))
    # Only GNU C, which is the default, defines `linux`.
    run("cc", "-std=gnu11", "-Wall", "-Wextra", "-Werror", "-c", "all.c", *names[-3:])


TRAITS = Traits(
    strict={"CFLAGS": f"-std=c99 {WARNINGS}"}, taken_name="main", file_name="tree{}.h", lint=lint
)
