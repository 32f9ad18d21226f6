"""Generates code and runs it for real, many trees at a time, with warnings as errors."""

import os
import warnings
from dataclasses import replace
from unittest import mock

import pytest

import dtree_export as dt
from dtree_export.codegen.generate import emitter_for
from dtree_export.codegen.header import Settings, read_header
from dtree_export.codegen.options import DIALECTS
from dtree_export.codegen.targets import LANGUAGES
from dtree_export.errors import ToolchainError
from dtree_export.model.columns import kind_of
from dtree_export.model.tree import walk
from dtree_export.verify.runners.base import Job
from dtree_export.verify.test_rows import derived_rows
from dtree_export.verify.verdict import verify_jobs
from tests.support import need

PROGRAMS = [language for language in LANGUAGES if language != "sql"]
TARGETS = [*PROGRAMS, *DIALECTS]
WARNINGS = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"
STRICT = {
    "CFLAGS": f"-std=c99 {WARNINGS}",
    "RUSTFLAGS": "-D warnings",
    "JDK_JAVAC_OPTIONS": "-Xlint:all -Werror",
}


def job(tree, target, unseen="auto", proba=False, name=None, rows=None):
    """`tree` is a Tree or a document. With `proba`, it has probabilities if it can."""
    tree = tree if isinstance(tree, dt.Tree) else dt.load(tree)
    proba = proba and all(node.stats.counts for node, _ in walk(tree.model.root))
    to = {"to": "sql", "dialect": target} if target in DIALECTS else {"to": target}
    with warnings.catch_warnings(action="ignore"):
        text = tree.export(**to, unseen=unseen, proba=proba, name=name)
    options, _ = read_header(text)
    source = emitter_for(tree.model, options, None)
    if rows is None:
        rows = _derived(tree, options.unseen, options.proba, options.dialect)
    return Job(source, text, rows)


_DERIVED = {}


def _derived(tree, unseen, proba, dialect):
    """They are the same for every language but SQL. Keeping the tree keeps its id taken."""
    key = id(tree), unseen, proba, dialect
    if key not in _DERIVED:
        options = Settings("sql" if dialect else "python", unseen, proba, dialect=dialect)
        _DERIVED[key] = tree, derived_rows(tree.model, options)
    return _DERIVED[key][1]


def with_own_types(made):
    """Keep the rows that need only one table, as Spark is slow to plan each query."""
    used = made.emitter.model.used

    def fits(row):
        return all(row.get(f.name) is None or kind_of(row[f.name]) == f.kind for f in used)

    return replace(made, rows=list(filter(fits, made.rows)))


def verdicts(jobs, **env):
    try:
        with mock.patch.dict(os.environ, STRICT | env):
            return verify_jobs(jobs)
    except ToolchainError as error:
        need(False, f"a toolchain ({error})")


def assert_agree(jobs, **env):
    for each, verdict in zip(jobs, verdicts(jobs, **env), strict=True):
        if not (verdict.ok and verdict.rows):
            pytest.fail(f"{verdict}\n{each.text[:3000]}")
