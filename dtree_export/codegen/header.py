"""The first lines of a generated file, which say how it was made and from which tree."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import cast

from dtree_export.codegen.options import DEFAULT_NAME
from dtree_export.formats.dtree.document import to_document
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import Model
from dtree_export.support.files import GENERATED_MARK


@dataclass(frozen=True)
class Settings:
    """A language, and those of the options that it takes."""

    language: str
    unseen: Unseen = "auto"
    proba: bool = False
    name: str = DEFAULT_NAME
    dialect: str | None = None


def digest(model: Model) -> str:
    """Identify a tree by its document, whatever the layout of its file."""
    document = json.dumps(to_document(model), sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(document.encode()).hexdigest()[:32]


def header(model: Model, options: Settings) -> list[str]:
    """Return the lines of a generated file's first comment."""
    flags = f"--to {options.language} --unseen {options.unseen}"
    flags += " --proba" if options.proba else ""
    flags += f" --name {options.name}" if options.name != DEFAULT_NAME else ""
    flags += f" --dialect {options.dialect}" if options.dialect else ""
    return [
        f"{GENERATED_MARK}. To change it, change the tree and export again.",
        f"Options: {flags}",
        f"Tree: {digest(model)}",
    ]


def read_header(code: str) -> tuple[Settings, str] | None:
    """Return the options and the tree's digest, if the code has its header."""
    found = re.search(
        r"Options: --to (\w+) --unseen (auto|error|fallback)( --proba)?(?: --name (\w+))?"
        r"(?: --dialect (\w+))?\s+\W+Tree: (sha256:\w+)",
        code,
    )
    if found is None:
        return None
    unseen: Unseen = cast(Unseen, found[2])
    return Settings(found[1], unseen, bool(found[3]), found[4] or DEFAULT_NAME, found[5]), found[6]
