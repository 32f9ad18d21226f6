"""A model becomes source text."""

import functools
import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.header import Settings
from dtree_export.codegen.options import CodeOptions
from dtree_export.codegen.targets import LANGUAGES
from dtree_export.errors import OptionError, option_name
from dtree_export.model.interpreter import require_probabilities
from dtree_export.model.tree import Model
from dtree_export.support.files import PathLike
from dtree_export.support.resources import TEMPLATES

# These change what code does, so a file without them would not be what was asked for.
_FOR_EVERY_FILE = ("bare", "leaf", "proba", "unseen")


def generate(model: Model, language: str, given: CodeOptions, path: PathLike | None = None) -> str:
    """Return standalone code that answers as the tree does. Some names come from `path`."""
    return source_text(prepared(model, language, given, path))


def source_text(emitter: BaseEmitter) -> str:
    return render(emitter.template, code=emitter, model=emitter.model, proba=emitter.options.proba)


def prepared(
    model: Model, language: str, given: CodeOptions, path: PathLike | None = None
) -> BaseEmitter:
    """Check the options, and return the emitter for a file."""
    options = Settings.of(language, share_out([language], given)[language])
    options = emitter_class(options.target).settled(options)
    if options.proba:
        require_probabilities(model)
    emitter = emitter_for(model, options, None if path is None else Path(path).stem)
    if path is not None:
        emitter.fit_folder(Path(path))
    return emitter


def share_out(forms: Iterable[str], given: CodeOptions) -> dict[str, CodeOptions]:
    """Return the options for each form that one command writes. Refuse any that would be lost."""
    chosen = Settings.of("", given).chosen
    shares: dict[str, dict[str, object]] = {form: {} for form in forms}
    languages = [form for form in shares if form in LANGUAGES]
    for name, value in given.items():
        takers = [language for language in languages if name in honoured(language)]
        others = [language for language in languages if language not in takers]
        if name in chosen and (not takers or (others and name in _FOR_EVERY_FILE)):
            raise OptionError(_refusal(name, others, has_takers=bool(takers)))
        for language in takers:
            shares[language][name] = value
    return cast(dict[str, CodeOptions], shares)


def _refusal(name: str, others: list[str], *, has_takers: bool) -> str:
    if not others:
        return f"{option_name(name)} is for generated code. Name a file for code, or leave it out."
    able = (emitter_class(language).title for language in LANGUAGES if name in honoured(language))
    title = emitter_class(others[0]).title
    advice = f"Export the {title} in a command of its own." if has_takers else "Leave it out."
    return f"{option_name(name)} is for {', '.join(dict.fromkeys(able))}, not {title}. {advice}"


def honoured(language: str) -> frozenset[str]:
    """Return the options that a language takes."""
    return emitter_class(language).honours | {"unseen"}


def emitter_class(target: str) -> type[BaseEmitter]:
    """Load one language, or its bare form."""
    module = importlib.import_module(f"dtree_export.codegen.targets.{target}")
    return cast(type[BaseEmitter], module.Emitter)


def emitter_for(model: Model, options: Settings, stem: str | None) -> BaseEmitter:
    return emitter_class(options.target)(model, options, stem)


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
