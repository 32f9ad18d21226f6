"""Runs bare Python in this Python, or in the one that PYTHON names, such as micropython."""

import sys
from collections.abc import Sequence
from typing import ClassVar

from dtree_export.verify.runners.bare import BareRunner
from dtree_export.verify.runners.base import Job, find, words_of


class Runner(BareRunner):
    errors: ClassVar = {ValueError: "ValueError"}

    def build(self, jobs: Sequence[Job]) -> list[str]:
        self.title, command = "Python", [sys.executable, "-E", "-S"]
        if named := words_of("PYTHON"):
            self.title = named[0]
            command = [find(named[0], "Install it, or unset PYTHON."), *named[1:]]
        self.write_jobs(jobs, ".py")
        return [*command, self.write_driver("driver.py", jobs)]
