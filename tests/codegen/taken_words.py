"""Finds the names that a template needs and its emitter has not reserved."""

import contextlib
import re

import dtree_export as dt
from dtree_export.codegen.generate import emitter_for
from dtree_export.codegen.header import read_header
from dtree_export.errors import OptionError
from dtree_export.verify.runners.base import Job
from tests.codegen.running import job


def words_as_names(document, language, option):
    """Return a job for each word of the code that `option` takes as its value."""
    tree = dt.load(document)
    usual = job(tree, language, leaf=True)
    code = re.sub(r'(?s)"(?:\\.|[^"\n])*"|//[^\n]*|/\*.*?\*/', "", usual.text)
    jobs = []
    for word in sorted(set(re.findall(r"\b[A-Za-z]\w*", code))):
        with contextlib.suppress(OptionError):
            text = tree.export(language, leaf=True, **{option: word})
            emitter = emitter_for(tree.model, read_header(text)[0], None)
            jobs.append(Job(emitter, text, usual.rows[::10]))
    assert len(jobs) > 20
    return jobs
