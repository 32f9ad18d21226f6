"""Runs bare Rust, as a `no_std` library that a driver links to."""

from collections.abc import Sequence

from dtree_export.verify.runners.bare import EnumRunner
from dtree_export.verify.runners.base import Job
from dtree_export.verify.runners.rust import compiler


class Runner(EnumRunner):
    title = "Rust, as no_std"

    def build(self, jobs: Sequence[Job]) -> list[str]:
        rustc = compiler()
        self.write_jobs(jobs, ".rs")
        modules = "".join(f"pub mod job{number};\n" for number in range(len(jobs)))
        self.call([*rustc, "--crate-type=lib", self.write("trees.rs", f"#![no_std]\n{modules}")])
        driver = self.write_driver("driver.rs", jobs)
        self.call([*rustc, "--extern", "trees=libtrees.rlib", driver, "-o", "driver"])
        return [str(self.folder / "driver")]
