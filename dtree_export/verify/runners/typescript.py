"""Checks and compiles TypeScript with tsc, and runs it with Node.js."""

import json
from collections.abc import Sequence

from dtree_export.verify.runners import javascript
from dtree_export.verify.runners.base import Job, find

_COMPILER_OPTIONS = {
    "strict": True,
    "target": "es2020",
    "module": "node16",
    # The code needs no other declarations, and reading or checking them takes most of tsc's time.
    "lib": ["es2020"],
    "types": [],
    "skipLibCheck": True,
}


class Runner(javascript.Runner):
    title = "tsc and Node.js"
    # tsc makes an .mjs file of each, which the driver imports.
    suffix = ".mts"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        command = super().build(jobs)
        tsc = find("tsc", "Install TypeScript, or add your project's node_modules/.bin to PATH.")
        self.write("tsconfig.json", json.dumps({"compilerOptions": _COMPILER_OPTIONS}))
        self.call([tsc, "--project", "."])
        return command
