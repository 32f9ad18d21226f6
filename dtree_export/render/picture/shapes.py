"""The three shapes that a picture is made of. Units are points, and y grows downward."""

from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]


class Style(NamedTuple):
    size: float
    colour: str
    is_bold: bool = False

    @property
    def leading(self) -> float:
        return self.size * 1.3


class Label(NamedTuple):
    """One line of text. `x` is its left end or, if `is_centred`, its middle; `y` its baseline."""

    text: str
    x: float
    y: float
    width: float
    style: Style
    is_centred: bool = False


class Rectangle(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: str | None = None
    line_width: float = 0.0
    radius: float = 0.0
    is_dashed: bool = False


class Edge(NamedTuple):
    """Six points: a straight line, a cubic curve, and a straight line."""

    points: Sequence[Point]
    width: float
    colour: str


class Sheet(NamedTuple):
    """A whole picture. Edges lie under rectangles, and those under labels."""

    width: float
    height: float
    edges: Sequence[Edge]
    rectangles: Sequence[Rectangle]
    labels: Sequence[Label]
