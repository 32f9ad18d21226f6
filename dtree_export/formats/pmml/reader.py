"""Reads a TreeModel of PMML 3 or 4 as a tree that gives the same answers."""

from dataclasses import replace
from xml.etree.ElementTree import Element

from dtree_export.errors import ModelError, notice
from dtree_export.formats.dtree.counts import count_faults
from dtree_export.formats.dtree.document import check_document, to_document
from dtree_export.formats.pmml.answers import Answers, without_redundant_weights
from dtree_export.formats.pmml.extension import (
    extension_column,
    extension_data,
)
from dtree_export.formats.pmml.inputs import Inputs
from dtree_export.formats.pmml.markup import Refusal, parse_xml, parts
from dtree_export.formats.pmml.nodes import Builder
from dtree_export.formats.pmml.routing import Place
from dtree_export.model.columns import Column
from dtree_export.model.tree import CURRENT, UNCHECKED, Model, walk
from dtree_export.support.formatting import named, quoted

_NOT_MODELS = ("Header", "MiningBuildTask", "DataDictionary", "TransformationDictionary")
_ONE_TREE = "Export a single decision tree, or train one on the table with `dtree-export train`."


def from_pmml(content: bytes, name: str) -> Model:
    """Build the model of a file's TreeModel, or say why there can be none."""
    try:
        model, unanswered = _read(parse_xml(content))
    except Refusal as refusal:
        raise ModelError(f"{name} cannot be read as a PMML tree: {refusal}") from None
    check_document(to_document(model), name)
    if unanswered:
        notice(
            f"{name} gives no answer for some values of {named(unanswered)}, such as missing "
            "ones. Such a row gets the answer of the node at which it stops."
        )
    return model


def _read(document: Element) -> tuple[Model, list[str]]:
    tree, root = _tree_model(document)
    inputs = Inputs(document, tree)
    field = inputs.target()
    answers = Answers(tree, root, field)
    # Rows that fail the root's predicate get no answer, so it matters only if the Target has one.
    if answers.default and root.find("True") is None:
        raise Refusal("its root has a predicate, and its Target a default", "Remove either.")
    builder = Builder(tree, root, inputs.scope, answers)
    built = builder.node(Place(root), {})
    if built is None:
        raise Refusal("it gives no answer for any row")
    used = {node.split.feature for node, _ in walk(built) if node.split}
    own, training = extension_data(tree), {"algorithm": "PMML"}
    model = Model(
        _target(answers.column, extension_column(field, is_target=True)),
        inputs.features(used),
        built,
        source=own.get("source"),
        training=training | ({"rows": built.stats.size} if built.stats.size else {}),
    )
    if answers.has_probabilities and answers.is_counted:
        smoothing = own.get("smoothing")
        is_sound = isinstance(smoothing, int | float) and 0 < smoothing < 1e300
        model = without_redundant_weights(model, own["smoothing"] if is_sound else 0)
    counted = UNCHECKED if any(count_faults(model)) else CURRENT
    unanswered = [x.name for x in model.features if x.name in builder.unanswered]
    return replace(model, counted=counted), unanswered


def _tree_model(document: Element) -> tuple[Element, Element]:
    """Return the first model that is meant for scoring, and its root node."""
    if document.tag != "PMML":
        raise Refusal(f"its root element is {quoted(document.tag)}, not PMML")
    models = [part for part in parts(document) if part.tag not in _NOT_MODELS]
    tree = next((x for x in models if x.get("isScorable") not in ("false", "0")), None)
    if tree is None:
        raise Refusal("it holds no model that is meant for scoring", _ONE_TREE)
    if tree.tag == "MiningModel":
        raise Refusal("it holds an ensemble or a chain of models, a MiningModel", _ONE_TREE)
    if tree.tag != "TreeModel":
        raise Refusal(f"its model is a {quoted(tree.tag)}, not a TreeModel", _ONE_TREE)
    root = tree.find("Node")
    if root is None:
        raise Refusal("its TreeModel has no Node")
    if any(True for tag in ("Regression", "DecisionTree") for _ in root.iter(tag)):
        raise Refusal("its nodes hold models of their own", _ONE_TREE)
    return tree, root


def _target(found: Column, own: Column | None) -> Column:
    """Our Extension adds the costs and the positive class, which decide no answer."""
    is_same = own and (own.name, own.kind, own.values) == (found.name, found.kind, found.values)
    return own if own and is_same else found
