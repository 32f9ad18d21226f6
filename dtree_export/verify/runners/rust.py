"""Runs Rust, with the flags in RUSTFLAGS as cargo would."""

import os
from collections.abc import Sequence

from dtree_export.verify.runners.base import BaseRunner, Job, find


class Runner(BaseRunner):
    title = "Rust"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        rustc = find("rustc", "Install Rust.")
        for number, job in enumerate(jobs):
            self.write(f"job{number}.rs", job.text)
        flags = ["--edition=2021", *os.getenv("RUSTFLAGS", "").split()]
        self.call([rustc, *flags, self.write_driver("driver.rs", jobs), "-o", "driver"])
        return [str(self.folder / "driver")]
