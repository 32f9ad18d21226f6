"""Opens Parquet and Feather, and has what the readers of formats with types share."""

import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from dtree_export.errors import DtreeError, TableError
from dtree_export.tables.limits import FREE_CELLS, check_cells
from dtree_export.tables.source import Chunk, Source, enum_levels

_CHUNK_CELLS = 2_000_000
_FEATHER_SCHEMA = 1 << 20

# Some rows at a time, each beside the text that they came from, if they came from text.
Frames = Iterator[tuple[pl.DataFrame, bytes | None]]


@contextmanager
def parsing(name: str, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint into one message."""
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
    try:
        yield
    except DtreeError:
        raise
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

    if not header:
        raise TableError(f"{name} has no columns.")
    return Source(name, header, len(header), chunks, typed=True)


def open_columnar(file: Any, name: str, kind: str, to_train: bool) -> Source:
    """Open Parquet or Feather."""

    def rewound() -> Any:
        # polars reads past Python's buffer, and a seek from the end empties that.
        file.seek(0, io.SEEK_END)
        file.seek(0)
        return file

    size = file.seek(0, io.SEEK_END)
    with parsing(name, kind):
        # pandas leaves a remark on its index beside the schema.
        if kind == "Parquet":
            remark = pl.read_parquet_metadata(rewound()).get("pandas", "")
        else:
            remark = rewound().read(_FEATHER_SCHEMA).decode("utf-8", "replace")
        scan = pl.scan_parquet(rewound()) if kind == "Parquet" else pl.scan_ipc(rewound())
        schema = scan.collect_schema()
        rows = scan.select(pl.len()).collect().item() if to_train else 1
    header = schema.names()
    # These unfold quickly, and a column of few values takes next to no bytes.
    check_cells(name, rows, len(header), size, free=5 * FREE_CELLS)
    listed = re.search(r'"index_columns": \[(.*?)\], "', remark)
    stored = listed[1] if listed and "{" not in listed[1] else ""
    index = frozenset(at for at, column in enumerate(header) if json.dumps(column) in stored)

    def frames(names: list[str]) -> Frames:
        # By place, as a name may look like a pattern.
        places = {name: place for place, name in enumerate(header)}
        wanted = scan.select(pl.nth([places[name] for name in names]))
        with parsing(name, kind):
            unread = scan.select(pl.len()).collect().item()
            for frame in wanted.collect_batches(chunk_size=_CHUNK_CELLS // len(names) + 1):
                unread -= frame.height
                yield frame, None
            # Older releases of polars end the batches early at damage, with no error.
            if unread:
                raise OSError("some of its rows are damaged")

    return replace(
        typed_source(name, header, frames), exact=True, levels=enum_levels(schema), index=index
    )
