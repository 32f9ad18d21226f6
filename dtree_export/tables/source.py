"""What every kind of input becomes first: its cells, a chunk of rows at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtree_export.errors import TableError
from dtree_export.model.columns import as_text
from dtree_export.support.threads import thread_map

MANY_ROWS = 2000
_SAMPLE = 5000

Rows = Sequence[Sequence[str]]
# What an option or the format says of a column.
DeclaredType = Literal["number", "category"] | None
Codes = NDArray[np.signedinteger[Any]]
Lines = NDArray[np.int64]


class Percent(float):
    """A workbook's cell that holds 0.12 and shows 12%."""

    @property
    def points(self) -> float:
        """The number that it shows. Multiplying would make 0.07 into 7.000000000000001."""
        return float(Decimal(float.__repr__(self)).scaleb(2))


def cell_text(cell: Any) -> str | None:
    """Spell one cell of a column of mixed types."""
    if isinstance(cell, Percent):
        return f"{as_text(cell.points)}%"
    return None if cell is None else as_text(cell)


@dataclass(frozen=True)
class Chunk:
    """Some rows. Each column is named by its place: "0", "1", …

    A column whose cells differ in type is of `pl.Object`.
    """

    cells: pl.DataFrame
    lines: Lines  # (rows,), where a user finds each row, counted from 1
    # The rows as the file has them, where `cells` do not say it all: JSON Lines, or a sheet's text.
    original: bytes | pl.DataFrame | None = None
    # For a row at the table's edge that seems not to be data: the note for leaving it out.
    aside: str | None = None

    def __getitem__(self, place: int) -> pl.Series:
        return self.cells.get_column(str(place))

    def where(self, kept: NDArray[np.bool_]) -> "Chunk":
        return self if kept.all() else Chunk(self.cells.filter(kept), self.lines[kept])


# Yields at least the columns at the places given.
Chunks = Callable[[Sequence[int]], Iterator[Chunk]]


@dataclass(frozen=True)
class Source:
    """An open table of any format, not yet typed. Reading it gives a `Table`."""

    name: str
    header: Sequence[str] | None
    width: int
    chunks: Chunks
    # Whether text is text by its type. Otherwise it may spell a number, and is null if empty.
    typed: bool = False
    # Whether text is taken literally: no missing markers, and no merging of spellings.
    exact: bool = False
    is_in_memory: bool = False
    unit: Literal["line", "row"] = "row"
    # How many further columns have no name and no cell in the head, as after a trailing separator.
    spare: int = 0
    separator: str = ","
    # The decimal mark that the head's numbers show, if they show one.
    decimal: str | None = None
    # The types that the format states, by place.
    declared: Mapping[int, DeclaredType] = field(default_factory=dict)
    # Whether a number may be shown as a percentage without the reader knowing.
    hides_formats: bool = False
    # The columns that hold a pandas index.
    index: frozenset[int] = frozenset()
    # Whether a further column, at the place `width`, holds the rows' weights.
    has_weights: bool = False
    # The values of each column whose type gives them an order, by place.
    levels: Mapping[int, pl.Series] = field(default_factory=dict)
    # Columns that the reader may parse straight to these number types, which is quicker than text.
    parse_as: dict[str, type[pl.DataType]] = field(default_factory=dict)
    # What was decided or left out. Reading the chunks adds to it.
    notes: list[str] = field(default_factory=list)

    def read(
        self, places: Sequence[int], keeps: Callable[[Chunk], bool] | None = None
    ) -> Iterator[Chunk]:
        """Yield at least one chunk. A row that was set aside is left out, unless it `keeps` it."""
        is_empty = True
        for chunk in self.chunks(places):
            if chunk.aside and not (keeps and keeps(chunk)):
                self.note(chunk.aside)
            elif len(chunk.lines) or self.is_in_memory:
                is_empty = False
                yield chunk
        if is_empty:
            below = " below its header" * bool(self.header and not self.typed)
            raise TableError(f"{self.name} has no rows{below}.")

    def error(self, line: int, problem: str) -> TableError:
        return TableError(f"{self.name}, {self.unit} {line}: {problem}")

    def casts_doubt_on(self, mark: str | None) -> bool:
        """Tell whether the separator or the other columns speak against a feature's `decimal`."""
        if self.unit != "line":
            return False
        if mark == ",":
            return self.separator == "," or self.width == 1 or self.decimal == "."
        # A feature that names the point as its mark was told so, or met commas between thousands.
        if self.separator == "," or (mark and not self.decimal):
            return False
        return self.decimal == "," or (self.separator == ";" and not self.decimal)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def enum_levels(schema: Mapping[str, Any]) -> dict[int, pl.Series]:
    """Return the declared values of each polars enum, by place."""
    kinds = enumerate(schema.values())
    return {at: kind.categories for at, kind in kinds if isinstance(kind, pl.Enum)}


def by_place(columns: Iterable[Sequence[str | None]]) -> pl.DataFrame:
    """Return columns of text as a chunk holds them."""
    return pl.DataFrame([pl.Series(str(at), cells, pl.String) for at, cells in enumerate(columns)])


def code_type(count: int) -> np.dtype[Any]:
    """Return the narrowest type that holds -1 and the codes of so many values."""
    return np.min_scalar_type(-count - 1)


def new_category_type() -> pl.Categorical:
    """Return a type with a dictionary of its own, so that its codes start at 0."""
    return pl.Categorical(pl.Categories.random())


def is_text(cells: pl.Series) -> bool:
    return cells.dtype.base_type() in (pl.String, pl.Categorical, pl.Enum)


def cast(cells: pl.DataFrame, types: Mapping[Any, Any]) -> pl.DataFrame:
    """Cast some columns. A cell that does not fit its type becomes null."""

    def cast_column(column: pl.Series) -> pl.Series:
        return column.cast(types[column.name], strict=False) if column.name in types else column

    # As quick as a query, which would use all of polars' threads whatever `threads` says.
    return pl.DataFrame(thread_map(cast_column, cells.get_columns(), cells.height * len(types)))


def factorize(cells: pl.Series) -> tuple[Codes, pl.Series]:
    """Return each row's code, -1 for null, and the distinct values as they first appear."""
    if len(cells) < _SAMPLE and is_text(cells):
        # Each call of polars costs more than a dict does here.
        texts = cells.to_list()
        places = {text: at for at, text in enumerate(dict.fromkeys([None, *texts]), -1)}
        codes = np.fromiter(map(places.__getitem__, texts), code_type(len(places) - 1), len(texts))
        return codes, pl.Series(cells.name, list(places)[1:], pl.String)
    if cells.dtype == pl.String:
        cells = cells.cast(new_category_type())
    if not is_text(cells):
        distinct = cells.unique(maintain_order=True).drop_nulls()
        found = cells.replace_strict(distinct, pl.Series(np.arange(len(distinct))), default=-1)
        return found.to_numpy().astype(code_type(len(distinct))), distinct
    physical = cells.to_physical()
    null = int(physical.max() or 0) + 1  # type: ignore[arg-type]
    distinct = cells.head(_SAMPLE).unique(maintain_order=True).drop_nulls()
    if len(distinct) < null and len(cells) > _SAMPLE:
        distinct = cells.unique(maintain_order=True).drop_nulls()
    own, narrow = distinct.to_physical().to_numpy(), code_type(len(distinct))
    if physical.has_nulls():
        physical = physical.cast(pl.UInt32).fill_null(null)
    elif np.array_equal(own, np.arange(null)):
        return physical.to_numpy().astype(narrow), distinct.cast(pl.String)
    codes = np.full(null + 1, -1, narrow)  # (polars' codes + 1,)
    codes[own] = np.arange(len(own))
    return codes.take(physical.to_numpy()), distinct.cast(pl.String)


def floats(cells: pl.Series) -> NDArray[np.float64]:
    """Return numbers as 64-bit floats, NaN for null. NumPy joins chunks faster than polars."""
    if cells.dtype not in (pl.Int64, pl.Float64):
        cells = cells.cast(pl.Float64)
    if cells.n_chunks() > 1:
        return np.concatenate([part.to_numpy() for part in cells.get_chunks()], dtype=np.float64)
    return cells.to_numpy().astype(np.float64, copy=False)


def per_row(each: Any, codes: Codes, missing: Any) -> Any:
    """Give each row what its distinct value has in `each`, and `missing` where its code is -1."""
    return np.append(each, np.array(missing, each.dtype)).take(codes)


def count_codes(codes: Codes, count: int) -> NDArray[np.intp]:
    """Return the rows of each of `count` distinct values."""
    return np.bincount(codes.astype(np.intp) + 1, minlength=count + 1)[1:]


def repeated(names: Iterable[str]) -> str | None:
    """Return a name that occurs twice, if any does."""
    return next((name for name, count in Counter(names).items() if count > 1), None)
