"""Works out what a column holds from its distinct values."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import TableError
from dtree_export.model.columns import MAX_WHOLE, Value, as_text, tidy_number
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.columns import Categories, Numbers, TypedColumn
from dtree_export.tables.source import (
    Codes,
    Wish,
    code_type,
    factorize,
    floats,
    is_text,
    spread,
    tally,
)
from dtree_export.tables.types.numbers import are_codes
from dtree_export.tables.types.parse_context import Reading, first_row
from dtree_export.tables.types.spelling import BOOLEANS, MARKERS, NUMBER_MARKERS, case_matters, fold

# A column with more distinct numbers than this, and few other cells, has mistakes in it.
_MANY_NUMBERS = 10
_FEW_OTHERS = 0.05
_CODES = "Read as text, for a leading zero or their length: {}. --numeric reads numbers."


@dataclass(frozen=True)
class Words:
    """A column of text whose spellings have not been merged, as it may yet be left out."""

    name: str
    codes: Codes  # (rows,), places in `texts`, -1 for null
    texts: pl.Series  # (distinct,)
    blank: NDArray[np.bool_]  # (distinct,), which of the texts mean missing
    # Whether each text is a value of its own, and no spelling of another.
    exact: bool


def survey(
    name: str, cells: pl.Series, wish: Wish, lines: NDArray[np.int64], reading: Reading
) -> TypedColumn | Words:
    """Type a column, as the user or the format wishes, or else as its cells suggest."""
    if cells.dtype.is_numeric() or (cells.dtype == pl.Boolean and wish == "number"):
        return _from_numbers(name, cells, wish, reading)
    if cells.dtype == pl.Boolean:
        codes, distinct = factorize(cells)
        return Categories(name, codes, tuple(distinct))
    codes, texts = factorize(as_words(name, cells, reading))
    exact = reading.source.exact
    if not exact or wish == "number":
        texts = texts.str.strip_chars()
    blank = reading.blanks(texts, frozenset() if exact else MARKERS)
    words = Words(name, codes, texts, blank, exact)
    if reading.source.typed and wish in ("category", None):
        return words
    return _numbers_in(words, wish, lines, reading) or words


def as_words(name: str, cells: pl.Series, reading: Reading) -> pl.Series:
    """Return a column that is not of numbers as text."""
    if is_text(cells):
        return cells
    if cells.dtype.base_type() in (pl.Date, pl.Datetime, pl.Time, pl.Null, pl.Boolean):
        return cells.cast(pl.String)
    raise TableError(
        f"{reading.source.name}, column {quoted(name)}: it holds {cells.dtype.base_type()} values, "
        "which are neither numbers nor text. Convert it, or leave it out with --ignore."
    )


def _from_numbers(name: str, cells: pl.Series, wish: Wish, reading: Reading) -> TypedColumn | Words:
    numbers = reading.without_markers(floats(cells))
    if wish != "category":
        return Numbers(name, numbers, declared=wish == "number")
    if (np.abs(numbers) >= MAX_WHOLE).any():
        codes, distinct = factorize(cells.fill_nan(None) if cells.dtype.is_float() else cells)
        texts = pl.Series([as_text(value) for value in distinct], dtype=pl.String)
        return Words(name, codes, texts, reading.blanks(texts, frozenset()), exact=True)
    return number_categories(Numbers(name, numbers))


def number_categories(column: Numbers) -> Categories:
    """Make each distinct number a value, in order of first appearance."""
    # Adding zero makes -0.0 and 0.0 one value.
    codes, distinct = factorize(pl.Series(column.cells + 0.0, nan_to_null=True))
    values = tuple(map(tidy_number, distinct))
    return Categories(column.name, codes, values, dict.fromkeys(column.markers))


def _numbers_in(
    words: Words, wish: Wish, lines: NDArray[np.int64], reading: Reading
) -> TypedColumn | None:
    """Return a column of text as numbers, or None if it is one of words."""
    name, codes, texts = words.name, words.codes, words.texts
    parsed, shown = reading.parse(texts)
    if wish != "number" and np.isnan(parsed).all():
        return None
    blank = words.blank if wish == "category" else reading.blanks(texts, NUMBER_MARKERS)
    good = ~np.isnan(parsed) & ~blank
    bad = ~good & ~blank
    if wish != "number" and not good.any():
        return None
    if wish != "number" and are_codes(texts.filter(good), parsed[good]):
        if wish != "category":
            reading.find(_CODES, quoted(name))
        return None
    if wish == "category":
        # As categories, 3.1 and 3.10 are two, though 3 and 3.0 are one.
        spellings = texts.filter(good).str.replace(r"[.,]0$", "").n_unique()
        if len(np.unique(parsed[good])) < spellings:
            return None
    if bad.any():
        if wish != "category":
            _refuse_mistakes(words, parsed[good], good, bad, wish == "number", lines, reading)
        return None
    try:
        reading.check_numbers(name, texts.filter(good), shown)
    except TableError:
        if wish == "category":
            return None
        raise
    cells = spread(reading.without_markers(np.where(good, parsed, np.nan)), codes, np.nan)
    markers = tuple(sorted(set(texts.filter(blank)) - {""}))
    column = Numbers(name, cells, wish == "number", markers)
    if wish != "category":
        return column
    return number_categories(column) if (np.abs(parsed[good]) <= MAX_WHOLE).all() else None


def _refuse_mistakes(
    words: Words,
    numbers: NDArray[np.float64],
    good: NDArray[np.bool_],
    bad: NDArray[np.bool_],
    always: bool,
    lines: NDArray[np.int64],
    reading: Reading,
) -> None:
    """Refuse a column of numbers with a few bad cells. Any other mix is a category."""
    rows = tally(words.codes, len(words.texts))
    others = int(rows[bad].sum())
    few = others == 1 or others <= _FEW_OTHERS * (others + rows[good].sum())
    row = first_row(words.codes, bad)
    text = words.texts[int(words.codes[row])]
    if always or (few and len(np.unique(numbers)) > _MANY_NUMBERS):
        more = f" (as for {counted(others - 1, 'more cell')})" if others > 1 else ""
        otherwise = "" if always else ", or read the column as categories with --categorical"
        raise reading.source.error(
            lines[row],
            f"{quoted(text)} in column {quoted(words.name)} is not a number{more}. Mend or remove "
            f"it, or name it with --missing if it means missing{otherwise}.",
        )
    reading.find(
        "Text among the numbers makes categories of {}. If it means missing, pass --missing.",
        f"{quoted(words.name)} (such as {quoted(text)})",
    )


def finish(column: TypedColumn | Words, reading: Reading) -> TypedColumn:
    """Make one value of each set of spellings, and keep the other spellings as aliases."""
    if not isinstance(column, Words):
        return column
    texts = column.texts.to_list()
    present = [text for text, blank in zip(texts, column.blank, strict=True) if not blank]
    value_of = _values(column, texts, present, reading)
    places = {value: at for at, value in enumerate(dict.fromkeys(map(value_of.get, present)))}
    codes = column.codes
    if len(places) < len(texts):
        new = [places.get(value_of.get(text), -1) for text in texts]
        codes = spread(np.array(new, code_type(len(places))), codes, -1)
    aliases = {text: value_of.get(text) for text in texts if text and value_of.get(text) != text}
    merged = [text for text, value in aliases.items() if isinstance(value, str)]
    if merged:
        example = f"{quoted(min(merged))} as {quoted(aliases[min(merged)])}"
        reading.find(
            "Merged the spellings of one value in {}. --keep-case keeps letter case apart.",
            f"{quoted(column.name)} ({example})",
        )
    values = tuple(value for value in places if value is not None)
    return Categories(column.name, codes, values, dict(sorted(aliases.items())))


def _values(
    words: Words, texts: list[str], present: list[str], reading: Reading
) -> dict[str, Value]:
    """Return the value of each text that is not missing."""
    if not reading.source.typed and all(text.lower() in BOOLEANS for text in present):
        return {text: BOOLEANS[text.lower()] for text in present}
    if words.exact:
        return {text: text for text in present}
    keep_case = case_matters(present, reading.options)
    keys = {text: fold(text, keep_case) for text in present}
    # macOS stores an accent apart from its letter.
    composed = {text: unicodedata.normalize("NFC", text) for text in present}
    if len(set(keys.values())) == len(keys):
        return dict(composed)
    rows: Counter[str] = Counter()
    for text, count in zip(texts, tally(words.codes, len(texts)).tolist(), strict=True):
        rows[composed.get(text, "")] += count
    best: dict[str, str] = {}
    for text in sorted(keys, key=lambda text: (-rows[composed[text]], composed[text])):
        best.setdefault(keys[text], composed[text])
    return {text: best[key] for text, key in keys.items()}
