"""What a picture says, whatever draws it: a card for each node that it has room for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dtree_export.errors import OptionError, notice, option, suggestion
from dtree_export.model import conditions, figures
from dtree_export.model.columns import as_text
from dtree_export.model.interpreter import Checked, Row, check_row
from dtree_export.model.paths import NodePath, children
from dtree_export.model.tree import Model
from dtree_export.model.value_sets import Interval
from dtree_export.predict.explain import Explainer
from dtree_export.render.picture.palette import (
    LINE,
    PAPER,
    SOFT_INK,
    Bar,
    Palette,
    Swatch,
    ink_on,
    palette_for,
)
from dtree_export.render.text.wrapping import wrap
from dtree_export.support.alignment import width
from dtree_export.support.formatting import counted, visible

LEGIBLE_ENDS = 50
LEGIBLE_DEPTH = 30
MOST_BRANCHES = 50
MOST_CARDS = 5000
_COLUMNS = 24
_LONGEST_WORD = 48

_Item = NodePath | list[NodePath]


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
    # A swatch before the title.
    chip: Swatch | None = None

    @property
    def ink(self) -> str:
        return ink_on(self.fill)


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
    if width(text) <= _COLUMNS:
        return (text,)
    word = max((size for size in map(width, text.split(" ")) if size <= _LONGEST_WORD), default=0)
    return tuple(wrap(text, max(_COLUMNS, word, round(math.sqrt(8 * width(text))))))


def _edge(path: NodePath) -> tuple[str, ...]:
    if path.feature is None:
        return ()
    text = conditions.edge(path.feature, path.value_set)
    head = text.removesuffix(" or missing")
    wrapped = (head,) if isinstance(path.value_set, Interval) else lines(head)
    return wrapped if head == text else (*wrapped, "or missing")


def _details(model: Model, path: NodePath) -> tuple[str, ...]:
    node = path.node
    parts = [] if path.rows is None else [counted(path.rows, "row")]
    if path.is_stop:
        return ("no branch", *(parts if path.rows else ()))
    parts = [" · ".join([f"#{model.number(node)}", *parts])]
    if model.positive is not None and node.stats.shares:
        parts.append(figures.share_of(figures.rate(model, node), model.positive))
    elif not node.children:
        parts.append(figures.quality(model, node))
    elif model.is_regression:
        parts.append(f"≈ {figures.answer(model, node)}")
    elif path.is_cut and node.stats.shares:
        parts.append(f"{figures.purity(node)} are {figures.answer(model, node)}")
    return tuple(line for part in parts if part for line in lines(part))


def card(model: Model, path: NodePath, palette: Palette, parent: int | None) -> Card:
    """Return what is drawn for a node."""
    node = path.node
    details = _details(model, path) + (() if path.is_reached else ("never reached",))
    bar = () if path.is_stop else palette.bar(node)
    thickness = _width(model, path.rows)
    fill = PAPER if path.is_stop else palette.fill(node)
    base = Card(parent, "split", _edge(path), (), details, bar, thickness, fill)
    if not path.is_end:
        return replace(base, title=lines(visible(node.split.feature if node.split else "")))
    if path.is_cut:
        hidden = f"+ {figures.leaves(node.leaves)}"
        return replace(base, kind="hidden", title=(hidden,), outline=LINE)
    return replace(
        base,
        kind="stop" if path.is_stop else "leaf",
        title=lines(figures.answer(model, node)),
        outline=palette.colour(node),
        chip=palette.chip(node),
    )


def _width(model: Model, rows: int | None) -> float:
    total = model.root.stats.size
    return 1.5 if rows is None or not total else 1 + 13 * min(rows / total, 1)


def summary(model: Model, *, is_titled: bool = False) -> str:
    """Return the line under the title. It names the target if the title does not."""
    size = model.root.stats.size
    parts = [f"Predicts {visible(model.target.name)}"] * is_titled
    parts += [figures.leaves(model.leaves), f"depth {model.depth}"]
    parts += [] if size is None else [counted(size, "training row")]
    parts += ["the rules were edited: these figures are stale until a refit"] * model.is_stale
    return " · ".join(
        parts + ["bars and percentages are by weight"] * bool(model.root.stats.weights)
    )


def checked_row(model: Model, row: Row) -> Checked:
    """Check a row to highlight. An unseen value is followed, and the user told."""
    checked = check_row(model, row, "fallback")
    for name, value in checked.items():
        feature = model.by_name[name]
        if value is not None and model.rules[name].is_unseen(value):
            hint = suggestion(as_text(value), map(as_text, feature.values))
            notice(f"The tree has not seen {value!r} for {name!r}: it falls back.{hint}")
    return checked


def scene(
    model: Model,
    depth: int | None,
    row: Row | None,
    title: str | None = None,
    colours: Mapping[str, str] | None = None,
) -> Scene:
    """Choose what to draw: down to `depth`, or as deep as stays legible and along `row`."""
    trail: list[NodePath] = []
    captions = [summary(model, is_titled=bool(title))]
    if row is not None:
        explainer, checked = Explainer(model), checked_row(model, row)
        trail = explainer.trail(checked)
        answer = figures.answer(model, trail[-1].node)
        captions.append(f"The marked row gets {answer}: {explainer.sentence(checked)}")
    limit = legible_depth(model) if depth is None else depth
    drawn = _drawn(model, trail, limit, LEGIBLE_DEPTH if depth is None else depth)
    paths = [item for item, _ in drawn if isinstance(item, NodePath)]
    palette = palette_for(model, (path.node for path in paths if path.is_end), colours)
    cards = [
        replace(card(model, item, palette, parent), is_lit=_is_on(trail, item))
        if isinstance(item, NodePath)
        else _bundle(model, item, parent)
        for item, parent in drawn
    ]
    if hidden := model.leaves - sum(each.kind == "leaf" for each in cards):
        captions.append(
            f"Drawn to depth {min(limit, model.depth)}: {hidden:,} of "
            f"{figures.leaves(model.leaves)} hidden. "
            "See more with --depth, or all in an .html page."
        )
    return Scene(visible(title or model.target.name), tuple(captions), palette.legend(), cards)


def legible_depth(model: Model) -> int:
    """Return the most levels, one at least, whose ends still fit on a screen."""
    level, ends = [NodePath(model.root, {})], 1
    for depth in range(LEGIBLE_DEPTH):
        below = [children(model, path)[: MOST_BRANCHES + 1] for path in level if not path.is_end]
        ends += sum(len(paths) - 1 for paths in below)
        if not below or (depth and ends > LEGIBLE_ENDS):
            return depth
        level = [path for paths in below for path in paths]
    return LEGIBLE_DEPTH


def _is_on(trail: Sequence[NodePath], path: NodePath | None) -> bool:
    while path is not None:
        if path.depth >= len(trail) or path.position != trail[path.depth].position:
            return False
        path = path.parent
    return True


def _drawn(
    model: Model, trail: Sequence[NodePath], depth: int, trail_depth: int
) -> list[tuple[_Item, int | None]]:
    """List each node, or bundle of small branches, with the position of its parent."""
    drawn: list[tuple[_Item, int | None]] = []
    stack: list[tuple[_Item, int | None]] = [(NodePath(model.root, {}), None)]
    while stack:
        item, parent = stack.pop()
        if isinstance(item, NodePath) and not item.is_end:
            taken = trail[item.depth + 1] if _is_on(trail, item) else None
            if item.depth < (trail_depth if taken else depth):
                stack += [(child, len(drawn)) for child in reversed(_bundled(model, item, taken))]
            else:
                item = replace(item, is_cut=True)
        drawn.append((item, parent))
        if len(drawn) > MOST_CARDS:
            raise OptionError(
                f"At that depth the picture would have over {MOST_CARDS:,} boxes. "
                f"Use a smaller {option('depth')}, or write an .html page."
            )
    return drawn


def _bundled(model: Model, parent: NodePath, taken: NodePath | None) -> list[_Item]:
    """Return a split's children. Of very many, only the largest and the one `taken` stay apart."""
    paths = children(model, parent, every_stop=bool(taken and taken.is_stop))
    if len(paths) <= MOST_BRANCHES:
        return list(paths)
    position = taken and taken.position
    ranked = sorted(paths, key=lambda path: (path.position != position, -(path.rows or 0)))
    kept = set(ranked[: MOST_BRANCHES // 2])
    return [*(path for path in paths if path in kept), ranked[len(kept) :]]


def _bundle(model: Model, paths: list[NodePath], parent: int | None) -> Card:
    rows = sum(path.rows or 0 for path in paths)
    leaves = sum(path.node.leaves for path in paths if not path.is_stop)
    return Card(
        parent,
        "hidden",
        (f"{sum(not path.is_stop for path in paths):,} more branches",),
        (f"+ {figures.leaves(leaves)}",),
        (counted(rows, "row"),) if rows else (),
        outline=LINE,
        edge_width=_width(model, rows or None),
    )
