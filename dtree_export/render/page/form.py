"""The script that reads the page's form, which is the generated JavaScript's own."""

from dtree_export.codegen.generate import render
from dtree_export.codegen.header import Settings
from dtree_export.codegen.targets import browser
from dtree_export.model.tree import Model


def readers(model: Model) -> str:
    """Return the script that declares `readers`, with one for each feature that is split on."""
    return render(
        "page/readers.jinja", code=browser.Emitter(model, Settings("browser", "fallback"))
    )
