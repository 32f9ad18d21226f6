"""Brings a `dtree/1` tree up to date, so that `predict` goes on reading its rows as it did.

That format left the reading of cells to `source` and to the table reader. Here all of it becomes
keys of the features that the tree splits on.
"""

from dataclasses import replace

from dtree_export.formats.dtree.counts import count_faults
from dtree_export.model.cells import ANY_UNIT, MARKERS, CellRule, as_marker, case_tells_apart
from dtree_export.model.columns import Column
from dtree_export.model.tree import CURRENT, UNCHECKED, Model, Stats


def from_dtree_1(model: Model) -> Model:
    used = {feature.name for feature in model.used}
    features = (_migrated(model, x) if x.name in used else x for x in model.features)
    # The old format had no way to say that an imported tree's blanks are not known.
    if (model.training or {}).get("algorithm") == "scikit-learn":
        features = (replace(x, blanks=None) for x in features)
    has_counts = model.root.stats != Stats()
    # The old format let counts contradict each other.
    counted = UNCHECKED if any(count_faults(model)) else CURRENT if has_counts else None
    return replace(model, features=tuple(features), counted=counted)


def as_in_source(model: Model, column: Column) -> Column:
    """Give a column the markers, case and decimal mark that `source` has for the whole table."""
    source = model.source or {}
    if isinstance(markers := source.get("missing"), list):
        texts = dict.fromkeys(str(marker).strip() for marker in markers)
        column = replace(
            column, missing=tuple(as_marker(x) for x in texts if x and x not in MARKERS)
        )
    if column.kind == "number":
        # Signs such as % and $ were dropped, and `source` does not say which.
        decimal = source["decimal"] if source.get("decimal") in (".", ",") else None
        return replace(column, decimal=decimal, unit=ANY_UNIT)
    is_asked = source.get("keep_case") is True and column.kind == "string"
    return replace(column, keep_case=is_asked or case_tells_apart(column.values))


def _migrated(model: Model, feature: Column) -> Column:
    feature = as_in_source(model, feature)
    # A marker came before a value that was spelt like it: NA was missing, even beside Na.
    rule, given = CellRule(feature), (model.source or {}).get("missing")
    markers = map(str, given) if isinstance(given, list) else sorted(MARKERS)
    shadowed = rule.shadowed(markers)
    return replace(feature, aliases={**feature.aliases, **dict.fromkeys(shadowed)})
