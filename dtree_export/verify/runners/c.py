"""Runs C with the compiler and flags in CC and CFLAGS, as make would."""

import os
import shlex
import shutil
from collections.abc import Sequence

from dtree_export.model.columns import Column
from dtree_export.verify.runners.base import BaseRunner, Job, find
from dtree_export.verify.test_rows import Row


class Runner(BaseRunner):
    """All jobs go in one source file, so each needs a `--name` of its own."""

    def holds(self, feature: Column, row: Row) -> bool:
        return super().holds(feature, row) and "\0" not in str(row[feature.name])

    def build(self, jobs: Sequence[Job]) -> list[str]:
        usual = next(filter(shutil.which, ("cc", "gcc", "clang")), "cc")
        self.title, *flags = shlex.split(os.getenv("CC", "")) or [usual]
        compiler = find(self.title, "Install a C compiler, or name one in CC.")
        flags += shlex.split(os.getenv("CFLAGS", ""))
        for number, job in enumerate(jobs):
            self.write(f"job{number}.h", job.text)
        self.call([compiler, *flags, self.write_driver("driver.c", jobs), "-o", "driver"])
        return [str(self.folder / "driver")]
