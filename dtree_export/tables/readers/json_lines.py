"""Opens JSON Lines. A key may hold values of several types, and each then keeps its own."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

import polars as pl

from dtree_export.errors import TableError
from dtree_export.model.columns import MAX_WHOLE
from dtree_export.tables.limits import check_cells
from dtree_export.tables.readers import text
from dtree_export.tables.readers.packing import not_a_table
from dtree_export.tables.readers.records import Frames, parsing, typed_source
from dtree_export.tables.source import Source
from dtree_export.tables.types.spelling import fold_name

_DEEPEST = 32
_ALL_BUT_OPENERS = bytes(set(range(256)) - set(b"[{\n"))
_DEPTH_STEPS = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_LONG_WHOLE = f"-?[0-9]{{{len(str(MAX_WHOLE))},}}"


def open_json_lines(blocks: text.Blocks, name: str, needed: frozenset[str] | None) -> Source:
    """Any line may bring a new key or a wider type, so a first pass finds the columns.

    Given the `needed` names, the cells of other keys with several types are left as text.
    """

    def parts() -> Iterator[bytes]:
        return (block.replace(b"\r", b"\n") for block in blocks() if not block.isspace())

    with parsing(name, "JSON Lines", RecursionError):
        # Deep enough nesting overflows polars' stack.
        if any(map(_is_too_deep, parts())):
            raise TableError(f"{name} has JSON nested over {_DEEPEST} deep. Flatten its rows.")
        try:
            found = [pl.scan_ndjson(p, infer_schema_length=None).collect_schema() for p in parts()]
        except pl.exceptions.PolarsError:
            _refuse_bad_line(blocks, name)
            raise
        schema = pl.concat([each.to_frame() for each in found], how="diagonal_relaxed").schema
        read = [key for key in schema if needed is None or fold_name(key) in needed]
        mixed, rows, size = set[str](), 0, 0
        for part in parts():
            rows, size = rows + text.count(part, "\n") + 1, size + len(part)
            check_cells(name, rows if needed is None else 1, len(schema), size)
            schema.update(dict.fromkeys(_coerced(part, schema), pl.String()))
            mixed |= _not_all_text(part, [key for key in read if schema[key] == pl.String])

    def frames(names: list[str]) -> Frames:
        with parsing(name, "JSON Lines", RecursionError, ValueError):
            for part in parts():
                frame = pl.read_ndjson(part, schema={name: schema[name] for name in names})
                yield frame.with_columns(_cell_by_cell(part, mixed.intersection(names))), part

    return typed_source(name, schema.names(), frames)


def array_as_lines(document: bytes, name: str) -> list[bytes]:
    """Rewrite a JSON array of records, with one on each line."""
    with parsing(name, "JSON", ValueError, RecursionError):
        rows = json.loads(document, parse_constant=lambda x: None if x == "NaN" else x)
        are_records = isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
        spell = json.JSONEncoder(ensure_ascii=False).encode
        lines = "\n".join(map(spell, rows)).encode() if are_records else None
    if lines is None:
        raise not_a_table(name, "a JSON document other than an array of objects")
    if not lines:
        raise TableError(f"{name} has no rows.")
    return [lines]


def _read_as(kind: type[pl.DataType], part: bytes, keys: list[str]) -> list[pl.Series]:
    """Return some keys' values, with null for each that is not of this type."""
    schema = dict.fromkeys(keys, kind)
    return pl.read_ndjson(part, schema=schema, ignore_errors=True).get_columns() if keys else []


def _has_booleans(part: bytes) -> bool:
    return b"true" in part or b"false" in part


def _coerced(part: bytes, schema: pl.Schema) -> list[str]:
    """Return the keys of numbers in which polars would make true into 1, or round a long whole."""
    has_long = pl.Series([part.decode()]).str.contains(rf":\s*{_LONG_WHOLE}\s*[,}}]")[0]
    keys = [key for key, kind in schema.items() if kind.is_numeric()]
    texts = _read_as(pl.String, part, keys if has_long or _has_booleans(part) else [])
    odd = {True: "^[tf]", False: f"^[tf]|^{_LONG_WHOLE}$"}
    return [x.name for x in texts if x.str.contains(odd[schema[x.name].is_integer()]).any()]


def _not_all_text(part: bytes, keys: list[str]) -> set[str]:
    """Return the keys that polars reads as text although some of their values are not."""
    columns = _read_as(pl.Float64, part, keys)
    columns += _read_as(pl.Boolean, part, keys if _has_booleans(part) else [])
    return {cells.name for cells in columns if cells.null_count() < len(cells)}


def _cell_by_cell(part: bytes, keys: Iterable[str]) -> list[pl.Series]:
    rows = [json.loads(line) for line in part.splitlines() if line.strip()] if keys else []
    return [pl.Series(key, [row.get(key) for row in rows], pl.Object) for key in keys]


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


def _is_too_deep(part: bytes) -> bool:
    """Follow the brackets outside strings, in the lines that open enough of them."""
    openers = part.translate(None, _ALL_BUT_OPENERS).split(b"\n")
    if max(map(len, openers)) <= _DEEPEST:
        return False
    for line, opened in zip(part.split(b"\n"), openers, strict=True):
        bare = _STRING.sub(b"", line) if len(opened) > _DEEPEST else b""
        steps = filter(None, map(_DEPTH_STEPS.get, bare))
        if max(accumulate(steps), default=0) > _DEEPEST:
            return True
    return False
