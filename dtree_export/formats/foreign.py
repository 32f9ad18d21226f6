"""Names a file that another program wrote, and the way from it to a tree. It only reads bytes."""

import bz2
import lzma
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dtree_export.support import xlsx
from dtree_export.support.files import GENERATED_MARK

# As much of a compressed file as is looked at.
_MOST_UNPACKED = 16 << 20
# xz sets aside the memory that a file's header asks for.
_MOST_MEMORY = 128 << 20

_ENSEMBLE = (
    "This tool works on one tree. Train one with `dtree-export train`, on the same table or on "
    "that model's predictions."
)
_CONVERT = '`dtree_export.from_sklearn(model).save("tree.json")`'
_UNRUN = "Nothing in it was run. If you trust it, load it in Python"
_TABLE = "To make a tree from a table, use `dtree-export train`."
_ORIGINAL = f"Convert the fitted model that it was made from: {_CONVERT}."
_EXPORTED = "A tree cannot be read back from it. Give the tree's .json file."
_LIBRARIES = {"xgboost": "an XGBoost", "lightgbm": "a LightGBM", "catboost": "a CatBoost"}

# What a file starts with, what it is, and the remedy.
_KINDS = (
    (rb"tree\r?\nversion=", "a LightGBM model, an ensemble of trees", _ENSEMBLE),
    (rb'\{\s*"name":\s*"tree",\s*"version"', "a LightGBM dump, an ensemble of trees", _ENSEMBLE),
    (
        rb'\{(?:\s*"|L\0{7}.)(?:learner(?:"\s*:\s*)?\{(?:\s*"|L\0{7}.)attributes|Config\{)'
        rb"|binf|.{0,300}\0(?:gbtree|dart)\W",
        "an XGBoost model, an ensemble of trees",
        _ENSEMBLE,
    ),
    (rb'booster\[0\]|\[\s*\{\s*"nodeid"', "an XGBoost dump, an ensemble of trees", _ENSEMBLE),
    (
        rb'CBM1|\{\s*"(?:features_info|ctr_data)"',
        "a CatBoost model, an ensemble of trees",
        _ENSEMBLE,
    ),
    (
        rb"\x08[\x01-\x1f]\x12.[\w. -]{2}",
        "an ONNX model",
        f"If it was made from one scikit-learn tree, convert that: {_CONVERT}.",
    ),
    (
        rb"[XB]\n\0{0,3}[\x02\x03]|A\n[23]\n|RD[XAB][23]\n",
        "a file of R's own, .rds or .RData",
        "If it holds an rpart tree, write PMML in R, and give that: `library(pmml); "
        'save_pmml(pmml(fit), "tree.pmml")`.',
    ),
    (
        rb"\xac\xed\x00\x05",
        "a serialised Java object, such as a Weka model",
        "Have its program write the tree as PMML, or train one on the same table.",
    ),
    (rb"\x89HDF\r\n", "an HDF5 file, such as a Keras network", _ENSEMBLE),
    (rb"digraph \w* ?\{", "a Graphviz drawing, which has only rounded numbers", _ORIGINAL),
    (rb"\|--- ", "the text of `export_text`, which has only rounded numbers", _ORIGINAL),
    (
        rb"\x04\x22\x4d\x18",
        "compressed with LZ4, as a joblib file may be",
        f"{_UNRUN} with `model = joblib.load(...)`, and then call {_CONVERT}.",
    ),
    (rb"PAR1|ARROW1", "a table", _TABLE),
    (rb"[^<{]{0,100}" + GENERATED_MARK.encode(), "code that `export` wrote", _EXPORTED),
)
# What a zip file's members are named.
_ARCHIVES = (
    (
        rb"schema\.json",
        "a skops file",
        f"Load it in Python with `model = skops.io.load(...)`, and then call {_CONVERT}.",
    ),
    (rb"/data\.pkl|model\.weights\.h5", "a PyTorch or Keras network", _ENSEMBLE),
    (rb"xl/workbook|opendocument\.spreadsheet", "a workbook", _TABLE),
    (rb"", "a zip file", "Unpack it first."),
)
_UNPACKERS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b|\x78[\x01\x5e\x9c\xda]": lambda: zlib.decompressobj(32 + zlib.MAX_WBITS),
    rb"BZh[1-9]": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\0|\x5d\0\0": lambda: lzma.LZMADecompressor(memlimit=_MOST_MEMORY),
}
# A pickle names a class by its module, then a line break or a short string's opcode and length.
_CLASS = rb"(%b)[\w.]*(?:\n|\x94?\x8c.)([A-Za-z_]\w{0,60})"


def foreign_problem(content: bytes, name: str) -> str | None:
    """Say what a file that did not load is, and what to do, if it is of a known kind."""
    inner = _unpacked(content)
    found = _kind(inner or content)
    if found is None and inner:
        found = "compressed", "Unpack it first."
    return found and f"{name} is {found[0]}. {found[1]}"


def _unpacked(content: bytes) -> bytes | None:
    for start, unpacker in _UNPACKERS.items():
        if re.match(start, content):
            with suppress(zlib.error, lzma.LZMAError, OSError):
                return bytes(unpacker().decompress(content, _MOST_UNPACKED))
    return None


def _kind(content: bytes) -> tuple[str, str] | None:
    if content.startswith((b"\x80", b"(d", b"}")) or re.match(rb"c[\w.]+\n\w+\n[pq]", content):
        return _pickled(content)
    if content.startswith(b"PK\x03\x04"):
        if GENERATED_MARK in xlsx.document_property(content, "description"):
            return "a workbook that `export` wrote", _EXPORTED
        return next((what, remedy) for x, what, remedy in _ARCHIVES if re.search(x, content))
    return next(((what, remedy) for x, what, remedy in _KINDS if re.match(x, content, re.S)), None)


def _pickled(content: bytes) -> tuple[str, str] | None:
    def named(module: bytes) -> tuple[str, str] | None:
        match = re.search(_CLASS % module, content, re.S)
        return match and (match[1].decode(), match[2].decode())

    is_joblib = b"joblib.numpy_pickle" in content
    form, loader = ("a joblib file", "joblib") if is_joblib else ("a pickle", "pickle")
    loading = f"{_UNRUN} with `model = {loader}.load(...)`, and then call"
    if named(rb"dtree_export\.api") and not named(rb"dtree_export\.sklearn"):
        return f"{form} of a `dtree_export.Tree`", f'{loading} `model.save("tree.json")`.'
    # A selector of columns may have an ensemble within it, and be followed by one tree.
    if not named(rb"sklearn\.feature_selection"):
        if found := named("|".join(_LIBRARIES).encode()):
            return f"{form} of {_LIBRARIES[found[0]]} model, an ensemble of trees", _ENSEMBLE
        if found := named(rb"sklearn\.ensemble"):
            return f"{form} of a scikit-learn {found[1]}, an ensemble", _ENSEMBLE
    if not (found := named(rb"sklearn|dtree_export")):
        return None
    what = f"{form} of a scikit-learn {found[1]}"
    if len(content) < _MOST_UNPACKED and not named(rb"sklearn\.tree|dtree_export"):
        return f"{what}, with no decision tree in it", _TABLE
    return what, f"{loading} {_CONVERT}."
