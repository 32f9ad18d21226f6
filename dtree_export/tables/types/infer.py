"""Works out what a column holds from its distinct values."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import TableError, option
from dtree_export.model.cells import MARKERS, NUMBER_MARKERS, SPACES, CellRule
from dtree_export.model.columns import MAX_WHOLE, as_text, tidy_number
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.columns import Categories, Notation, Numbers, TypedColumn
from dtree_export.tables.source import (
    Codes,
    DeclaredType,
    Lines,
    count_codes,
    factorize,
    floats,
    is_text,
    per_row,
)
from dtree_export.tables.types.mixed import refuse_nested, unmixed
from dtree_export.tables.types.numbers import are_codes, has_leading_zero
from dtree_export.tables.types.parse_context import ParseContext, first_row

# A column with more distinct numbers than this, and few other cells, has mistakes in it.
_MANY_NUMBERS = 10
_FEW_OTHERS = 0.05
# Where a format declares the values, only these are numbers, and `1-` or `5%` is a name.
_PLAIN = r"^-?[0-9]+(?:\.[0-9]+)?$"


@dataclass(frozen=True)
class TextColumn:
    """A column of text whose spellings have not been merged, as it may yet be left out."""

    name: str
    codes: Codes  # (rows,), places in `texts`, -1 for null
    texts: pl.Series  # (distinct,)
    blank: NDArray[np.bool_]  # (distinct,), which of the texts mean missing
    # Whether text is taken literally, with no merging of spellings.
    exact: bool
    # The texts before they were trimmed.
    raw: pl.Series


Inferred = TypedColumn | TextColumn
Typed = TypeVar("Typed", Numbers, Categories)


def infer_type(
    name: str, cells: pl.Series, lines: Lines, declared: DeclaredType, context: ParseContext
) -> Inferred:
    """Type a column, as the user or the format declares, or else as its cells suggest."""
    source, is_mixed = context.source, cells.dtype == pl.Object
    # Text that came as text is parsed only if asked for, or if it stands among a file's numbers.
    is_loose = is_mixed and not source.exact and not declared
    reads_numbers = not source.typed or declared == "number" or is_loose
    refuse_nested(name, cells, source, f"leave it out with {option('ignore')}")
    if is_mixed:
        cells = unmixed(name, cells, reads_numbers, context)
    if cells.dtype.is_numeric() or (cells.dtype == pl.Boolean and declared == "number"):
        return _from_numbers(name, cells, declared, context)
    if cells.dtype == pl.Boolean:
        codes, distinct = factorize(cells)
        return Categories(name, codes, tuple(distinct), notation=Notation(context.own_markers))
    codes, raw = factorize(cast_to_text(name, cells, context))
    exact = source.exact
    texts = raw if exact and declared != "number" else raw.str.strip_chars()
    blank = context.blanks(texts, frozenset() if exact else MARKERS)
    if blank.any() and "missing" not in context.options and _has_na_as_code(texts, blank, codes):
        blank = blank & (texts != "NA").to_numpy()
        context.find(
            f"Read 'NA' as a value in {{}}. {option('missing', 'NA')} makes it missing.",
            quoted(name),
        )
    words = TextColumn(name, codes, texts, blank, exact, raw)
    return (reads_numbers and _numbers_in(words, declared, lines, context)) or words


def _has_na_as_code(texts: pl.Series, blank: NDArray[np.bool_], codes: Codes) -> bool:
    """Among codes in capitals, `NA` is one if they are regions, or gaps are marked another way."""
    others = texts.filter(~blank)
    if "NA" not in texts or others.is_empty() or not others.str.contains("^[A-Z]{2,5}$").all():
        return False
    if others.is_in(["YES", "NO", "TRUE", "FALSE"]).any():
        return False
    has_other_gaps = (texts.filter(blank) != "NA").any() or (codes < 0).any()
    return bool(has_other_gaps or others.is_in(["EU", "EMEA", "APAC", "LATAM"]).any())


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
    column = Numbers(name, numbers, declared == "number", context.plain_notation)
    if declared != "category":
        return column
    if (np.abs(numbers) >= MAX_WHOLE).any():
        codes, distinct = factorize(cells.fill_nan(None) if cells.dtype.is_float() else cells)
        texts = pl.Series([as_text(value) for value in distinct], dtype=pl.String)
        return TextColumn(name, codes, texts, context.blanks(texts, frozenset()), True, texts)
    return number_categories(column)


def number_categories(column: Numbers) -> Categories:
    """Make each distinct number a value, in order of first appearance."""
    # Adding zero makes -0.0 and 0.0 one value.
    codes, distinct = factorize(pl.Series(column.cells + 0.0, nan_to_null=True))
    values = tuple(map(tidy_number, distinct))
    return Categories(column.name, codes, values, notation=column.notation)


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
    if declared != "number" and are_codes(name, texts.filter(good), parsed[good], len(codes)):
        if declared != "category":
            sentence = "Read as text, for a leading zero or their length: {}."
            context.find(f"{sentence} {option('numeric')} reads numbers.", quoted(name))
        return None
    if declared == "category" and words.exact and not texts.filter(good).str.contains(_PLAIN).all():
        return None
    if declared == "category":
        if has_leading_zero(texts.filter(good)) and not any(parsed[good] % 1):
            return None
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
        notation = context.notation(name, texts.filter(good), shown)
    except TableError:
        if declared == "category":
            return None
        raise
    cells = per_row(context.without_markers(numbers), codes, np.nan)
    column = with_markers(Numbers(name, cells, declared == "number", notation), words, blank)
    if declared != "category":
        return column
    return number_categories(column) if (np.abs(parsed[good]) <= MAX_WHOLE).all() else None


def with_markers(column: Typed, words: TextColumn, blank: NDArray[np.bool_]) -> Typed:
    """Give a column each marker that the cell rule would not find, as for a non-breaking space."""
    if not blank.any():
        return column
    seen: set[str] = {text.strip(SPACES) for text in words.raw.filter(blank)}
    own: list[str] = sorted(seen - CellRule(column.as_feature()).markers)
    missing = (*column.notation.missing, *own)
    return replace(column, notation=replace(column.notation, missing=missing))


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
