"""Runs a classic script with Node.js, in a global scope of its own."""

from dtree_export.verify.runners import javascript


class Runner(javascript.Runner):
    suffix = ".js"
