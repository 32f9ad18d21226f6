"""Our own Extension element, which holds what PMML has no word for."""

import json
from typing import Any
from xml.etree.ElementTree import Element

from dtree_export.errors import InvalidTreeError
from dtree_export.formats.dtree.document import check_document
from dtree_export.formats.dtree.schema import FORMAT
from dtree_export.formats.pmml.markup import make
from dtree_export.model.columns import Column

EXTENDER = "dtree-export"


def extension(data: object) -> Element:
    return make("Extension", extender=EXTENDER, value=json.dumps(data))


def extension_data(element: Element) -> dict[str, Any]:
    """Return what we put in an element's Extension, or nothing."""
    found = element.find(f"Extension[@extender='{EXTENDER}']")
    try:
        data = {} if found is None else json.loads(found.get("value", ""))
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def extension_column(field: Element, *, is_target: bool = False) -> Column | None:
    """Return the column in a DataField's Extension, if there is a valid one."""
    part = extension_data(field)
    if not part:
        return None
    # The schema checks whole documents, so put the column in the smallest one.
    labels = part.get("values") if is_target else None
    document = {
        "format": FORMAT,
        "target": part if is_target else {"name": "target", "type": "number"},
        "features": [] if is_target else [part],
        "tree": {"predict": labels[0] if isinstance(labels, list) and labels else 0},
    }
    try:
        target, features = check_document(document)
    except InvalidTreeError:
        return None
    return target if is_target else features[0]
