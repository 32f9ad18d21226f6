"""The tree as lines for version control, in which a small change is a small diff."""

from dtree_export.formats.dtree.document import column_part
from dtree_export.model import figures
from dtree_export.model.conditions import RuleWriter
from dtree_export.model.paths import outline
from dtree_export.model.tree import Model
from dtree_export.support.formatting import counted, visible, visible_json

# These move with every retrain, and decide no answer.
_STATISTICS = ("range", "blanks")


def history_text(model: Model) -> str:
    """No line has a node's number or any padding, and a rule's figures have a line of their own."""
    lines = [figures.STALE] if model.is_stale else []
    for column in (model.target, *model.used):
        part = {key: x for key, x in column_part(column).items() if key not in _STATISTICS}
        name = visible(part.pop("name"))
        lines += [f"{name}: {key} {visible_json(member)}" for key, member in part.items()]
    writer, title = RuleWriter(model.by_name), figures.quality_title(model)
    for path in outline(model):
        node = path.node
        rule = writer.rule(path.box) if path.is_end or node.note or node.pinned else ""
        if path.is_end:
            lines.append(f"{figures.answer(model, node)} if {rule}{' (no branch)' * path.is_stop}")
            if path.rows and not path.is_stop:
                quality = figures.quality(model, node)
                lines.append(f"    {counted(path.rows, 'row')}{quality and f', {title} {quality}'}")
        if node.pinned and not path.is_stop:
            lines.append(f"{figures.pin(node)} on {rule}")
        if node.note and not path.is_stop:
            lines.append(f"note on {rule}: {visible(node.note)}")
    return "\n".join(lines)
