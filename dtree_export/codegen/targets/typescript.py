"""TypeScript: the JavaScript module, with types for its rows and answers."""

import re
from pathlib import Path

from dtree_export.codegen.fields import Field
from dtree_export.codegen.targets import javascript
from dtree_export.codegen.text import word_set
from dtree_export.errors import OptionError


class Emitter(javascript.Emitter):
    title = "TypeScript"
    # tsc keeps `exports` and `require` for a project that compiles to CommonJS.
    own_names = javascript.Emitter.own_names | word_set("exports parseRow require")
    is_typed = True

    def fit_folder(self, path: Path) -> None:
        if path.stem.endswith(".d"):
            raise OptionError(f"{path} may hold only declarations. Leave `.d` out of its name.")

    def key(self, name: str) -> str:
        """Write a feature's name as a key, of a type or of an object."""
        if name == "__proto__":
            # Without brackets, it would set the object's prototype.
            return f"[{self.literal(name)}]"
        return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else self.literal(name)

    def row_member(self, field: Field) -> str:
        """Write a feature's member of the type `Row`."""
        key = self.indent + self.key(field.feature.name)
        if field.values:
            types = [*self.literals(field.feature.values), *["Unseen"] * (not field.refuses)]
        elif field.form:
            types = ["number"]
        else:
            return f"{key}?: unknown;"
        types.append("Missing")
        line = f"{key}: {' | '.join(types)};"
        if len(line) <= self.line_width:
            return line
        return f"{key}:" + "".join(f"\n{self.indent * 2}| {each}" for each in types) + ";"
