"""Runs Java with the JDK."""

import re
from collections.abc import Sequence

from dtree_export.verify.runners.base import BaseRunner, Job, find


class Runner(BaseRunner):
    title = "Java"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        javac, java = (find(name, "Install a JDK, 17 or later.") for name in ("javac", "java"))
        files = [self.write_driver("Driver.java", jobs)]
        for number, job in enumerate(jobs):
            # Its owner may have given it a package. It gets another, on the same line numbers.
            text = re.sub(r"(?m)^package [\w.]+;", "", job.text, count=1)
            name = f"job{number}/{job.emitter.unit}.java"
            files.append(self.write(name, f"package job{number}; {text}"))
        self.call([javac, "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-d", "out", *files])
        return [java, "-cp", "out", "Driver"]
