"""Runs bare C with the compiler in CC. What avr-gcc compiles runs in simavr."""

import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from dtree_export.support.floats import single
from dtree_export.verify.runners.bare import EnumRunner
from dtree_export.verify.runners.base import Job, Outcome, find
from dtree_export.verify.runners.c import compiler

# The Uno's instruction set, with room for a driver and its rows beside the tree.
_CHIP = "atmega1284p"
# This leaves most of an Uno's 32 KB for the code.
_BATCH_BYTES = 12_000


class Runner(EnumRunner):
    """All jobs go in one source file, so each needs a `--name` of its own."""

    def __init__(self, folder: Path, dialect: str | None = None) -> None:
        super().__init__(folder, dialect)
        self.title, self.compiler = compiler()
        self.is_avr = Path(self.title).name.startswith("avr-")
        self.title += " and simavr" * self.is_avr

    def as_given(self, expected: Outcome) -> Outcome:
        """An AVR's `double` has 32 bits."""
        if not self.is_avr:
            return expected
        label = expected.label
        if label is not None and not isinstance(label, str | bool):
            label = single(label)
        shares = ((place, single(share)) for place, share in expected.shares)
        return expected._replace(label=label, shares=tuple(x for x in shares if x[1]))

    def build(self, jobs: Sequence[Job]) -> list[str]:
        self.call([*self.compiler, self._driver(jobs), "-o", "driver"])
        return [str(self.folder / "driver")]

    def _driver(self, jobs: Sequence[Job]) -> str:
        self.write_jobs(jobs, ".h")
        return self.write_driver("driver.c", jobs, is_avr=self.is_avr)

    def outcomes(self, jobs: Sequence[Job]) -> list[Outcome]:
        if not self.is_avr:
            return super().outcomes(jobs)
        return self.read("".join(printed for job in jobs for printed in self._simulated(job)))

    def _simulated(self, job: Job) -> Iterator[str]:
        """A chip has no input to read, so each batch of rows is linked into the program."""
        simavr = find("simavr", "Install it, to run what avr-gcc compiles.")
        chips = [x.removeprefix("-mmcu=") for x in self.compiler if x.startswith("-mmcu=")]
        chip = chips[-1] if chips else _CHIP
        command = [self.compiler[0], "-Os", *[f"-mmcu={chip}"] * (not chips), *self.compiler[1:]]
        self.call([*command, "-c", self._driver([job])])
        for batch in _batches(self.lines(0, job)):
            rows = (
                "#include <avr/pgmspace.h>\nextern const char dtree_rows[] PROGMEM;\n"
                f"const char dtree_rows[] PROGMEM = {json.dumps(batch)};\n"
            )
            self.call([*command, "-w", self.write("rows.c", rows), "-x", "none", "driver.o"])
            log = self.call(
                [simavr, "-m", chip, "-f", "16000000", "a.out"], stderr=subprocess.STDOUT
            )
            # It prints the serial port in green, in pieces, with a full stop for a line's end.
            sent = "".join(re.findall(r"\x1b\[32m([^.\n]*)", log))
            yield sent.replace(";", "\n")


def _batches(lines: Iterator[str]) -> Iterator[str]:
    batch = ""
    for line in lines:
        if batch and len(batch) + len(line) > _BATCH_BYTES:
            yield batch
            batch = ""
        batch += line
    yield batch
