"""Runs generated code for real. Each language has a module here with a `Runner`."""
