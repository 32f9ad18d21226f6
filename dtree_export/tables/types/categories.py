"""Makes a column of text into categories, with the keys that let the cell rule do the same."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from dtree_export.errors import option
from dtree_export.model.cells import MARKERS, SPACES, CellRule, case_tells_apart
from dtree_export.model.columns import Value, as_text
from dtree_export.support.formatting import quoted
from dtree_export.tables.columns import Categories, Notation, TypedColumn
from dtree_export.tables.source import code_type, count_codes, per_row
from dtree_export.tables.types.infer import Inferred, TextColumn, with_markers
from dtree_export.tables.types.parse_context import ParseContext
from dtree_export.tables.types.spelling import BOOLEANS, case_matters, fold, markers


def merge_spellings(column: Inferred, context: ParseContext) -> TypedColumn:
    """Make one value of each set of spellings."""
    if not isinstance(column, TextColumn):
        return column
    texts = column.texts.to_list()
    present = [text for text, blank in zip(texts, column.blank, strict=True) if not blank]
    value_of = _values(column, texts, present, context)
    places = {value: at for at, value in enumerate(dict.fromkeys(map(value_of.get, present)))}
    codes = column.codes
    if len(places) < len(texts):
        new = [places.get(value_of.get(text), -1) for text in texts]
        codes = per_row(np.array(new, code_type(len(places))), codes, -1)
    if merged := [text for text, x in value_of.items() if isinstance(x, str) and x != text]:
        example = f"{quoted(min(merged))} as {quoted(value_of[min(merged)])}"
        context.find(
            "Merged the spellings of one value in {}. "
            f"{option('keep_case')} keeps letter case apart.",
            f"{quoted(column.name)} ({example})",
        )
    values = tuple(value for value in places if value is not None)
    if (
        "missing" in context.options
        and not column.exact
        and (usual := MARKERS.intersection(values))
    ):
        context.find(
            f"As {option('missing')} replaces the usual markers, these are now values: {{}}.",
            f"{' and '.join(map(quoted, sorted(usual)))} in {quoted(column.name)}",
        )
    notation = Notation(context.own_markers, _keeps_case(values, context))
    typed = Categories(column.name, codes, values, notation=notation)
    if not values:
        return typed
    spellings = zip(column.raw.to_list(), map(value_of.get, texts), strict=True)
    others = {raw.strip(SPACES): x for raw, x in spellings if x is not None and x != raw}
    in_force = markers(context.options, frozenset() if column.exact else MARKERS)
    return _with_aliases(with_markers(typed, column, column.blank), others, in_force)


def _keeps_case(values: tuple[Value, ...], context: ParseContext) -> bool:
    texts = [value for value in values if isinstance(value, str)]
    differ_in_case = len({text.lower() for text in texts}) < len(texts)
    is_asked = bool(texts and context.options.get("keep_case"))
    return is_asked or differ_in_case or case_tells_apart(texts)


def _with_aliases(
    column: Categories, spellings: Mapping[str, Value], markers: frozenset[str]
) -> Categories:
    """List each spelling that the cell rule would miss, and each marker that it would match."""
    rule = CellRule(column.as_feature())
    aliases: dict[str, Value | None] = {
        text: value for text, value in spellings.items() if rule.read(text) != value
    }
    if aliases:
        rule = CellRule(replace(rule.feature, aliases=aliases))
    shadowed = rule.shadowed(markers)
    return replace(column, aliases=dict(sorted((aliases | dict.fromkeys(shadowed)).items())))


def in_order(column: TypedColumn, levels: pl.Series | None) -> TypedColumn:
    """Put a column's values in the order that its type declares, if it declares one."""
    if levels is None or not isinstance(column, Categories):
        return column
    spelt = levels.cast(pl.String) if levels.dtype.is_temporal() else levels
    rank = {as_text(level): at for at, level in enumerate(spelt)}
    return replace(column.sorted_by(lambda x: rank.get(as_text(x), len(rank))), ordered=True)


def _values(
    words: TextColumn, texts: list[str], present: list[str], context: ParseContext
) -> dict[str, Value]:
    """Return the value of each text that is not missing."""
    if not context.source.typed and all(text.lower() in BOOLEANS for text in present):
        return {text: BOOLEANS[text.lower()] for text in present}
    if words.exact:
        return {text: text for text in present}
    keep_case = case_matters(present, context.options)
    keys = {text: fold(text, keep_case) for text in present}
    # macOS stores an accent apart from its letter.
    composed = {text: unicodedata.normalize("NFC", text) for text in present}
    if len(set(keys.values())) == len(keys):
        return dict(composed)
    rows: Counter[str] = Counter()
    for text, count in zip(texts, count_codes(words.codes, len(texts)).tolist(), strict=True):
        rows[composed.get(text, "")] += count
    best: dict[str, str] = {}
    for text in sorted(keys, key=lambda text: (-rows[composed[text]], composed[text])):
        best.setdefault(keys[text], composed[text])
    return {text: best[key] for text, key in keys.items()}
