"""Runs Go."""

import os
import re
from collections.abc import Sequence

from dtree_export.verify.runners.base import BaseRunner, Job, find

# The code needs only the standard library, so Go has nothing to fetch.
_OFFLINE = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOWORK": "off", "GO111MODULE": "on"}


class Runner(BaseRunner):
    title = "Go"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        go = find("go", "Install Go, 1.18 or later.")
        for number, job in enumerate(jobs):
            # Its owner may have moved it to the package main, which cannot be imported.
            text = re.sub(r"(?m)^package main\b", "package job", job.text, count=1)
            self.write(f"job{number}/tree.go", text)
        self.write("go.mod", "module driver\n\ngo 1.18\n")
        self.write_driver("main.go", jobs)
        self.call([go, "build", "-buildvcs=false", "-o", "driver"], env=os.environ | _OFFLINE)
        return [str(self.folder / "driver")]
