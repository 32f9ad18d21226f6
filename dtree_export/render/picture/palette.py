"""The colours of a picture."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from dtree_export.model import figures
from dtree_export.model.columns import Value, as_text
from dtree_export.model.tree import Model, Node
from dtree_export.support.formatting import counted, visible

INK, SOFT_INK, LINE, PAPER = "#1b2430", "#4f5a68", "#c3cad3", "#ffffff"
# Petroff's ten colours ("Accessible Color Sequences for Data Visualization", 2021), which stay
# apart under each kind of colour blindness. More would not, so further classes get a stripe.
_COLOURS = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
_STRIPES = (None, PAPER, INK)
_SCALE_STEPS = 5


class Swatch(NamedTuple):
    """A colour, with perhaps a stripe along its middle."""

    colour: str
    stripe: str | None = None


_SWATCHES = [Swatch(colour, stripe) for stripe in _STRIPES for colour in _COLOURS]
_REST = Swatch("#dde1e6")

# The parts of a bar, each with its share of the length.
Bar = tuple[tuple[Swatch, float], ...]


def blend(start: str, end: str, share: float) -> str:
    """Return the colour that lies `share` of the way from one to another."""
    channels = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()


@dataclass(frozen=True)
class ClassPalette:
    """A swatch for each class, or for thirty of them and one for the rest."""

    swatches: Mapping[Value, Swatch]
    classes: int

    def colour(self, node: Node) -> str:
        return self.swatches.get(node.prediction, _REST).colour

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
        return entries + [(_REST, counted(rest, "other class", "other classes"))] * (rest > 0)


@dataclass(frozen=True)
class ScalePalette:
    """Light to dark blue, from a regression tree's least answer to its greatest."""

    least: float
    greatest: float

    def _share(self, node: Node) -> float:
        # Halves, as the whole range can overflow.
        span = self.greatest / 2 - self.least / 2
        return (float(node.prediction) / 2 - self.least / 2) / span if span else 1.0

    @staticmethod
    def _shade(share: float) -> str:
        return blend("#b5d7f2", "#08458c", share)

    def colour(self, node: Node) -> str:
        return self._shade(self._share(node))

    def bar(self, node: Node) -> Bar:
        share = 0.03 + 0.97 * self._share(node)
        return (Swatch(self.colour(node)), share), (_REST, 1 - share)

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


def palette_for(model: Model, shown: Iterable[Node]) -> Palette:
    """Choose colours. Past thirty classes, the answers `shown` come first, then the largest."""
    if model.is_regression:
        answers = [float(node.prediction) for node in model.nodes]
        return ScalePalette(min(answers), max(answers))
    labels = model.target.values
    answered, counts = {node.prediction for node in shown}, model.root.stats.counts or {}
    ranked = sorted(labels, key=lambda label: (label not in answered, -counts.get(label, 0)))
    chosen = sorted(ranked[: len(_SWATCHES)], key=model.target.positions.__getitem__)
    return ClassPalette(dict(zip(chosen, _SWATCHES, strict=False)), len(labels))
