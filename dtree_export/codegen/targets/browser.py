"""JavaScript for a script tag: a classic script that declares one global."""

import re

from dtree_export.codegen.header import Settings
from dtree_export.codegen.targets import javascript
from dtree_export.codegen.text import word_set
from dtree_export.errors import OptionError, option
from dtree_export.model.tree import Model

DEFAULT_GLOBAL = "dtree"
# A page cannot declare these again.
_WINDOW_NAMES = word_set("document location top window")


class Emitter(javascript.Emitter):
    title = "browser script"
    honours = javascript.Emitter.honours | {"package"}
    export = ""

    def __init__(self, model: Model, options: Settings, stem: str | None = None) -> None:
        super().__init__(model, options, stem)
        self.check_name(self.unit, option("package"))
        if self.unit in _WINDOW_NAMES:
            raise OptionError(f"{option('package')} cannot be {self.unit!r}: every page has one.")

    @property
    def unit(self) -> str:
        """The global. It is a `const`, so that a second tree of that name fails and hides none."""
        return self.options.package or DEFAULT_GLOBAL

    def string(self, text: str) -> str:
        # With no `<` in it, nothing in a value can end the script element.
        return super().string(text).replace("<", "\\x3c")

    def in_ascii(self, code: str) -> str:
        """Escape all that is not ASCII, as a classic script is read in its page's encoding.

        A string, a name and a pattern take the same escape. Only a string goes past U+FFFF.
        """
        return re.sub(r"[^\0-\x7f]", lambda found: _escape(ord(found[0])), code)


def _escape(code_point: int) -> str:
    return f"\\u{code_point:04x}" if code_point <= 0xFFFF else f"\\u{{{code_point:x}}}"
