"""Reads a printed Python dict or a pickle, and runs neither."""

import ast
import io
import json
import pickle
import pickletools
import warnings
from contextlib import suppress
from typing import Any, NoReturn

from dtree_export.errors import ModelError
from dtree_export.model.tree import MAX_DEPTH

# All that a pickle of nested dicts needs. With no tuples or sets, no key is costly to hash.
_PLAIN_OPCODES = frozenset(
    """PROTO FRAME STOP MARK DICT EMPTY_DICT SETITEM SETITEMS LIST EMPTY_LIST APPEND APPENDS
    PUT BINPUT LONG_BINPUT MEMOIZE GET BINGET LONG_BINGET NONE NEWTRUE NEWFALSE FLOAT BINFLOAT
    INT BININT BININT1 BININT2 LONG LONG1 STRING BINSTRING SHORT_BINSTRING
    UNICODE BINUNICODE SHORT_BINUNICODE""".split()  # noqa: SIM905
)
_NAMING_OPCODES = frozenset(["GLOBAL", "STACK_GLOBAL", "INST", "EXT1", "EXT2", "EXT4"])
# Python's parser takes some 200 bytes of memory for each byte of text.
_MAX_PRINTED_BYTES = 4 * 1024 * 1024


def read_python_form(content: bytes, name: str, json_error: ValueError) -> Any:
    """Return the data in a file that is not JSON, or say what is wrong with it."""
    if content.startswith((b"\x80", b"(d", b"}", b"ccopy_reg")):
        return _unpickle(content, name)
    text = content.decode(json.detect_encoding(content), errors="replace").strip()
    if not text.startswith("{"):
        raise ModelError(
            f"{name} is not a tree: it is not JSON, PMML, a printed dict or a pickle. "
            "To make a tree from a table, use `dtree-export train`."
        )
    if isinstance(json_error, UnicodeError):
        raise ModelError(f"{name} is not UTF-8 text. Save it as UTF-8.")
    if '"dtree/' in text:
        raise ModelError(f"{name} is not valid JSON: {json_error}.")
    if len(content) <= _MAX_PRINTED_BYTES:
        try:
            return _read_printed(text, name)
        except (SyntaxError, TypeError, ValueError, MemoryError, RecursionError) as error:
            if isinstance(error, ModelError):
                raise
    raise ModelError(f"{name} is not valid JSON, nor a printed Python dict: {json_error}.")


def _read_printed(text: str, name: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        expression = ast.parse(text, mode="eval")
    for part in ast.walk(expression) if text.isascii() else ():
        # Python 2 prints text as its UTF-8 bytes.
        if isinstance(part, ast.Constant) and isinstance(part.value, str) and not part.kind:
            with suppress(UnicodeError):
                part.value = part.value.encode("latin-1").decode()
    for part in ast.walk(expression):
        # NumPy 2 prints its scalars as `np.str_('yes')` and `np.int64(1)`.
        if isinstance(part, ast.Dict):
            part.keys = [key and _unwrapped(key) for key in part.keys]
            part.values = [_unwrapped(value) for value in part.values]
    data = ast.literal_eval(expression)
    for part in ast.walk(expression):
        if isinstance(part, ast.Dict):
            keys = [ast.literal_eval(key) for key in part.keys if key]
            if len(set(keys)) < len(keys):
                raise ModelError(f"{name} repeats a key in the dict on line {part.lineno}.")
    return data


def _unwrapped(part: ast.expr) -> ast.expr:
    match part:
        case ast.Call(ast.Attribute(ast.Name("np"), _), [argument], []):
            return argument
        case ast.Attribute(ast.Name("np"), "True_" | "False_" as truth):
            return ast.Constant(truth == "True_")
    return part


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str, /) -> NoReturn:
        raise pickle.UnpicklingError("it names a class or function")


def _unpickle(content: bytes, name: str) -> Any:
    if content.startswith(b"(d"):
        # Python 2 on Windows wrote these in text mode.
        content = content.replace(b"\r\n", b"\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            _check_opcodes(content)
            return _PlainUnpickler(io.BytesIO(content), encoding="utf-8").load()
    except (pickle.UnpicklingError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise ModelError(
            f"{name} is not a pickle of a textbook tree: {error}. Nothing in it was run. "
            "If you trust it, load it in Python and save it printed, as `repr` gives it."
        ) from None


def _check_opcodes(content: bytes) -> None:
    # Its reader of Python 2 strings takes ASCII only, so their escapes are masked from it.
    masked = content.replace(b"\\x", b"_x") if content.startswith(b"(d") else content
    marks = 0
    for opcode, argument, _ in pickletools.genops(masked):
        if opcode.name in _NAMING_OPCODES:
            raise pickle.UnpicklingError("it names a class or function")
        if opcode.name not in _PLAIN_OPCODES:
            raise pickle.UnpicklingError("it holds more than dicts, text and numbers")
        # The unpickler would set aside memory for a size or an index that the file only claims.
        if opcode.name.endswith(("PUT", "FRAME")) and not 0 <= (argument or 0) <= len(content):
            raise pickle.UnpicklingError("it is cut short or damaged")
        marks += (opcode.name == "MARK") - (pickletools.markobject in opcode.stack_before)
        if marks > 4 * MAX_DEPTH:
            raise pickle.UnpicklingError(f"it is nested past the limit of {MAX_DEPTH} splits")
