"""Reads what a TreeModel answers: its target, each node's score, and its class distribution."""

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

from dtree_export.formats.pmml.fields import as_value, listed, type_of
from dtree_export.formats.pmml.markup import Refusal, required
from dtree_export.formats.pmml.terms import NUMBER_TYPES, parse
from dtree_export.model.columns import Column, Value
from dtree_export.model.tree import MAX_CLASSES, Model, Node, Stats
from dtree_export.support.floats import single

# Evaluators divide probabilities by their sum, which may be a few bits off 1.
ROUNDING = 1e-12

_TO_INTEGER = {"round": lambda x: math.floor(x + 0.5), "ceiling": math.ceil, "floor": math.floor}


class Answers:
    """`field` is the target's DataField."""

    def __init__(self, tree: Element, root: Element, field: Element) -> None:
        function = tree.get("functionName")
        if function not in ("classification", "regression"):
            raise Refusal("its functionName is neither classification nor regression")
        self.name, self.is_regression = required(field, "name"), function == "regression"
        self.type = type_of(field) if type_of(field) in NUMBER_TYPES else "string"
        self.is_single = "float" in (tree.get("mathContext"), tree.get("x-mathContext"))
        targets = tree.iterfind("Targets/Target")
        own = (target for target in targets if target.get("field") in (None, self.name))
        self.target = next(own, Element("Target"))
        self.labels: dict[str, Value] = {}
        for text in () if self.is_regression else listed(field):
            self.label(text)
        shares = list(root.iter("ScoreDistribution"))
        self.has_probabilities = any("probability" in share.attrib for share in shares)
        texts = {share.get("recordCount", "0") for share in shares}
        # sklearn2pmml writes shares, which are whole in a pure leaf.
        amounts = [_amount(text) for text in texts]
        self.is_counted = all(x.is_integer() for x in amounts) and max(amounts, default=0) > 1
        self.default = self._default()

    @property
    def column(self) -> Column:
        if self.is_regression:
            return Column(self.name, "number")
        return Column(self.name, "category", tuple(dict.fromkeys(self.labels.values())))

    def label(self, text: str) -> Value:
        if text not in self.labels:
            self.labels[text] = as_value(parse(text, self.type.replace("float", "double")))
            # A number may have a few spellings.
            if len(self.labels) > MAX_CLASSES and len(self.column.values) > MAX_CLASSES:
                raise Refusal(f"it is past the limit of {MAX_CLASSES:,} classes")
        return self.labels[text]

    def number(self, text: str) -> float:
        """Return a regression's answer, once the Target has bounded, rescaled and rounded it."""
        target, kind = self.target, "float" if self.is_single else "double"
        narrow = single if self.is_single else float
        number = max(parse(text, kind), parse(target.get("min", "-inf"), kind))
        number = min(number, parse(target.get("max", "inf"), kind))
        number = narrow(number * parse(target.get("rescaleFactor", "1"), kind))
        number = narrow(number + parse(target.get("rescaleConstant", "0"), kind))
        if math.isfinite(number) and (cast := _TO_INTEGER.get(target.get("castInteger", ""))):
            number = float(cast(number))
        number = single(number) if self.type == "float" else number
        if not math.isfinite(number):
            raise Refusal("one of its scores is infinite")
        return number

    def _default(self) -> Node | None:
        """The Target may answer for the rows that the nodes do not."""
        values = self.target.findall("TargetValue")
        if self.is_regression:
            text = values[0].get("defaultValue") if values else None
            return None if text is None else Node(self.number(text))
        priors = {
            self.label(required(value, "value")): prior
            for value in values
            if (prior := _amount(value.get("priorProbability", "0")))
        }
        return Node(_commonest(priors), Stats(weights=priors)) if priors else None

    def stats(self, node: Element) -> Stats:
        if self.is_regression:
            text = node.get("recordCount")
            is_whole = text is not None and _amount(text).is_integer()
            return Stats(rows=int(_amount(text))) if is_whole else Stats()
        shares = node.findall("ScoreDistribution")
        if not shares:
            return Stats()
        amounts = self._amounts(shares, "recordCount")
        weights = None if self.is_counted and not self.has_probabilities else amounts or None
        if "probability" in shares[0].attrib:
            total = math.fsum(amounts.values()) or 1
            given = self._amounts(shares, "probability")
            weights = {label: share * total for label, share in given.items()} or None
        counts = {label: int(rows) for label, rows in amounts.items()}
        return Stats(counts if self.is_counted or not weights else None, weights)

    def _amounts(self, shares: list[Element], key: str) -> dict[Value, float]:
        pairs = ((self.label(required(x, "value")), _amount(x.get(key, "0"))) for x in shares)
        return {label: amount for label, amount in pairs if amount}

    def node(self, element: Element | None, children: Sequence[Node] = ()) -> Node:
        """Return an element's answer and figures. What it lacks comes from the children."""
        stats = Stats() if element is None else self.stats(element)
        if children and stats == Stats():
            stats = _total([child.stats for child in children])
        if element is not None and (score := element.get("score")) is not None:
            return Node(self.number(score) if self.is_regression else self.label(score), stats)
        if shares := stats.shares:
            return Node(_commonest(shares), stats)
        if not children:
            raise Refusal("one of its leaves has no score")
        weights = [child.stats.size or 0 for child in children]
        weights = weights if any(weights) else [1] * len(children)
        pairs = list(zip((child.prediction for child in children), weights, strict=True))
        if self.is_regression:
            return Node(sum(float(x) * (weight / sum(weights)) for x, weight in pairs), stats)
        return Node(_commonest(Counter(label for label, _ in pairs)), stats)


@functools.lru_cache(maxsize=1024)
def _amount(text: str) -> float:
    amount: float = parse(text, "double")
    if not 0 <= amount < 1e300:
        raise Refusal("one of its counts or probabilities is negative or infinite")
    return amount


def _commonest(amounts: Mapping[Value, float]) -> Value:
    return max(amounts, key=amounts.__getitem__)


def _total(parts: list[Stats]) -> Stats:
    counts: Counter[Value] = Counter()
    weights: Counter[Value] = Counter()
    for part in parts:
        counts.update(part.counts)
        weights.update(part.weights)
    rows = [part.rows for part in parts]
    return Stats(
        dict(counts) if all(part.counts is not None for part in parts) else None,
        dict(weights) or None,
        None if None in rows else sum(filter(None, rows)),
    )


def without_redundant_weights(model: Model, smoothing: float) -> Model:
    """Drop the weights that stand for a file's probabilities, if its counts give the same."""

    def stripped(node: Node) -> Node:
        children = tuple(map(stripped, node.children))
        return node._replace(stats=node.stats._replace(weights=None), children=children)

    plain = replace(model, root=stripped(model.root), smoothing=smoothing)
    for node, twin in zip(model.nodes, plain.nodes, strict=True):
        given, found = model.probabilities(node) or {}, plain.probabilities(twin) or {}
        if any(abs(given.get(x, 0) - found.get(x, 0)) > ROUNDING for x in {*given, *found}):
            return model
    return plain
