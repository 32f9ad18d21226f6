"""Runs Python with nothing but its standard library."""

import sys
from collections.abc import Sequence
from typing import ClassVar

from dtree_export.verify.runners.base import BaseRunner, Job


class Runner(BaseRunner):
    title = "Python"
    is_dynamic = True
    errors: ClassVar = {KeyError: "KeyError", TypeError: "TypeError", ValueError: "ValueError"}

    def build(self, jobs: Sequence[Job]) -> list[str]:
        self.write_jobs(jobs, ".py")
        return [sys.executable, "-I", "-S", self.write_driver("driver.py", jobs)]
