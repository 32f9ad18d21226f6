"""The first lines of a generated file, which say how it was made and from which tree."""

import hashlib
import json
import re
import shlex
from dataclasses import dataclass, fields
from typing import Any, cast

from dtree_export.codegen.options import DEFAULT_NAME, CodeOptions
from dtree_export.formats.dtree.document import to_document
from dtree_export.model.interpreter import Unseen
from dtree_export.model.tree import Model
from dtree_export.support.files import GENERATED_MARK
from dtree_export.support.options import checked, declared


@dataclass(frozen=True)
class Settings:
    """A language, and a value for each of `CodeOptions`."""

    language: str
    unseen: Unseen = "auto"
    proba: bool = False
    name: str = DEFAULT_NAME
    dialect: str | None = None
    leaf: bool = False
    bare: bool = False
    package: str | None = None
    table: str | None = None

    @classmethod
    def of(cls, language: str, given: CodeOptions) -> "Settings":
        return cls(language, **cast(dict[str, Any], given))

    @property
    def target(self) -> str:
        """The name of the emitter's module, the runner's module and the folder of templates."""
        return f"{self.language}_bare" if self.bare else self.language

    @property
    def chosen(self) -> CodeOptions:
        """The options that differ from their defaults."""
        own = (x.name for x in fields(self)[1:] if getattr(self, x.name) != x.default)
        return cast(CodeOptions, {name: getattr(self, name) for name in own})


def digest(model: Model) -> str:
    """Identify a tree by its document, whatever the layout of its file."""
    document = json.dumps(to_document(model), sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(document.encode()).hexdigest()[:32]


def shell_word(text: str) -> str:
    """Quote for a shell. Double quotes leave dbt's `{{ ref('loans') }}` whole, and suit Windows."""
    single = shlex.quote(text)
    return single if single == text or re.search(r'["$`!\\]', text) else f'"{text}"'


def flags(options: CodeOptions) -> list[str]:
    """Return options as the words of a command."""
    words = []
    for name, value in options.items():
        words += [f"--{name}"] if value is True else [f"--{name}", shell_word(str(value))]
    return words


def header(model: Model, options: Settings) -> list[str]:
    """Return the lines of a generated file's first comment."""
    stated: CodeOptions = {"unseen": options.unseen}
    return [
        f"{GENERATED_MARK}. To change it, change the tree and export again.",
        " ".join(["Options: --to", options.language, *flags(stated | options.chosen)]),
        f"Tree: {digest(model)}",
    ]


def text_of(content: bytes) -> str:
    """Decode a generated file in such a way that it can be written back, whatever it holds."""
    return content.decode("utf-8-sig", errors="surrogateescape")


def header_of(content: bytes) -> tuple[Settings, str] | None:
    """Return the options and the tree's digest, if a file has its header."""
    if content.startswith(b"PK\x03\x04"):
        from dtree_export.support.xlsx import document_property

        # A workbook is a zip, and has the header among its properties.
        return read_header(document_property(content, "description"))
    return read_header(text_of(content))


def read_header(code: str) -> tuple[Settings, str] | None:
    """Return the options and the tree's digest, if the code has its header."""
    found = re.search(r"Options: --to (\w+)( --.*)\n\W*Tree: (sha256:\w+)", code)
    if found is None:
        return None
    given: dict[str, object] = {}
    try:
        words = iter(shlex.split(found[2]))
        for word in words:
            name = word.removeprefix("--")
            given[name] = True if declared(CodeOptions)[name].kind is bool else next(words)
        return Settings.of(found[1], checked(CodeOptions, given)), found[3]
    except (KeyError, StopIteration, ValueError):
        return None
