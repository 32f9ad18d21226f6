"""The immutable tree: its splits, their value sets and wording, and the interpreter."""
