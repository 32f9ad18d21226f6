"""Opens Parquet, and has what the readers of formats with types share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from dtree_export.errors import TableError
from dtree_export.tables.source import Chunk, Source, enum_levels

_CHUNK_CELLS = 2_000_000

# Some rows at a time, each beside the text that they came from, if they came from text.
Frames = Iterator[tuple[pl.DataFrame, bytes | None]]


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


def typed_source(name: str, header: list[str], frames: Callable[[list[str]], Frames]) -> Source:
    """`frames` takes some of the names, and yields those columns a few rows at a time."""

    def chunks(places: Sequence[int]) -> Iterator[Chunk]:
        done = 0
        # A frame with no columns would have no rows.
        places = places or [0]
        for frame, original in frames([header[place] for place in places]):
            frame.columns = [str(place) for place in places]
            yield Chunk(frame, np.arange(done + 1, done + frame.height + 1), original)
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

    def frames(names: list[str]) -> Frames:
        # By place, as a name may look like a pattern.
        places = {name: place for place, name in enumerate(header)}
        wanted = scan.select(pl.nth([places[name] for name in names]))
        with parsing(name, "Parquet"):
            for frame in wanted.collect_batches(chunk_size=_CHUNK_CELLS // len(names) + 1):
                yield frame, None

    return replace(typed_source(name, header, frames), exact=True, levels=enum_levels(schema))
