"""Generates code and runs it for real, many trees at a time, with warnings as errors."""

import os
import warnings
from dataclasses import replace
from unittest import mock

import pytest

import dtree_export as dt
from dtree_export.codegen.generate import emitter_for, honoured
from dtree_export.codegen.header import read_header
from dtree_export.codegen.targets import LANGUAGES
from dtree_export.codegen.targets.sql_dialects import DIALECTS
from dtree_export.errors import ToolchainError
from dtree_export.model.columns import kind_of
from dtree_export.model.tree import walk
from dtree_export.verify.runners.base import Job
from dtree_export.verify.test_rows import derived_rows
from dtree_export.verify.verdict import verify_jobs
from tests.codegen.traits import traits
from tests.support import need

BARE = [f"{language}_bare" for language in LANGUAGES if "bare" in honoured(language)]
ALL = [*(language for language in LANGUAGES if language != "sql"), *BARE, *DIALECTS]


def marked(targets):
    """Return targets as parameters of a test, each marked if it is slow."""
    return [pytest.param(x, marks=[pytest.mark.slow] * traits(x).is_slow) for x in targets]


TARGETS = marked(ALL)
# The languages whose code is a function, and those of all targets whose file is text.
PROGRAMS = marked(language for language in LANGUAGES if "name" in honoured(language))
TEXTS = marked(target for target in ALL if not traits(target).job)


def options_for(target, proba=False, leaf=False, **more):
    """Return the keywords of `export` for a target, less any that it does not take."""
    language = "sql" if target in DIALECTS else target.removesuffix("_bare")
    options = {"dialect": target, "bare": target in BARE, "proba": proba, "leaf": leaf, **more}
    options |= traits(target).for_extras if proba or leaf else {}
    return {"to": language} | {k: x for k, x in options.items() if k in honoured(language)}


def job(tree, target, unseen="auto", proba=False, name=None, rows=None, leaf=False):
    """`tree` is a Tree or a document. With `proba`, it has probabilities if it can."""
    tree = tree if isinstance(tree, dt.Tree) else dt.load(tree)
    proba = proba and all(node.stats.counts for node, _ in walk(tree.model.root))
    options = options_for(target, proba, leaf, unseen=unseen, name=name)
    with warnings.catch_warnings(action="ignore"):
        made = (traits(target).job or _text_job)(tree, options)
    return replace(made, rows=_derived(tree, made.emitter.options) if rows is None else rows)


def _text_job(tree, options):
    text = tree.export(**options)
    return Job(emitter_for(tree.model, read_header(text)[0], None), text, [])


_DERIVED = {}


def _derived(tree, options):
    """They are the same for every language but SQL. Keeping the tree keeps its id taken."""
    key = id(tree), replace(options, language="", name="", bare=False)
    if key not in _DERIVED:
        _DERIVED[key] = tree, derived_rows(tree.model, options)
    return _DERIVED[key][1]


def with_own_types(made):
    """Keep the rows that need only one table, as Spark is slow to plan each query."""
    used = made.emitter.model.used

    def fits(row):
        return all(row.get(f.name) is None or kind_of(row[f.name]) == f.kind for f in used)

    return replace(made, rows=list(filter(fits, made.rows)))


def verdicts(jobs, **env):
    options = jobs[0].emitter.options
    strict = traits(options.dialect or options.target).strict
    try:
        with mock.patch.dict(os.environ, {**strict, **env}):
            return verify_jobs(jobs)
    except ToolchainError as error:
        need(False, f"a toolchain ({error})")


def excerpt(made):
    """A workbook is a zip, which nobody can read."""
    return "" if made.text.startswith("PK") else made.text[:3000]


def assert_agree(jobs, **env):
    for each, verdict in zip(jobs, verdicts(jobs, **env), strict=True):
        if not (verdict.ok and verdict.rows):
            pytest.fail(f"{verdict}\n{excerpt(each)}")
