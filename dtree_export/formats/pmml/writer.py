"""Writes a tree as a TreeModel of PMML 4.4."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

from dtree_export.errors import ExportError
from dtree_export.formats.pmml import columns
from dtree_export.formats.pmml.extension import (
    EXTENDER,
    extension,
)
from dtree_export.formats.pmml.markup import make, to_text
from dtree_export.model.columns import Column, Value, as_text
from dtree_export.model.conditions import is_any_value
from dtree_export.model.interpreter import Unseen, refuses_unseen
from dtree_export.model.tree import Model, Node
from dtree_export.model.value_sets import CategorySet, ValueSet, known

LEAF_OUTPUT = "node"


def to_pmml(model: Model, unseen: Unseen, header: Sequence[str], *, leaf: bool = False) -> str:
    """Return the file's text. With `leaf`, one more output is the number of the node."""
    target = model.target
    if target.name in model.by_name:
        raise ExportError(
            f"PMML cannot hold this tree: its target and a feature are both named {target.name!r}. "
            "Rename one in the tree's file."
        )
    prefix, used = columns.free_prefix([target.name, *model.by_name]), {x.name for x in model.used}
    features = {
        x.name: replace(x, open=bool(x.values) and not refuses_unseen(x, unseen))
        for x in model.features
    }
    written = {
        name: columns.write_feature(feature, prefix, is_used=name in used)
        for name, feature in features.items()
    }
    derived = [field for each in written.values() for field in each.derived]
    # A row that fails the root's predicate gets no answer, which is PMML's way to refuse one.
    closed = [x for x in model.used if x.values and not features[x.name].open]
    is_seen = _joined("and", [_is_seen(written[x.name].tested, x) for x in closed])
    nodes = _Nodes(model, written)
    outputs = list(_outputs(model, leaf))
    tree = make(
        "TreeModel",
        extension({"smoothing": model.smoothing, "source": model.source}),
        make(
            "MiningSchema",
            *(each.mining for each in written.values()),
            make("MiningField", name=target.name, usageType="target"),
        ),
        *[make("Output", *outputs)] * bool(outputs),
        *[make("LocalTransformations", *derived)] * bool(derived),
        nodes.element(model.root, is_seen),
        functionName="regression" if model.is_regression else "classification",
        missingValueStrategy="defaultChild" if nodes.routes_missing else "lastPrediction",
        noTrueChildStrategy="returnLastPrediction",
    )
    remark = "".join(f"\n      {line}" for line in header) + "\n    "
    fields = [*(each.data for each in written.values()), columns.target_field(target)]
    needs_function = any(map(columns.needs_function, written.values()))
    root = make(
        "PMML",
        make("Header", make("Application", name=EXTENDER), make("Annotation", text=remark)),
        make("DataDictionary", *fields, numberOfFields=str(len(fields))),
        *[make("TransformationDictionary", columns.lower_case_function())] * needs_function,
        tree,
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    return to_text(root)


def output_names(model: Model) -> list[str]:
    """Name the output for each class's probability, and last the one for the node."""
    names = [*(f"probability({as_text(x)})" for x in model.target.values), LEAF_OUTPUT]
    taken = {model.target.name, *model.by_name}
    while not taken.isdisjoint(names):
        names = [f"output {name}" for name in names]
    return names


def _outputs(model: Model, leaf: bool) -> Iterator[Element]:
    *shares, node = output_names(model)
    number = {"optype": "continuous", "dataType": "double", "feature": "probability"}
    for name, label in zip(shares, model.target.values, strict=True):
        if model.has_probabilities:
            yield make("OutputField", name=name, value=as_text(label), **number)
    if leaf:
        text = {"optype": "categorical", "dataType": "string", "feature": "entityId"}
        yield make("OutputField", name=node, **text)


def _is_seen(field: str, feature: Column) -> Element:
    is_known = _membership(field, feature, list(feature.values), negated=False)
    return _joined("or", [is_known, _simple(field, "isMissing")])


class _Nodes:
    def __init__(self, model: Model, written: Mapping[str, columns.Written]) -> None:
        self.model, self.written = model, written
        # Default children keep the predicates simple. JPMML is slow to load compound ones.
        self.routes_missing = any(split.missing is not None for split in model.splits)
        self.has_distributions = model.has_probabilities
        # Where the counts alone give the probabilities, they are not said twice.
        self.is_plain = not model.smoothing and all(
            node.stats.size and not node.stats.weights for node in model.nodes
        )

    def element(self, node: Node, predicate: Element) -> Element:
        model, size = self.model, node.stats.size
        element = make(
            "Node", predicate, id=str(model.number(node)), score=as_text(node.prediction)
        )
        if size is not None and not model.is_stale:
            element.set("recordCount", str(size))
        if self.has_distributions:
            element.extend(list(self.distribution(node)))
        if node.split:
            feature = model.by_name[node.split.feature]
            field = self.written[feature.name].tested
            if (taker := node.split.missing) is not None:
                element.set("defaultChild", str(model.number(node.children[taker])))
            for child, values in zip(node.children, node.split.partition(feature), strict=True):
                test = _predicate(field, feature, values)
                if taker is None and self.routes_missing:
                    # An unknown predicate would ask for a default child, and the row stops here.
                    test = _joined("and", [_simple(field, "isNotMissing"), test])
                element.append(self.element(child, test))
        return element

    def distribution(self, node: Node) -> Iterator[Element]:
        shares, stats = self.model.probabilities(node) or {}, node.stats
        amounts = (stats.weights if stats.counts is None else stats.counts) or {}
        for label in sorted({*shares, *amounts}, key=self.model.target.positions.__getitem__):
            amount = as_text(amounts.get(label, 0))
            element = make("ScoreDistribution", value=as_text(label), recordCount=amount)
            if not self.is_plain:
                element.set("probability", as_text(min(shares.get(label, 0.0), 1.0)))
            yield element


def _predicate(field: str, feature: Column, values: ValueSet) -> Element:
    """A missing value makes a comparison unknown, and so goes to the default child."""
    if not values.has_values:
        return _simple(field, "isMissing")
    if is_any_value(feature, values):
        return make("True") if values.missing else _simple(field, "isNotMissing")
    if isinstance(values, CategorySet):
        listed = known(feature, values._replace(inverted=False))
        return _membership(field, feature, listed, negated=values.inverted)
    if values.at_most < math.inf:
        return _simple(field, "lessOrEqual", values.at_most)
    return _simple(field, "greaterThan", values.above)


def _membership(field: str, feature: Column, values: list[Value], *, negated: bool) -> Element:
    # An Array cannot hold a backslash before its closing quote, and readers differ on the others.
    listed = [text for text in map(as_text, values) if "\\" not in text]
    if len(listed) == 1:
        listed = []
    alone = [x for x in map(as_text, values) if "\\" in x or not listed]
    tests = [_simple(field, "notEqual" if negated else "equal", text) for text in alone]
    if listed:
        is_real = feature.kind == "number"
        words = listed if is_real else ['"' + text.replace('"', '\\"') + '"' for text in listed]
        kind = "real" if is_real else "string"
        array = make("Array", text=" ".join(words), n=str(len(words)), type=kind)
        operator = "isNotIn" if negated else "isIn"
        tests.insert(0, make("SimpleSetPredicate", array, field=field, booleanOperator=operator))
    return _joined("and" if negated else "or", tests)


def _simple(field: str, operator: str, value: Value | None = None) -> Element:
    element = make("SimplePredicate", field=field, operator=operator)
    if value is not None:
        element.set("value", as_text(value))
    return element


def _joined(operator: str, tests: list[Element]) -> Element:
    if len(tests) > 1:
        return make("CompoundPredicate", *tests, booleanOperator=operator)
    return tests[0] if tests else make("True")
