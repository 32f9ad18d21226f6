"""Runs a CommonJS module with Node.js."""

from dtree_export.verify.runners import javascript


class Runner(javascript.Runner):
    suffix = ".cjs"
