"""Runs C with the compiler and flags in CC and CFLAGS, as make would."""

import shutil
from collections.abc import Sequence

from dtree_export.model.columns import Column
from dtree_export.verify.runners.base import BaseRunner, Job, find, words_of
from dtree_export.verify.test_rows import Row


def compiler() -> tuple[str, list[str]]:
    """Return the compiler's name, and the start of a command that runs it."""
    usual = next(filter(shutil.which, ("cc", "gcc", "clang")), "cc")
    name, *flags = words_of("CC") or [usual]
    path = find(name, "Install a C compiler, or name one in CC.")
    return name, [path, *flags, *words_of("CFLAGS")]


class Runner(BaseRunner):
    """All jobs go in one source file, so each needs a `--name` of its own."""

    def holds(self, feature: Column, row: Row) -> bool:
        return super().holds(feature, row) and "\0" not in str(row[feature.name])

    def build(self, jobs: Sequence[Job]) -> list[str]:
        self.title, command = compiler()
        self.write_jobs(jobs, ".h")
        self.call([*command, self.write_driver("driver.c", jobs), "-o", "driver"])
        return [str(self.folder / "driver")]
