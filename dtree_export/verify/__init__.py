"""Runs generated code with its real toolchain, and compares it with the interpreter."""
