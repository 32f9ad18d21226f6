"""What `diff` found, for a terminal and for a pull request."""

import re
from collections.abc import Callable, Iterator, Sequence

from dtree_export.diff.report import SCORES, Diff, Impact, Region
from dtree_export.model.columns import as_text
from dtree_export.model.figures import rounded
from dtree_export.support.alignment import aligned
from dtree_export.support.formatting import counted, listed, percent, visible

_TITLES = ("old", "new", "rows", "fixed", "broken", "where")
_SIDES = "<<>>><"
_MOST_PRINTED = 100
# With these, a comment stays under GitHub's limit of 65,536 characters.
_MOST_COMMENTED, _LONGEST_CODE = 25, 500


def as_plain_text(diff: Diff) -> str:
    parts = [_verdict(diff), list(map(str, diff.changes))]
    for title, table, rest in _tables(diff, _MOST_PRINTED):
        parts.append([*title, *aligned([_TITLES, *table], _SIDES, capped=(0, 1)), *rest])
    parts.append(_caveats(diff))
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def as_markdown(diff: Diff) -> str:
    """Users' text stands only in code spans, where it can be no link, mention or markup."""
    verdict, *facts = _verdict(diff)
    changes = [line for change in diff.changes for line in str(change).splitlines()]
    changes[_MOST_COMMENTED:] = ["…"] * (len(changes) > _MOST_COMMENTED)
    parts = [[f"**{verdict}**"], *([fact] for fact in facts), [f"- {_code(x)}" for x in changes]]
    for title, table, rest in _tables(diff, _MOST_COMMENTED):
        shown = [at for at in range(len(_TITLES)) if any(row[at] for row in table)]
        rules = ["---:" if side == ">" else "---" for side in _SIDES]
        coded = [
            [
                x if s == ">" else _code(x).replace("|", "\\|")
                for x, s in zip(row, _SIDES, strict=True)
            ]
            for row in table
        ]
        lines = [f"| {' | '.join(row[at] for at in shown)} |" for row in (_TITLES, rules, *coded)]
        parts += [title, lines, rest]
    parts += [[line] for line in _caveats(diff, _code)]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _code(text: str) -> str:
    text = text if len(text) <= _LONGEST_CODE else f"{text[:_LONGEST_CODE]}…"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _verdict(diff: Diff) -> list[str]:
    regions = f"{counted(len(diff.regions), 'region')}{', and more' * bool(diff.unlisted)}"
    if diff.equivalent:
        within = f", to within {rounded(diff.tolerance)}" if diff.tolerance else ""
        lines = [f"The trees are equivalent{within}: they give the same answer for every row."]
    elif not diff.regions:
        lines = ["The trees differ in how they read a row."]
    elif all(region.probability for region in diff.regions) and not diff.unlisted:
        lines = [f"The trees give the same labels, and other probabilities in {regions}."]
    else:
        lines = [f"The trees answer differently in {regions}."]
    if diff.data is not None:
        lines += _impact(diff.data)
    if diff.max_changed is not None:
        side = "within" if diff.ok else "over"
        lines.append(f"That is {side} the limit of {rounded(diff.max_changed * 100)}% of the rows.")
    return lines


def _impact(impact: Impact) -> Iterator[str]:
    def share(rows: int) -> str:
        return f" ({percent(rows / impact.rows, 1)})" if rows else ""

    text = f"In the table, {impact.changed:,} of {counted(impact.rows, 'row')}"
    text += f"{share(impact.changed)} change."
    if impact.shifted:
        text += f" Another {impact.shifted:,}{share(impact.shifted)} only change in probability."
    for name, title in SCORES.items():
        pair = [getattr(impact, f"{name}_{side}") for side in ("before", "after")]
        if pair[0] is not None:
            texts = (
                percent(x, 2) if name == "accuracy" else rounded(x, 6 if name == "mae" else 3)
                for x in pair
            )
            text += f" {title}: {' → '.join(texts)}."
    yield text
    if impact.read_differently:
        yield f"For {impact.read_differently:,} of them, the trees read a cell differently."


def _tables(diff: Diff, most: int) -> Iterator[tuple[list[str], list[Sequence[str]], list[str]]]:
    """Yield the lines above each table of regions, its rows, and the lines below it."""
    for unusual, title in ((False, []), (True, ["Only for rows with a missing or unseen value:"])):
        if regions := [region for region in diff.regions if region.unusual == unusual]:
            rest = f"… and {counted(len(regions) - most, 'smaller region')}, which --json lists."
            yield title, list(map(_row, regions[:most])), [rest] * (len(regions) > most)


def _row(region: Region) -> Sequence[str]:
    counts = ("" if n is None else f"{n:,}" for n in (region.rows, region.fixed, region.broken))
    return (*map(visible, _answers(region)), *counts, region.rule)


def _answers(region: Region) -> list[str]:
    """Write the two answers as briefly as still tells them apart."""
    both = region.old, region.new
    short = [rounded(x) if isinstance(x, float) else as_text(x) for x in both]
    if shift := region.probability:
        chances = shift.old, shift.new
        digits = next((n for n in range(6) if len({percent(x, n) for x in chances}) == 2), 6)
        return [f"{short[0]} ({percent(x, digits)} {as_text(shift.label)})" for x in chances]
    if short[0] == short[1]:
        return [f'"{x}"' if isinstance(x, str) else as_text(x) for x in both]
    return short


def _caveats(diff: Diff, as_data: Callable[[str], str] = str) -> list[str]:
    """`as_data` marks the users' own text."""
    lines = []
    if diff.unlisted:
        lines.append(f"{diff.unlisted:,} more pairs of leaves disagree, and are not listed.")
    if diff.incomparable:
        names = as_data(listed(list(map(visible, diff.incomparable))))
        lines.append(f"No value of {names} suits both trees: only missing ones were compared.")
    if diff.stale:
        lines.append("A tree was edited and needs a refit, so no probabilities were compared.")
    if diff.equivalent and any(c.subject in ("values", "aliases", "flags") for c in diff.changes):
        lines.append("That is under --unseen fallback. Code may refuse an unseen value.")
    return lines
