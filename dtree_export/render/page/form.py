"""The script that reads the page's form, which is the generated JavaScript's own."""

from dtree_export.codegen.generate import render
from dtree_export.codegen.header import Settings
from dtree_export.codegen.targets import javascript
from dtree_export.model.tree import Model


class _Emitter(javascript.Emitter):
    def string(self, text: str) -> str:
        # With no `<` in it, nothing in a value can end the script element.
        return super().string(text).replace("<", "\\x3c")


def readers(model: Model) -> str:
    """Return the script that declares `readers`, with one for each feature that is split on."""
    return render("page/readers.jinja", code=_Emitter(model, Settings("javascript", "fallback")))
