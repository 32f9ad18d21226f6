"""A workbook is a zip, so its job and its mutants are made here."""

import io
import math
import re
import zipfile
from dataclasses import replace

from dtree_export.codegen.generate import prepared
from dtree_export.codegen.targets.xlsx_book import workbook
from dtree_export.codegen.targets.xlsx_formulas import number_literal
from dtree_export.support.xlsx import FIRST_SHEET
from dtree_export.verify.runners.base import Job
from tests.codegen.traits import Traits

RULES_SHEET = "xl/worksheets/sheet2.xml"


def _job(tree, options):
    given = {name: value for name, value in options.items() if name != "to" and value}
    text = workbook(tree.model, given).decode(errors="surrogateescape")
    return Job(prepared(tree.model, "xlsx", given), text, [])


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def packed(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return file.getvalue()


def _changes(token):
    if token in ("a", "b", "c"):
        return [{"a": "b", "b": "c", "c": "a"}[token]]
    if token[0].isdigit():
        return [number_literal(math.nextafter(float(token), way)) for way in (0, math.inf)]
    return {"&lt;=": ["&lt;", "&gt;"], "&gt;": ["&gt;=", "&lt;="], "=1": ["=2", "&lt;&gt;1"]}[token]


def _mutants(text):
    """Change each comparison and threshold of the tree's formula, and each label of the rules."""
    parts = parts_of(text.encode(errors="surrogateescape"))
    spots = [
        (FIRST_SHEET, parts[FIRST_SHEET].rindex('="ok",'), r"&lt;=|&gt;|=1\b|\b\d\.5\b"),
        (RULES_SHEET, 0, "(?<=>)[abc](?=<)"),
    ]
    for name, start, pattern in spots:
        xml = parts[name]
        for token in re.compile(pattern).finditer(xml, start, xml.index("</sheetData>")):
            for change in _changes(token[0]):
                changed = xml[: token.start()] + change + xml[token.end() :]
                yield packed(parts | {name: changed}).decode(errors="surrogateescape")


def _adapt(name, job):
    """LibreOffice takes time for each cell, so a wide tree gets a spread of its rows."""
    step = 1 + len(job.rows) * len(job.emitter.columns) // 50_000
    return replace(job, rows=job.rows[::step])


TRAITS = Traits(is_slow=True, job=_job, adapt=_adapt, mutants=_mutants)
