"""A model becomes source text."""

import functools
import importlib
import re
from pathlib import Path
from typing import get_args

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dtree_export.codegen.languages import LANGUAGES
from dtree_export.codegen.options import DEFAULT_NAME, DIALECTS, Options
from dtree_export.codegen.source import Source
from dtree_export.errors import check_choice, notice
from dtree_export.files import PathLike
from dtree_export.model.interpreter import Unseen, require_probabilities
from dtree_export.model.resources import TEMPLATES
from dtree_export.model.tree import Model
from dtree_export.phrases import listed


def generate(
    model: Model,
    language: str,
    *,
    proba: bool = False,
    unseen: Unseen = "error",
    dialect: str | None = None,
    name: str | None = None,
    path: PathLike | None = None,
) -> str:
    """Return standalone code that answers as the tree does. Some names come from `path`."""
    check_choice("The language", language, LANGUAGES)
    check_choice("unseen", unseen, get_args(Unseen))
    if dialect is not None:
        check_choice("dialect", dialect, DIALECTS)
    # One command gives the same options to each of its files, so each takes those that it has.
    if language == "sql":
        options = _sql_options(unseen, proba, dialect)
    else:
        options = Options(language, unseen, proba, DEFAULT_NAME if name is None else name)
    if options.proba:
        require_probabilities(model)
    source = source_of(model, options, None if path is None else Path(path).stem)
    _tell_of_number_markers(model)
    folders = () if path is None else Path(path).resolve().parent.parts
    return render(
        f"{language}.jinja", code=source, model=model, proba=options.proba, folders=folders
    )


def _tell_of_number_markers(model: Model) -> None:
    """The format has aliases for text alone, so code cannot know that -999 is missing."""
    markers = (model.source or {}).get("missing")
    if isinstance(markers, list) and any(feature.kind == "number" for feature in model.used):
        numbers = [x for x in map(str, markers) if re.fullmatch(r"[-+]?[\d.,]*\d", x)]
        if numbers:
            notice(
                f"The table had {listed(numbers)} for missing. The code takes that as a number, "
                "so pass it a missing value instead."
            )


def _sql_options(unseen: Unseen, proba: bool, dialect: str | None) -> Options:
    if proba:
        notice("The SQL is one expression, for the prediction: it has no probabilities.")
    if dialect is None:
        notice("The SQL is for SQLite. For duckdb, postgres or spark, use --dialect.")
    return Options("sql", unseen, dialect=dialect or "sqlite")


def source_of(model: Model, options: Options, stem: str | None) -> Source:
    """Load one language, and give it the tree."""
    module = importlib.import_module(f"dtree_export.codegen.languages.{options.language}")
    source: Source = module.Code(model, options, stem)
    return source


def render(template: str, **names: object) -> str:
    return _environment().get_template(template).render(names)


@functools.cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Its constant folding costs more than it saves on a template that is used once.
        optimized=False,
    )
