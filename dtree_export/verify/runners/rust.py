"""Runs Rust, with the flags in RUSTFLAGS as cargo would."""

import os
from collections.abc import Sequence

from dtree_export.verify.runners.base import BaseRunner, Job, find


def compiler() -> list[str]:
    """Return the start of a command that runs rustc."""
    return [find("rustc", "Install Rust."), "--edition=2021", *os.getenv("RUSTFLAGS", "").split()]


class Runner(BaseRunner):
    title = "Rust"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        self.write_jobs(jobs, ".rs")
        self.call([*compiler(), self.write_driver("driver.rs", jobs), "-o", "driver"])
        return [str(self.folder / "driver")]
