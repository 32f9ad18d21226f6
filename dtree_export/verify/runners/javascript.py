"""Runs JavaScript with Node.js."""

from collections.abc import Sequence
from typing import ClassVar

from dtree_export.verify.runners.base import BaseRunner, Job, find


class Runner(BaseRunner):
    title = "Node.js"
    is_dynamic = True
    errors: ClassVar = {KeyError: "TypeError", TypeError: "TypeError", ValueError: "RangeError"}
    suffix: ClassVar[str] = ".mjs"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        node = find("node", "Install Node.js.")
        self.write_jobs(jobs, self.suffix)
        return [node, self.write_driver("driver.mjs", jobs)]
