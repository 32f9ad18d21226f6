"""Writes each row of a table with its prediction, a chunk at a time."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars.io.plugins import register_io_source

from dtree_export.errors import OptionError, TableError, notice, option
from dtree_export.model.columns import as_text
from dtree_export.model.interpreter import Unseen, require_probabilities
from dtree_export.model.rounding import misled
from dtree_export.model.tree import Model
from dtree_export.predict.added_columns import added_names
from dtree_export.predict.batch import Batch, Stream, open_stream, shares
from dtree_export.predict.explain import Explainer
from dtree_export.predict.match_columns import place_of
from dtree_export.predict.options import OutputOptions
from dtree_export.predict.pass_through import as_they_came, with_keys
from dtree_export.predict.router import Router
from dtree_export.support import files
from dtree_export.support.files import PathLike
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.columns import Numbers
from dtree_export.tables.names import Names
from dtree_export.tables.options import TableLike, TableOptions
from dtree_export.tables.readers.frames import from_objects
from dtree_export.tables.source import is_text
from dtree_export.tables.types.numbers import is_number

_FORMS = {f".{form}": form for form in ("csv", "jsonl", "parquet", "xlsx")} | {".ndjson": "jsonl"}
# Probabilities and explanations can make a row far longer than it came.
_CELLS_AT_ONCE = 2_000_000
_SENTENCES_KEPT = 50_000
_EXPLANATION_CELLS = 20
_NOT_FOR_JSON = (pl.Binary,)
_NOT_FOR_CSV = (*_NOT_FOR_JSON, pl.Duration, pl.List, pl.Array, pl.Struct)
_FORMULA = r"^[=+\-@\t\r]"

# Some rows as they came, as columns or as JSON objects, and the columns to add to them.
_Part = tuple[pl.DataFrame | pl.Series, list[pl.Series]]


def write_predictions(
    model: Model,
    data: TableLike,
    output: PathLike | None,
    *,
    unseen: Unseen,
    wanted: OutputOptions,
    options: TableOptions,
) -> None:
    """Write to a file in the form that its suffix names, or as CSV to standard output."""
    output = None if output == files.STANDARD_INPUT else output
    form = "csv" if output is None else _FORMS.get(Path(output).suffix.lower())
    if form is None:
        raise OptionError(f"Cannot write {output}: name a .csv, .jsonl, .parquet or .xlsx file.")
    if output is not None:
        files.check_destination(output, [data] if isinstance(data, str | os.PathLike) else [])
    if wanted["proba"]:
        require_probabilities(model)
    with (
        _destination(output) as file,
        open_stream(model, data, unseen, options, whole_rows=True) as stream,
    ):
        parts = _parts(model, stream, wanted, form)
        proba, leaf, explain = wanted["proba"], wanted["leaf"], wanted["explain"]
        added = added_names(model, stream.names, proba=proba, leaf=leaf, explain=explain)
        names = [*stream.names, *added]
        # A blank name goes out as it came in.
        own = stream.source.header if "names" not in options else None
        header = [*(own or ()), *names[len(own or ()) :]]
        if form == "csv":
            write_csv(_joined(parts, None), header, file, wanted["raw"])
        elif form == "xlsx":
            source = replace(stream.source, decimal=options.get("decimal") or stream.source.decimal)
            _write_sheet(model, replace(stream, source=source), _joined(parts, None), header, file)
        elif form == "jsonl":
            _write_json_lines(parts, names, file)
        else:
            _write_parquet(_joined(parts, names), file)


@contextmanager
def _destination(output: PathLike | None) -> Iterator[BinaryIO]:
    if output is not None:
        with files.replacing(output) as file:
            yield file
        return
    with files.reporting("write to", "standard output"):
        sys.stdout.flush()
        # A notebook's standard output takes only text.
        binary = getattr(sys.stdout, "buffer", None) or _AsText()
        yield binary
        binary.flush()


class _AsText(io.BytesIO):
    def write(self, content: Any) -> int:
        return sys.stdout.write(bytes(content).decode())


def _parts(model: Model, stream: Stream, wanted: OutputOptions, form: str) -> Iterator[_Part]:
    """Yield the output a few rows at a time."""
    router, proba, as_words = Router(model), wanted["proba"], form == "csv"
    explainer = Explainer(model) if wanted["explain"] else None
    answers = [node.prediction for node in model.nodes]
    labels = from_objects(list(map(as_text, answers)) if as_words else answers)
    if model.is_regression and not as_words:
        labels = labels.cast(pl.Float64)
    added = proba * len(model.target.values) + (explainer is not None) * _EXPLANATION_CELLS
    step = _CELLS_AT_ONCE // (added + 1)
    if not stream.names:
        raise TableError(f"{stream.source.name} is empty: it has no rows.")
    said: dict[object, str] = {}
    for chunk, batch in stream.batches:
        stops = router.route(batch.columns, batch.rows)
        reasons = _explanations(batch, model, stops, explainer, said) if explainer else None
        own = as_they_came(chunk, stream, form)
        for start in range(0, max(batch.rows, 1), step):
            rows = slice(start, start + step)
            columns = list(map(pl.Series, shares(model, stops[rows]).T)) if proba else []
            if wanted["leaf"]:
                columns.append(pl.Series(stops[rows] + 1))
            if reasons is not None:
                columns.append(reasons[rows])
            columns.append(labels.gather(stops[rows]))
            yield own[rows], columns


def _joined(parts: Iterator[_Part], names: Sequence[str] | None) -> Iterator[pl.DataFrame]:
    """Yield whole rows. With no names, the columns are named by place."""
    for own, added in parts:
        yield _named([*own, *added], names)


def _named(columns: list[pl.Series], names: Sequence[str] | None) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(names or map(str, range(len(columns))), columns, strict=True)))


def _explanations(
    batch: Batch,
    model: Model,
    stops: NDArray[np.intp],
    explainer: Explainer,
    said: dict[object, str],
) -> pl.Series:
    """Rows share a sentence if they stop at one node and have the same unusual cells.

    `said` keeps sentences from one batch to the next.
    """
    keys = {"": stops}
    for name, column in batch.columns.items():
        if isinstance(column, Numbers):
            keys[name] = _number_keys(column.cells, model.thresholds.get(name, []))
        else:
            is_known = (column.codes >= 0) & (column.codes < len(model.by_name[name].values))
            keys[name] = np.where(is_known, 0, column.codes)
    cases = pl.DataFrame([pl.Series(str(at), key) for at, key in enumerate(keys.values())])
    first = pl.col("index").first().over(cases.columns)
    like = cases.with_row_index().select(first).to_series().to_numpy()
    examples, places = np.unique(like, return_inverse=True)
    if len(said) > _SENTENCES_KEPT:
        said.clear()
    sentences = []
    for at, row in zip(examples.tolist(), batch.checked(examples), strict=True):
        odd = [(f.name, row[f.name]) for f in model.used if keys[f.name][at]]
        if (case := (stops[at], *odd)) not in said:
            said[case] = explainer.sentence(row)
        sentences.append(said[case])
    return pl.Series(sentences, dtype=pl.String).gather(places)


def _number_keys(cells: NDArray[np.float64], thresholds: list[float]) -> NDArray[np.intp]:
    """Return 0 for a usual number and -1 for a missing one.

    A number that a rounded threshold would seem to misplace is explained by the exact one. Those
    get a key from 1, by where they lie among such spans.
    """
    keys = -np.isnan(cells).astype(np.intp)
    if spans := [span for span in map(misled, thresholds) if span[0] < span[1]]:
        started, ended = (np.sort(ends).searchsorted(cells) for ends in zip(*spans, strict=True))
        return np.where(started > ended, started + ended, keys)
    return keys


def write_csv(
    frames: Iterator[pl.DataFrame], names: Sequence[str], file: BinaryIO, raw: bool
) -> None:
    header = pl.DataFrame(
        [pl.Series(str(at), [name or None], pl.String) for at, name in enumerate(names)]
    )
    # A table that fails at once then prints nothing.
    first, guarded = next(frames), 0
    for frame in chain([header, first], frames):
        _check_types(frame, names, "CSV", _NOT_FOR_CSV)
        if not raw:
            frame, count = _without_formulas(frame)
            guarded += count
        _write(file, lambda buffer: frame.write_csv(buffer, include_header=False))  # noqa: B023
    if guarded:
        notice(
            f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as "
            f"a formula. {option('raw', True)} writes cells as they are."
        )


def _write_sheet(
    model: Model, stream: Stream, frames: Iterator[pl.DataFrame], names: list[str], file: BinaryIO
) -> None:
    from dtree_export.predict.workbook import write_workbook

    # An empty table is refused here, before any column is looked for.
    first = next(frames)
    _check_types(first, names, "A sheet", _NOT_FOR_CSV)
    own = Names(stream.names, stream.source.name)
    features = {place_of(feature, own, model): feature for feature in model.used}
    write_workbook(chain([first], frames), names, stream.source, features, len(stream.names), file)


def _check_types(
    frame: pl.DataFrame, names: Sequence[str], form: str, unfit: Sequence[Any]
) -> None:
    for name, column in zip(names, frame, strict=True):
        if (kind := column.dtype.base_type()) in unfit:
            raise TableError(
                f"{form} cannot hold the {kind} values of column {quoted(name)}. "
                "Write to a .parquet file, or leave the column out."
            )


def _without_formulas(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Put an apostrophe before each text that a spreadsheet would run, and count those."""
    texts = [column.cast(pl.String) for column in frame if is_text(column)]
    changed, count = [], 0
    for column in _starting_with_signs(texts):
        cell = pl.first()
        harmless = cell.is_in(["+", "-"]) | is_number(cell.str.strip_chars_end())
        runs = column.to_frame().select(cell.str.contains(_FORMULA) & ~harmless).to_series()
        if found := int(runs.sum()):
            changed.append(
                ("'" + column).zip_with(runs.fill_null(False), column).alias(column.name)
            )
            count += found
    return frame.with_columns(changed), count


def _starting_with_signs(texts: list[pl.Series]) -> list[pl.Series]:
    """Return the columns in which a cell that is no plain number starts as a formula does."""
    if not texts:
        return []
    cell = pl.all()
    signed = cell.filter((cell < "/") | cell.is_between(pl.lit("="), pl.lit("A"), closed="left"))
    doubts = signed.cast(pl.Float64, strict=False).fill_nan(None).is_null().any()
    found = pl.DataFrame(texts).select(doubts).row(0)
    return [column for column, is_found in zip(texts, found, strict=True) if is_found]


def _write(file: BinaryIO, writer: Callable[[BinaryIO], object]) -> None:
    """Write through Python, whose errors tell a closed pipe from a full disk."""
    buffer = io.BytesIO()
    try:
        writer(buffer)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise TableError(f"Cannot write these cells: {error}. Write to a .parquet file.") from None
    file.write(buffer.getbuffer())


def _write_json_lines(parts: Iterator[_Part], names: list[str], file: BinaryIO) -> None:
    for own, added in parts:
        if isinstance(own, pl.DataFrame):
            frame = _named([*own, *added], names)
            _check_types(frame, names, "JSON Lines", _NOT_FOR_JSON)
            _write(file, frame.write_ndjson)
        else:
            file.write(with_keys(own, _named(added, names[-len(added) :])))


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """polars drives this, and would wrap our errors in its own, so they are kept aside."""
    first = next(frames)
    failures: list[BaseException] = []

    @contextmanager
    def kept() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            failures.append(error)
            raise

    def supply(*_: Any) -> Iterator[pl.DataFrame]:
        with kept():
            yield from chain([first], frames)

    class Sink(io.RawIOBase):
        def write(self, content: Any) -> int:
            with kept():
                return file.write(content)

    try:
        register_io_source(supply, schema=first.schema).sink_parquet(cast(BinaryIO, Sink()))
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        unfit = TableError(f"Parquet cannot hold these cells: {cause}. Write to a .jsonl file.")
        raise (failures[0] if failures else unfit) from None
