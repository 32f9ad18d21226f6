"""XML in and out. Tags lose their namespaces, so that every version of PMML reads alike."""

import json
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder, indent, tostring
from xml.parsers import expat

from dtree_export.errors import ExportError
from dtree_export.model.tree import MAX_DEPTH
from dtree_export.support.formatting import quoted

# Predicates, expressions and derived fields within one another.
MAX_NESTING = 40
# More than 64 MB of any real tree has. Empty tags could otherwise fill gigabytes.
MAX_ELEMENTS = 1_500_000
TOO_DEEP = f"it is nested past the limit of {MAX_DEPTH} splits"

_ENCODING = re.compile(rb"""\s*<\?xml[^>]{1,100}encoding\s*=\s*["']([\w.-]+)""")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Refusal(Exception):
    """Why a file cannot be read, as a clause, and what to do about it, as a sentence."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}. {remedy}".strip())


def parse_xml(content: bytes) -> Element:
    """Return the root element. With no DOCTYPE, there is no entity to expand or fetch."""
    builder, depth, elements = TreeBuilder(), 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, elements
        depth, elements = depth + 1, elements + 1
        if depth > MAX_DEPTH + MAX_NESTING:
            raise Refusal(TOO_DEEP)
        if elements > MAX_ELEMENTS:
            raise Refusal(f"it is past the limit of {MAX_ELEMENTS:,} XML elements")
        builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def doctype(*_: object) -> None:
        raise Refusal("it has a DOCTYPE, which PMML does not use", "Remove that line.")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, doctype
    try:
        parser.Parse(_decoded(content).lstrip(), True)
    except expat.ExpatError as error:
        raise Refusal(f"it is not valid XML: {error}") from None
    return builder.close()


def _decoded(content: bytes) -> str:
    """A byte order mark outranks the declaration, which editors and shells leave as it was."""
    declared = _ENCODING.match(content)
    encoding = declared[1].decode() if declared else json.detect_encoding(content)
    if declared and encoding.lower().startswith("utf"):
        # As the declaration could be read, this is not UTF-16, whatever it says.
        encoding = "utf-8"
    try:
        return content.decode(encoding)
    except (LookupError, ValueError):
        raise Refusal(f"it cannot be read as {encoding} text", "Save it as UTF-8.") from None


def required(element: Element, attribute: str) -> str:
    text = element.get(attribute)
    if text is None:
        raise Refusal(f"one of its {element.tag} elements has no {attribute}")
    return text


def parts(element: Element) -> Iterator[Element]:
    """Yield the children that say something in PMML itself."""
    return (child for child in element if child.tag != "Extension")


def make(tag: str, *children: Element, text: str | None = None, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = text or None
    element.extend(children)
    return element


def is_same(one: Element, other: Element) -> bool:
    """Compare two elements, but for their indentation."""
    if (one.tag, one.attrib, len(one)) != (other.tag, other.attrib, len(other)):
        return False
    return all(map(is_same, one, other)) if len(one) else one.text == other.text


def to_text(root: Element) -> str:
    indent(root)
    # A parser would turn a bare CR into LF.
    text = tostring(root, "unicode").replace("\r", "&#13;")
    if found := _NOT_XML.search(text):
        before = re.split('[>"]', text[: found.start()][-20:])[-1]
        after = re.split('[<"]', text[found.start() :][:20])[0]
        raise ExportError(
            f"PMML cannot hold this tree: XML has no way to write the character {found[0]!a} of "
            f"{quoted(before + after)}. Remove it from the table or the tree."
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
