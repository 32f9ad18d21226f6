"""Opens Parquet and JSON Lines, whose cells come with types."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import numpy as np
import polars as pl

from dtree_export.errors import TableError
from dtree_export.tables.readers import text
from dtree_export.tables.source import Chunk, Source, enum_levels

_DEEPEST = 32
_CHUNK_CELLS = 2_000_000


@contextmanager
def parsing(name: str, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint into one message."""
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
    try:
        yield
    except errors as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise TableError(
            f"{name} cannot be read as {kind}: {cause!r}. Mend it, or save it again."
        ) from None


def _typed_source(
    name: str, header: list[str], frames: Callable[[list[str]], Iterator[pl.DataFrame]]
) -> Source:
    """`frames` takes some of the names, and yields those columns a few rows at a time."""

    def chunks(places: Sequence[int]) -> Iterator[Chunk]:
        done = 0
        # A frame with no columns would have no rows.
        places = places or [0]
        for frame in frames([header[place] for place in places]):
            frame.columns = [str(place) for place in places]
            yield Chunk(frame, np.arange(done + 1, done + frame.height + 1))
            done += frame.height
        if not done:
            raise TableError(f"{name} has no rows.")

    if not header:
        raise TableError(f"{name} has no columns.")
    return Source(name, header, len(header), chunks, typed=True)


def open_parquet(file: IO[bytes], name: str) -> Source:
    file.seek(0)
    with parsing(name, "Parquet"):
        scan = pl.scan_parquet(file)
        schema = scan.collect_schema()
    header = schema.names()

    def frames(names: list[str]) -> Iterator[pl.DataFrame]:
        # By place, as a name may look like a pattern.
        places = {name: place for place, name in enumerate(header)}
        wanted = scan.select(pl.nth([places[name] for name in names]))
        with parsing(name, "Parquet"):
            yield from wanted.collect_batches(chunk_size=_CHUNK_CELLS // len(names) + 1)

    return replace(_typed_source(name, header, frames), exact=True, levels=enum_levels(schema))


def open_json_lines(blocks: text.Blocks, name: str, *, to_train: bool) -> Source:
    """Any line may bring a new key or a wider type, so a first pass finds the columns."""

    def parts() -> Iterator[bytes]:
        return (block.replace(b"\r", b"\n") for block in blocks() if not block.isspace())

    with parsing(name, "JSON Lines", RecursionError):
        try:
            found = [pl.scan_ndjson(p, infer_schema_length=None).collect_schema() for p in parts()]
        except pl.exceptions.PolarsError:
            _refuse_bad_line(blocks, name)
            raise
        if any(_is_too_deep(list(each.values())) for each in found):
            raise TableError(f"{name} has JSON nested over {_DEEPEST} deep. Flatten its rows.")
        schema = pl.concat([each.to_frame() for each in found], how="diagonal_relaxed").schema
        mixed = _with_numbers(parts(), schema) if to_train else set()

    def frames(names: list[str]) -> Iterator[pl.DataFrame]:
        with parsing(name, "JSON Lines"):
            for part in parts():
                yield pl.read_ndjson(part, schema={name: schema[name] for name in names})

    places = [place for place, key in enumerate(schema) if key in mixed]
    source = _typed_source(name, schema.names(), frames)
    return replace(source, declared=dict.fromkeys(places, "mixed"))


def _with_numbers(parts: Iterator[bytes], schema: pl.Schema) -> set[str]:
    """Return the keys that polars reads as text although some of their values are numbers."""
    texts = {key: pl.Float64 for key, kind in schema.items() if kind == pl.String}
    frames = (pl.read_ndjson(part, schema=texts, ignore_errors=True) for part in parts if texts)
    return {cells.name for frame in frames for cells in frame if cells.null_count() < len(cells)}


def _refuse_bad_line(blocks: text.Blocks, name: str) -> None:
    """polars does not say on which line it failed."""

    def refuse(constant: str) -> None:
        raise ValueError(f"JSON has no {constant}, and null means missing")

    lines = (line for block in blocks() for line in block.splitlines())
    for at, line in enumerate(lines, 1):
        try:
            if line.strip() and not isinstance(json.loads(line, parse_constant=refuse), dict):
                raise ValueError("it is not an object")
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error) if isinstance(error, ValueError) else "too deep"
            raise TableError(
                f"{name}, line {at}: {cause}. JSON Lines has one whole object on each line."
            ) from None


def _is_too_deep(types: list[Any]) -> bool:
    for _ in range(_DEEPEST):
        fields = [field for kind in types if isinstance(kind, pl.Struct) for field in kind.fields]
        types = [kind.inner for kind in types if isinstance(kind, pl.List)]
        types += [field.dtype for field in fields]
    return bool(types)
