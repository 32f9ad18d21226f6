"""Turns a scene into shapes on a sheet, from the measured widths of its texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from dtree_export.render.picture.layout import centres
from dtree_export.render.picture.palette import INK, LINE, PAPER, SOFT_INK, Swatch
from dtree_export.render.picture.scene import Card, Scene, lines
from dtree_export.render.picture.shapes import Edge, Label, Point, Rectangle, Sheet, Style
from dtree_export.render.text.wrapping import wrap
from dtree_export.support import alignment

Measure = Callable[[str, Style], float]

_HEADING = Style(15, INK, is_bold=True)
_TITLE = Style(11, INK, is_bold=True)
_CONDITION = Style(10.5, INK)
_CAPTION = Style(10, SOFT_INK)
_DETAIL = Style(9, SOFT_INK)
_MARGIN, _PADDING, _GAP, _BAR, _STEM = 18.0, 6.0, 8.0, 6.0, 7.0
_CHIP = 20.0
_LEAST_CARD, _LEAST_SHEET = 56.0, 300.0
# A tree stays upright unless it would be much larger that way, seen in a window of this shape.
_WINDOW = (1100.0, 900.0)
_UPRIGHT_FAVOUR = 1.2
# Fitting glyphs to pixels can make a line a little wider than it measures.
_HINTING = 1.025


@dataclass(frozen=True)
class _Arrangement:
    """Where each card and its condition lie: along its level, and down from the root."""

    is_upright: bool
    along: Sequence[float]
    # For each card: where its edge starts and stops curving, and where the card starts.
    down: Sequence[tuple[float, float, float]]
    size: Point

    def point(self, along: float, down: float) -> Point:
        """Return x and y. The same swap turns a width and a height into breadth and length."""
        return (along, down) if self.is_upright else (down, along)

    @property
    def shrinkage(self) -> float:
        return max(1, self.size[0] / _WINDOW[0], self.size[1] / _WINDOW[1])


def _arranged(
    cards: Sequence[Card], boxes: Sequence[Point], tags: Sequence[Point], is_upright: bool
) -> _Arrangement:
    """`boxes` and `tags` are the widths and heights of the cards and of their conditions."""
    across, deep = (0, 1) if is_upright else (1, 0)
    breadths = [max(box[across], tag[across]) for box, tag in zip(boxes, tags, strict=True)]
    along = centres([card.parent for card in cards], breadths, _GAP)
    levels: list[int] = []
    for card in cards:
        levels.append(0 if card.parent is None else levels[card.parent] + 1)
    # For each level, the lengths of its curves, its conditions and its cards.
    lengths = [[0.0, 0.0, 0.0] for _ in range(max(levels) + 1)]
    for index, (card, level) in enumerate(zip(cards, levels, strict=True)):
        curve = tag = 0.0
        if card.parent is not None:
            curve = min(24 + abs(along[index] - along[card.parent]) / 10, 90)
            tag = tags[index][deep] + _STEM
        lengths[level] = list(map(max, lengths[level], (curve, tag, boxes[index][deep])))
    marks = list(accumulate((length for level in lengths for length in level), initial=0.0))
    down = [(marks[3 * n], marks[3 * n + 1], marks[3 * n + 2]) for n in levels]
    breadth = max(centre + each / 2 for centre, each in zip(along, breadths, strict=True))
    size = (breadth, marks[-1]) if is_upright else (marks[-1], breadth)
    return _Arrangement(is_upright, along, down, size)


@dataclass
class _Painter:
    measure: Measure
    edges: list[Edge] = field(default_factory=list)
    rectangles: list[Rectangle] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def extent(self, texts: Sequence[str], style: Style) -> Point:
        widths = [self.measure(text, style) for text in texts]
        return max(widths, default=0.0) * _HINTING, len(texts) * style.leading

    def write(
        self, texts: Sequence[str], style: Style, x: float, y: float, centred: bool = False
    ) -> float:
        """Write lines from `y` down, and return where they end."""
        for text in texts:
            width = self.measure(text, style)
            self.labels.append(Label(text, x, y + style.size, width, style, is_centred=centred))
            y += style.leading
        return y

    def swatch(self, swatch: Swatch, x: float, y: float, width: float, height: float) -> None:
        self.rectangles.append(Rectangle(x, y, width, height, swatch.colour))
        if swatch.stripe:
            self.rectangles.append(
                Rectangle(x, y + height * 0.37, width, height * 0.26, swatch.stripe)
            )

    def card_size(self, card: Card) -> Point:
        title, details = self.extent(card.title, _TITLE), self.extent(card.details, _DETAIL)
        height = title[1] + details[1] + (_BAR + 3 if card.bar else 0) + 2 * _PADDING - 2
        chip = 2 * _CHIP * bool(card.chip)
        return max(
            title[0] + chip + 2 * _PADDING + 2, details[0] + 2 * _PADDING, _LEAST_CARD
        ), height

    def tag_size(self, card: Card) -> Point:
        width, height = self.extent(card.edge, _CONDITION)
        return width + 8, height + 3

    def card(self, card: Card, x: float, y: float, size: Point) -> None:
        width, height = size
        outline, stroke = (INK, 2.4) if card.is_lit else (card.outline, 1.0)
        radius = 2 if card.kind == "split" else 7
        box = Rectangle(x, y, *size, fill=PAPER, outline=LINE, line_width=1.0, radius=radius)
        if card.kind == "hidden":
            self.rectangles.append(box._replace(x=x + 3, y=y + 3))
        is_dashed = card.kind == "stop"
        self.rectangles.append(
            box._replace(fill=card.fill, outline=outline, line_width=stroke, is_dashed=is_dashed)
        )
        style = _TITLE._replace(colour=card.ink, is_bold=card.kind != "hidden")
        below = self.write(card.title, style, x + width / 2, y + _PADDING - 2, centred=True)
        self.write(card.details, _DETAIL._replace(colour=card.ink), x + width / 2, below, True)
        x, room = x + _PADDING, width - 2 * _PADDING
        if card.chip:
            self.swatch(card.chip, x, y + _PADDING, _CHIP - 4, 11)
        if card.bar:
            # A white rim keeps the bar apart from a fill of its own colour.
            top = y + height - _PADDING - _BAR
            self.swatch(Swatch(PAPER), x - 1, top - 1, room + 2, _BAR + 2)
        for swatch, share in card.bar:
            self.swatch(swatch, x, y + height - _PADDING - _BAR, share * room, _BAR)
            x += share * room

    def tag(self, card: Card, x: float, y: float, size: Point) -> None:
        self.rectangles.append(Rectangle(x, y, *size, INK if card.is_lit else PAPER, radius=3))
        style = _CONDITION._replace(colour=PAPER) if card.is_lit else _CONDITION
        self.write(card.edge, style, x + size[0] / 2, y + 1, centred=True)

    def header(self, scene: Scene, room: float) -> float:
        """Write the title, the captions and the legend, and return where they end."""
        y = self.write(self._fitted(scene.title, _HEADING, room), _HEADING, _MARGIN, _MARGIN - 4)
        for caption in scene.captions:
            y = self.write(self._fitted(caption, _CAPTION, room), _CAPTION, _MARGIN, y + 1)
        x, y, bottom = 0.0, y + 6, y
        for swatch, name in scene.legend:
            texts = [name] if self.measure(name, _CONDITION) < room / 2 else lines(name)
            width = 20 + self.extent(texts, _CONDITION)[0]
            if x and x + width > room:
                x, y = 0.0, bottom + 3
            self.swatch(swatch, _MARGIN + x, y + 2, 15, 10)
            bottom = max(bottom, self.write(texts, _CONDITION, _MARGIN + x + 20, y))
            x += width + 14
        return bottom

    def _fitted(self, text: str, style: Style, room: float) -> list[str]:
        columns = alignment.width(text) * room / max(self.measure(text, style), 1)
        return wrap(text, max(int(columns), 20))

    def tree(
        self,
        cards: Sequence[Card],
        boxes: Sequence[Point],
        tags: Sequence[Point],
        plan: _Arrangement,
        origin: Point,
    ) -> None:
        def at(along: float, down: float) -> Point:
            x, y = plan.point(along, down)
            return x + origin[0], y + origin[1]

        for index, card in enumerate(cards):
            along, (bend, straight, start) = plan.along[index], plan.down[index]
            breadth, _ = plan.point(*boxes[index])
            self.card(card, *at(along - breadth / 2, start), boxes[index])
            if card.parent is None:
                continue
            breadth, length = plan.point(*tags[index])
            self.tag(card, *at(along - breadth / 2, start - _STEM - length), tags[index])
            source = plan.along[card.parent]
            # Edges curve only between levels, where there is no text to cross.
            middle = (bend + straight) / 2
            curve = at(source, bend), at(source, middle), at(along, middle), at(along, straight)
            points = at(source, plan.down[card.parent][2] + 8), *curve, at(along, start)
            self.edges.append(Edge(points, card.edge_width, INK if card.is_lit else LINE))


def compose(scene: Scene, measure: Measure) -> Sheet:
    """Lay a scene out from the top down or, where that is much more compact, from the left."""
    painter = _Painter(measure)
    boxes = [painter.card_size(card) for card in scene.cards]
    tags = [painter.tag_size(card) for card in scene.cards]
    upright, sideways = (_arranged(scene.cards, boxes, tags, way) for way in (True, False))
    plan = upright if upright.shrinkage <= sideways.shrinkage * _UPRIGHT_FAVOUR else sideways
    top = painter.header(scene, max(plan.size[0], _LEAST_SHEET)) + 14
    room = max(plan.size[0], *(label.x + label.width - _MARGIN for label in painter.labels))
    painter.tree(scene.cards, boxes, tags, plan, (_MARGIN + (room - plan.size[0]) / 2, top))
    edges = sorted(painter.edges, key=lambda edge: edge.colour == INK)
    width, height = room + 2 * _MARGIN, top + plan.size[1] + _MARGIN
    return Sheet(width, height, edges, painter.rectangles, painter.labels)
