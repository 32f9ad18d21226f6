"""Gives the cells of a sheet of predictions their types. Text is never a formula."""

import math
import re
from collections.abc import Mapping, Sequence

import polars as pl

from dtree_export.errors import TableError
from dtree_export.model.columns import Column
from dtree_export.support import xlsx
from dtree_export.support.formatting import quoted
from dtree_export.tables.source import Percent, Source, cell_text

WRITE_ELSEWHERE = "Nothing was written. Write to a .csv or .parquet file."
# A date is a number of days. Programs disagree on those before March 1900.
_UNIX_DAY, _DAYS = 25_569, (61, 2_958_465)
_MICROSECONDS = 86_400_000_000
_DATE, _MOMENT, _TIME, _PERCENT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "hh:mm:ss", "0.00%"
# By the number of decimals. The general format would show 1.50 as 1.5, and a long id as 1.2E+11.
_FIXED = ["0", *("0." + "0" * decimals for decimals in range(1, xlsx.MAX_DIGITS + 1))]
_LONGEST_GENERAL = 11
_CODE = rf"^(?:0[0-9]+|[0-9]{{{xlsx.MAX_DIGITS + 1},}})$"


def number_formats(source: Source) -> list[str]:
    """Return the formats that a table's cells may need, in the order to number their styles."""
    # Only a sheet has percentages, and their mere format makes a workbook slower to read back.
    return [*_FIXED, _DATE, _MOMENT, _TIME, xlsx.BOOLEAN] + [_PERCENT] * _is_sheet(source)


def _is_sheet(source: Source) -> bool:
    return not source.typed and source.unit == "row"


def joined(*parts: str | pl.Expr) -> pl.Expr:
    return pl.concat_str([pl.lit(x) if isinstance(x, str) else x for x in parts])


def check_length(name: str, texts: Sequence[str] | pl.Series) -> None:
    if any(xlsx.text_length(text) > xlsx.MAX_TEXT for text in texts):
        raise TableError(
            f"Column {quoted(name)} has a text of more than {xlsx.MAX_TEXT:,} characters, which "
            f"no cell of a sheet holds. {WRITE_ELSEWHERE}"
        )


class ColumnWriter:
    """Makes the XML of one column's cells, as `xlsx.cell` does for one."""

    def __init__(self, name: str, letter: str, styles: Mapping[str, int]) -> None:
        self.name, self.letter, self.styles = name, letter, styles
        # What its text may stand for. With no decimal mark, it is never a number.
        self._mark: str | None = None
        self._is_mark_in_doubt = self._has_dates = self._has_booleans = self._is_sheet = False

    def infer_types(self, sample: pl.Series, source: Source, feature: Column | None) -> None:
        """A text file has no types, and a sheet's dates and booleans are read as text."""
        self._is_sheet = _is_sheet(source)
        if feature and feature.kind == "string":
            return
        self._has_dates = sample.str.contains(r"^\d{4}-\d\d-\d\d").any()
        self._has_booleans = sample.str.to_lowercase().is_in(["true", "false"]).any()
        # Where 00501 must stay text, so should the 10001 below it.
        if not self._is_sheet and not sample.str.contains(_CODE).any():
            mark = source.decimal or (feature.decimal if feature else None)
            self._mark = mark or "."
            is_another = feature is not None and (feature.decimal or ".") != self._mark
            self._is_mark_in_doubt = is_another or source.casts_doubt_on(mark)

    def xml(self, cells: pl.Series, first_row: int) -> tuple[pl.Series, pl.Expr]:
        """Return a column, and what makes its XML beside a column `row` of the rows' numbers."""
        cells, cell = cells.alias(self.letter), pl.col(self.letter)
        if cells.dtype == pl.Object:
            objects = (self._object(x, row) for row, x in enumerate(cells.to_list(), first_row))
            return pl.Series(self.letter, list(objects), pl.String), cell
        typed = self._typed(cell, cells.dtype)
        if not (cells.dtype.is_numeric() or cells.dtype.is_temporal() or cells.dtype == pl.Boolean):
            cells = cells.cast(pl.String)
            check_length(self.name, cells.filter(cells.str.len_bytes() > xlsx.MAX_TEXT))
        text = cell.cast(pl.String)
        if cells.dtype == pl.String and cells.str.contains(xlsx.SPECIAL).any():
            odd = cells.filter(cells.str.contains(xlsx.SPECIAL)).unique().to_list()
            text = text.replace(odd, list(map(xlsx.escaped, odd)))
        if cells.dtype.is_float():
            text = cell.fill_nan(None).cast(pl.String)
        rest = joined('" t="inlineStr"><is><t xml:space="preserve">', text, "</t></is></c>")
        xml = joined(f'<c r="{self.letter}', pl.col("row"), pl.coalesce(*typed, rest))
        return cells, xml.alias(self.letter)

    def _object(self, value: object, row: int) -> str:
        address = f"{self.letter}{row}"
        if isinstance(value, Percent):
            return xlsx.cell(address, float(value), self.styles[_PERCENT])
        if isinstance(value, float) and not math.isinf(value):
            return xlsx.cell(address, None if math.isnan(value) else float(value))
        if isinstance(value, int) and abs(value) < 10**xlsx.MAX_DIGITS:
            return xlsx.cell(address, value, self.styles[xlsx.BOOLEAN] * isinstance(value, bool))
        text = cell_text(value)
        check_length(self.name, [text or ""])
        return xlsx.cell(address, text)

    def _typed(self, cell: pl.Expr, kind: pl.DataType) -> list[pl.Expr]:
        """Return a cell's XML after its address, for each type but text. It is null if unfit."""
        if kind == pl.Boolean:
            return [self._boolean(cell)]
        if kind.is_float():
            is_long = cell.abs().is_between(10**_LONGEST_GENERAL, 10**xlsx.MAX_DIGITS)
            style = (is_long & (cell % 1 == 0)).cast(pl.Int32) * self.styles[_FIXED[0]]
            return [_number(cell.is_finite(), cell, style)]
        if kind.is_numeric():
            return [self._spelt_number(cell.cast(pl.String), ".")]
        if kind == pl.Time:
            return [_number(True, cell.cast(pl.Int64) / (_MICROSECONDS * 1000), self.styles[_TIME])]
        # A sheet has no time zones.
        if kind == pl.Date or (isinstance(kind, pl.Datetime) and kind.time_zone is None):
            return [self._date(cell, _DATE if kind == pl.Date else _MOMENT)]
        text, ends = cell.cast(pl.String), []
        if self._mark:
            ends.append(self._spelt_number(text, self._mark))
        if self._has_booleans:
            truths = {"true": True, "false": False}
            ends.append(self._boolean(text.str.to_lowercase().replace_strict(truths, default=None)))
        if self._has_dates:
            # A sheet's date is read with a time, so one without was text there too.
            day = text.str.extract("^(.*) 00:00:00$") if self._is_sheet else text
            for own, form, look in ((day, "%Y-%m-%d", _DATE), (text, "%Y-%m-%d %H:%M:%S", _MOMENT)):
                parsed = own.str.to_datetime(form, time_unit="us", strict=False)
                is_as_typed = parsed.dt.to_string(form) == own
                ends.append(self._date(pl.when(is_as_typed).then(parsed), look))
        return ends

    def _boolean(self, truth: pl.Expr) -> pl.Expr:
        start = f'" s="{self.styles[xlsx.BOOLEAN]}" t="b"><v>'
        return joined(start, truth.cast(pl.Int8).cast(pl.String), "</v></c>")

    def _date(self, cell: pl.Expr, look: str) -> pl.Expr:
        days = cell.cast(pl.Datetime("us")).cast(pl.Int64) / _MICROSECONDS + _UNIX_DAY
        return _number(days.is_between(*_DAYS), days, self.styles[look])

    def _spelt_number(self, text: pl.Expr, mark: str) -> pl.Expr:
        """Take only what a number keeps whole, and show it with the decimals that it had."""
        point = re.escape(mark)
        is_number = text.str.contains(
            rf"^-?(?:0|[1-9][0-9]*)(?:{point}[0-9]+)?(?:e[-+][0-9]{{1,2}})?$"
        )
        if self._is_mark_in_doubt:
            is_number &= ~text.str.contains(rf"^-?[1-9][0-9]{{0,2}}{point}[0-9]{{3}}$")
        plain = text if mark == "." else text.str.replace(mark, ".", literal=True)
        length, at = plain.str.len_bytes(), plain.str.find(".", literal=True)
        digits = plain.str.strip_chars_start("-0.").str.count_matches("[0-9]")
        # A float that was printed in full reads back as itself.
        is_float = plain.cast(pl.Float64, strict=False).cast(pl.String) == plain
        is_number &= (digits <= xlsx.MAX_DIGITS) | is_float
        is_padded = (
            pl.when(at.is_null())
            .then(length > _LONGEST_GENERAL)
            .otherwise(plain.str.ends_with("0"))
        )
        decimals = (length - at - 1).fill_null(0).clip(upper_bound=xlsx.MAX_DIGITS)
        has_look = is_padded & ~plain.str.contains("e", literal=True)
        # The styles of `_FIXED` have consecutive numbers.
        style = pl.when(has_look).then(decimals + self.styles[_FIXED[0]]).otherwise(0)
        return _number(is_number, plain, style)


def _number(fits: pl.Expr | bool, number: pl.Expr, style: pl.Expr | int = 0) -> pl.Expr:
    look = str(style) if isinstance(style, int) else style.cast(pl.String)
    return pl.when(fits).then(joined('" s="', look, '"><v>', number.cast(pl.String), "</v></c>"))
