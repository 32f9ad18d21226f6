"""Runs bare Rust, as a `no_std` library that a driver links to."""

import os
from collections.abc import Sequence

from dtree_export.verify.runners.bare import EnumRunner
from dtree_export.verify.runners.base import Job, find


class Runner(EnumRunner):
    title = "Rust, as no_std"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        rustc = [find("rustc", "Install Rust."), "--edition=2021"]
        rustc += os.getenv("RUSTFLAGS", "").split()
        for number, job in enumerate(jobs):
            self.write(f"job{number}.rs", job.text)
        modules = "".join(f"pub mod job{number};\n" for number in range(len(jobs)))
        self.call([*rustc, "--crate-type=lib", self.write("trees.rs", f"#![no_std]\n{modules}")])
        driver = self.write_driver("driver.rs", jobs)
        self.call([*rustc, "--extern", "trees=libtrees.rlib", driver, "-o", "driver"])
        return [str(self.folder / "driver")]
