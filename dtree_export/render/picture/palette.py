"""The colours of a picture."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from dtree_export.errors import OptionError, option
from dtree_export.model import figures
from dtree_export.model.classes import named_class
from dtree_export.model.columns import Value, as_text
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import counted, percent, visible

INK, SOFT_INK, LINE, PAPER = "#1b2430", "#4f5a68", "#c3cad3", "#ffffff"
# Petroff's ten colours ("Accessible Color Sequences for Data Visualization", 2021), which stay
# apart under each kind of colour blindness. More would not, so further classes are lighter
# or darker, and get a stripe.
_COLOURS = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
_COOL, _WARM = _COLOURS[0], _COLOURS[6]
_SCALE = {"low": "#f0f6fc", "high": "#4495e0"}
_SCALE_STEPS = 5
# Colours this near in red, green and blue are easily taken for each other.
_LEAST_DISTANCE = 110
# How much of its class's colour a node has, at the least and at the most.
_PALEST, _DEEPEST = 0.06, 0.55


class Swatch(NamedTuple):
    """A colour, with perhaps a stripe along its middle."""

    colour: str
    stripe: str | None = None


_REST = Swatch("#dde1e6")

# The parts of a bar, each with its share of the length.
Bar = tuple[tuple[Swatch, float], ...]


def blend(start: str, end: str, share: float) -> str:
    """Return the colour that lies `share` of the way from one to another."""
    channels = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()


_SWATCHES = [
    *(Swatch(colour) for colour in _COLOURS),
    *(Swatch(blend(colour, PAPER, 0.45), INK) for colour in _COLOURS),
    *(Swatch(blend(colour, "#000000", 0.4), PAPER) for colour in _COLOURS),
]


@lru_cache(maxsize=1024)
def ink_on(fill: str) -> str:
    """Return the colour of text that has more contrast with a fill, by WCAG's luminance."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(fill[1:]))
    return INK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.21 else PAPER


@lru_cache(maxsize=1024)
def _tint(colour: str, strength: float) -> str:
    return blend(PAPER, colour, _PALEST + (_DEEPEST - _PALEST) * strength)


@dataclass(frozen=True)
class ClassPalette:
    """A swatch for each class, or for thirty of them and one for the rest."""

    swatches: Mapping[Value, Swatch]
    classes: int
    # Of two classes: the one whose rate sets the shade, and the rate at which the answer turns.
    positive: Value | None = None
    turning_rate: float = 0.5

    def swatch(self, label: Value) -> Swatch:
        return self.swatches.get(label, _REST)

    def colour(self, node: Node) -> str:
        return self.swatch(node.prediction).colour

    def chip(self, node: Node) -> Swatch | None:
        """Return a leaf's own swatch, where there are too many classes for a tint to tell."""
        return self.swatch(node.prediction) if self.classes > len(_COLOURS) else None

    def fill(self, node: Node) -> str:
        """Shade a node by its rate or, of more than two classes, by its purity."""
        if not (shares := node.stats.shares):
            return PAPER if node.children else _tint(self.colour(node), 0.5)
        if self.positive is None:
            return _tint(self.colour(node), shares.get(node.prediction, 0) ** 2)
        return self._shade(shares.get(self.positive, 0))

    def _shade(self, rate: float) -> str:
        # The colour turns where the answer does, so that a costly rare class still shows.
        is_high, turn = rate > self.turning_rate, self.turning_rate
        swatch = next(
            x for label, x in self.swatches.items() if (label == self.positive) == is_high
        )
        strength = (rate - turn) / (1 - turn) if is_high else 1 - rate / turn
        return _tint(swatch.colour, strength)

    def bar(self, node: Node) -> Bar:
        shares = node.stats.shares or {}
        parts = [
            (swatch, shares[label]) for label, swatch in self.swatches.items() if label in shares
        ]
        rest = sum(share for label, share in shares.items() if label not in self.swatches)
        return (*parts, (_REST, rest)) if rest else tuple(parts)

    def legend(self) -> list[tuple[Swatch, str]]:
        entries = [(swatch, visible(as_text(label))) for label, swatch in self.swatches.items()]
        rest = self.classes - len(entries)
        if self.classes > len(_COLOURS):
            entries.sort(key=lambda entry: entry[1].casefold())
        if self.positive is not None:
            entries += [
                (Swatch(self._shade(rate)), figures.share_of(percent(rate), self.positive))
                for rate in (0, self.turning_rate, 1)
            ]
        return entries + [(_REST, counted(rest, "other class", "other classes"))] * (rest > 0)


@dataclass(frozen=True)
class ScalePalette:
    """One colour to another, from a regression tree's least answer to its greatest."""

    least: float
    greatest: float
    low: str
    high: str

    def _share(self, node: Node) -> float:
        # Halves, as the whole range can overflow.
        span = self.greatest / 2 - self.least / 2
        return (float(node.prediction) / 2 - self.least / 2) / span if span else 1.0

    def _shade(self, share: float) -> str:
        return blend(self.low, self.high, share)

    def colour(self, node: Node) -> str:
        return self.high

    def chip(self, node: Node) -> None:
        return None

    def fill(self, node: Node) -> str:
        return self._shade(self._share(node))

    def bar(self, node: Node) -> Bar:
        share = 0.03 + 0.97 * self._share(node)
        return (Swatch(INK), share), (_REST, 1 - share)

    def legend(self) -> list[tuple[Swatch, str]]:
        steps = [step / (_SCALE_STEPS - 1) for step in range(_SCALE_STEPS)]
        return [
            (
                Swatch(self._shade(share)),
                figures.rounded(self.least * (1 - share) + self.greatest * share),
            )
            for share in (steps if self.least < self.greatest else [1.0])
        ]


Palette = ClassPalette | ScalePalette


def palette_for(
    model: Model, shown: Iterable[Node], colours: Mapping[str, str] | None = None
) -> Palette:
    """Choose colours. Past thirty classes, the answers `shown` come first, then the largest."""
    colours = colours or {}
    if model.is_regression:
        if not colours.keys() <= _SCALE.keys():
            example = option("colors", {"low": "white", "high": "green"})
            raise OptionError(f"A regression tree has no classes. Colour it as in {example}.")
        answers = [float(node.prediction) for node in model.nodes]
        return ScalePalette(min(answers), max(answers), **{**_SCALE, **colours})
    labels, positive = model.target.values, model.positive
    answered, counts = {node.prediction for node in shown}, model.root.stats.counts or {}
    ranked = sorted(labels, key=lambda label: (label not in answered, -counts.get(label, 0)))
    chosen = sorted(ranked[: len(_SWATCHES)], key=model.target.positions.__getitem__)
    swatches = dict(zip(chosen, _SWATCHES, strict=False))
    if positive is not None:
        swatches = {label: Swatch(_WARM if label == positive else _COOL) for label in labels}
    given = {named_class(model.target, name, "colors"): x for name, x in colours.items()}
    swatches = _with_given(swatches, given)
    if positive is None or len(labels) != 2 or not model.root.stats.shares:
        return ClassPalette(swatches, len(labels))
    return ClassPalette(swatches, 2, positive, turning_rate(model))


def _with_given(swatches: dict[Value, Swatch], given: Mapping[Value, str]) -> dict[Value, Swatch]:
    """Put in the user's colours. Another class that would look like one of them takes a spare."""

    def is_apart(swatch: Swatch) -> bool:
        own = bytes.fromhex(swatch.colour[1:])
        return all(math.dist(own, bytes.fromhex(x[1:])) > _LEAST_DISTANCE for x in given.values())

    kept = {label: x for label, x in swatches.items() if label not in given and is_apart(x)}
    spares = (x for x in _SWATCHES if x not in kept.values() and is_apart(x))
    own = {label: Swatch(colour) for label, colour in given.items()}
    return {
        label: own.get(label) or kept.get(label) or next(spares, swatch)
        for label, swatch in (swatches | own).items()
    }


def turning_rate(model: Model) -> float:
    """Return the positive class's rate at which either of two answers costs the same."""
    costs = {label: model.target.costs.get(label, 1) for label in model.target.values}
    other = sum(cost for label, cost in costs.items() if label != model.positive)
    return min(max(other / sum(costs.values()), 1e-9), 1 - 1e-9)
