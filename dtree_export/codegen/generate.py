"""A model becomes source text."""

import functools
import importlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.header import Settings
from dtree_export.codegen.options import CodeOptions
from dtree_export.errors import notice, option
from dtree_export.model.interpreter import Unseen, require_probabilities
from dtree_export.model.tree import Model
from dtree_export.support.files import PathLike
from dtree_export.support.resources import TEMPLATES


def generate(model: Model, language: str, given: CodeOptions, path: PathLike | None = None) -> str:
    """Return standalone code that answers as the tree does. Some names come from `path`."""
    if language == "sql":
        options = _sql_options(given["unseen"], given["proba"], given.get("dialect"))
    else:
        options = Settings(language, given["unseen"], given["proba"], given["name"])
    if options.proba:
        require_probabilities(model)
    emitter = emitter_for(model, options, None if path is None else Path(path).stem)
    folders = () if path is None else Path(path).parent.resolve().parts
    return render(
        f"{language}/code.jinja", code=emitter, model=model, proba=options.proba, folders=folders
    )


def _sql_options(unseen: Unseen, proba: bool, dialect: str | None) -> Settings:
    if proba:
        notice("The SQL is one expression, for the prediction: it has no probabilities.")
    if dialect is None:
        notice(f"The SQL is for SQLite. For duckdb, postgres or spark, use {option('dialect')}.")
    return Settings("sql", unseen, dialect=dialect or "sqlite")


def emitter_for(model: Model, options: Settings, stem: str | None) -> BaseEmitter:
    """Load one language, and give it the tree."""
    module = importlib.import_module(f"dtree_export.codegen.targets.{options.language}")
    emitter: BaseEmitter = module.Emitter(model, options, stem)
    return emitter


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
