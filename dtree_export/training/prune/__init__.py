"""Chooses which of a grown tree's splits to keep."""
