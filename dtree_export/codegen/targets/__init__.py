"""The languages. Each has a module here, a template and a runner, all of the same name."""

SUFFIXES = {
    ".py": "python",
    ".js": "javascript",
    ".mjs": "javascript",
    ".h": "c",
    ".java": "java",
    ".go": "go",
    ".rs": "rust",
    ".sql": "sql",
}
LANGUAGES = tuple(dict.fromkeys(SUFFIXES.values()))
