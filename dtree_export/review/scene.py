"""What a picture says, whatever draws it: a card for each node that it has room for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dtree_export.errors import OptionError, notice, suggestion
from dtree_export.model.interpreter import Row, check_row
from dtree_export.model.tree import Model, as_text
from dtree_export.phrases import counted, visible
from dtree_export.review import words
from dtree_export.review.cells import Span
from dtree_export.review.explain import Checked, Explainer
from dtree_export.review.outline import Place, check_depth, children, leaves_under
from dtree_export.review.palette import (
    LINE,
    PAPER,
    SOFT_INK,
    Bar,
    Palette,
    Swatch,
    blend,
    palette_for,
)

LEGIBLE_ENDS = 50
LEGIBLE_DEPTH = 30
MOST_BRANCHES = 50
MOST_CARDS = 5000
_COLUMNS = 24

_Item = Place | list[Place]


@dataclass(frozen=True, slots=True)
class Card:
    """A box, and the edge that leads to it. Texts are split into lines."""

    parent: int | None
    kind: Literal["split", "leaf", "stop", "hidden"]
    edge: tuple[str, ...]
    title: tuple[str, ...]
    details: tuple[str, ...]
    bar: Bar = ()
    edge_width: float = 1.5
    fill: str = PAPER
    outline: str = SOFT_INK
    is_lit: bool = False


@dataclass(frozen=True)
class Scene:
    """The cards, parents first, and the words around them."""

    title: str
    captions: tuple[str, ...]
    legend: Sequence[tuple[Swatch, str]]
    cards: Sequence[Card]

    @property
    def text(self) -> str:
        """All that is written in the picture."""
        lines = [line for card in self.cards for line in (*card.edge, *card.title, *card.details)]
        return " ".join([self.title, *self.captions, *(name for _, name in self.legend), *lines])


def lines(text: str) -> tuple[str, ...]:
    """Wrap a text for a card. A long one gets longer lines, to stay a block and not a column."""
    return tuple(words.wrap(text, max(_COLUMNS, round(math.sqrt(8 * words.width(text))))))


def _edge(place: Place) -> tuple[str, ...]:
    if place.feature is None:
        return ()
    text = words.edge(place.feature, place.cells)
    head = text.removesuffix(" or missing")
    wrapped = (head,) if isinstance(place.cells, Span) else lines(head)
    return wrapped if head == text else (*wrapped, "or missing")


def _details(model: Model, place: Place) -> tuple[str, ...]:
    node = place.node
    figures = [] if place.rows is None else [counted(place.rows, "row")]
    if place.is_stop:
        return ("no branch", *(figures if place.rows else ()))
    if not node.branches:
        figures.append(words.purity(node))
    elif model.is_regression:
        figures.append(f"≈ {words.answer(model, node)}")
    elif place.is_cut and node.shares:
        figures.append(f"{words.purity(node)} are {words.answer(model, node)}")
    text = " · ".join(filter(None, figures))
    if words.width(text) > _COLUMNS:
        return tuple(line for figure in figures for line in lines(figure) if line)
    return (text,) if text else ()


def card(model: Model, place: Place, palette: Palette, parent: int | None) -> Card:
    """Return what is drawn for a place."""
    node = place.node
    details = _details(model, place) + (() if place.is_reached else ("never reached",))
    bar = () if place.is_stop else palette.bar(node)
    base = Card(parent, "split", _edge(place), (), details, bar, _width(model, place.rows))
    if not place.is_end:
        return replace(base, title=lines(visible(node.split or "")))
    if place.is_cut:
        hidden = f"+ {words.leaves(leaves_under(node))}"
        return replace(base, kind="hidden", title=(hidden,), outline=LINE)
    colour = palette.colour(node)
    return replace(
        base,
        kind="stop" if place.is_stop else "leaf",
        title=lines(words.answer(model, node)),
        fill=PAPER if place.is_stop else blend(PAPER, colour, 0.2),
        outline=colour,
    )


def _width(model: Model, rows: int | None) -> float:
    total = model.root.size
    return 1.5 if rows is None or not total else 1 + 13 * min(rows / total, 1)


def summary(model: Model) -> str:
    """Return the line under the title."""
    size = model.root.size
    parts = [words.leaves(model.leaves), f"depth {model.depth}"]
    parts += [] if size is None else [counted(size, "training row")]
    return " · ".join(parts + ["bars and percentages are by weight"] * bool(model.root.weights))


def checked_row(model: Model, row: Row) -> Checked:
    """Check a row to highlight. An unseen value is followed, and the user told."""
    checked = check_row(model, row, "fallback")
    for name, value in checked.items():
        feature = model.by_name[name]
        if feature.values and value is not None and value not in feature.positions:
            hint = suggestion(as_text(value), map(as_text, feature.values))
            notice(f"The tree has not seen {value!r} for {name!r}: it falls back.{hint}")
    return checked


def scene(model: Model, depth: int | None, row: Row | None) -> Scene:
    """Choose what to draw: down to `depth`, or as deep as stays legible and along `row`."""
    check_depth(depth)
    trail: list[Place] = []
    captions = [summary(model)]
    if row is not None:
        explainer, checked = Explainer(model), checked_row(model, row)
        trail = explainer.trail(checked)
        answer = words.answer(model, trail[-1].node)
        captions.append(f"The marked row gets {answer}: {explainer.sentence(checked)}")
    limit = legible_depth(model) if depth is None else depth
    drawn = _drawn(model, trail, limit, LEGIBLE_DEPTH if depth is None else depth)
    places = [item for item, _ in drawn if isinstance(item, Place)]
    palette = palette_for(model, (place.node for place in places if place.is_end))
    cards = [
        replace(card(model, item, palette, parent), is_lit=_is_on(trail, item))
        if isinstance(item, Place)
        else _bundle(model, item, parent)
        for item, parent in drawn
    ]
    if hidden := model.leaves - sum(each.kind == "leaf" for each in cards):
        captions.append(
            f"Drawn to depth {min(limit, model.depth)}: {hidden:,} of {words.leaves(model.leaves)} "
            "hidden. See more with --depth, or all in an .html page."
        )
    return Scene(visible(model.target.name), tuple(captions), palette.legend(), cards)


def legible_depth(model: Model) -> int:
    """Return the most levels, one at least, whose ends still fit on a screen."""
    level, ends = [Place(model.root, {})], 1
    for depth in range(LEGIBLE_DEPTH):
        below = [children(model, place)[: MOST_BRANCHES + 1] for place in level if not place.is_end]
        ends += sum(len(places) - 1 for places in below)
        if not below or (depth and ends > LEGIBLE_ENDS):
            return depth
        level = [place for places in below for place in places]
    return LEGIBLE_DEPTH


def _is_on(trail: Sequence[Place], place: Place | None) -> bool:
    while place is not None:
        if place.depth >= len(trail) or place.position != trail[place.depth].position:
            return False
        place = place.parent
    return True


def _drawn(
    model: Model, trail: Sequence[Place], depth: int, trail_depth: int
) -> list[tuple[_Item, int | None]]:
    """List each place, or bundle of small branches, with the position of its parent."""
    drawn: list[tuple[_Item, int | None]] = []
    stack: list[tuple[_Item, int | None]] = [(Place(model.root, {}), None)]
    while stack:
        item, parent = stack.pop()
        if isinstance(item, Place) and not item.is_end:
            taken = trail[item.depth + 1] if _is_on(trail, item) else None
            if item.depth < (trail_depth if taken else depth):
                stack += [(child, len(drawn)) for child in reversed(_bundled(model, item, taken))]
            else:
                item = replace(item, is_cut=True)
        drawn.append((item, parent))
        if len(drawn) > MOST_CARDS:
            raise OptionError(
                f"At that depth the picture would have over {MOST_CARDS:,} boxes. "
                "Use a smaller --depth, or write an .html page."
            )
    return drawn


def _bundled(model: Model, parent: Place, taken: Place | None) -> list[_Item]:
    """Return a split's children. Of very many, only the largest and the one `taken` stay apart."""
    places = children(model, parent, every_stop=bool(taken and taken.is_stop))
    if len(places) <= MOST_BRANCHES:
        return list(places)
    position = taken and taken.position
    ranked = sorted(places, key=lambda place: (place.position != position, -(place.rows or 0)))
    kept = set(ranked[: MOST_BRANCHES // 2])
    return [*(place for place in places if place in kept), ranked[len(kept) :]]


def _bundle(model: Model, places: list[Place], parent: int | None) -> Card:
    rows = sum(place.rows or 0 for place in places)
    leaves = sum(leaves_under(place.node) for place in places if not place.is_stop)
    return Card(
        parent,
        "hidden",
        (f"{sum(not place.is_stop for place in places):,} more branches",),
        (f"+ {words.leaves(leaves)}",),
        (counted(rows, "row"),) if rows else (),
        outline=LINE,
        edge_width=_width(model, rows or None),
    )
