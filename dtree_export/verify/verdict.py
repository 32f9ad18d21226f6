"""Runs generated code itself, and compares it with the interpreter."""

import importlib
import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.generate import emitter_for, share_out
from dtree_export.codegen.header import digest, header_of, text_of
from dtree_export.codegen.options import DIALECTS
from dtree_export.codegen.targets import LANGUAGES
from dtree_export.codegen.text import escape_code_point, quoted
from dtree_export.errors import DtreeError, OptionError, check_choice
from dtree_export.model.columns import Value, kind_of
from dtree_export.model.interpreter import answering_node, require_probabilities
from dtree_export.model.tree import Model
from dtree_export.support import files
from dtree_export.support.formatting import counted, named
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.verify.runners.base import BaseRunner, CodeFailure, Job, Outcome
from dtree_export.verify.table_rows import table_rows, tidied_feature
from dtree_export.verify.test_rows import Row, derived_rows


@dataclass(frozen=True)
class Difference:
    """A row, and what the tree and the code each make of it."""

    row: Mapping[str, Value | None]
    expected: str
    found: str


@dataclass(frozen=True)
class Verdict:
    """`failure` says why the code gave no answers at all, if it did not."""

    ok: bool
    rows: int
    mismatches: int = 0
    difference: Difference | None = None
    failure: str | None = None
    ran_with: str = ""
    # Whether the code's header names another tree, as that of a release before dtree/2 does.
    is_stale: bool = False
    wrong_list: str | None = None
    # The table's rows that the code does not answer as `predict` does, as only a table command
    # can tidy them, and one such cell.
    untidy: int = 0
    untidy_cell: str | None = None
    # The table's rows that the language's types cannot hold.
    left_out: int = 0
    excuse: str = BaseRunner.excuse

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        rows = f"{counted(self.rows, 'row')}, run with {self.ran_with}"
        if self.failure is not None:
            lines = [f"The code does not run. {self.failure}"]
        elif self.difference is None:
            lines = [f"The code agrees with the tree on {rows}."]
        else:
            cells = (f"{_shown(name)}: {_shown(x)}" for name, x in self.difference.row.items())
            lines = [
                f"The code differs from the tree on {self.mismatches:,} of {rows}. The first:",
                f"  row:  {{{', '.join(cells)}}}",
                f"  tree: {self.difference.expected}",
                f"  code: {self.difference.found}",
            ]
        lines += [self.wrong_list] if self.wrong_list else []
        if self.untidy:
            rows = counted(self.untidy, "row")
            lines.append(
                f"On {rows} of the table it does not answer as predict does, because "
                f"{self.excuse} such cells as {self.untidy_cell}."
            )
        if self.left_out:
            rows = counted(self.left_out, "row")
            lines.append(f"Left out {rows} of the table that the code's types cannot hold.")
        stale = ["It is from another version of the tree, or of dtree-export. Export it again."]
        return "\n".join(lines + stale if self.is_stale else lines)


def verify(
    model: Model,
    code_path: files.PathLike,
    data: TableLike | None = None,
    dialect: str | None = None,
    options: TableOptions | None = None,
) -> Verdict:
    """Check a file on rows derived from the tree, and on those of `data`."""
    content = files.read_bytes(code_path)
    text, header = text_of(content), header_of(content)
    if header is None or header[0].language not in LANGUAGES:
        raise OptionError(
            f"{files.display_name(code_path)} lacks the header of generated code, which says how "
            "to call it. Write it with `dtree-export export`, and keep its first three lines."
        )
    settings = replace(header[0], dialect=dialect or header[0].dialect)
    share_out([settings.language], settings.chosen)
    if settings.language == "sql":
        check_choice("dialect", settings.dialect, DIALECTS)
    if settings.proba:
        require_probabilities(model)
    stem = None if code_path == files.STANDARD_INPUT else Path(code_path).stem
    if stem is None and (declared := re.search(r"(?m)^public final class (\w+)", text)):
        stem = declared[1]
    emitter = emitter_for(model, settings, stem)
    table = [] if data is None else list(table_rows(model, data, options or {}))
    (verdict,) = verify_jobs([Job(emitter, text, derived_rows(model, settings), table)])
    return replace(verdict, is_stale=header[1] != digest(model))


def verify_jobs(jobs: Sequence[Job]) -> list[Verdict]:
    """Check jobs of one language and dialect, with one start of its toolchain."""
    options = jobs[0].emitter.options
    module = importlib.import_module(f"dtree_export.verify.runners.{options.target}")
    with files.reporting("write to", "a temporary folder"), tempfile.TemporaryDirectory() as folder:
        runner: BaseRunner = module.Runner(Path(folder), options.dialect)
        given, jobs = jobs, [_passable(runner, job) for job in jobs]
        try:
            outcomes = runner.run(jobs)
        except CodeFailure as failure:
            return [Verdict(False, 0, failure=str(failure), ran_with=runner.title)] * len(jobs)
    verdicts = [
        replace(_judge(runner, job, found), left_out=len(whole.table) - len(job.table))
        for whole, job, found in zip(given, jobs, outcomes, strict=True)
    ]
    for number, lists in runner.lists.items():
        if wrong := _wrong_list(jobs[number].emitter.model, *lists):
            verdicts[number] = replace(verdicts[number], ok=False, wrong_list=wrong)
    return verdicts


def _wrong_list(model: Model, features: list[Value], classes: list[Value]) -> str | None:
    """Callers order their rows by the one list, and name probabilities by the other."""
    expected: dict[str, list[Value]] = {
        "features": list(model.by_name),
        "classes": list(model.target.values),
    }
    for (name, own), found in zip(expected.items(), (features, classes), strict=True):
        if [(kind_of(x), x) for x in own] != [(kind_of(x), x) for x in found]:
            return f"Its list of {name} is not the tree's, which is {named(own)}."
    return None


def _passable(runner: BaseRunner, job: Job) -> Job:
    """Keep the rows that a caller could pass, each as it would be passed."""
    handed = ((runner.handed(job, row), row) for row in job.table)
    table = [row._replace(cells=cells) for cells, row in handed if cells is not None]
    return replace(job, rows=runner.tried(job), table=table)


def _judge(runner: BaseRunner, job: Job, outcomes: list[Outcome]) -> Verdict:
    emitter = job.emitter
    expected = [_expected(runner, emitter, row) for row in job.rows]
    untidy = []
    for row, found in zip(job.table, outcomes[len(job.rows) :], strict=True):
        predicted = _expected(runner, emitter, row.values)
        name = tidied_feature(emitter.model, row)
        # Code cannot be blamed for tidying less than a table command, if `classify` does too.
        expected.append(predicted if name is None else _expected(runner, emitter, row.cells))
        if name is not None and not _agree(found, predicted):
            untidy.append(f"{_shown(row.cells[name])} in {_shown(name)}")
    first, mismatches = None, 0
    for cells, own, found in zip(job.all_rows, expected, outcomes, strict=True):
        if not _agree(found, own):
            mismatches += 1
            first = first or Difference(cells, _told(emitter, own), _told(emitter, found))
    verdict = Verdict(first is None, len(outcomes), mismatches, first, ran_with=runner.title)
    return replace(
        verdict, untidy=len(untidy), untidy_cell=next(iter(untidy), None), excuse=runner.excuse
    )


def _agree(first: Outcome, second: Outcome) -> bool:
    return first == second and _kind(first) == _kind(second)


def _kind(outcome: Outcome) -> str | None:
    return None if outcome.label is None else kind_of(outcome.label)


def _expected(runner: BaseRunner, emitter: BaseEmitter, row: Row) -> Outcome:
    try:
        node = answering_node(emitter.model, row, emitter.options.unseen)
    except DtreeError as error:
        kinds = (name for kind, name in runner.errors.items() if isinstance(error, kind))
        return Outcome(None, kind=next(kinds, ""))
    shares = emitter.shares(node) if emitter.options.proba else []
    leaf = emitter.model.number(node) if emitter.options.leaf else None
    return runner.as_given(Outcome(node.prediction, tuple(x for x in shares if x[1]), leaf=leaf))


def _told(emitter: BaseEmitter, outcome: Outcome) -> str:
    if outcome.label is None:
        return outcome.kind or ("NULL" if emitter.options.language == "sql" else "an error")
    labels = dict(enumerate(emitter.model.target.values))
    shares = ", ".join(f"{_shown(labels.get(i))}: {share!r}" for i, share in outcome.shares)
    place = "" if outcome.leaf is None else f" at node {outcome.leaf}"
    return _shown(outcome.label) + place + (f" with probabilities {{{shares}}}" if shares else "")


def _shown(value: Value | None) -> str:
    if isinstance(value, str):
        return quoted(value, escape_code_point)
    return json.dumps(value).removesuffix(".0")
