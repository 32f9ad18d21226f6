"""Missing markers, dates, and when two spellings are one value."""

import re
import unicodedata
from collections.abc import Iterable

from dtree_export.model.cells import CellRule, case_tells_apart, unambiguous
from dtree_export.model.columns import Value
from dtree_export.tables.options import TableOptions

BOOLEANS = {"true": True, "false": False}

_WIDE = re.compile("[\uff00-\uffef]+")
_DAY, _YEAR = "(?:0?[1-9]|[12][0-9]|3[01])(?:st|nd|rd|th)?", "(?:1[6-9]|2[0-2])[0-9]{2}"
_MONTH = "(?:0?[1-9]|1[0-2]|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_GAP = "(?:[-/ 年月]|[.,] ?)"
# For Python and polars alike. A time may follow.
DATE = (
    f"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}日?"
    f"|(?:{_DAY}{_GAP}{_MONTH}|{_MONTH}{_GAP}{_DAY}){_GAP}(?:{_YEAR}|[0-9]{{2}}))"
    "(?:(?:T|,? )[0-9]{1,2}:[0-9]{2}.*)?$"
)


def markers(options: TableOptions, usual: frozenset[str]) -> frozenset[str]:
    """Return the texts that mean missing: those of the option `missing`, or else the usual ones."""
    given = options.get("missing")
    return (usual if given is None else frozenset(text.strip() for text in given)) | {""}


def fold(text: str, keep_case: bool = False) -> str:
    """Remove what two spellings of one value may differ in."""
    if not text.isascii():
        # Only widths are folded, as the rest of NFKC makes 10² into 102.
        text = _WIDE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    words = " ".join(unicodedata.normalize("NFC", text).split())
    words = words.removesuffix(".") or words
    return words if keep_case else words.lower()


def case_matters(values: Iterable[str], options: TableOptions) -> bool:
    """Case tells one- and two-letter codes apart, such as the genotypes `AA` and `Aa`."""
    return bool(options.get("keep_case")) or case_tells_apart(set(map(fold, values)))


def fold_name(name: str) -> str:
    """Remove what two spellings of one column's name may differ in."""
    folded = fold(name.replace("_", " ")).replace(" ", "")
    return folded.removeprefix("#") or folded


def by_folded(rule: CellRule) -> dict[str, Value]:
    """Return a feature's values by what `fold` makes of their spellings, where that is clear."""
    pairs, keep_case = rule.exact.items(), rule.feature.keep_case
    return unambiguous((fold(text, keep_case), x) for text, x in pairs if x is not None)
