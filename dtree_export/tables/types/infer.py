"""Works out what a column holds from its distinct values."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import TableError, option
from dtree_export.model.columns import MAX_WHOLE, Value, as_text, tidy_number
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.columns import Categories, Numbers, TypedColumn
from dtree_export.tables.source import (
    Codes,
    DeclaredType,
    Lines,
    code_type,
    count_codes,
    factorize,
    floats,
    is_text,
    per_row,
)
from dtree_export.tables.types.numbers import are_codes
from dtree_export.tables.types.parse_context import ParseContext, first_row
from dtree_export.tables.types.spelling import BOOLEANS, MARKERS, NUMBER_MARKERS, case_matters, fold

# A column with more distinct numbers than this, and few other cells, has mistakes in it.
_MANY_NUMBERS = 10
_FEW_OTHERS = 0.05


@dataclass(frozen=True)
class TextColumn:
    """A column of text whose spellings have not been merged, as it may yet be left out."""

    name: str
    codes: Codes  # (rows,), places in `texts`, -1 for null
    texts: pl.Series  # (distinct,)
    blank: NDArray[np.bool_]  # (distinct,), which of the texts mean missing
    # Whether text is taken literally, with no merging of spellings.
    exact: bool


Inferred = TypedColumn | TextColumn


def infer_type(
    name: str, cells: pl.Series, lines: Lines, declared: DeclaredType, context: ParseContext
) -> Inferred:
    """Type a column, as the user or the format declares, or else as its cells suggest."""
    if cells.dtype.is_numeric() or (cells.dtype == pl.Boolean and declared == "number"):
        return _from_numbers(name, cells, declared, context)
    if cells.dtype == pl.Boolean:
        codes, distinct = factorize(cells)
        return Categories(name, codes, tuple(distinct))
    codes, texts = factorize(cast_to_text(name, cells, context))
    exact = context.source.exact
    if not exact or declared == "number":
        texts = texts.str.strip_chars()
    blank = context.blanks(texts, frozenset() if exact else MARKERS)
    words = TextColumn(name, codes, texts, blank, exact)
    if context.source.typed and declared in ("category", None):
        return words
    return _numbers_in(words, declared, lines, context) or words


def cast_to_text(name: str, cells: pl.Series, context: ParseContext) -> pl.Series:
    """Return a column that is not of numbers as text."""
    if is_text(cells):
        return cells
    if cells.dtype.base_type() in (pl.Date, pl.Datetime, pl.Time, pl.Null, pl.Boolean):
        return cells.cast(pl.String)
    raise TableError(
        f"{context.source.name}, column {quoted(name)}: it holds {cells.dtype.base_type()} values, "
        f"which are neither numbers nor text. Convert it, or leave it out with {option('ignore')}."
    )


def _from_numbers(
    name: str, cells: pl.Series, declared: DeclaredType, context: ParseContext
) -> Inferred:
    numbers = context.without_markers(floats(cells))
    if declared != "category":
        return Numbers(name, numbers, declared=declared == "number")
    if (np.abs(numbers) >= MAX_WHOLE).any():
        codes, distinct = factorize(cells.fill_nan(None) if cells.dtype.is_float() else cells)
        texts = pl.Series([as_text(value) for value in distinct], dtype=pl.String)
        return TextColumn(name, codes, texts, context.blanks(texts, frozenset()), exact=True)
    return number_categories(Numbers(name, numbers))


def number_categories(column: Numbers) -> Categories:
    """Make each distinct number a value, in order of first appearance."""
    # Adding zero makes -0.0 and 0.0 one value.
    codes, distinct = factorize(pl.Series(column.cells + 0.0, nan_to_null=True))
    values = tuple(map(tidy_number, distinct))
    return Categories(column.name, codes, values, dict.fromkeys(column.markers))


def _numbers_in(
    words: TextColumn, declared: DeclaredType, lines: Lines, context: ParseContext
) -> TypedColumn | None:
    """Return a column of text as numbers, or None if it is one of words."""
    name, codes, texts = words.name, words.codes, words.texts
    parsed, shown = context.parse(texts)
    if declared != "number" and np.isnan(parsed).all():
        return None
    blank = words.blank if declared == "category" else context.blanks(texts, NUMBER_MARKERS)
    good = ~np.isnan(parsed) & ~blank
    bad = ~good & ~blank
    if declared != "number" and not good.any():
        return None
    if declared != "number" and are_codes(texts.filter(good), parsed[good]):
        if declared != "category":
            sentence = "Read as text, for a leading zero or their length: {}."
            context.find(f"{sentence} {option('numeric')} reads numbers.", quoted(name))
        return None
    if declared == "category":
        # As categories, 3.1 and 3.10 are two, though 3 and 3.0 are one.
        spellings = texts.filter(good).str.replace(r"[.,]0$", "").n_unique()
        if len(np.unique(parsed[good])) < spellings:
            return None
    numbers = np.where(good, parsed, np.nan)  # (distinct,)
    if bad.any():
        if declared != "category":
            _refuse_mistakes(words, numbers, bad, lines, context, always=declared == "number")
        return None
    try:
        context.check_numbers(name, texts.filter(good), shown)
    except TableError:
        if declared == "category":
            return None
        raise
    cells = per_row(context.without_markers(numbers), codes, np.nan)
    markers = tuple(sorted(set(texts.filter(blank)) - {""}))
    column = Numbers(name, cells, declared == "number", markers)
    if declared != "category":
        return column
    return number_categories(column) if (np.abs(parsed[good]) <= MAX_WHOLE).all() else None


def _refuse_mistakes(
    words: TextColumn,
    numbers: NDArray[np.float64],
    bad: NDArray[np.bool_],
    lines: Lines,
    context: ParseContext,
    always: bool,
) -> None:
    """Refuse a column of numbers with a few bad cells. Any other mix is a category."""
    rows, good = count_codes(words.codes, len(words.texts)), ~np.isnan(numbers)
    others = int(rows[bad].sum())
    few = others == 1 or others <= _FEW_OTHERS * (others + rows[good].sum())
    row = first_row(words.codes, bad)
    text = words.texts[int(words.codes[row])]
    if always or (few and len(np.unique(numbers[good])) > _MANY_NUMBERS):
        more = f" (as for {counted(others - 1, 'more cell')})" if others > 1 else ""
        other = "" if always else f", or read the column as categories with {option('categorical')}"
        raise context.source.error(
            lines[row],
            f"{quoted(text)} in column {quoted(words.name)} is not a number{more}. Mend or remove "
            f"it, or name it with {option('missing')} if it means missing{other}.",
        )
    context.find(
        "Text among the numbers makes categories of {}. "
        f"If it means missing, pass {option('missing')}.",
        f"{quoted(words.name)} (such as {quoted(text)})",
    )


def merge_spellings(column: Inferred, context: ParseContext) -> TypedColumn:
    """Make one value of each set of spellings, and keep the other spellings as aliases."""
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
    aliases = {text: value_of.get(text) for text in texts if text and value_of.get(text) != text}
    merged = [text for text, value in aliases.items() if isinstance(value, str)]
    if merged:
        example = f"{quoted(min(merged))} as {quoted(aliases[min(merged)])}"
        context.find(
            "Merged the spellings of one value in {}. "
            f"{option('keep_case')} keeps letter case apart.",
            f"{quoted(column.name)} ({example})",
        )
    values = tuple(value for value in places if value is not None)
    return Categories(column.name, codes, values, dict(sorted(aliases.items())))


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
