"""The languages. Each has a module here, a template and a runner, all of the same name."""

SUFFIXES = {
    ".py": "python",
    ".js": "javascript",
    ".mjs": "javascript",
    ".cjs": "commonjs",
    ".ts": "typescript",
    ".mts": "typescript",
    ".h": "c",
    ".cs": "csharp",
    ".java": "java",
    ".go": "go",
    ".rs": "rust",
    ".sql": "sql",
    ".xlsx": "xlsx",
    ".pmml": "pmml",
}
# The other languages that a suffix suits, which `to` must name.
ALSO_SUITS = {".js": ("commonjs", "browser")}
LANGUAGES = tuple(dict.fromkeys([*SUFFIXES.values(), *ALSO_SUITS[".js"]]))
