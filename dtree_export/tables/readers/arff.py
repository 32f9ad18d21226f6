"""Reads Weka's ARFF, which declares each column's name and type."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from dtree_export.errors import TableError
from dtree_export.support.formatting import counted, quoted
from dtree_export.tables.limits import check_cells
from dtree_export.tables.readers.text import Blocks, count
from dtree_export.tables.source import Chunk, DeclaredType, Source, by_place

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\S.*)")
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[,{{}}]|['"].*|[^\s,{{}}%]+""")
_WEIGHT = re.compile(r"[,\s]\s*\{\s*([^\s{},]+)\s*\}\s*(?:%[^'\"]*)?$")
_ANY_WEIGHT = re.compile(rb"[,\s]\{\s*[-+.0-9][^\s{},]*\s*\}")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS: dict[str, DeclaredType] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "category",
    "date": None,
}
_CHUNK_CELLS = 1_000_000


class _Attribute(NamedTuple):
    name: str
    kind: DeclaredType
    values: Sequence[str | None] = ()


def is_arff(head: bytes) -> bool:
    return bool(re.match(rb"(?i)(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", head))


def _lines(blocks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank or a comment, with its number."""
    lines = (line.decode().strip() for block in blocks for line in block.splitlines())
    return ((at, line) for at, line in enumerate(lines, 1) if line and not line.startswith("%"))


def open_arff(blocks: Blocks, name: str, to_train: bool) -> Source:
    """Open ARFF text in UTF-8."""
    begun = [_lines(blocks())]
    attributes, start = _declarations(begun[0], name)
    rows = size = 0
    has_weights = False
    for block in blocks() if to_train else ():
        rows, size = rows + count(block, "\n"), size + len(block)
        has_weights = has_weights or (b"{" in block and bool(_ANY_WEIGHT.search(block)))
    # A sparse row is short, however many columns it stands for.
    check_cells(
        name, rows + 1 - start if to_train else 1, len(attributes), size if to_train else None
    )

    def chunks(_: Sequence[int]) -> Iterator[Chunk]:
        lines = (
            begun.pop()
            if begun and not to_train
            else (line for line in _lines(blocks()) if line[0] > start)
        )
        return _chunks(lines, attributes, source)

    source = Source(
        name,
        [attribute.name for attribute in attributes],
        len(attributes),
        chunks,
        unit="line",
        exact=True,
        decimal=".",
        has_weights=has_weights,
        declared={at: column.kind for at, column in enumerate(attributes) if column.kind},
    )
    return source


def _declarations(lines: Iterator[tuple[int, str]], name: str) -> tuple[list[_Attribute], int]:
    attributes: list[_Attribute] = []
    for at, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes, at
        if not line.lower().startswith("@relation"):
            try:
                attributes.append(_attribute(line))
            except ValueError as error:
                raise TableError(f"{name}, line {at}: {error}") from None
    raise TableError(f"{name} has no @data line, so it has no rows. It may be cut off.")


def _attribute(line: str) -> _Attribute:
    found = _ATTRIBUTE.match(line)
    if not found:
        raise ValueError(f"expected @attribute NAME TYPE, or @data, not {quoted(line)}.")
    name, kind = _unquoted(found[1]) or "?", found[2]
    if kind.startswith("{"):
        return _Attribute(name, "category", _cells(_inside_braces(_tokens(kind))))
    word = re.split(r"[\s%]", kind)[0].lower()
    if word not in _KINDS:
        raise ValueError(f"the type {quoted(kind)} is not {', '.join(_KINDS)} or {{a, b, …}}.")
    return _Attribute(name, _KINDS[word])


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.startswith("%")]


def _inside_braces(tokens: list[str]) -> list[str]:
    if tokens[-1] != "}":
        raise ValueError("the line must end with the } that closes its {.")
    return tokens[1:-1]


def _unquoted(token: str) -> str | None:
    if token[0] not in "'\"":
        return None if token == "?" else token
    if not re.fullmatch(_QUOTED, token):
        raise ValueError(f"the quote before {quoted(token[1:])} is not closed.")
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1]) or None


def _cells(tokens: list[str]) -> list[str | None]:
    """Return the values that commas, or else spaces, set apart."""
    if "{" in tokens:
        raise ValueError("only a weight may stand in braces, at the end of the row.")
    if "," not in tokens:
        return [_unquoted(token) for token in tokens]
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return [_unquoted(" ".join(group)) if group else None for group in groups]


def _sparse(tokens: list[str], attributes: Sequence[_Attribute]) -> list[str | None]:
    """In `{1 x, 4 y}`, a column that is left out holds 0, or its first value."""
    cells = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    parts = [token for token in tokens if token != ","]
    if len(parts) % 2:
        raise ValueError("a sparse row holds pairs of a column's number and a value.")
    for place, token in zip(parts[::2], parts[1::2], strict=True):
        if not place.isdecimal() or int(place) >= len(cells):
            raise ValueError(f"there is no column number {quoted(place)}.")
        cells[int(place)] = _unquoted(token)
    return cells


def _row(line: str, attributes: Sequence[_Attribute]) -> list[str | None]:
    if line.startswith("{"):
        return _sparse(_inside_braces(_tokens(line)), attributes)
    if re.search(r"""['"%{\s]""", line):
        cells = _cells(_tokens(line))
    else:
        cells = [None if cell in ("", "?") else cell for cell in line.split(",")]
    if len(cells) < len(attributes) or any(cells[len(attributes) :]):
        raise ValueError(
            f"the row has {counted(len(cells), 'value')}, and the file declares "
            f"{counted(len(attributes), 'attribute')}. Mend or remove the line."
        )
    return cells[: len(attributes)]


def _chunks(
    lines: Iterator[tuple[int, str]], attributes: Sequence[_Attribute], source: Source
) -> Iterator[Chunk]:
    width = len(attributes)
    while batch := list(islice(lines, _CHUNK_CELLS // width + 1)):
        cells: list[str | None] = []
        weights: list[str | None] = []
        for at, line in batch:
            weight = _WEIGHT.search(line) if "{" in line[1:] else None
            weights.append(weight[1] if weight else "1")
            try:
                cells += _row(line[: weight.start()] if weight else line, attributes)
            except ValueError as error:
                raise source.error(at, str(error)) from None
        columns = [cells[place::width] for place in range(width)]
        for attribute, column in zip(attributes, columns, strict=True):
            if attribute.values and (strange := set(column) - {None, *attribute.values}):
                row = next(row for row, cell in enumerate(column) if cell in strange)
                raise source.error(
                    batch[row][0],
                    f"{quoted(column[row])} is not a declared value of {quoted(attribute.name)}. "
                    "Mend it, or add it to the @attribute line.",
                )
        yield Chunk(
            by_place(columns + [weights] * source.has_weights), np.array([at for at, _ in batch])
        )
