"""The ways in which people write a number."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.model.cells import OTHER_MARK, UNITS
from dtree_export.model.columns import MAX_WHOLE

# NFKC would do this too, but would also read "10²" as 102.
_PLAIN = dict(
    zip(
        "０１２３４５６７８９．，＋－％（）−–’\xa0\u202f\u2009",
        "0123456789.,+-%()--'   ",
        strict=True,
    )
)
_TO_PLAIN = str.maketrans(_PLAIN)
_UNIT = f"[{UNITS}]"
_TIME = re.compile(r"(?:[01]?\d|2[0-4])\.[0-5]\d")
_MONTH = "(?:0?[1-9]|1[0-2])"
_DAY = re.compile(
    rf"(?:0?[1-9]|[12]\d|3[01])\.{_MONTH}\.?|{_MONTH}\.(?:19|20)\d\d|(?:19|20)\d\d\.{_MONTH}"
)
_VERSION, _PAIR = re.compile(r"[1-9]\d?\.\d\d?"), re.compile(r"([1-9]\d?),([1-9]\d?)")
_CODE_NAME = re.compile(
    r"(?i:zip|post(?:al|leit)|code|phone|account|(?<![a-z])(?:id|no|nr|number|plz|cp|cap|cep|fips"
    r"|sku|ean|isbn|tel|dept|depart\w*|state|county|district|region|store|branch|type)(?![a-z]))"
    r"|[a-z]I[dD]$|[编編][号號码碼]"
)
_MANY, _LONG_CODE = 10, 5


def _shape(mark: str) -> str:
    """Return a pattern, for Python and polars alike, of the numbers with this decimal mark."""
    point, group = f"[{mark}]", f"[{OTHER_MARK[mark]} ']"
    plain = f"(?:[0-9]+(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    # India groups in twos above the thousands.
    twos = "(?:,[0-9]{2})*" if mark == "." else ""
    grouped = f"[1-9][0-9]{{0,2}}{twos}(?:{group}[0-9]{{3}})+(?:{point}[0-9]*)?"
    amount = f"(?:{_UNIT} ?[-+]?)?(?:{plain}|{grouped})(?: ?{_UNIT})?"
    return rf"^(?:[-+]?{amount}|{amount}-|(?:{_UNIT} ?)?\({amount}\)|[-+]?(?i:inf|infinity))$"


_SHAPES = {mark: _shape(mark) for mark in OTHER_MARK}
_NOT_A_NUMBER = r"[a-df-hj-mo-su-xzA-DF-HJ-MO-SU-XZ]"


@cache
def _compiled(mark: str) -> re.Pattern[str]:
    return re.compile(_SHAPES[mark])


def marks_of(text: str) -> str:
    """Return the decimal marks under which one cell is a number: none, one or both."""
    if text.isascii() and text.isdigit():
        return ".,"
    text = text.translate(_TO_PLAIN)
    return "".join(mark for mark in _SHAPES if _compiled(mark).match(text))


def shown_mark(columns: Iterable[Sequence[str]], separator: str) -> str | None:
    """Return the decimal mark that some columns show, if they can only be numbers and agree."""
    shown: set[str] = set()
    for cells in columns:
        for mark in OTHER_MARK.keys() - shown:
            marked = {x for x in cells if mark in x or x.count(OTHER_MARK[mark]) > 1}
            marked = {cell for cell in marked if marks_of(cell) == mark}
            if marked and (
                (separator, mark) == (",", ".") or not _may_be_other(marked, mark, separator)
            ):
                shown.add(mark)
    return shown.pop() if len(shown) == 1 else None


def _may_be_other(marked: set[str], mark: str, separator: str) -> bool:
    """Tell whether a column may hold times such as 8.30, dates, versions, or lists such as 1,3."""
    if mark == ",":
        pairs = [_PAIR.fullmatch(cell) for cell in marked]
        # Where commas part the cells, a comma inside one is seldom a decimal mark.
        return all(x and (int(x[1]) < int(x[2]) or separator == ",") for x in pairs)
    are_versions = (
        separator == ";" and len(marked) <= _MANY and all(map(_VERSION.fullmatch, marked))
    )
    return are_versions or any(all(map(form.fullmatch, marked)) for form in (_TIME, _DAY))


def is_number(text: pl.Expr) -> pl.Expr:
    """Tell which cells are numbers, under either mark."""
    return text.str.contains("|".join(_SHAPES.values()))


def parse(texts: pl.Series, usual: str) -> tuple[NDArray[np.float64], str | None]:
    """Return each trimmed text's number, or NaN, and the decimal mark that the texts show.

    That is the mark under which more of them are numbers. In a tie, the `usual` one is used.
    """
    # A quick test spares columns of words the rest.
    if texts.str.contains(_NOT_A_NUMBER).all():
        return np.full(len(texts), np.nan), None
    texts = texts.str.replace_many(_PLAIN)
    fits = {mark: texts.str.contains(shape).to_numpy() for mark, shape in _SHAPES.items()}
    lead = int(fits["."].sum()) - int(fits[","].sum())
    shown = None if lead == 0 else "." if lead > 0 else ","
    mark = shown or usual
    digits = texts.str.strip_chars(f"{UNITS}+-() ").str.replace_many(
        {OTHER_MARK[mark]: "", " ": "", "'": "", mark: "."}
    )
    sizes = digits.cast(pl.Float64, strict=False).to_numpy()
    negative = texts.str.contains(r"^[^0-9]*[-(]|-$").to_numpy()
    return np.where(fits[mark], np.where(negative, -sizes, sizes), np.nan), shown


def with_mark(texts: pl.Series, mark: str) -> pl.Series:
    """Return the texts that have a point, or those that have a comma."""
    return texts.filter(texts.str.replace_many(_PLAIN).str.contains(mark, literal=True))


def units_in(texts: pl.Series) -> list[str]:
    """Return the percent and currency signs that some numbers carry."""
    return sorted(texts.str.replace("％", "%").str.extract(f"({_UNIT})").drop_nulls().unique())


def has_leading_zero(texts: pl.Series) -> bool:
    """Tell whether any text starts as `007` does. Comparing is far quicker than a pattern."""
    return texts.is_between(pl.lit("00"), pl.lit("0:"), closed="left").any()


def are_codes(name: str, texts: pl.Series, numbers: NDArray[np.float64], rows: int) -> bool:
    """Tell whether some distinct whole numbers would lose a digit, or a zero that matters."""
    if not texts.str.contains("^[-+]?[0-9]+$").all():
        return False
    large = texts.filter(np.abs(numbers) >= MAX_WHOLE)
    if any(text.lstrip("+-") != str(MAX_WHOLE) for text in large):
        return True
    if not has_leading_zero(texts):
        return False
    if len(np.unique(numbers)) < max(_MANY + 1, len(texts)) or _CODE_NAME.search(name):
        return True
    # Long codes fill nearly all their places, and serial numbers leave few gaps.
    places = int(np.median(texts.str.len_bytes().to_numpy()))
    are_full = places >= _LONG_CODE and np.median(numbers) >= 10 ** (places - 2)
    return bool(are_full or (len(texts) == rows and np.ptp(numbers) < 2 * rows))
