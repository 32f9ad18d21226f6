"""JavaScript as a CommonJS module."""

from dtree_export.codegen.targets import javascript
from dtree_export.codegen.text import word_set


class Emitter(javascript.Emitter):
    title = "CommonJS"
    own_names = javascript.Emitter.own_names | word_set("exports module require")
    export = ""
