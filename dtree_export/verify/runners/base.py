"""What runners share: jobs, child processes, and running a driver on rows."""

import contextlib
import errno
import os
import shlex
import shutil
import signal
import struct
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.generate import render
from dtree_export.errors import ToolchainError
from dtree_export.model.cells import SPACES, CellRule
from dtree_export.model.columns import Column, Value, kind_of
from dtree_export.verify.runners.words import decoded, decoded_lists, encoded
from dtree_export.verify.table_rows import TableRow
from dtree_export.verify.test_rows import Row

_BASE_SECONDS = 120


class CodeFailure(Exception):
    """The code did not compile, crashed or ran out of time."""


@dataclass(frozen=True)
class Job:
    """Some code, the tree and options that it is meant to follow, and rows to try."""

    emitter: BaseEmitter
    text: str
    # Rows on which it must answer as `classify` does.
    rows: Sequence[Row]
    # The rows of a user's table, on which it must answer as `predict` does.
    table: Sequence[TableRow] = ()

    @property
    def all_rows(self) -> list[Row]:
        """What the code is handed, in the order of its outcomes."""
        return [*self.rows, *(row.cells for row in self.table)]


class Outcome(NamedTuple):
    """An answer, or with `label` None a refusal of some `kind`, if the language has kinds."""

    label: Value | None
    # The place in the classes and the probability of each label that has any.
    shares: tuple[tuple[int, float], ...] = ()
    kind: str = ""
    # The number of the node that answers, where the code gives it.
    leaf: int | None = None


def find(program: str, advice: str) -> str:
    """Return a program's path, or say that it is absent."""
    found = shutil.which(program)
    if found is None:
        raise ToolchainError(f"Cannot run the code: {program} is not on PATH. {advice}")
    return str(Path(found).absolute())


def words_of(variable: str) -> list[str]:
    """Split an environment variable such as CFLAGS. On Windows, a backslash is part of a path."""
    lexer = shlex.shlex(os.getenv(variable, ""), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise ToolchainError(f"Cannot read {variable}. {error}.") from None


@contextlib.contextmanager
def started(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a process, and at the end stop it and all that it started."""
    try:
        process = subprocess.Popen(command, start_new_session=True, **options)
    except OSError as error:
        if error.errno == errno.ENOEXEC:
            raise ToolchainError(
                f"Cannot run the code: {Path(command[0]).name} is not a program for this machine. "
                "If a cross-compiler made it, verify with this machine's own compiler."
            ) from None
        raise ToolchainError(f"Cannot start {command[0]}: {error.strerror}.") from None
    with process:
        try:
            yield process
        finally:
            if sys.platform != "win32":
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()


class BaseRunner:
    """Runs any number of jobs in one go, within `folder`."""

    # Whether a cell may be of the wrong type, or absent.
    is_dynamic: ClassVar[bool] = False
    # The language's name for each error of the interpreter, where it tells them apart.
    errors: ClassVar[Mapping[type, str]] = {}
    # Whether the code lists its features and classes.
    has_lists: ClassVar[bool] = True
    # Why the code may answer a table's row otherwise than `predict` does, and yet be right.
    excuse: ClassVar[str] = "only the table commands can tidy"
    # What runs the code, for the verdict.
    title: str

    def __init__(self, folder: Path, dialect: str | None = None) -> None:
        self.folder = folder
        self.dialect = dialect
        self.seconds: float = _BASE_SECONDS
        # The features and the classes that each job's code lists, in a language that has lists.
        self.lists: dict[int, list[list[Value]]] = {}
        self._rules: dict[int, CellRule] = {}

    def rule(self, feature: Column) -> CellRule:
        """Return a feature's cell rule, which is made once for all of its cells."""
        # By identity, as a feature has no hash. A rule holds its feature, so no id is used again.
        if id(feature) not in self._rules:
            self._rules[id(feature)] = CellRule(feature)
        return self._rules[id(feature)]

    def holds(self, feature: Column, row: Row) -> bool:
        """Whether a caller in this language could pass a row's cell at all."""
        if self.is_dynamic or feature.name not in row:
            return self.is_dynamic
        cell = row[feature.name]
        return cell is None or kind_of(cell) == feature.kind

    def tried(self, job: Job) -> list[Row]:
        """Return those of a job's own rows that a caller could pass."""
        used = job.emitter.model.used
        return [row for row in job.rows if all(self.holds(feature, row) for feature in used)]

    def as_given(self, expected: Outcome) -> Outcome:
        """Return the tree's answer as the machine that runs the code can give it."""
        return expected

    def handed(self, job: Job, row: TableRow) -> Row | None:
        """Return a table's row as a caller in this language would pass it, if one could."""
        if self.is_dynamic:
            return row.cells
        model = job.emitter.model
        filled = {
            name: _field(model.rules[name], cell, row.values[name])
            for name, cell in row.cells.items()
        }
        return filled if all(self.holds(feature, filled) for feature in model.used) else None

    def run(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        """Return an outcome for each of each job's `all_rows`."""
        sizes = [len(job.rows) + len(job.table) for job in jobs]
        self.seconds += sum(len(job.text) for job in jobs) / 10_000 + sum(sizes) / 500
        outcomes = self.outcomes(jobs)
        if len(outcomes) != sum(sizes):
            raise CodeFailure("It did not give one answer for each row.")
        stream = iter(outcomes)
        return [[next(stream) for _ in range(size)] for size in sizes]

    def outcomes(self, jobs: Sequence[Job]) -> list[Outcome]:
        command = self.build(jobs)
        lines = [line for number, job in enumerate(jobs) for line in self.lines(number, job)]
        return self.read(self.call(command, "".join(lines)), len(jobs) * self.has_lists)

    def lines(self, number: int, job: Job) -> Iterator[str]:
        """Yield the driver's line for each row: the job's number, then a word for each cell."""
        used = job.emitter.model.used
        for row in job.all_rows:
            cells = (self.word(x, row[x.name]) if x.name in row else "!" for x in used)
            yield " ".join([str(number), *cells]) + "\n"

    def word(self, feature: Column, cell: Value | None) -> str:
        return encoded(cell)

    def read(self, printed: str, lists: int = 0) -> list[Outcome]:
        """Read what a driver printed: so many lines of lists, and then the answers."""
        lines = printed.splitlines()
        try:
            self.lists = dict(enumerate(map(decoded_lists, lines[:lists])))
            return [_outcome(line) for line in lines[lists:]]
        except (ValueError, LookupError, struct.error):
            raise CodeFailure("It printed something that is not an answer.") from None

    def build(self, jobs: Sequence[Job]) -> list[str]:
        """Write the code and a driver, compile them, and return the command that runs them."""
        raise NotImplementedError

    def write(self, name: str, text: str) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))
        return name

    def write_jobs(self, jobs: Sequence[Job], suffix: str) -> None:
        """Write each job's code under the name by which a driver includes it."""
        for number, job in enumerate(jobs):
            self.write(f"job{number}{suffix}", job.text)

    def write_driver(self, name: str, jobs: Sequence[Job], **more: object) -> str:
        emitters = [job.emitter for job in jobs]
        template = f"{emitters[0].options.target}/driver.jinja"
        return self.write(name, render(template, emitters=emitters, **more))

    def call(self, command: Sequence[str], given: str = "", **options: Any) -> str:
        """Run a command in the folder, under the time limit, and return what it printed."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with started(command, **{"cwd": self.folder, **pipes, **options}) as process:
            try:
                printed, complaint = process.communicate(given.encode(), self.seconds)
            except subprocess.TimeoutExpired:
                raise CodeFailure(f"It was stopped after {self.seconds:.0f} seconds.") from None
        if process.returncode:
            # Some compilers complain on standard output.
            said = (complaint or printed).decode(errors="replace")
            lines = said.replace(f"{self.folder}{os.sep}", "")
            status = f"{Path(command[0]).name} ended with status {process.returncode}."
            raise CodeFailure("\n".join([status, *(x[:200] for x in lines.splitlines()[:20])]))
        return printed.decode(errors="replace")


def _field(rule: CellRule, cell: Value | None, value: Value | None) -> Value | None:
    """Fill a typed field. Text goes in as it is, and the caller parses numbers and booleans."""
    kind = rule.feature.kind
    if cell is None or kind_of(cell) == kind:
        return float(cell) if type(cell) is int else cell
    if kind == "number" and isinstance(cell, str):
        # A caller knows nothing of a marker such as -999, and passes it as any other number.
        number = rule.parse(cell.strip(SPACES))
        return value if number is None else number
    return value


def _outcome(line: str) -> Outcome:
    """Read `!KIND`, or a label, any `#LEAF`, and then a place and a probability in turn."""
    label, *rest = line.split()
    if label[0] == "!":
        return Outcome(None, kind=label[1:])
    leaf = int(rest.pop(0)[1:]) if rest and rest[0][0] == "#" else None
    pairs = zip(rest[::2], rest[1::2], strict=True)
    shares = tuple((int(i), float(decoded(word))) for i, word in pairs)
    return Outcome(decoded(label), shares, leaf=leaf)
